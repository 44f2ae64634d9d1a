"""The labelled scan in a point cloud format, and one such file for each object."""

from dataclasses import replace
from importlib import import_module
from typing import BinaryIO

import numpy as np

from annotator.io.exports.dataset import Scene
from annotator.io.exports.labelled import Labelled
from annotator.io.formats import ply
from annotator.io.formats.faces import triangles_by_group
from annotator.io.formats.fields import COLOUR, POSITION, Fields, colour_names, find_names, free_name, named_columns
from annotator.model.result import Result
from annotator.model.scan import Scan

_WRITERS = {".ply": "ply", ".las": "las_writer", ".laz": "las_writer", ".pcd": "pcd", ".csv": "text"}


def write_cloud(suffix: str, file: BinaryIO, labelled: Labelled) -> list[str]:
    scan = _described(labelled)
    fields, notes = _fields_for(suffix, scan, labelled.result)
    if scan.triangles is not None and suffix != ".ply":
        notes.append(f"{suffix[1:].upper()} cannot hold the mesh's faces; PLY can.")
    if suffix == ".csv" and scan.crs:
        notes.append("CSV cannot hold the coordinate reference system.")
    options = {"compress": True} if suffix == ".laz" else {}
    return notes + import_module(f"annotator.io.formats.{_WRITERS[suffix]}").write(file, scan, fields, **options)


def write_objects(scene: Scene) -> None:
    labelled = scene.labelled
    scan = _described(labelled)
    fields, notes = _fields_for(".ply", scan, labelled.result)
    scene.notes += notes
    faces = triangles_by_group(scan.triangles, [entry.rows for entry in labelled.objects], len(scan))
    for entry, triangles in zip(labelled.objects, faces, strict=True):
        part = replace(scan, xyz=scan.xyz[entry.rows], triangles=triangles, layout=None)
        with scene.open(f"{scene.name}/{labelled.file_names[entry.label.id]}_{entry.id}.ply") as file:
            scene.notes += ply.write(file, part, {name: values[entry.rows] for name, values in fields.items()})
    if not labelled.objects:
        scene.notes.append("The scan has no objects to write.")


def _described(labelled: Labelled) -> Scan:
    """The scan with what its file should state, so that it reopens as it is now."""
    scan, frame = labelled.scan, labelled.frame
    return replace(
        scan,
        units=frame.units if frame.units != "m" or frame.units_from != "assumed" else None,
        height_units=frame.height_units,
        up=frame.up if frame.up != "z" or frame.up_from != "assumed" else None,
        by_convention=False,
        classes=labelled.classes,
    )


def _fields_for(suffix: str, scan: Scan, result: Result) -> tuple[Fields, list[str]]:
    """The scan's fields and the labels."""
    same_format = _WRITERS.get(scan.path.suffix.lower()) == _WRITERS[suffix]
    fields, notes = dict(scan.fields) if same_format else _portable(scan), []
    if suffix != ".csv" and (text := [name for name, values in fields.items() if values.dtype.kind == "U"]):
        fields = {name: values for name, values in fields.items() if name not in text}
        notes.append(f"{suffix[1:].upper()} cannot hold the text in {', '.join(text)}; CSV can.")
    labels = {
        "scalar_semantic": result.semantic.astype(np.int32),
        "scalar_instance": result.instance.astype(np.int32),
        "scalar_confidence": result.confidence.astype(np.float32),
        "scalar_objectness": result.objectness.astype(np.int32),
        "scalar_core": result.core.astype(np.int32),
    }
    if not labels.keys() <= fields.keys():  # an earlier export's labels are replaced; anyone else's are kept
        renamed = {name: free_name(f"{name}_source", fields) for name in labels if name in fields}
        fields = {renamed.get(name, name): values for name, values in fields.items()}
        notes += [f"The scan's own {old} is kept as {new}." for old, new in renamed.items()]
    return fields | labels, notes


def _portable(scan: Scan) -> Fields:
    """The fields for another format: position and 8-bit colour under their usual names, then all the rest."""
    with np.errstate(over="ignore"):
        short = scan.xyz.astype(np.float32)
    fields = named_columns(POSITION, short if np.array_equal(short, scan.xyz, equal_nan=True) else scan.xyz)
    rest = dict(scan.fields)
    for name in find_names(rest, POSITION) or find_names(rest, ("cartesianx", "cartesiany", "cartesianz")):
        del rest[name]
    names = colour_names(rest)
    if scan.rgb is not None:
        fields |= named_columns(COLOUR, scan.rgb)
        channels = scan.rgb.T.astype(np.uint16)
        if names and any(np.array_equal([rest[name] for name in names], channels * gain) for gain in (1, 257)):
            rest = {name: values for name, values in rest.items() if name not in names}
        if scan.path.suffix.lower() == ".pcd" and not names:  # packed into one field
            rest.pop("rgb", None)
            if "rgba" in rest and rest["rgba"][:1].nbytes == 4:
                fields["alpha"] = rest.pop("rgba").copy().view(np.uint8)[3::4]
    for name, values in rest.items():
        clashes = name.lower() in (*POSITION, *COLOUR) or name in fields
        fields[free_name(f"source_{name}", [*fields, *rest]) if clashes else name] = values
    return fields
