"""Text clouds: XYZ, PTS, TXT and CSV, a point a line."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from annotator.io.formats.columns import name_columns
from annotator.io.formats.fields import MAX_POINTS, POSITION, Fields, check_count, check_room, flat, scan_of
from annotator.io.formats.text_header import (
    MISSING,
    NoPointsError,
    TextHeader,
    cells_of,
    count_on,
    is_number,
    is_remark,
    parse_text_header,
)
from annotator.io.tables import NOT_UTF8, as_text, check_decimal_marks, from_text, heading_key, table_bytes
from annotator.model.errors import CorepaintError
from annotator.model.layers import blocks
from annotator.model.scan import Scan

_HEAD = 200  # lines
_LONGEST_LINE = 1 << 16
_LONGEST_LIST = 1 << 20  # bytes


def read(path: Path) -> Scan:
    try:
        with path.open(encoding="utf-8-sig") as file:
            head = _head(file)
            header = parse_text_header(head)
            _check_size(path, header)
            columns = _read_columns(chain(head[header.lines :], file), header)
    except UnicodeDecodeError:
        raise CorepaintError(NOT_UTF8) from None
    if header.names:
        fields = dict(zip(map(from_text, header.names), columns, strict=True))
    else:
        fields = name_columns(columns, intensity_first=path.suffix.lower() == ".pts")
    fields = {name: values if name.lower() in POSITION else _narrowed(values) for name, values in fields.items()}
    return scan_of(path, fields, **header.stated)


def is_cloud(path: Path) -> bool:
    """Whether a text file is meant as a scan, and is not notes or a list of clicks, classes, tags or objects."""
    try:
        if path.stat().st_size > _LONGEST_LIST:
            return True
        header = parse_text_header(path.read_text("utf-8-sig", "replace").replace("\0", "").split("\n")[:_HEAD])
    except NoPointsError:
        return False
    except (CorepaintError, OSError):
        return True  # so that the failure is reported
    if header.names is None:
        return not header.text_columns & {0, 1, 2} and not (header.text_columns and header.width == 4)
    keys = {heading_key(name) for name in header.names}
    return not (header.text_columns and "class" in keys and keys <= {*POSITION, "class", "new object"})


def _head(file: TextIO) -> list[str]:
    head = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _HEAD))
    if any("\0" in line for line in head):
        raise CorepaintError(NOT_UTF8)
    if any(len(line) == _LONGEST_LINE for line in head):
        raise CorepaintError("is not a text cloud: it does not have one point a line")
    return head


def _check_size(path: Path, header: TextHeader) -> None:
    size = path.stat().st_size
    if header.promised:
        check_count(header.promised)
        check_room(header.promised, "points", 6 * header.promised, size)
    if size > 6 * MAX_POINTS:
        with path.open("rb") as file:
            lines = 0
            while block := file.read(1 << 24):
                if (lines := lines + block.count(b"\n")) > MAX_POINTS + _HEAD:
                    raise CorepaintError(f"holds more than the limit of {MAX_POINTS:,} points")


def _read_columns(lines: Iterator[str], header: TextHeader) -> list[np.ndarray]:
    parts, number, promised = [], header.lines + 1, header.promised
    marks: dict[str, tuple[int, str]] = {}
    while block := list(islice(lines, 1 << 14)):
        columns = _plain_block(block, header)
        if columns is None:
            promised += sum(count_on(line) or 0 for line in block) if promised else 0
            columns = _untidy_block(block, header, number)
        some = [(at, line) for at, line in enumerate(block[:50], number) if not is_remark(line)]
        check_decimal_marks(((at, cell) for at, line in some for cell in cells_of(line, header.separator)), marks)
        parts.append(columns)
        number += len(block)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    check_room(promised, "points", promised, len(columns[0]))
    check_count(len(columns[0]))
    return columns


def _plain_block(lines: list[str], header: TextHeader) -> list[np.ndarray] | None:
    """The quick way, for lines that are all alike and lack no number."""
    try:
        first = cells_of(next(filter(str.strip, lines), ""), header.separator)
        if (width := len(first)) < header.width:
            return None
        if header.separator != "," and "," in (text := "".join(lines)):
            if header.text_columns:
                return None
            lines = text.replace(",", ".").split("\n")
        dtype = [(str(i), object if i in header.text_columns or i >= header.width else float) for i in range(width)]
        table = np.loadtxt(
            lines, dtype, delimiter=header.separator.strip(" ") or None, comments=None, quotechar='"', ndmin=1
        )
    except ValueError:
        return None
    columns = [table[name] for name, _ in dtype]
    if any(cell.strip() for column in columns[header.width :] for cell in set(column)):
        return None
    for index in header.text_columns:
        words = {cell: from_text(cell.strip()) for cell in set(columns[index])}
        if any(word.startswith('"') for word in words.values()) or any(map(is_remark, lines)):
            return None
        columns[index] = np.array([words[cell] for cell in columns[index]], str)
    return columns[: header.width]


def _untidy_block(lines: list[str], header: TextHeader, first: int) -> list[np.ndarray]:
    rows = []
    for number, line in enumerate(lines, first):
        cells = cells_of(line, header.separator)
        if not any(cells) or is_remark(line) or (header.promised and count_on(line) is not None):
            continue
        if len(cells) < header.width or any(cells[header.width :]):
            raise CorepaintError(
                f"is truncated or damaged: line {number:,} has {len(cells)} values where {header.width} are expected"
            )
        if cells[: header.width] != header.names:  # files put end to end repeat the header
            rows.append(
                [
                    from_text(cell) if index in header.text_columns else _number(cell, number)
                    for index, cell in enumerate(cells[: header.width])
                ]
            )
    return [np.array([row[i] for row in rows], str if i in header.text_columns else float) for i in range(header.width)]


def _number(cell: str, line: int) -> float:
    if is_number(cell):
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    if cell.lower() in MISSING:
        return np.nan
    raise CorepaintError(f"line {line:,} has {cell[:40]!r}, which is not a plain number such as 1234.5")


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers as integers."""
    if values.dtype.kind != "f":
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    if not (whole == values).all():
        return values
    return whole.astype(np.uint8) if whole.min() >= 0 and whole.max() <= 255 and whole.max() > 1 else whole


def write(file: BinaryIO, scan: Scan, fields: Fields) -> list[str]:
    """Write CSV with a header. Every number reads back as it was."""
    fields = flat(fields)
    file.write(table_bytes([fields]))
    columns, codes = [], []
    for name, values in fields.items():
        if values.dtype.kind == "U":
            words, which = np.unique(values, return_inverse=True)
            values = np.array(['"' + as_text(word).replace('"', '""') + '"' for word in words.tolist()])[which]
        short = values.dtype == np.float32 and name.lower() not in POSITION
        codes.append(
            "%s" if values.dtype.kind == "U" else "%.9g" if short else "%r" if values.dtype.kind == "f" else "%d"
        )
        columns.append(values)
    write_lines(file, ",".join(codes), columns)
    return []


def write_lines(file: BinaryIO, pattern: str, columns: Sequence[np.ndarray]) -> None:
    """Write `pattern % row` for each row, a line each."""
    for rows in blocks(len(columns[0])):
        cells = zip(*(column[rows].tolist() for column in columns), strict=True)
        file.write((f"{pattern}\n" * (rows.stop - rows.start) % tuple(chain.from_iterable(cells))).encode())
