"""`python -m annotator` is the `corepaint` command."""

import sys

from annotator.cli import main

if __name__ == "__main__":
    sys.exit(main())
