"""Write labels in the formats that other programs read. See docs/exports.md."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from annotator.io.atomic import atomic_write, refuse_input
from annotator.io.click_lists import CLICKS_SUFFIX
from annotator.io.exports import clouds, inventory, kitti, s3dis, scannet, trainers
from annotator.io.exports.dataset import SPLITS, add_scene
from annotator.io.exports.labelled import Labelled
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame
from annotator.model.result import Result
from annotator.model.scan import Scan


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    suffix: str | None
    """That of the one file written, or None where the output is a folder that gathers many scans."""
    cannot_hold: str
    write: Callable[..., Any]
    """Takes a file and a `Labelled` and returns notes; for a folder, takes a `Scene`."""


def _cloud(name: str, cannot_hold: str) -> Format:
    return Format(
        name, f"Labelled scan, {name.upper()}", f".{name}", cannot_hold, partial(clouds.write_cloud, f".{name}")
    )


_NOT_IN_LAS = "faces, text fields, and coordinates off a decimal grid"
_NOT_TRAINED = "other fields, stray and non-finite points"

FORMATS = {
    entry.name: entry
    for entry in (
        _cloud("ply", "text fields, and integers above 2^53"),
        _cloud("las", _NOT_IN_LAS),
        _cloud("laz", _NOT_IN_LAS),
        _cloud("pcd", "faces and text fields"),
        _cloud("csv", "faces, CRS, units, up axis and class names"),
        Format("pointcept", "Pointcept", None, f"faces, {_NOT_TRAINED}", trainers.write_pointcept),
        Format("softgroup", "SoftGroup and PointGroup", None, f"faces, {_NOT_TRAINED}", trainers.write_softgroup),
        Format("mask3d", "Mask3D", None, f"over 999 objects, faces, {_NOT_TRAINED}", trainers.write_mask3d),
        Format("mmdet3d", "mmdetection3d", None, f"faces, {_NOT_TRAINED}", trainers.write_mmdet3d),
        Format("scannet", "ScanNet release", None, f"class ids over 65,535, {_NOT_TRAINED}", scannet.write_release),
        Format("scannet-benchmark", "ScanNet benchmark", None, "over 999 objects, points", scannet.write_benchmark),
        Format("s3dis", "S3DIS", None, f"faces, {_NOT_TRAINED}", s3dis.write_s3dis),
        Format(
            "semantickitti", "SemanticKITTI", None, f"ids over 65,535, colour, faces, {_NOT_TRAINED}", kitti.write_kitti
        ),
        Format("objects", "One PLY file an object", None, "points outside objects", clouds.write_objects),
        Format("inventory", "Object inventory, CSV", ".csv", "points", inventory.write_inventory_csv),
        Format("inventory-json", "Object inventory, JSON", ".json", "points", inventory.write_inventory_json),
    )
}
_OTHER_NAMES = {"pointgroup": "softgroup", "mmdetection3d": "mmdet3d", "kitti": "semantickitti"}
_TWINS = ({"las", "laz"}, {"inventory", "inventory-json"})


def format_named(name: str) -> Format:
    key = name.lower().replace("_", "-")
    if entry := FORMATS.get(_OTHER_NAMES.get(key, key)):
        return entry
    raise CorepaintError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")


def format_for(path: Path, name: str | None) -> Format:
    """The format of that name, else the one that the path's suffix stands for."""
    fitting = [entry for entry in FORMATS.values() if entry.suffix == path.suffix.lower()]
    if name is None:
        if not fitting:
            raise CorepaintError(f"{path}: end the name in .ply, .las, .laz, .pcd, .csv or .json, or choose a format")
        return fitting[0]
    chosen = format_named(name)
    if chosen in fitting or not fitting or path.is_dir():
        return chosen
    if twin := next((entry for entry in fitting if {entry.name, chosen.name} in _TWINS), None):
        return twin
    wanted = f"a {chosen.suffix} file" if chosen.suffix else "a folder"
    raise CorepaintError(f"{path}: the format {chosen.name} writes {wanted}, not a {path.suffix} file")


def export(
    path: Path | str,
    scan: Scan,
    frame: Frame,
    classes: ClassList,
    result: Result,
    format: str | None = None,
    split: str = "train",
) -> list[str]:
    """Write one file, or add the scan to the `split` of a dataset's folder. Returns notes for the user."""
    path, labelled = Path(path), Labelled(scan, frame, classes, result)
    chosen = format_for(path, format)
    if split not in SPLITS:
        raise CorepaintError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    refuse_input(path, scan.path)
    if path.name.lower().endswith(CLICKS_SUFFIX):
        raise CorepaintError(f"{path}: this name is kept for click lists; choose another")
    try:
        if chosen.suffix is None:
            return add_scene(path, chosen.name, chosen.write, labelled, split)
        with atomic_write(path) as file:
            return list(chosen.write(file, labelled))
    except CorepaintError as error:
        if str(error).startswith(str(path)):
            raise
        raise CorepaintError(f"{scan.path}: cannot be exported: {error}") from error
