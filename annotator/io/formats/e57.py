"""E57: all the scans of a file as one, each moved by its pose."""

from pathlib import Path
from typing import Any

import numpy as np
from pye57 import libe57
from pye57.utils import get_node
from scipy.spatial.transform import Rotation

from annotator.io.formats.crs import stated_by_crs
from annotator.io.formats.fields import Fields, check_count, check_room, joined, library_errors, stack, to_rgb
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan

CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")

_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_COLOUR = ("colorRed", "colorGreen", "colorBlue")
_STEP = 1 << 18


def read(path: Path) -> Scan:
    with path.open("rb") as file:
        start = file.read(24)
    if not start.startswith(b"ASTM-E57"):
        raise CorepaintError("is not an E57 file: it does not begin with 'ASTM-E57'")
    length = int.from_bytes(start[16:], "little")
    check_room(length, "bytes", max(length, 48), path.stat().st_size)
    with library_errors("E57"):
        image = libe57.ImageFile(str(path), "r")
        try:
            nodes = [image.root()["data3D"][index] for index in range(len(image.root()["data3D"]))]
            check_count(sum(node["points"].childCount() for node in nodes))
            parts = {i: _read_part(image, node) for i, node in enumerate(nodes) if node["points"].childCount()}
            stated = stated_by_crs(_value(image.root(), "coordinateMetadata", ""))
        finally:
            image.close()
    if len(nodes) > 1:
        for index, (xyz, _, fields) in parts.items():
            fields["scan_index"] = np.full(len(xyz), index, np.int32)
    xyz, rgb, fields = joined(list(parts.values()))
    units = "degrees" if stated.get("units") == "degrees" else "m"  # E57 is in metres whatever its CRS
    return Scan(path, xyz, rgb, fields, units=units, up="z", by_convention=True, crs=stated.get("crs"))


def _value(node: Any, path: str, default: Any) -> Any:
    """The number or text at a path such as "pose/rotation/w"."""
    if not node.isDefined(path):
        return default
    for name in path.split("/"):
        node = node[name]
    return node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value()


def _read_part(image: Any, node: Any) -> tuple[np.ndarray, np.ndarray | None, Fields]:
    fields = _read_fields(image, node["points"])
    if fields.keys() >= set(CARTESIAN):
        xyz, state = stack((fields[name] for name in CARTESIAN), float), "cartesianInvalidState"
    elif fields.keys() >= set(_SPHERICAL):
        reach, azimuth, elevation = (fields[name].astype(float) for name in _SPHERICAL)
        level = reach * np.cos(elevation)
        xyz = np.c_[level * np.cos(azimuth), level * np.sin(azimuth), reach * np.sin(elevation)]
        state = "sphericalInvalidState"
    else:
        raise CorepaintError("one of its scans has neither Cartesian nor spherical coordinates")
    if state in fields:
        xyz[fields[state] != 0] = np.nan
    turn = [_value(node, f"pose/rotation/{part}", 0) for part in "xyzw"]
    if any(turn[:3]):
        xyz = xyz @ Rotation.from_quat(turn).as_matrix().T
    xyz += [_value(node, f"pose/translation/{axis}", 0) for axis in "xyz"]
    if not fields.keys() >= set(_COLOUR):
        return xyz, None, fields
    colour = stack(fields[name] for name in _COLOUR)
    top = max(_value(node, f"colorLimits/{name}Maximum", 0) for name in _COLOUR)
    return (
        xyz,
        to_rgb(colour, top if top >= max(colour.max(), 1) and top in (1, 255, 1023, 4095, 65535) else None),
        fields,
    )


def _read_fields(image: Any, points: Any) -> Fields:
    """Every numeric field, invalid rows included, a step at a time so that a false count allocates little."""
    prototype, count = libe57.StructureNode(points.prototype()), points.childCount()
    children = [get_node(prototype, index) for index in range(prototype.childCount())]
    dtypes = {child.elementName(): dtype for child in children if (dtype := _dtype_of(child))}
    buffers = {name: np.empty(min(count, _STEP)) for name in dtypes}
    targets = libe57.VectorSourceDestBuffer()
    for name, buffer in buffers.items():
        targets.append(libe57.SourceDestBuffer(image, name, buffer, len(buffer), True, True))
    parts: dict[str, list[np.ndarray]] = {name: [] for name in dtypes}
    reader, done = points.reader(targets), 0
    try:
        while done < count and (got := reader.read()):
            done += got
            for name, buffer in buffers.items():
                parts[name].append(buffer[:got].astype(dtypes[name]))
    finally:
        reader.close()
    check_room(count, "points", count, done)
    return {name: np.concatenate(parts.pop(name)) for name in dtypes}


def _dtype_of(node: Any) -> str | None:
    if isinstance(node, libe57.IntegerNode):
        fitting = (
            k for k in ("u1", "u2", "i4") if np.iinfo(k).min <= node.minimum() <= node.maximum() <= np.iinfo(k).max
        )
        return next(fitting, "i8")
    if isinstance(node, libe57.FloatNode):
        return "f4" if node.precision() == libe57.E57_SINGLE else "f8"
    return "f8" if isinstance(node, libe57.ScaledIntegerNode) else None
