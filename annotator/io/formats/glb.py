"""Binary glTF: the points and meshes of its scene as one scan, each moved by its node."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from annotator.io.formats.fields import (
    COLOUR,
    POSITION,
    Fields,
    check_count,
    check_room,
    joined,
    library_errors,
    named_columns,
    to_rgb,
)
from annotator.io.formats.textures import texture_colours
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read(path: Path) -> Scan:
    with path.open("rb") as file, library_errors("GLB"):
        _check_header(file, path.stat().st_size)
        file.seek(0)
        scene = trimesh.load_scene(file, "glb", resolver={}, process=False)
        order = {name: index for index, name in enumerate(scene.geometry)}
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        placed.sort(key=lambda item: (order[item[1]], item[0].tolist()))
        shapes = [
            (matrix, shape)
            for matrix, name in placed
            if isinstance(shape := scene.geometry[name], trimesh.Trimesh | trimesh.PointCloud)
        ]
        sizes = [len(shape.vertices) for _, shape in shapes]
        check_count(sum(sizes))
        xyz, rgb, fields = joined([_part(matrix, shape) for matrix, shape in shapes])
        faces = [
            np.asarray(shape.faces) + start
            for (_, shape), start in zip(shapes, np.cumsum([0, *sizes]), strict=False)
            if isinstance(shape, trimesh.Trimesh) and len(shape.faces)
        ]
    triangles = np.concatenate(faces).astype(np.int32) if faces else None
    if triangles is not None and not 0 <= triangles.min() <= triangles.max() < len(xyz):
        raise CorepaintError("is damaged: a face refers to a point that it does not hold")
    colour = {} if rgb is None else named_columns(COLOUR, rgb)
    fields = named_columns(POSITION, xyz) | colour | fields
    return Scan(path, xyz, rgb, fields, triangles, units="m", up="y", by_convention=True)


def _check_header(file: Any, size: int) -> None:
    magic, _, length, text_length = struct.unpack("<4sIII4x", file.read(20))
    if magic != b"glTF":
        raise CorepaintError("is not a GLB file: it does not begin with 'glTF'")
    check_room(length, "bytes", max(length, text_length), size)
    tree = json.loads(file.read(text_length))
    if used := _COMPRESSIONS.intersection(tree.get("extensionsRequired", [])):
        raise CorepaintError(f"is compressed with {min(used)}; export it again without compression")
    accessors = tree.get("accessors", [])
    primitives = [primitive for mesh in tree.get("meshes", []) for primitive in mesh["primitives"]]
    check_count(sum(accessors[primitive["attributes"]["POSITION"]]["count"] for primitive in primitives))
    for accessor in accessors:
        check_room(accessor["count"], "values", accessor["count"], size)


def _part(matrix: np.ndarray, shape: Any) -> tuple[np.ndarray, np.ndarray | None, Fields]:
    xyz = np.asarray(shape.vertices, float) @ matrix[:3, :3].T + matrix[:3, 3]
    fields = {
        name.lstrip("_").lower(): np.asarray(values).reshape(len(xyz), -1).squeeze(1)
        if np.size(values) == len(xyz)
        else np.asarray(values)
        for name, values in getattr(shape, "vertex_attributes", {}).items()
        if name.startswith("_") and len(values) == len(xyz)
    }
    return xyz, _colour(shape), fields


def _colour(shape: Any) -> np.ndarray | None:
    visual = shape.visual
    material = getattr(visual, "material", None)
    if (picture := getattr(material, "baseColorTexture", None)) and visual.uv is not None:
        return texture_colours(picture, np.asarray(visual.uv))
    colours = visual.vertex_colors if visual.kind == "vertex" else getattr(visual, "vertex_attributes", {}).get("color")
    if colours is None or len(colours) != len(shape.vertices):
        return None
    colours = np.asarray(colours)[:, :3]
    return to_rgb(colours, np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1)
