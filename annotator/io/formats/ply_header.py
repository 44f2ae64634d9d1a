"""The header of a PLY file."""

import re
from dataclasses import dataclass, field

import numpy as np

from annotator.io.formats.fields import free_name
from annotator.model.errors import CorepaintError

TYPE_NAMES = {
    "i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort",
    "i4": "int", "u4": "uint", "f4": "float", "f8": "double",
}  # fmt: skip
HEADER_LIMIT = 1 << 20

_TYPES = (
    {name: code for code, name in TYPE_NAMES.items()}
    | {np.dtype(code).name: code for code in [*TYPE_NAMES, "i8", "u8", "f2"]}
    | {"half": "f2"}
)
_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class Property:
    name: str
    dtype: np.dtype
    length_dtype: np.dtype | None = None
    """Set for a list."""


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    is_text: bool
    comments: list[str]
    """Whole `comment` and `obj_info` lines."""
    elements: list[Element]
    size: int


def parse_header(start: bytes) -> Header:
    """Read the header from the file's first `HEADER_LIMIT` bytes."""
    if not (magic := re.match(rb"(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)", start, re.IGNORECASE)):
        raise CorepaintError("is not a PLY file: it does not begin with 'ply'")
    line_end = rb"\r" if magic[1] == b"\r" else rb"\r?\n"
    if not (end := re.search(rb"[\r\n][ \t]*end_header[ \t]*(?:" + line_end + rb"|\Z)", start)):
        raise CorepaintError("is truncated: its header has no end_header line")
    encoding, comments, elements = None, [], []
    for raw in start[magic.end() : end.start()].splitlines():
        line = raw.decode("utf-8", "surrogateescape").strip()
        match line.split():
            case ["format", name, *_] if name in _ORDERS:
                encoding = name
            case ["element", name, count] if re.fullmatch(r"[0-9]{1,30}", count):
                elements.append(Element(name, int(count)))
            case ["property", *words] if elements and encoding and (new := _property(words, encoding, elements[-1])):
                elements[-1].properties.append(new)
            case ["format" | "element" | "property", *_]:
                raise CorepaintError(f"its header has a line that is not PLY: {line[:80]!r}")
            case [first, *_]:
                comments.append(line if first in ("comment", "obj_info") else f"comment {line}")
    if encoding is None:
        raise CorepaintError("its header has no format line")
    return Header(encoding == "ascii", comments, elements, end.end())


def _property(words: list[str], encoding: str, element: Element) -> Property | None:
    kinds, name = (words[1:3], words[3:]) if words[:1] == ["list"] else (words[:1], words[1:])
    if not name or not all(kind in _TYPES for kind in kinds):
        return None
    dtypes = [np.dtype((_ORDERS[encoding] or "=") + _TYPES[kind]) for kind in kinds]
    if len(dtypes) == 2 and dtypes[0].kind == "f":
        return None
    return Property(free_name("_".join(name), (old.name for old in element.properties)), *dtypes[::-1])
