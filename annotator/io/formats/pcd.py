"""PCD, the Point Cloud Library's format: text, binary and compressed."""

import io
import re
import struct
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import lzf
import numpy as np

from annotator.io.formats.fields import (
    COLOUR,
    POSITION,
    Fields,
    check_count,
    check_room,
    colour_of,
    free_name,
    library_errors,
    records,
    scan_of,
    typed,
)
from annotator.io.formats.remarks import remarks_of, stated_in
from annotator.model.errors import CorepaintError
from annotator.model.layers import blocks
from annotator.model.scan import Scan

PACKED_COLOUR = ("rgb", "rgba")

_TYPES = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
_VIEWPOINT = "0 0 0 1 0 0 0"
_LZF_GAIN = 100  # LZF cannot shrink data by more than this factor


@dataclass(frozen=True)
class PcdLayout:
    height: int = 1
    viewpoint: str = _VIEWPOINT


def read(path: Path) -> Scan:
    with path.open("rb") as file:
        header, remarks = _read_header(file)
        dtype, count, height = _table_of(header)
        left = path.stat().st_size - file.tell()
        match [word.lower() for word in header["DATA"]]:
            case ["ascii"]:
                fields = _read_text(file, dtype, count, left)
            case ["binary"]:
                check_room(count, "points", count * dtype.itemsize, left)
                table = np.fromfile(file, dtype, count)
                fields = {name: table[name] for name in dtype.names or ()}
            case ["binary_compressed"]:
                fields = _read_compressed(file, dtype, count, left)
            case other:
                raise CorepaintError(f"its data is stored as {' '.join(other)[:40]!r}, which is not a PCD encoding")
    fields = {name: values for name, values in fields.items() if not re.fullmatch(r"_(_\d+)?", name)}  # padding
    packed = next((fields[n] for n in PACKED_COLOUR if n in fields and fields[n][:1].nbytes == 4), None)
    rgb = colour_of(fields) if packed is None else packed.copy().view(np.uint8).reshape(-1, 4)[:, 2::-1].copy()
    layout = PcdLayout(height, " ".join(header.get("VIEWPOINT", [])) or _VIEWPOINT)
    return scan_of(path, fields, rgb=rgb, layout=layout, **stated_in(remarks))


def _read_header(file: BinaryIO) -> tuple[dict[str, list[str]], list[str]]:
    header, remarks = {}, []
    for _ in range(100_000):
        line = file.readline(1 << 16).decode("utf-8-sig", "replace").strip()
        if line.startswith("#"):
            remarks.append(line[1:])
        elif line:
            key, *words = line.split()
            header[key.upper().replace("COLUMNS", "FIELDS")] = words
        if "DATA" in header:
            return header, remarks
    raise CorepaintError("is truncated or not a PCD file: its header has no DATA line")


def _table_of(header: dict[str, list[str]]) -> tuple[np.dtype, int, int]:
    """The type of a point, the number of points and the height of their grid."""

    def numbers(key: str, default: list[int]) -> list[int]:
        words = header.get(key, [])
        if words and (len(words) != len(default) or not all(re.fullmatch(r"[0-9]{1,30}", word) for word in words)):
            raise CorepaintError(f"its header is damaged: {key} {' '.join(words)[:60]!r}")
        return [int(word) for word in words] or default

    names = header.get("FIELDS", [])
    kinds = header.get("TYPE", ["F"] * len(names))
    if not names or len(kinds) != len(names):
        raise CorepaintError("its header is damaged: FIELDS and TYPE do not match")
    columns: dict[str, tuple[str, str, tuple[int, ...]]] = {}
    sizes, repeats = numbers("SIZE", [4] * len(names)), numbers("COUNT", [1] * len(names))
    for name, kind, size, repeat in zip(names, kinds, sizes, repeats, strict=True):
        if (code := f"{kind.lower()}{size}") not in _TYPES or sum(repeats) > 1 << 20:
            raise CorepaintError(f"its header is damaged: field {name[:40]!r} has no valid type, size and count")
        if repeat:
            name = free_name(name, columns)
            columns[name] = (name, f"<{code}", (repeat,) if repeat > 1 else ())
    [width], [height] = numbers("WIDTH", [0]), numbers("HEIGHT", [1])
    [count] = numbers("POINTS", [width * height])
    check_count(count)
    if not columns:
        raise CorepaintError("its header is damaged: the points have no fields")
    return np.dtype(list(columns.values())), count, height if width * height == count else 1


