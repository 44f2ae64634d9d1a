"""PLY: text and binary, with any elements and properties."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from annotator.io.formats import ply_body
from annotator.io.formats.faces import Lists, runs, triangles_of
from annotator.io.formats.fields import Fields, check_count, check_room, find_names, flat, records, scan_of
from annotator.io.formats.ply_body import Columns
from annotator.io.formats.ply_header import HEADER_LIMIT, TYPE_NAMES, Element, parse_header
from annotator.io.formats.remarks import remarks_of, stated_in
from annotator.model.errors import CorepaintError
from annotator.model.layers import blocks
from annotator.model.scan import Scan

_CORNER_NAMES = ("vertex_indices", "vertex_index", "vertex_list")


@dataclass(frozen=True, eq=False)
class PlyLayout:
    comments: list[str] = field(default_factory=list)
    elements: dict[str, Columns] = field(default_factory=dict)
    """Faces and all other elements. Under "vertex": only the lists."""


def read(path: Path) -> Scan:
    size = path.stat().st_size
    elements: dict[str, Columns] = {}
    with path.open("rb") as file:
        header = parse_header(file.read(HEADER_LIMIT))
        vertex = _vertex_element(header.elements)
        filled = [element for element in header.elements if element.count and element.properties]
        file.seek(header.size)
        if header.is_text:
            for element in filled:
                needed = 2 * element.count * len(element.properties) - 1
                check_room(element.count, f"{element.name} rows", needed, size - header.size)
            with io.TextIOWrapper(file, "latin-1") as text:
                elements = {element.name: ply_body.read_text(text, element) for element in filled}
        else:
            elements = {element.name: ply_body.read_binary(file, element, size - file.tell()) for element in filled}
    points = elements.pop(vertex.name, {})
    fields = {name: values for name, values in points.items() if isinstance(values, np.ndarray)}
    elements["vertex"] = {name: values for name, values in points.items() if name not in fields}
    polygons = next((v for name, v in elements.get("face", {}).items() if name in _CORNER_NAMES), None)
    return scan_of(
        path,
        fields,
        triangles=triangles_of(polygons, vertex.count) if isinstance(polygons, Lists) else None,
        layout=PlyLayout(header.comments, elements),
        **stated_in(line.split(maxsplit=1)[-1] for line in header.comments),
    )


def _vertex_element(elements: list[Element]) -> Element:
    if len({element.name for element in elements}) < len(elements):
        raise CorepaintError("its header names an element twice")
    vertex = next((e for e in elements if e.name.lower() in ("vertex", "vertices", "point", "points")), None)
    if vertex is None:
        raise CorepaintError("holds no points: its header has no vertex element")
    if find_names((p.name for p in vertex.properties), ["packed_position"]):
        raise CorepaintError("is a compressed splat file, whose points have no x, y and z; save it as a plain PLY")
    check_count(vertex.count)
    return vertex


def write(file: BinaryIO, scan: Scan, fields: Fields) -> list[str]:
    """Write `fields` as the points, with the faces and other elements of `scan`. Returns notes for the user."""
    if isinstance(scan.layout, PlyLayout):
        layout = scan.layout
    elif scan.triangles is not None:
        layout = PlyLayout(elements={"face": {"vertex_indices": Lists.of_rows(scan.triangles)}})
    else:
        layout = PlyLayout()
    comments = [line for line in layout.comments if not stated_in([line.split(maxsplit=1)[-1]])]
    comments += [f"comment {remark}" for remark in remarks_of(scan)]
    elements = {"vertex": {**flat(fields), **layout.elements.get("vertex", {})}}
    elements |= {name: columns for name, columns in layout.elements.items() if name != "vertex"}
    return write_elements(file, elements, comments)


def write_elements(file: BinaryIO, elements: dict[str, Columns], comments: list[str]) -> list[str]:
    lines, notes = ["ply", "format binary_little_endian 1.0", *comments], []
    stored = {name: {key: _storable(values) for key, values in columns.items()} for name, columns in elements.items()}
    for element, columns in stored.items():
        lines.append(f"element {element} {len(next(iter(columns.values())))}")
        for name, values in columns.items():
            arrays = [values.lengths, values.values] if isinstance(values, Lists) else [values]
            kinds = ["list"] * (len(arrays) - 1) + [TYPE_NAMES[array.dtype.str[1:]] for array in arrays]
            lines.append(" ".join(["property", *kinds, re.sub(r"\s", "_", name)]))
            source = elements[element][name]
            if isinstance(source, np.ndarray) and source.dtype.kind in "iu" and int(source.max()) > 2**53:
                notes.append(f"PLY has no 64-bit integers: {name} was rounded to double precision.")
    file.write("\n".join([*lines, "end_header\n"]).encode("utf-8", "surrogateescape"))
    for columns in stored.values():
        _write_rows(file, columns)
    return notes


def _storable(values: np.ndarray | Lists) -> np.ndarray | Lists:
    """`values` in one of PLY's eight types."""
    if isinstance(values, Lists):
        short = values.lengths.max(initial=0) < 256
        return Lists(values.lengths.astype(np.uint8 if short else np.uint32), np.asarray(_storable(values.values)))
    if values.dtype.str[1:] in TYPE_NAMES:
        return values
    if values.dtype.kind == "f":
        return values.astype(np.float32 if values.itemsize < 4 else np.float64)
    small = int(values.min(initial=0)) >= -(2**31) and int(values.max(initial=0)) < 2**31
    return values.astype(np.uint8 if values.dtype == bool else np.int32 if small else np.float64)


def _write_rows(file: BinaryIO, columns: Columns) -> None:
    count = len(next(iter(columns.values())))
    if not count:
        return
    parts: list[np.ndarray | Lists] = []
    for values in columns.values():
        if not isinstance(values, Lists):
            parts.append(values)
        elif values.lengths[0] and (values.lengths == values.lengths[0]).all():
            parts += [values.lengths, values.values.reshape(count, -1)]
        else:
            parts += [values.lengths, values]
    even = {str(index): part for index, part in enumerate(parts) if isinstance(part, np.ndarray)}
    if len(even) == len(parts):
        for rows in blocks(count):
            file.write(records(even, rows).data)
        return
    pieces = [
        (part.values, part.lengths.astype(np.int64) * part.values.itemsize)
        if isinstance(part, Lists)
        else (part, np.full(count, part.nbytes // count))
        for part in parts
    ]
    widths = np.sum([sizes for _, sizes in pieces], axis=0)
    at, data = np.cumsum(widths) - widths, np.empty(widths.sum(), np.uint8)
    for values, sizes in pieces:
        data[runs(at, sizes)] = values.astype(values.dtype.newbyteorder("<")).ravel().view(np.uint8)
        at += sizes
    file.write(data.data)
