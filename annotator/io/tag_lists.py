"""Tag lists: for each scan, the classes that occur in it."""

import re
from pathlib import Path

from annotator.io.scans import SCAN_SUFFIXES
from annotator.io.tables import Row, located, read_table
from annotator.model.classes import ClassList, name_key
from annotator.model.errors import CorepaintError

_COLUMNS = {
    "scan": ("scan", "scan name", "scene", "file", "file name", "filename", "room", "name"),
    "classes": ("classes", "tags", "labels", "class", "tag", "label"),
}


def read_tags(path: Path | str, classes: ClassList, scans: list[Path]) -> dict[Path, frozenset[int]]:
    """The class ids of each of `scans` that the list names.

    A row holds a scan's name, with or without its suffix, and its classes: in one cell, in the cells that follow,
    or one a row.
    """
    path = Path(path)
    rows = read_table(path, _COLUMNS, ["scan", "classes"], open_ended="classes")
    if rows is None:
        raise CorepaintError(f"{path}: no line names the columns scan and classes")
    tags: dict[Path, frozenset[int]] = {}
    for row in rows:
        with located(path, row.line):
            scan = _scan(row, scans)
            ids = {entry for cell in row.text("classes").split("\n") for entry in _ids(cell, classes)}
            tags[scan] = tags.get(scan, frozenset()) | ids
    return tags


def _scan(row: Row, scans: list[Path]) -> Path:
    name = row.text("scan")
    has_suffix = name.lower().endswith(SCAN_SUFFIXES)
    found = [scan for scan in scans if name in (scan.name, scan.stem)] or [
        scan for scan in scans if name_key(scan.name if has_suffix else scan.stem) == name_key(name)
    ]
    if len(found) != 1:
        raise CorepaintError(
            f"{name!r} could be {found[0].name} or {found[1].name}" if found else f"no scan is named {name!r}"
        )
    return found[0]


def _ids(text: str, classes: ClassList) -> list[int]:
    """Names may hold spaces and commas, so the longest run of words that names a class is taken first."""
    known = {name_key(entry.name): entry.id for entry in classes}
    words, ids = list(re.finditer(r"[^\s,;|]+", text)), []
    while words:
        for length in range(min(len(words), 12), 0, -1):
            if (key := name_key(text[words[0].start() : words[length - 1].end()])) in known:
                break
        else:
            key = re.split(r"[,;|]", text[words[0].start() :])[0].strip()
        ids.append(classes.named(key).id)
        words = words[length:]
    return ids
