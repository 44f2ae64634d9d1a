"""Corepaint: label 3D scans with a few clicks."""

from typing import TYPE_CHECKING, Any

from annotator.model.errors import CorepaintError

if TYPE_CHECKING:
    from annotator.session import Session
    from annotator.session.training import train

__all__ = ["CorepaintError", "Session", "train"]


def __getattr__(name: str) -> Any:
    """Load these on first use, so that `--help` and `info` start at once."""
    if name == "Session":
        from annotator.session import Session

        return Session
    if name == "train":
        from annotator.session.training import train

        return train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
