"""The list of a scan's objects, with size, centre and an upright oriented box."""

import json
from itertools import product
from typing import Any, BinaryIO

import numpy as np

from annotator.io.exports.labelled import Labelled
from annotator.io.tables import table_bytes

_COLUMNS = (
    "scan", "id", "class", "class_id", "points", "confidence", "centre_x", "centre_y", "centre_z",
    "box_x", "box_y", "box_z", "length_m", "width_m", "height_m", "yaw_degrees",
)  # fmt: skip


def upright_box(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Centre, (length, width, height) and the long side's angle from x, of the upright box of least footprint."""
    from scipy.spatial import ConvexHull, QhullError

    xy = xyz[:, :2]
    try:
        outline = xy[ConvexHull(xy).vertices]
    except QhullError:  # the points lie on a line
        outline = (
            xy[np.lexsort(xy.T)[[0, -1]]]
            if np.ptp(xy[:, 1]) > np.ptp(xy[:, 0])
            else xy[np.lexsort(xy.T[::-1])[[0, -1]]]
        )
    sides = (np.roll(outline, -1, axis=0) - outline) @ [1, 1j]
    corners = outline @ [1, 1j]

    def extents(angle: float) -> tuple[float, float]:
        turned = corners * np.exp(-1j * angle)
        return np.ptp(turned.real), np.ptp(turned.imag)

    yaw = min(np.angle(sides).tolist(), key=lambda angle: np.prod(extents(angle)))  # a side of the hull is on the box
    along, across = extents(yaw)
    yaw = (yaw + np.pi / 2 * (across > along) + np.pi / 2) % np.pi - np.pi / 2
    turned = xyz @ _axes(yaw).T
    low, high = turned.min(axis=0), turned.max(axis=0)
    return (low + high) / 2 @ _axes(yaw), high - low, float(yaw)


def _axes(yaw: float) -> np.ndarray:
    return np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])


def _entries(labelled: Labelled) -> list[dict[str, Any]]:
    """Places are in the scan's own coordinates, sizes in metres."""
    scan, frame, entries = labelled.scan, labelled.frame, []
    for entry in labelled.objects:
        if not len(rows := entry.rows[scan.finite[entry.rows]]):
            continue
        xyz = frame.to_local(scan.xyz[rows]).astype(float)
        middle, size, yaw = upright_box(xyz)
        corners = middle + np.array(list(product((-0.5, 0.5), repeat=3))) * size @ _axes(yaw)
        box = {
            "centre": frame.to_source(middle).round(4).tolist(),
            "size_m": size.round(4).tolist(),
            "yaw_degrees": round(float(np.degrees(yaw)), 2),
            "corners": frame.to_source(corners).round(4).tolist(),
        }
        entries.append(
            {
                "id": entry.id,
                "class": entry.label.name,
                "class_id": entry.label.id,
                "points": len(entry.rows),
                "confidence": round(entry.confidence, 4),
                "centre": frame.to_source(xyz.mean(axis=0)).round(4).tolist(),
                "box": box,
            }
        )
    return entries


def write_inventory_csv(file: BinaryIO, labelled: Labelled) -> list[str]:
    rows = [
        (
            labelled.scan.path.name,
            *(entry[key] for key in _COLUMNS[1:6]),
            *entry["centre"],
            *entry["box"]["centre"],
            *entry["box"]["size_m"],
            entry["box"]["yaw_degrees"],
        )
        for entry in _entries(labelled)
    ]
    file.write(table_bytes([_COLUMNS, *rows]))
    return []


def write_inventory_json(file: BinaryIO, labelled: Labelled) -> list[str]:
    scan, frame = labelled.scan, labelled.frame
    about = {"scan": scan.path.name, "units": frame.units, "up": frame.up, "crs": scan.crs}
    file.write(json.dumps({**about, "objects": _entries(labelled)}, indent=1).encode())
    return []
