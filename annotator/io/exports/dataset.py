"""A folder that gathers many scans for a trainer. Each scan's files appear together or not at all.

`corepaint/<format>/<scene>.json` records a scan's files, origin and classes. It lets a later export remove
what it no longer needs and nothing else, and index files are rebuilt from these records.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

import numpy as np

from annotator.io.atomic import partial_name, refuse_input, writing
from annotator.io.exports.labelled import Labelled, TrainingPoints, safe_name
from annotator.io.formats.text import write_lines
from annotator.model.classes import LabelClass
from annotator.model.errors import CorepaintError

SPLITS = ("train", "val", "test")
OTHER_CLASSES = "Other scans in this folder were exported with another class list; export them again."

Record = dict[str, Any]


class Scene:
    """One scan on its way into a dataset. Writers name their files relative to `folder`."""

    def __init__(self, folder: Path, staging: Path, records: dict[str, Record], labelled: Labelled, split: str) -> None:
        self.folder, self.labelled, self.split = folder, labelled, split
        self.notes: list[str] = []
        self.record: Record = {"scan": labelled.scan.path.name, "split": split, **_identity(labelled)}
        self.name = _name(labelled, self.record, records)
        self.records = dict(sorted((records | {self.name: self.record}).items()))
        """Those of all the folder's scans, this one included."""
        self.staged: dict[str, Path] = {}
        self.shared: set[str] = set()
        self._staging = staging

    @cached_property
    def points(self) -> TrainingPoints:
        return TrainingPoints(self.labelled)

    @contextmanager
    def open(self, name: str, shared: bool = False) -> Iterator[BinaryIO]:
        """A new file. A `shared` one belongs to the whole dataset."""
        self.staged[name] = self._staging / str(len(self.staged))
        if shared:
            self.shared.add(name)
        with self.staged[name].open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def put(self, name: str, data: str | bytes | np.ndarray, shared: bool = False) -> None:
        """Write text, bytes, or an array: as NPY, as a number a line, or raw, by the name's suffix."""
        with self.open(name, shared) as file:
            if not isinstance(data, np.ndarray):
                file.write(data.encode() if isinstance(data, str) else data)
            elif name.endswith(".npy"):
                np.save(file, np.ascontiguousarray(data), allow_pickle=False)
            elif name.endswith(".txt"):
                write_lines(file, "%d", [data])
            else:
                file.write(np.ascontiguousarray(data).data)

    def record_order(self, order: list[LabelClass]) -> None:
        """Record which class each written index stands for."""
        self.record["class_of_index"] = [entry.name for entry in order]


def add_scene(folder: Path, format: str, write: Callable[[Scene], None], labelled: Labelled, split: str) -> list[str]:
    from filelock import FileLock

    home = f"corepaint/{format}"
    made = [path for path in (folder / home, *(folder / home).parents) if not path.exists()]
    staging = folder / partial_name()
    with writing(folder):
        try:
            staging.mkdir(parents=True)
            (folder / home).mkdir(parents=True, exist_ok=True)
            with FileLock(folder / home / ".lock"):  # exports in other processes rebuild the same index files
                records = {path.stem: _read_record(path) for path in (folder / home).glob("[!.]*.json")}
                scene = Scene(folder, staging, records, labelled, split)
                write(scene)
                _describe(scene, home)
                _commit(scene, staging, records.get(scene.name, {}).get("files", []))
        except BaseException:
            with suppress(OSError):
                shutil.rmtree(staging)
                if made:
                    (folder / home / ".lock").unlink(missing_ok=True)
                for path in made:
                    path.rmdir()
            raise
        shutil.rmtree(staging)
    return list(dict.fromkeys(scene.notes))


def _identity(labelled: Labelled) -> Record:
    """Marks by which a scan is known again after it was either changed or moved."""
    scan = labelled.scan
    parts = {"place": os.fsencode(scan.path.resolve()), "shape": scan.xyz[:: len(scan) // 1000 + 1].tobytes()}
    return {name: hashlib.sha256(data).hexdigest()[:16] for name, data in parts.items()}


def _name(labelled: Labelled, own: Record, records: dict[str, Record]) -> str:
    """The scan's name in this dataset: the one it had before, else a free one."""
    for name, old in records.items():
        if old.get("scan") == own["scan"] and (old.get("place") == own["place"] or old.get("shape") == own["shape"]):
            return name
    stem = safe_name(labelled.scan.path.stem, "scan", keep="_.")
    taken = {"corepaint", *(name.casefold() for name in records)}
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}").casefold() not in taken)


def _read_record(path: Path) -> Record:
    with suppress(ValueError):
        match json.loads(path.read_bytes()):
            case {"split": str(), "classes": list(), "files": [*files]} as record:
                if all(isinstance(name, str) and _stays_inside(name) for name in files):
                    return dict(record)
    raise CorepaintError(f"the record {path} is damaged; delete it and export that scan again")


def _stays_inside(name: str) -> bool:
    return not PureWindowsPath(name).anchor and ".." not in PureWindowsPath(name).parts


def _describe(scene: Scene, home: str) -> None:
    labelled, record = scene.labelled, scene.record
    scan, frame = labelled.scan, labelled.frame
    record["classes"] = [{"id": entry.id, "name": entry.name} for entry in labelled.classes]
    if "points" in vars(scene):
        points = scene.points
        record |= {"units": frame.units, "up": frame.up, "origin": points.origin.tolist(), "crs": scan.crs}
        record["to_source"] = np.vstack(
            [np.c_[frame.turn.T / frame.metres[:, None], points.origin], [0, 0, 0, 1]]
        ).tolist()
        if points.origin.any():
            scene.notes.append(f"The origin was moved to {', '.join(f'{c:.0f}' for c in points.origin)}; see {home}.")
        if left_out := len(scan) - len(points):
            scene.put(f"{home}/{scene.name}.rows.npy", points.rows)
            scene.notes.append(f"{left_out:,} stray or non-finite points are left out; {home} lists the rows kept.")
    if scene.name != safe_name(scan.path.stem, "scan", keep="_."):
        scene.notes.append(f"Its name is taken in this folder, so {scan.path.name} is written as {scene.name}.")
    if any(other["classes"] != record["classes"] for other in scene.records.values()):
        scene.notes.append(OTHER_CLASSES)
    record["files"] = sorted(scene.staged.keys() - scene.shared)
    scene.put(f"{home}/{scene.name}.json", json.dumps(record, indent=1))


def _commit(scene: Scene, staging: Path, former: list[str]) -> None:
    """Move the staged files into place and the outdated ones away. If a move fails, undo the others."""
    folder = scene.folder
    outdated = [folder / name for name in former if name not in scene.staged]
    outdated = [path for path in outdated if path.is_file() and path.resolve().is_relative_to(folder.resolve())]
    for path in [*outdated, *(folder / name for name in scene.staged)]:
        refuse_input(path, scene.labelled.scan.path)
        if path.is_dir():
            raise CorepaintError(f"{path} is a folder, where a file must go")
    moves: list[tuple[Path, Path]] = []

    def move(source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        moves.append((source, target))

    try:
        for path in outdated:
            move(path, staging / f"old{len(moves)}")
        for name, staged in scene.staged.items():
            if (folder / name).exists():
                move(folder / name, staging / f"old{len(moves)}")
            move(staged, folder / name)
    except BaseException:
        for source, target in reversed(moves):
            target.replace(source)
        raise
    for parent in {path.parent for path in outdated} - {folder}:
        with suppress(OSError):  # it still holds something
            parent.rmdir()
