"""Click lists: tables of x, y, z and class, in the scan's own coordinates."""

from dataclasses import dataclass
from pathlib import Path

from annotator.io.tables import Row, check_decimal_marks, located, read_table
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError

CLICKS_SUFFIX = ".clicks.csv"

_COLUMNS = {
    "x": ("x", "easting"),
    "y": ("y", "northing"),
    "z": ("z", "elevation", "height"),
    "class": ("class", "class name", "label", "category", "name", "class id"),
    "new_object": ("new object", "newobject", "new"),
}


@dataclass(frozen=True)
class ClickRow:
    xyz: tuple[float, float, float]
    class_id: int
    line: int
    new_object: bool = False


def read_clicks(path: Path | str, classes: ClassList) -> list[ClickRow]:
    path = Path(path)
    rows = read_table(path, _COLUMNS, ["x", "y", "z", "class"])
    if rows is None:
        raise CorepaintError(f"{path}: no line names the columns x, y, z and class")
    with located(path):
        check_decimal_marks(((row.line, row.text(axis)) for row in rows for axis in "xyz"), {})
    clicks = []
    for row in rows:
        with located(path, row.line):
            xyz = row.number("x"), row.number("y"), row.number("z")
            clicks.append(ClickRow(xyz, _class_id(row, classes), row.line, row.flag("new_object", default=False)))
    return clicks


def _class_id(row: Row, classes: ClassList) -> int:
    """By name, or by id where no class has that number as its name."""
    if not (name := row.text("class")):
        raise CorepaintError("the class is missing")
    try:
        return classes.named(name).id
    except CorepaintError:
        if not name.isdecimal():
            raise
        return classes.with_id(row.integer("class")).id
