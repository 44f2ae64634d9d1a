"""Class lists: the presets, and users' own as CSV, JSON or one name a line."""

import json
import re
from dataclasses import replace
from itertools import count
from pathlib import Path

from annotator.io.atomic import atomic_write
from annotator.io.tables import Row, as_text, heading_key, located, read_lines, read_table, write_table
from annotator.model.classes import ClassList, LabelClass, default_colour, name_key
from annotator.model.errors import CorepaintError
from resources import CLASSES

PRESETS = ("scannet", "s3dis")

_COLUMNS = {
    "id": ("id", "class id", "label id", "index", "number", "code"),
    "name": ("name", "class name", "class", "label", "label name", "category", "names", "classes", "labels"),
    "colour": ("colour", "color", "rgb", "hex"),
    "red": ("red", "r"),
    "green": ("green", "g"),
    "blue": ("blue", "b"),
    "instances": ("instances", "has instances", "instance", "thing", "is thing", "isthing"),
}
_SURFACES = {"wall", "floor", "ceiling", "ground"}
_NO_CLASS = {"unlabelled", "unlabeled", "unannotated", "unclassified", "none", "void", "ignore", "background"}


def preset_of(classes: ClassList) -> str | None:
    """The preset that has the same ids and names."""

    def entries(listed: ClassList) -> set[tuple[int, str, bool]]:
        return {(entry.id, name_key(entry.name), entry.has_instances) for entry in listed}

    return next((name for name in PRESETS if entries(read_classes(name)) == entries(classes)), None)


def scored_classes(classes: ClassList) -> list[LabelClass]:
    """By id, and without ScanNet's `other`, which its trainers and its benchmark ignore."""
    ordered = sorted(classes, key=lambda entry: entry.id)
    return ordered[:-1] if preset_of(classes) == "scannet" else ordered


def read_classes(preset_or_path: str | Path) -> ClassList:
    """The classes of a preset or a file."""
    path = Path(preset_or_path)
    if isinstance(preset_or_path, str) and preset_or_path.casefold() in PRESETS:
        path = CLASSES / f"{preset_or_path.casefold()}.csv"
    elif not path.exists():
        raise CorepaintError(f"{path}: no such class list; give a file or one of {', '.join(PRESETS)}")
    rows = _json_rows(path) if path.suffix.lower() == ".json" else read_table(path, _COLUMNS, ["name"])
    if rows is None:
        rows = _bare_names(path)
    classes = []
    for row, class_id in zip(rows, _ids(path, rows), strict=True):
        with located(path, row.line):
            name = row.text("name")
            if class_id or name_key(name) not in _NO_CLASS:
                has_instances = row.flag("instances", default=name_key(name) not in _SURFACES)
                entry = LabelClass(class_id, name, default_colour(class_id), has_instances)
                classes.append(replace(entry, colour=_colour(row) or entry.colour))
    with located(path):
        return ClassList(tuple(classes))


def write_classes(path: Path | str, classes: ClassList) -> None:
    """Write JSON for a `.json` path, else CSV."""
    if Path(path).suffix.lower() == ".json":
        with atomic_write(path) as file:
            file.write(json.dumps(classes.to_json(), indent=1, ensure_ascii=False).encode())
        return
    rows = [(c.id, c.name, f"#{bytes(c.colour).hex()}", "yes" if c.has_instances else "no") for c in classes]
    write_table(Path(path), [("id", "name", "colour", "instances"), *rows])


def _ids(path: Path, rows: list[Row]) -> list[int]:
    """The stated ids; a row without one gets the lowest that is free."""
    stated = {}
    for place, row in enumerate(rows):
        with located(path, row.line):
            if row.text("id"):
                stated[place] = row.integer("id")
    taken = set(stated.values())
    free = (number for number in count(1) if number not in taken)
    return [stated[place] if place in stated else next(free) for place in range(len(rows))]


def _colour(row: Row) -> tuple[int, int, int] | None:
    from PIL import ImageColor

    if row.text("red") or row.text("green") or row.text("blue"):
        return row.integer("red"), row.integer("green"), row.integer("blue")
    if not (text := row.text("colour")):
        return None
    if parts := re.fullmatch(r"[(\[]?(\d{1,3})[,;\s]+(\d{1,3})[,;\s]+(\d{1,3})[)\]]?", text):
        return int(parts[1]), int(parts[2]), int(parts[3])
    try:
        red, green, blue = ImageColor.getrgb(f"#{text}" if re.fullmatch(r"[0-9a-fA-F]{6}", text) else text)[:3]
    except ValueError:
        raise CorepaintError(f"the colour {text!r} is not like #1f77b4, 31 119 180 or blue") from None
    return red, green, blue


def _bare_names(path: Path) -> list[Row]:
    lines = [(number, line.strip(" \t,;")) for number, line in enumerate(read_lines(path), 1)]
    rows = [Row(number, {"name": line.strip('"')}) for number, line in lines if line and not line.startswith("#")]
    if row := next((row for row in rows if re.search(r"[,;\t|]|^\d+\s", row.text("name"))), None):
        raise CorepaintError(f"{path}, line {row.line}: a list of several columns needs a header, such as id,name")
    return rows


def _json_rows(path: Path) -> list[Row]:
    try:
        data = json.loads("\n".join(read_lines(path)))
    except (ValueError, RecursionError) as error:
        raise CorepaintError(f"{path}: is not valid JSON: {error}") from None
    if isinstance(data, dict):
        data = data.get("classes")
    if not isinstance(data, list) or not all(isinstance(item, str | dict) for item in data):
        raise CorepaintError(f"{path}: is not a list of class names, or of objects with id, name and colour")
    rows = []
    for item in data:
        given = {"name": item} if isinstance(item, str) else item
        cells = {heading_key(key): as_text(str(value).strip()) for key, value in given.items() if value is not None}
        rows.append(Row(0, {c: cells[h] for c, headings in _COLUMNS.items() for h in headings[::-1] if h in cells}))
    return rows
