"""The headless product. The window, the command line and scripts all go through `Session`."""

from annotator.session.core import Session

__all__ = ["Session"]
