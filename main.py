"""Start Corepaint: `python main.py scene.ply`, or `python main.py --help`."""

import sys

from annotator.cli import main

if __name__ == "__main__":
    sys.exit(main())
