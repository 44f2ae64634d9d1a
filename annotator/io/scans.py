"""Find scans, and read one whatever its format."""

import re
from importlib import import_module
from pathlib import Path

from annotator.io import datasets
from annotator.io.click_lists import CLICKS_SUFFIX
from annotator.io.formats.text import is_cloud
from annotator.model.errors import CorepaintError, one_line
from annotator.model.scan import Scan

_READERS = {
    ".ply": "ply", ".las": "las", ".laz": "las", ".e57": "e57", ".pcd": "pcd",
    ".xyz": "text", ".xyzrgb": "text", ".xyzn": "text", ".pts": "text", ".asc": "text", ".txt": "text", ".csv": "text",
    ".obj": "obj", ".glb": "glb", ".npy": "npy", ".bin": "kitti",
}  # fmt: skip
"""The module of `formats` that reads each suffix. It is imported on first use, with its libraries."""
SCAN_SUFFIXES = tuple(_READERS)


def read_scan(path: Path | str) -> Scan:
    path = Path(path)
    try:
        return _read(path)
    except CorepaintError as error:
        raise CorepaintError(f"{path}: {error}") from error
    except OSError as error:
        raise CorepaintError(f"{path}: cannot be read: {one_line(error)}") from error
    except MemoryError:
        raise CorepaintError(f"{path}: does not fit in this computer's memory") from None


def _read(path: Path) -> Scan:
    if path.is_dir() and (read_room := datasets.reader_of(path)):
        return _placed(read_room(path))
    if not path.is_file():
        raise CorepaintError("is a folder, not a scan" if path.is_dir() else "no such file")
    if path.suffix.lower() not in _READERS:
        raise CorepaintError(f"is not a kind of scan that Corepaint reads ({' '.join(SCAN_SUFFIXES)})")
    if not path.stat().st_size:
        raise CorepaintError("the file is empty")
    return _placed(import_module(f"annotator.io.formats.{_READERS[path.suffix.lower()]}").read(path))


def _placed(scan: Scan) -> Scan:
    if not scan.finite.any():
        raise CorepaintError("none of its points has a finite position")
    return scan


def find_scans(folder: Path | str) -> list[Path]:
    """The scans directly in `folder`, with room2 before room10. Notes, lists and saved work are passed over.

    A folder without any may hold the rooms of a dataset, or be one.
    """
    folder = Path(folder)
    try:
        paths = [] if datasets.reader_of(folder) else [path for path in folder.iterdir() if _is_scan(path)]
        paths = paths or datasets.find_rooms(folder)
    except OSError as error:
        raise CorepaintError(f"{folder}: cannot be read: {one_line(error)}") from error
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path).casefold()), path.name))


def _is_scan(path: Path) -> bool:
    name = path.name.lower()
    if path.suffix.lower() not in _READERS or name.startswith((".", "~$")) or name.endswith(CLICKS_SUFFIX):
        return False
    return not path.is_dir() and (not name.endswith((".txt", ".csv")) or is_cloud(path))
