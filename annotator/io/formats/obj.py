"""Wavefront OBJ. Its `v` lines are the points, in their order; mesh libraries split and drop them."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image

from annotator.io.formats.faces import Lists, triangles_of
from annotator.io.formats.fields import (
    COLOUR,
    GREY,
    POSITION,
    check_count,
    library_errors,
    named_columns,
    scan_of,
    to_rgb,
)
from annotator.io.formats.ply import PlyLayout
from annotator.io.formats.remarks import stated_in
from annotator.io.formats.textures import texture_colours
from annotator.model.errors import CorepaintError
from annotator.model.layers import blocks
from annotator.model.scan import Scan


def read(path: Path) -> Scan:
    data = b"\n" + re.sub(rb"\\\r?\n", b" ", path.read_bytes().removeprefix(b"\xef\xbb\xbf")).replace(b"\r", b"\n")
    with library_errors("OBJ"):
        vertices = _statements(data, b"v")
        check_count(len(vertices))
        table = _numbers(vertices)
        if table.shape[1] < 3:
            raise CorepaintError("is truncated or damaged: a vertex has fewer than three coordinates")
        fields = named_columns(POSITION, table[:, :3])
        rgb = None
        faces = _statements(data, b"f")
        polygons = _corners(data, faces, b"v", 0)
        triangles = triangles_of(polygons, len(table))
        if table.shape[1] >= 6:
            fields |= named_columns(COLOUR, table[:, 3:6])
            rgb = to_rgb(table[:, 3:6])
        elif triangles is not None:
            rgb = _textured(path, data, faces, polygons, len(table))
        if len(normals := _statements(data, b"vn")) == len(table) and _shares_indices(data, faces, polygons):
            fields |= named_columns(("nx", "ny", "nz"), _numbers(normals)[:, :3])
    layout = PlyLayout(elements={"face": {"vertex_indices": polygons}}) if faces else None
    remarks = [remark.decode("utf-8", "replace") for remark in re.findall(rb"\n#([^\n]*)", data[:4096])]
    return scan_of(path, fields, rgb=rgb, triangles=triangles, layout=layout, **stated_in(remarks))


def _pattern(keyword: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]*" + keyword + rb"[ \t]+([^\n#]*)")


def _statements(data: bytes, keyword: bytes) -> list[bytes]:
    """A few megabytes at a time, since other threads stand still during a search."""
    ends = [at for start in range(0, len(data), 1 << 22) if (at := data.find(b"\n", start)) >= 0]
    return [found for span in pairwise([*ends, len(data)]) for found in _pattern(keyword).findall(data, *span)]


def _places(data: bytes, keyword: bytes) -> np.ndarray:
    return np.array([match.start() for match in _pattern(keyword).finditer(data)], np.int64)


def _numbers(lines: list[bytes]) -> np.ndarray:
    """The columns that all lines have."""
    try:
        table = np.concatenate([np.loadtxt(lines[rows], ndmin=2) for rows in blocks(len(lines))])
    except ValueError:  # lines of several lengths, or decimal commas
        rows = [line.replace(b",", b".").split() for line in lines]
        width = min(map(len, rows))
        table = np.array([[float(word) for word in row[:width]] for row in rows])
    return table if len(table) == len(lines) else np.empty((len(lines), 0))


def _corners(data: bytes, faces: list[bytes], keyword: bytes, slot: int) -> Lists:
    """For each face, the rows of the `keyword` statements that its corners name in the `slot` of v/vt/vn; else -1."""
    lengths = np.array([len(face.split()) for face in faces], np.int64)
    text = b" ".join(faces).replace(b"//", b"/0/")
    numbers = np.fromstring(text.replace(b"/", b" "), np.int64, sep=" ") if lengths.any() else np.empty(0, np.int64)
    slots = text.split(maxsplit=1)[0].count(b"/") + 1 if len(numbers) else 1
    if len(numbers) == slots * lengths.sum() and text.count(b"/") == (slots - 1) * lengths.sum():
        values = numbers[slot::slots] if slot < slots else np.zeros(lengths.sum(), np.int64)
    else:  # corners of several forms
        values = np.array([int((corner + b"///").split(b"/")[slot] or 0) for corner in text.split()], np.int64)
    if (values < 0).any():  # counted back from the face's own line
        before = np.repeat(np.searchsorted(_places(data, keyword), _places(data, b"f")), lengths)
        values = np.where(values < 0, values + before + 1, values)
    return Lists(lengths, values - 1)


def _shares_indices(data: bytes, faces: list[bytes], polygons: Lists) -> bool:
    """Whether normal i belongs to vertex i."""
    normals = _corners(data, faces[:1000], b"vn", 2).values if b"-" not in b"".join(faces[:1000]) else polygons.values
    return bool(((normals < 0) | (normals == polygons.values[: len(normals)])).all())


def _textured(path: Path, data: bytes, faces: list[bytes], polygons: Lists, count: int) -> np.ndarray | None:
    """Colours from the pictures that the material files name; None where those are not there."""
    pictures = _pictures(path, data)
    if not pictures or not (lines := _statements(data, b"vt")) or (uv := _numbers(lines)).shape[1] < 2:
        return None
    spots = _corners(data, faces, b"vt", 1).values
    materials = [b"", *(name.strip() for name in _statements(data, b"usemtl"))]
    material = np.repeat(np.searchsorted(_places(data, b"usemtl"), _places(data, b"f")), polygons.lengths)
    rgb, painted = np.full((count, 3), GREY, np.uint8), False
    for name, picture in pictures.items():
        chosen = np.isin(material, [i for i, used in enumerate(materials) if used == name]) & (spots >= 0)
        with suppress(OSError), Image.open(picture) as image:
            rgb[polygons.values[chosen]] = texture_colours(image, uv[spots[chosen], :2])
            painted |= bool(chosen.any())
    return rgb if painted else None


def _pictures(path: Path, data: bytes) -> dict[bytes, Path]:
    """Each material's picture. Only files in or below the scan's folder are opened."""

    def beside(name: bytes) -> Path | None:
        given = PureWindowsPath(name.decode("utf-8", "replace").strip())
        inside = not given.anchor and ".." not in given.parts
        found = path.parent.joinpath(*given.parts) if inside else path.parent / given.name
        return found if found.is_file() else None

    pictures = {}
    for library in filter(None, map(beside, _statements(data, b"mtllib"))):
        for block in re.split(rb"\n\s*newmtl[ \t]+", b"\n" + library.read_bytes())[1:]:
            for name in _statements(block, b"map_Kd"):
                if picture := beside(name) or beside(name.rsplit(maxsplit=1)[-1] if name.strip() else b""):
                    pictures[block.split(b"\n")[0].strip()] = picture
    return pictures
