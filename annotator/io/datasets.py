"""Rooms of public datasets, each a folder as its makers lay it out. Their labels are the fields below."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from annotator.io.class_lists import read_classes
from annotator.io.formats import ply
from annotator.io.formats.fields import COLOUR, POSITION, Fields, check_count, library_errors, named_columns, scan_of
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan

LABEL, INSTANCE = "label", "instance"
_DEPTH = 3
_MESH = "_vh_clean_2.ply"


def reader_of(folder: Path) -> Callable[[Path], Scan] | None:
    """None unless `folder` is one room of a dataset."""
    if (folder / "coord.npy").is_file():
        return _pointcept
    if (folder / (folder.name + _MESH)).is_file():
        return _scannet
    return _s3dis if any(folder.glob("Annotations/*_*.txt")) else None


def find_rooms(folder: Path, depth: int = _DEPTH) -> list[Path]:
    if reader_of(folder):
        return [folder]
    inside = (path for path in folder.glob("[!.]*") if depth and path.is_dir())
    return [room for path in inside for room in find_rooms(path, depth - 1)]


def _room(folder: Path, fields: Fields, preset: str | None, **more: np.ndarray | None) -> Scan:
    if len({len(values) for values in fields.values()}) > 1:
        raise CorepaintError("its files hold different numbers of points")
    return scan_of(folder, fields, units="m", up="z", classes=read_classes(preset) if preset else None, **more)


def _scannet_ids() -> np.ndarray:
    """In rising order; the last is that of `other`."""
    return np.array(sorted(entry.id for entry in read_classes("scannet")), np.int32)


def _pointcept(folder: Path) -> Scan:
    def array(name: str) -> np.ndarray:
        return np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False)

    def has(name: str) -> bool:
        return (folder / f"{name}.npy").is_file()

    with library_errors("Pointcept"):
        check_count(len(array("coord")))
        fields = named_columns(POSITION, np.array(array("coord")))
        fields |= named_columns(COLOUR, np.array(array("color"))) if has("color") else {}
        preset = "scannet" if has("segment20") else "s3dis" if folder.parent.name.startswith("Area_") else None
        if has("segment20"):
            fields[LABEL] = np.append(_scannet_ids()[:-1], np.int32(0))[array("segment20").ravel().astype(int)]
        elif has("segment"):
            fields[LABEL] = array("segment").ravel().astype(np.int32) + 1
        if has("instance"):
            fields[INSTANCE] = array("instance").ravel().astype(np.int32) + 1
    return _room(folder, fields, preset)


def _scannet(folder: Path) -> Scan:
    stem, mesh = folder / folder.name, ply.read(folder / (folder.name + _MESH))
    fields, ids = dict(mesh.fields), _scannet_ids()
    with library_errors("ScanNet"):
        if (labels := Path(f"{stem}_vh_clean_2.labels.ply")).is_file():
            fields["nyu40"] = raw = ply.read(labels).fields["label"]
            fields[LABEL] = np.where(np.isin(raw, [0, *ids]), raw, ids[-1]).astype(np.int32)
        if (groups := Path(f"{stem}.aggregation.json")).is_file():
            segment = np.array(json.loads(Path(f"{stem}_vh_clean_2.0.010000.segs.json").read_bytes())["segIndices"])
            fields[INSTANCE] = np.zeros(len(segment), np.int32)
            for group in json.loads(groups.read_bytes())["segGroups"]:
                fields[INSTANCE][np.isin(segment, group["segments"])] = group["objectId"] + 1
    return _room(folder, fields, "scannet", triangles=mesh.triangles)


def _s3dis(folder: Path) -> Scan:
    """The release has a few stray control characters in place of spaces, and stairs, which count as clutter."""
    ids, parts = {entry.name: entry.id for entry in read_classes("s3dis")}, []
    files = sorted(folder.glob("Annotations/[!.]*_*.txt"))
    for path in files:
        with library_errors(f"S3DIS ({path.name})"):
            text = re.sub(rb"[\x00-\x09\x0b-\x1f]", b" ", path.read_bytes())
            parts.append(np.loadtxt(io.BytesIO(text), usecols=range(6), ndmin=2))
    table, sizes = np.concatenate(parts), [len(part) for part in parts]
    label = [ids.get(path.stem.rpartition("_")[0].lower(), ids["clutter"]) for path in files]
    fields = named_columns(POSITION, table[:, :3]) | named_columns(COLOUR, table[:, 3:].astype(np.uint8))
    fields[LABEL], fields[INSTANCE] = np.repeat(np.array([label, range(1, len(files) + 1)], np.int32), sizes, axis=1)
    return _room(folder, fields, "s3dis")
