"""Knowing that an output is still what its inputs would give, so that a rerun can pass over it."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from annotator.io.atomic import atomic_write
from annotator.io.click_lists import CLICKS_SUFFIX
from annotator.io.work_folder import NAME
from annotator.io.work_places import find_work, user_folder
from annotator.model.errors import CorepaintError


def state_of(paths: Iterable[Path | None]) -> list[object]:
    """Changes whenever one of the files does, or any file in one of the folders."""
    files = [file for path in paths if path for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    found = ((file.absolute(), file.stat()) for file in files if file.is_file() and "__pycache__" not in file.parts)
    return [(str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in found]


class Receipt:
    """For one scan and its output. Receipts live in the user's data folder, so the output folder stays clean."""

    def __init__(self, scan: Path, target: Path, shared: object) -> None:
        """`shared` stands for all that the scans of a run have in common."""
        own = scan, scan.with_name(scan.stem + CLICKS_SUFFIX), scan.with_name(NAME), find_work(scan)
        self._inputs, self._target = [shared, state_of(own)], target
        self._path = user_folder() / "receipts" / hashlib.sha256(os.fsencode(target.absolute())).hexdigest()

    @property
    def holds(self) -> bool:
        return self._path.is_file() and self._path.read_bytes() == self._digest()

    def issue(self) -> None:
        with suppress(CorepaintError), atomic_write(self._path) as file:  # Without one, the scan is just done again.
            file.write(self._digest())

    def _digest(self) -> bytes:
        return hashlib.sha256(ascii([self._inputs, state_of([self._target])]).encode()).digest()
