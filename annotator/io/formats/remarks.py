"""Units, up axis and CRS in the comments of formats that have no place of their own for them."""

import re
from collections.abc import Iterable
from typing import Any

from annotator.model.scan import Scan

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


def stated_frame(remarks: Iterable[str]) -> dict[str, Any]:
    """The members of `Scan` that remarks such as "units: mm" and "up: y" give."""
    stated = {}
    for remark in map(str.strip, remarks):
        if match := re.fullmatch(r"(?:file |(height) )?units?\s*[:= ]\s*(\w+)", remark, re.I):
            if unit := unit_named(match[2]):
                stated["height_units" if match[1] else "units"] = unit
        elif match := re.fullmatch(r"up(?:[ _]axis)?\s*[:= ]\s*\+?(-?[xyz])", remark, re.I):
            stated["up"] = match[1].lower()
        elif match := re.fullmatch(r"crs\s*[:= ]\s*(.+)", remark, re.I):
            stated["crs"] = match[1]
    return stated


def frame_remarks(scan: Scan) -> list[str]:
    """The inverse of `stated_frame`."""
    stated = {} if scan.by_convention else {"units": scan.units, "height units": scan.height_units, "up": scan.up}
    stated["crs"] = scan.crs
    return [f"{name}: {' '.join(value.split())}" for name, value in stated.items() if value]
