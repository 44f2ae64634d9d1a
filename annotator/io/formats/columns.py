"""Names for the columns of a table of numbers that has no header."""

import numpy as np

from annotator.io.formats.fields import COLOUR, POSITION, Fields

_NORMAL = ("nx", "ny", "nz")
_SAMPLE = 20_000


def name_columns(columns: list[np.ndarray], intensity_first: bool = False) -> Fields:
    """Position comes first; normals and colour are known by their values; the rest is `column<number>`.

    `intensity_first` settles seven columns that could be either x y z i r g b or x y z r g b a.
    """
    step = max(1, len(columns[0]) // _SAMPLE)
    sample = {index: column[::step].astype(float) for index, column in enumerate(columns) if column.dtype.kind != "U"}
    names: dict[int, str] = {}

    def triples() -> dict[int, np.ndarray]:
        free = sample.keys() - names.keys()
        found = {i: np.c_[sample[i], sample[i + 1], sample[i + 2]] for i in sorted(free) if {i + 1, i + 2} <= free}
        return {start: values[np.isfinite(values).all(axis=1)].clip(-1e9, 1e9) for start, values in found.items()}

    if len(sample) > 3 and 0 in sample and _counts_rows(columns[0]):
        names[0] = "id"
    first = min(triples(), default=0)
    names |= enumerate(POSITION, first)
    if normals := [start for start, values in triples().items() if _is_normal(values)]:
        names |= enumerate(_NORMAL, normals[0])
    if colours := {start: values for start, values in triples().items() if _is_colour(values)}:
        start = min(colours)
        if start + 1 in colours and (intensity_first or _second_is_colour(colours[start], colours[start + 1])):
            start += 1
        names |= enumerate(COLOUR, start)
    if first + 3 in sample:
        names.setdefault(first + 3, "intensity")
    return {names.get(index, f"column{index + 1}"): column for index, column in enumerate(columns)}


def _counts_rows(column: np.ndarray) -> bool:
    return len(column) >= 10 and column[0] in (0, 1) and bool((column == column[0] + np.arange(len(column))).all())


def _is_normal(values: np.ndarray) -> bool:
    lengths = np.linalg.norm(values, axis=1)
    return lengths.any() and np.mean(np.abs(lengths[lengths > 0] - 1) < 0.01) > 0.95


def _is_colour(values: np.ndarray) -> bool:
    if not len(values) or values.min() < 0 or values.max() > 65535:
        return False
    whole = (values == np.rint(values)).all(axis=0)
    tops = values.max(axis=0)
    if whole.all():
        return not (tops.max() > 255 and 0 < tops.min() <= 255)  # a 12-bit intensity beside 8-bit channels
    return tops.max() <= 1 or (tops.max() <= 255 and tops.min() > 1 and not whole.any())


def _second_is_colour(first: np.ndarray, second: np.ndarray) -> bool:
    """Of two overlapping triples, whether the second's own column is the likelier channel of a colour."""

    def likeness(own: np.ndarray, shared: np.ndarray) -> float:
        def levels(column: np.ndarray) -> float:
            return float(np.log(len(np.unique(column))))

        with np.errstate(invalid="ignore", divide="ignore"):
            together = np.nan_to_num(np.corrcoef(own, shared.sum(axis=1))[0, 1]) if len(own) > 2 else 0
        return together - abs(levels(own) - (levels(shared[:, 0]) + levels(shared[:, 1])) / 2)

    return likeness(second[:, 2], second[:, :2]) > likeness(first[:, 0], first[:, 1:]) + 0.1
