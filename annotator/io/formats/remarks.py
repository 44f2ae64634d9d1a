"""Units, up axis, CRS and class names in the comments of formats that have no place of their own for them."""

import re
import string
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from annotator.model.classes import ClassList, LabelClass
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan

_LINE = 110  # characters, each of which may take nine when escaped
_UNIT_WORDS = {
    "m": r"m|met(?:er|re)s?",
    "cm": r"cm|centimet(?:er|re)s?",
    "mm": r"mm|millimet(?:er|re)s?",
    "ft": r"ft|feet|foot",
    "in": r"in|inch|inches",
    "degrees": r"deg|degrees?",
}


def unit_named(word: str) -> str | None:
    return next((unit for unit, words in _UNIT_WORDS.items() if re.fullmatch(words, word.strip(), re.I)), None)


def stated_in(remarks: Iterable[str]) -> dict[str, Any]:
    """The members of `Scan` that remarks such as "units: mm" and "up: y" give."""
    stated: dict[str, Any] = {}
    classes = []
    for remark in map(str.strip, remarks):
        if match := re.fullmatch(r"(?:file |(height) )?units?\s*[:= ]\s*(\w+)", remark, re.I):
            if unit := unit_named(match[2]):
                stated["height_units" if match[1] else "units"] = unit
        elif match := re.fullmatch(r"up(?:[ _]axis)?\s*[:= ]\s*\+?(-?[xyz])", remark, re.I):
            stated["up"] = match[1].lower()
        elif match := re.fullmatch(r"crs\s*[:= ]\s*(.+)", remark, re.I):
            stated["crs"] = stated.get("crs", "") + unquote(match[1])
        elif match := re.fullmatch(r"class: ([0-9]{1,10}) #([0-9a-f]{6}) (objects|background) (.+)", remark):
            classes.append(match.groups())
    with suppress(CorepaintError):  # there are none, or they are not a class list
        stated["classes"] = ClassList(
            tuple(
                LabelClass(int(number), unquote(name), (rgb[0], rgb[1], rgb[2]), kind == "objects")
                for number, colour, kind, name in classes
                for rgb in [bytes.fromhex(colour)]
            )
        )
    return stated


def remarks_of(scan: Scan) -> list[str]:
    """The inverse of `stated_in`, in lines that are ASCII and short enough for other programs' PLY readers."""
    frame = {"units": scan.units, "height units": scan.height_units, "up": scan.up}
    remarks = [f"{name}: {value}" for name, value in frame.items() if value]
    crs = scan.crs or ""
    remarks += [f"crs: {_escaped(crs[start : start + _LINE])}" for start in range(0, len(crs), _LINE)]
    for entry in scan.classes or ():
        kind = "objects" if entry.has_instances else "background"
        remarks.append(f"class: {entry.id} #{bytes(entry.colour).hex()} {kind} {_escaped(entry.name[:_LINE])}")
    return remarks


def _escaped(text: str) -> str:
    """Percent-encoded where a character is not printable ASCII, or is a space at either end."""
    quoted = quote(text, string.punctuation.replace("%", "") + " ", errors="replace")
    return re.sub(r"^ | $", "%20", quoted).replace("end_header", "end%5Fheader")
