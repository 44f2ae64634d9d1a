"""The rows of a PLY file's elements, binary and text."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, TextIO

import numpy as np

from annotator.io.formats.faces import Lists, runs
from annotator.io.formats.fields import check_room, native, typed
from annotator.io.formats.ply_header import Element, Property
from annotator.model.errors import CorepaintError

Columns = dict[str, np.ndarray | Lists]


def read_binary(file: BinaryIO, element: Element, left: int) -> Columns:
    """Read one element from a file that has `left` bytes to go."""
    properties = element.properties
    least = sum((p.length_dtype or p.dtype).itemsize for p in properties)
    check_room(element.count, f"{element.name} rows", element.count * least, left)
    if not any(p.length_dtype for p in properties):
        table = np.fromfile(file, [(p.name, p.dtype) for p in properties], element.count)
        return {p.name: native(table[p.name]) for p in properties}
    start = file.tell()
    data = file.read()
    columns, size = _even_rows(data, element) or _uneven_rows(data, element)
    file.seek(start + size)
    return columns


def _walk(data: bytes, element: Element, rows: int) -> tuple[np.ndarray, int]:
    """(rows, properties) offsets of the values or lists of the first rows, and where those rows end."""
    steps = [
        (p.dtype.itemsize, struct.Struct(kind.str[0].replace("|", "<") + _struct_code(kind)) if kind else None)
        for p in element.properties
        for kind in [p.length_dtype]
    ]
    offsets, at = [], 0
    for _ in range(rows):
        for size, length in steps:
            offsets.append(at)
            if length and at + length.size <= len(data):
                at += length.size + size * length.unpack_from(data, at)[0]
            else:
                at += len(data) if length else size
        check_room(element.count, f"{element.name} rows", at, len(data))
    return np.array(offsets, np.int64).reshape(rows, len(steps)), at


def _struct_code(dtype: np.dtype) -> str:
    return {1: "B", 2: "H", 4: "I", 8: "Q"}[dtype.itemsize]  # unsigned: a negative length reads as too long


def _even_rows(data: bytes, element: Element) -> tuple[Columns, int] | None:
    """Read in one step if every row has lists as long as the first row's, as in a mesh of triangles."""
    offsets, width = _walk(data, element, 1)
    if width * element.count > len(data):
        return None
    table = np.frombuffer(data, np.uint8, width * element.count).reshape(-1, width)
    columns: Columns = {}
    for p, start, stop in zip(element.properties, offsets[0], [*offsets[0, 1:], width], strict=True):
        middle = start + (p.length_dtype.itemsize if p.length_dtype else 0)
        columns[p.name] = values = native(table[:, middle:stop].flatten().view(p.dtype))
        if p.length_dtype:
            lengths = native(table[:, start:middle].flatten().view(p.length_dtype))
            if (lengths != lengths[0]).any():
                return None
            columns[p.name] = Lists(lengths.view(f"u{lengths.itemsize}"), values)
    return columns, table.size


def _uneven_rows(data: bytes, element: Element) -> tuple[Columns, int]:
    offsets, size = _walk(data, element, element.count)
    raw = np.frombuffer(data, np.uint8)

    def gather(starts: np.ndarray, counts: np.ndarray, dtype: np.dtype) -> np.ndarray:
        return native(raw[runs(starts, counts.astype(np.int64) * dtype.itemsize)].view(dtype))

    columns: Columns = {}
    ones = np.ones(element.count, np.int64)
    for p, starts in zip(element.properties, offsets.T, strict=True):
        if p.length_dtype:
            lengths = gather(starts, ones, p.length_dtype).view(f"u{p.length_dtype.itemsize}")
            columns[p.name] = Lists(lengths, gather(starts + p.length_dtype.itemsize, lengths, p.dtype))
        else:
            columns[p.name] = gather(starts, ones, p.dtype)
    return columns, size


def read_text(file: TextIO, element: Element) -> Columns:
    """Read one element, a row a line."""
    lines: Iterator[str] = islice(filter(str.strip, file), element.count)
    parts: list[Columns] = []
    done = 0
    while block := list(islice(lines, 1 << 16)):
        try:
            parts.append(_text_rows(block, element.properties))
        except (ValueError, IndexError):
            raise _bad_row(block, element, done) from None
        done += len(block)
    check_room(element.count, f"{element.name} rows", element.count, done)
    return {p.name: _joined([part[p.name] for part in parts]) for p in element.properties}


def _joined(parts: list) -> np.ndarray | Lists:
    if isinstance(parts[0], Lists):
        return Lists(np.concatenate([p.lengths for p in parts]), np.concatenate([p.values for p in parts]))
    return np.concatenate(parts)


def _text_rows(lines: list[str], properties: list[Property]) -> Columns:
    try:
        table = np.loadtxt(lines, ndmin=2, comments=None)
        numbers, widths = table.ravel(), np.full(len(table), table.shape[1])
    except ValueError:  # rows of several lengths, or decimal commas
        rows = [line.replace(",", ".").split() for line in lines]
        numbers, widths = np.array([word for row in rows for word in row], float), np.array([len(row) for row in rows])
    ends = np.cumsum(widths)
    at = ends - widths
    columns: Columns = {}
    for p in properties:
        if p.length_dtype:
            lengths = numbers[at]
            if not ((lengths >= 0) & (lengths < ends - at) & (np.floor(lengths) == lengths)).all():
                raise ValueError
            columns[p.name] = Lists(lengths.astype(np.uint32), typed(numbers[runs(at + 1, lengths)], p.dtype))
            at = at + 1 + lengths.astype(np.int64)
        else:
            columns[p.name] = typed(numbers[at], p.dtype, p.name.lower() in ("x", "y", "z"))
            at = at + 1
    if (at != ends).any():
        raise ValueError
    return columns


def _bad_row(lines: list[str], element: Element, done: int) -> CorepaintError:
    while len(lines) > 1:
        half = len(lines) // 2
        try:
            _text_rows(lines[:half], element.properties)
            lines, done = lines[half:], done + half
        except (ValueError, IndexError):
            lines = lines[:half]
    return CorepaintError(
        f"is truncated or damaged: {element.name} row {done + 1:,} of {element.count:,} "
        f"does not match the header: {lines[0].strip()[:60]!r}"
    )
