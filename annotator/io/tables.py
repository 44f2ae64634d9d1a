"""Small tables with named columns, as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from annotator.io.atomic import atomic_write
from annotator.model.classes import name_key
from annotator.model.errors import CorepaintError, one_line

MAX_BYTES = 64 << 20
SEPARATORS = ",;\t| "
NOT_UTF8 = 'is not UTF-8 text; save it again as "CSV UTF-8"'

_HEADER_WITHIN = 50  # lines
_FORMULA = re.compile(r"'*[=+\-@]")
_YES = {"yes", "y", "true", "t", "1", "1.0", "1,0", "x"}
_NO = {"no", "n", "false", "f", "0", "0.0", "0,0"}


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        """The cell, or "" where the row or the table has none."""
        return from_text(self.cells.get(column, ""))

    def number(self, column: str) -> float:
        text = self.text(column)
        if not text:
            raise CorepaintError(f"{column} is missing")
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise CorepaintError(f"{column} is {text!r}, which is not a plain number such as 1234.5")
        return value

    def integer(self, column: str) -> int:
        if not (value := self.number(column)).is_integer():
            raise CorepaintError(f"{column} is {self.text(column)!r}, which is not a whole number")
        return int(value)

    def flag(self, column: str, default: bool) -> bool:
        text = self.text(column).casefold()
        if text and text not in _YES | _NO:
            raise CorepaintError(f"{column} is {self.text(column)!r}; write yes or no")
        return text in _YES if text else default


@contextmanager
def located(path: Path, line: int | None = None) -> Iterator[None]:
    """Put the file and the line before the message of an error."""
    try:
        yield
    except CorepaintError as error:
        raise CorepaintError(f"{path}{f', line {line}' if line else ''}: {error}") from None


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CorepaintError(f"{path}: a list may hold at most {MAX_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CorepaintError(f"{path}: cannot be read: {one_line(error)}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise CorepaintError(f"{path}: {NOT_UTF8}")
    if not text.strip():
        raise CorepaintError(f"{path}: the file is empty")
    return text.split("\n")


def split_cells(line: str, separator: str) -> list[str]:
    return _next_cells(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))


def _next_cells(reader: Iterator[list[str]]) -> list[str]:
    try:
        return [cell.strip() for cell in next(reader)]
    except csv.Error as error:
        raise CorepaintError(one_line(error)) from None


def heading_key(cell: str) -> str:
    """A column's heading without case, spacing, a comment mark before it or a unit after it."""
    return name_key(re.sub(r"^[#/]+|[(\[].*[)\]]$", "", cell.strip()).replace("-", " "))


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str], open_ended: str = ""
) -> list[Row] | None:
    """The rows under the line that names the `required` columns, or None where no line does.

    `columns` gives the headings of each column, the preferred one first. Lines above the header, empty rows,
    comments and other columns are passed over. If the `open_ended` column is the last, it takes all further cells
    of a row, as lines of one text.
    """
    lines = read_lines(path)
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        with located(path, number):
            for separator in sorted(SEPARATORS, key=lambda s: (s not in line, s == " ", -line.count(s))):
                header = [heading_key(cell) for cell in split_cells(line.lstrip("#/"), separator)]
                places = _places(header, columns)
                if places.keys() >= set(required) and not (separator == " " and len(places) < min(2, len(header))):
                    break
            else:
                continue
        last = places.get(open_ended, -1)
        if last == max(places.values()) and all(
            not cell or cell.startswith(header[last][:3]) for cell in header[last:]
        ):
            header = header[: last + 1]
        joiner = "\n" if last == len(header) - 1 else " " if separator == " " else ""
        return list(_rows(path, lines, number, separator, header, places, joiner))
    return None


def _places(header: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    places = {}
    for column, headings in columns.items():
        if heading := next((heading for heading in headings if heading in header), None):
            if header.count(heading) > 1:
                raise CorepaintError(f"two columns are named {heading!r}")
            places[column] = header.index(heading)
    return places


def _rows(
    path: Path, lines: list[str], above: int, separator: str, header: list[str], places: dict[str, int], joiner: str
) -> Iterator[Row]:
    reader = csv.reader((f"{line.strip(' ')}\n" for line in lines[above:]), delimiter=separator, skipinitialspace=True)
    while above + reader.line_num < len(lines):
        number = above + reader.line_num + 1
        with located(path, number):
            cells = _next_cells(reader)
            if any(part.count(separator) >= len(header) - 1 > 1 for cell in cells for part in cell.split("\n")[1:]):
                raise CorepaintError("a quotation mark is not closed, so this row runs into the next ones")
            filled = [cell for cell in cells if cell]
            if not filled or _is_remark(filled) or [heading_key(cell) for cell in cells] == header:
                continue
            if joiner and len(cells) > len(header):  # between spaces, the last column may hold several words
                cells[len(header) - 1 :] = [
                    (" " if separator == " " else joiner).join(cells[len(header) - 1 :]).strip()
                ]
            if any(cells[len(header) :]):
                raise CorepaintError(
                    f"{len(cells)} values under {len(header)} headings; quote any value that holds {separator!r}"
                )
        yield Row(number, {column: cells[place] for column, place in places.items() if place < len(cells)})


def _is_remark(cells: list[str]) -> bool:
    return cells[0] == "#" or cells[0].startswith(("# ", "//"))


def as_text(cell: str) -> str:
    """`cell` with an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell.lstrip()) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def check_decimal_marks(cells: Iterable[tuple[int, str]], seen: dict[str, tuple[int, str]]) -> None:
    """Refuse a file whose numbers have both marks, where one may group thousands. `cells` come with their lines."""
    for line, cell in cells:
        if match := re.fullmatch(r"[-+]?\d+([.,])\d+", cell):
            seen.setdefault(match[1], (line, cell))
            if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
                seen.setdefault(f"grouped by {match[1]}", (line, cell))
    for mark, other in (".,", ",."):
        if f"grouped by {mark}" in seen and other in seen:
            line, cell = seen[f"grouped by {mark}"]
            raise CorepaintError(
                f"{cell!r} on line {line:,} is unclear beside {seen[other][1]!r}; "
                "use one decimal mark and no thousands separators"
            )


def table_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV that spreadsheets open with its accents intact and its text as text."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with atomic_write(path) as file:
        file.write(table_bytes(rows))
