"""How a text cloud is laid out: what precedes the points, the separator and the columns' names."""

import re
from dataclasses import dataclass

from annotator.io.formats.fields import free_name
from annotator.io.formats.remarks import stated_in, unit_named
from annotator.io.tables import heading_key, split_cells
from annotator.model.errors import CorepaintError

MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-nan(ind)", "1.#qnan", "-1.#ind"}

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(?:(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I)
_REMARK = re.compile(r"\s*(?:#(?![A-Z/0]+[!?]|N/A)|//|%)")  # #DIV/0! is a spreadsheet's error, not a remark
_COUNT = re.compile(r'"?([0-9]{1,30})"?[\s,;|]*')
_AXES = {
    "x": ("x", "easting", "east", "pos x", "position x", "point x", "points:0", "lon", "longitude"),
    "y": ("y", "northing", "north", "pos y", "position y", "point y", "points:1", "lat", "latitude"),
    "z": ("z", "elevation", "height", "pos z", "position z", "point z", "points:2", "alt", "altitude"),
}


class NoPointsError(CorepaintError):
    """The text is no table of numbers."""


@dataclass(frozen=True)
class TextHeader:
    lines: int
    """The number of lines before the first point."""
    separator: str
    """A space stands for any white space."""
    width: int
    names: list[str] | None
    text_columns: frozenset[int]
    promised: int
    """The number on a count line; 0 without one."""
    stated: dict[str, str]
    """Members of `Scan` that the header gives."""


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_remark(line: str) -> bool:
    return bool(_REMARK.match(line))


def count_on(line: str) -> int | None:
    """The number on a line that holds only a count of points."""
    return int(match[1]) if (match := _COUNT.fullmatch(line.strip())) else None


def cells_of(line: str, separator: str) -> list[str]:
    return split_cells(" ".join(line.split()) if separator == " " else line.rstrip("\n"), separator)


def parse_text_header(lines: list[str]) -> TextHeader:
    """Work out the layout from the file's first lines."""
    first, separator = next(
        ((index, s) for index, line in enumerate(lines) if not is_remark(line) and (s := _separator_of(line))), (0, "")
    )
    if not separator:
        raise NoPointsError("holds no points: no line near its start has three plain numbers such as 1234.5")
    columns = len(cells_of(lines[first], separator))
    first = next((index for index in range(first) if _is_flawed_point(lines[index], separator, columns)), first)
    above = [line.strip() for line in lines[:first] if line.strip(" \t\n,;|")]
    rows = [cells_of(line, separator) for line in lines[first:] if not is_remark(line) and _separator_of(line)]
    width = max(index for index, cell in enumerate(rows[0]) if cell) + 1
    stated = stated_in(line.lstrip("#/% ") for line in above)
    names = None
    for line in reversed(above):
        if found := _headings(line, separator, width):
            names, units = found
            stated |= units
            width = len(names)
            break
    text = {
        index
        for index in range(width)
        if (filled := [row[index] for row in rows if index < len(row) and row[index].lower() not in MISSING])
        and sum(map(is_number, filled)) <= len(filled) / 2
    }
    promised = next((count for line in above[-2:] if (count := count_on(line))), 0)
    return TextHeader(first, separator, width, names, frozenset(text), promised, stated)


def _separator_of(line: str) -> str | None:
    """What separates at least three numbers on this line."""
    for separator in ";|\t ,":
        if separator in line or separator == " ":
            cells = cells_of(line, separator)
            numbers = sum(map(is_number, cells))
            mixed = separator == "\t" and any(is_number(cell.split()[0]) for cell in cells if " " in cell)
            if numbers >= 3 and not mixed and not (separator == " " and numbers < len(cells) - 1):
                ragged = separator == "\t" and " " not in line.strip() and not all(cells)
                return " " if ragged and not cells[0] else separator
    return None


def _is_flawed_point(line: str, separator: str, columns: int) -> bool:
    """Whether a line above the first whole point is one with a missing or misspelt number, and no title."""
    cells = cells_of(line, separator)
    starts = [bool(re.match(r"[-+.]*\d", cell)) for cell in cells]
    return (
        not is_remark(line)
        and len(cells) == columns
        and sum(starts) >= 2
        and (cells[0].lower() in MISSING or not cells[0][0].isalpha())
    )


def _headings(line: str, separator: str, width: int) -> tuple[list[str], dict[str, str]] | None:
    """The columns' names and the units in them, if this line names x, y and z."""
    for tried in (separator, ",", ";", " "):
        text = line.lstrip("#/% ")
        cells = cells_of(re.sub(r"\s+(?=[(\[])", "", text) if tried == " " else text, tried)
        while cells and not cells[-1]:
            cells.pop()
        keys = [heading_key(cell) for cell in cells]
        places = {axis: next((keys.index(n) for n in names if n in keys), -1) for axis, names in _AXES.items()}
        if min(places.values()) < 0:
            continue
        if len(cells) != width and (tried == " " or keys.count("x") > 1) and not set(keys[:3]) <= set("xyz"):
            return None  # a sentence that mentions the axes
        if len(cells) < width:
            raise CorepaintError(
                f"its header names {len(cells)} columns, but the first point has {width} values"
                + ("; decimal commas need quotes or semicolons" if separator == "," else "")
            )
        stated = {"units": "degrees"} if keys[places["x"]] in ("lon", "longitude") else {}
        for axis, member in (("x", "units"), ("z", "height_units")):
            if (match := re.search(r"[(\[](.*)[)\]]$", cells[places[axis]])) and (unit := unit_named(match[1])):
                stated[member] = unit
        for axis, place in places.items():
            cells[place] = cells[place] if cells[place].lower() == axis else axis
        names: list[str] = []
        for index, cell in enumerate(cells):
            names.append(free_name(cell or f"column{index + 1}", names))
        return names, stated
    return None
