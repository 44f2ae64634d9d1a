"""What every reader needs: the limit on size, and position and colour from named fields."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from annotator.model.errors import CorepaintError, one_line
from annotator.model.scan import Scan

MAX_POINTS = 100_000_000
POSITION = ("x", "y", "z")
COLOUR = ("red", "green", "blue")
GREY = 128
"""The colour of points that have none where others do."""

_COLOUR_NAMES = [
    COLOUR,
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
    ("r", "g", "b"),
    ("rf", "gf", "bf"),
    ("colorred", "colorgreen", "colorblue"),
]
_SPLAT_NAMES = ("f_dc_0", "f_dc_1", "f_dc_2")
_SPLAT_GAIN = 0.28209479  # the constant spherical harmonic

Fields = dict[str, np.ndarray]


def check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise CorepaintError(f"holds {count:,} points, more than the limit of {MAX_POINTS:,}")
    if count <= 0:
        raise CorepaintError("holds no points")


def check_room(count: int, things: str, needed: int, left: int) -> None:
    """Refuse a header that promises more than the file holds."""
    if needed > left:
        raise CorepaintError(f"is truncated: its header promises {count:,} {things}, but the file is too short")


@contextmanager
def library_errors(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into our own error."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (CorepaintError, MemoryError, PermissionError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise CorepaintError(f"is truncated, damaged or not a {kind} file: {one_line(error)[:160]}") from error


def native(values: np.ndarray) -> np.ndarray:
    """`values` in this machine's byte order."""
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def typed(numbers: np.ndarray, dtype: np.dtype, is_position: bool = False) -> np.ndarray:
    """Numbers read from text in their declared type, unless the text holds more than that type can."""
    with np.errstate(invalid="ignore", over="ignore"):
        declared = numbers.astype(dtype)
        if dtype.kind == "f":  # survey coordinates are often printed in full but declared as float
            fits = not is_position or not (np.abs(declared - numbers) > 1e-4).any()
        else:
            fits = bool((declared == numbers).all())
    return declared if fits else numbers


def find_names(fields: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The file's spelling of all the `wanted` lower-case names, or [] where one is missing."""
    spelt = {name.lower(): name for name in sorted(fields)}
    names = [spelt.get(name, "") for name in wanted]
    return names if all(names) else []


def colour_names(fields: Iterable[str]) -> list[str]:
    fields = list(fields)
    return next((names for wanted in _COLOUR_NAMES if (names := find_names(fields, wanted))), [])


def stack(columns: Iterable[np.ndarray], dtype: Any = None) -> np.ndarray:
    columns = list(columns)
    if any(column.ndim != 1 or column.dtype.kind == "U" for column in columns):
        raise CorepaintError("a coordinate or colour is not one plain number such as 1234.5")
    with np.errstate(invalid="ignore"):
        return np.stack(columns, axis=1, dtype=dtype)


def to_rgb(values: np.ndarray, top: float | None = None) -> np.ndarray:
    """(N, 3) uint8 from colour on 0..`top`. Without `top`: floats on 0..1, 8 bits or 16 bits, by the largest value."""
    if values.dtype == np.int8 and top is None:
        return values.view(np.uint8)
    if values.dtype == np.uint8 and top in (None, 255):
        return values
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0).clip(0, 1e9)
    if top is None:
        largest = values.max()
        top = 65535 if largest >= 256 else 1 if largest < 2 and values.dtype.kind != "u" else 255
    return np.rint(values * np.float32(255 / top)).clip(0, 255).astype(np.uint8)


def colour_of(fields: Mapping[str, np.ndarray]) -> np.ndarray | None:
    if names := colour_names(fields):
        return to_rgb(stack(fields[name] for name in names))
    if names := find_names(fields, _SPLAT_NAMES):
        return to_rgb(0.5 + _SPLAT_GAIN * stack((fields[name] for name in names), float), top=1)
    return None


def scan_of(path: Path, fields: Fields, **more: Any) -> Scan:
    """The scan whose position and colour are in fields of the usual names."""
    if not (names := find_names(fields, POSITION)):
        raise CorepaintError(f"its points have no x, y and z, only {', '.join(list(fields)[:8]) or 'a count'}")
    if "rgb" not in more:
        more["rgb"] = colour_of(fields)
    return Scan(path, stack((fields[name] for name in names), float), fields=fields, **more)


def joined(parts: list[tuple[np.ndarray, np.ndarray | None, Fields]]) -> tuple[np.ndarray, np.ndarray | None, Fields]:
    """Position, colour and fields of several clouds, end to end. A field is 0 in the clouds that lack it."""
    if len(parts) == 1:
        return parts[0]
    colours = [np.full(xyz.shape, GREY, np.uint8) if rgb is None else rgb for xyz, rgb, _ in parts]
    examples = {name: values for _, _, fields in parts for name, values in fields.items()}
    fields = {
        name: np.concatenate(
            [own.get(name, np.zeros((len(xyz), *like.shape[1:]), like.dtype)) for xyz, _, own in parts]
        )
        for name, like in examples.items()
    }
    coloured = any(rgb is not None for _, rgb, _ in parts)
    return np.concatenate([xyz for xyz, _, _ in parts]), np.concatenate(colours) if coloured else None, fields


def named_columns(names: Iterable[str], table: np.ndarray) -> Fields:
    return dict(zip(names, table.T, strict=True))


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, with a number after it if it is taken."""
    taken = set(taken)
    return next(new for n in range(1, len(taken) + 2) if (new := name if n == 1 else f"{name}_{n}") not in taken)


def flat(fields: Fields) -> Fields:
    """`fields` with each array of several values a point as numbered columns."""
    columns: Fields = {}
    for name, values in fields.items():
        if values.ndim == 1:
            columns[name] = values
        else:
            for index, column in enumerate(values.T):
                columns[free_name(f"{name}_{index}", [*fields, *columns])] = column
    return columns


def records(fields: Fields, rows: slice = slice(None)) -> np.ndarray:
    """Some rows of `fields` as packed little-endian records."""
    parts = [values[rows] for values in fields.values()]
    table = np.empty(len(parts[0]), [(f"f{i}", p.dtype.newbyteorder("<"), p.shape[1:]) for i, p in enumerate(parts)])
    for index, part in enumerate(parts):
        table[f"f{index}"] = part
    return table