def _read_text(file: BinaryIO, dtype: np.dtype, count: int, left: int) -> Fields:
    widths = {name: int(np.prod(dtype[name].shape)) for name in dtype.names or ()}
    check_room(count, "points", 2 * count * sum(widths.values()) - 1, left)
    with io.TextIOWrapper(file, "latin-1") as text, library_errors("PCD"):
        head = [line.split() for line in islice(text, 1000)]
        table = np.loadtxt((line.replace(",", ".") for line in chain(map(" ".join, head), text)), ndmin=2)
    check_room(count, "points", count, len(table))
    if table.shape[1] != sum(widths.values()):
        widths = {name: width for name, width in widths.items() if not name.startswith("_")}
    if table.shape != (count, sum(widths.values())):
        raise CorepaintError(f"is damaged: it holds {len(table):,} rows of {table.shape[1]}, not what its header says")
    fields, start = {}, 0
    for name, width in widths.items():
        values, kind = table[:, start : start + width].reshape(count, *dtype[name].shape), dtype[name].base
        # Colour declared as a float is printed either as the float that has its bits, or as the integer.
        if name in PACKED_COLOUR and kind.itemsize == 4 and all(row[start].isdigit() for row in head if row[start:]):
            fields[name] = np.nan_to_num(values).clip(0, 2**32 - 1).astype("<u4").view(kind)
        else:
            fields[name] = typed(values, kind, name in POSITION)
        start += width
    return fields


def _read_compressed(file: BinaryIO, dtype: np.dtype, count: int, left: int) -> Fields:
    check_room(count, "points", 8, left)
    stored, size = struct.unpack("<II", file.read(8))
    check_room(count, "points", max(stored, count * dtype.itemsize // _LZF_GAIN), left - 8)
    names = list(dtype.names or ())
    if size < count * dtype.itemsize:
        names = [name for name in names if not name.startswith("_")]  # PCL leaves the padding out
    with library_errors("PCD"):
        if size != count * sum(dtype[name].itemsize for name in names):
            raise ValueError("the compressed block is not as long as the header says")
        data = lzf.decompress(file.read(stored), size)
        if data is None or len(data) != size:
            raise ValueError("the compressed block cannot be unpacked")
    starts = count * np.cumsum([0, *(dtype[name].itemsize for name in names)])
    return {name: np.frombuffer(data, dtype[name], count, start) for name, start in zip(names, starts, strict=False)}


def write(file: BinaryIO, scan: Scan, fields: Fields) -> list[str]:
    """Write binary PCD, with 8-bit colour packed as the library expects it."""
    layout = scan.layout if isinstance(scan.layout, PcdLayout) else PcdLayout()
    if scan.rgb is not None and not isinstance(scan.layout, PcdLayout):
        packed = np.c_[scan.rgb[:, ::-1], np.zeros(len(scan), np.uint8)].ravel().view("<f4")
        rest = {free_name(n, [*fields, n]) if n == "rgb" else n: v for n, v in fields.items() if n not in COLOUR}
        fields = {**{axis: fields[axis] for axis in POSITION}, "rgb": packed, **rest}
    fields = {
        name: values if values.dtype.str[1:] in _TYPES else values.astype(np.uint8 if values.dtype == bool else float)
        for name, values in fields.items()
    }
    lines = [
        "# .PCD v0.7 - Point Cloud Data file format",
        *(f"# {remark}" for remark in remarks_of(scan)),
        "VERSION 0.7",
        "FIELDS " + " ".join(re.sub(r"\s", "_", name) for name in fields),
        "SIZE " + " ".join(str(values.itemsize) for values in fields.values()),
        "TYPE " + " ".join(values.dtype.kind.upper() for values in fields.values()),
        "COUNT " + " ".join(str(values[0].size) for values in fields.values()),
        f"WIDTH {len(scan) // layout.height}",
        f"HEIGHT {layout.height}",
        f"VIEWPOINT {layout.viewpoint}",
        f"POINTS {len(scan)}",
        "DATA binary\n",
    ]
    file.write("\n".join(lines).encode("utf-8", "replace"))
    for rows in blocks(len(scan)):
        file.write(records(fields, rows).data)
    if any(fields[axis].itemsize == 8 for axis in POSITION if axis in fields):
        return ["The coordinates need double precision, which PCL's standard point types do not load."]
    return []
