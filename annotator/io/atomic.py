"""Writes that leave either the whole new file or the old one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from annotator.model.errors import CorepaintError, one_line


def partial_name() -> str:
    """A fresh hidden name for something that is still being written."""
    return f".corepaint-{secrets.token_hex(6)}.part"


def refuse_input(target: Path, source: Path) -> None:
    """Raise if writing `target` would replace `source`, under whatever name or link."""
    with suppress(OSError):  # one of them does not exist
        if Path(os.path.realpath(target)).samefile(source):
            raise CorepaintError(f"{target}: is an input, and inputs are never overwritten; choose another output")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's errors as a failure to write `path`."""
    try:
        yield
    except OSError as error:
        raise CorepaintError(f"{path}: cannot be written: {one_line(error)}") from error


@contextmanager
def atomic_write(path: Path | str) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block ends without an error.

    Missing folders are made. A replaced file keeps its permissions, and a link stays a link.
    """
    with writing(Path(path)):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise CorepaintError(f"{path}: cannot be written: it is a folder or a device, not a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(partial_name())
        try:
            with partial.open("x+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):  # there is no old file, or the disk has no permissions
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()
