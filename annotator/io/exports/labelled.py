"""A scan with its labels, and what the writers derive from them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.io.class_lists import preset_of, scored_classes
from annotator.io.formats.fields import GREY, find_names, stack
from annotator.model.classes import ClassList, LabelClass
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame, usable
from annotator.model.result import Result
from annotator.model.scan import Scan

_NEAR = 1000
"""Within this many metres of the origin, float32 resolves a tenth of a millimetre."""


@dataclass(frozen=True, eq=False)
class LabelledObject:
    id: int
    label: LabelClass
    rows: np.ndarray
    confidence: float


def safe_name(name: str, fallback: str, keep: str = "") -> str:
    """`name` as part of a file's name: letters, digits and `keep`, with hyphens for all else."""
    safe = re.sub(rf"(?:(?![^\W_]|[{re.escape(keep)}-]).)+", "-", unicodedata.normalize("NFC", name), flags=re.S)
    safe = safe.encode()[:120].decode(errors="ignore").strip("-.")
    return safe or fallback


def groups(keys: np.ndarray) -> dict[int, np.ndarray]:
    """The rows of each positive key, in order."""
    rows = np.flatnonzero(keys > 0)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    parts = np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1) if len(rows) else []
    return {int(keys[part[0]]): part for part in parts}


def check_limit(value: int, most: int, what: str, target: str) -> None:
    if value > most:
        raise CorepaintError(f"{what} is {value:,}, but {target} holds at most {most:,}")


@dataclass(frozen=True, eq=False)
class Labelled:
    scan: Scan
    frame: Frame
    classes: ClassList
    result: Result

    @cached_property
    def objects(self) -> list[LabelledObject]:
        """In the order of their ids."""
        objects = []
        for number, rows in groups(self.result.instance).items():
            semantic = self.result.semantic[rows]
            if (semantic != semantic[0]).any():
                raise CorepaintError(f"object {number} has points of several classes")
            confidence = float(self.result.confidence[rows].mean())
            objects.append(LabelledObject(number, self.classes.with_id(int(semantic[0])), rows, confidence))
        return objects

    @cached_property
    def preset(self) -> str | None:
        return preset_of(self.classes)

    @cached_property
    def trained_classes(self) -> list[LabelClass]:
        return scored_classes(self.classes)

    @cached_property
    def file_names(self) -> dict[int, str]:
        """Each class's name as part of a file's name: distinct, and without underscores."""
        names: dict[int, str] = {}
        taken = set()
        for entry in self.classes:
            name = safe_name(entry.name, "class")
            while name.casefold() in taken:
                name += f"-{entry.id}"
            names[entry.id] = name
            taken.add(name.casefold())
        return names


class TrainingPoints:
    """The points as trainers want them: finite, float32 metres with z up, and without strays."""

    def __init__(self, labelled: Labelled) -> None:
        self.labelled = labelled
        scan, frame = labelled.scan, labelled.frame
        self.rows = np.flatnonzero(usable(scan, frame))
        self._rows = slice(None) if len(self.rows) == len(scan) else self.rows
        origin = np.array(frame.origin)
        self.origin = np.rint(origin) if np.abs(origin * frame.metres).max() > _NEAR else np.zeros(3)
        """In source coordinates."""
        self.semantic = labelled.result.semantic[self._rows]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def xyz(self) -> np.ndarray:
        x, y, z = self.origin.tolist()
        frame = self.labelled.frame
        return Frame(frame.units, frame.up, (x, y, z), height_units=frame.height_units).to_local(
            self.labelled.scan.xyz[self._rows]
        )

    @cached_property
    def rgb(self) -> np.ndarray:
        rgb = self.labelled.scan.rgb
        return np.full((len(self), 3), GREY, np.uint8) if rgb is None else np.ascontiguousarray(rgb[self._rows])

    @cached_property
    def normal(self) -> np.ndarray:
        """The scan's own normals, else estimated ones that face the middle of the scan."""
        labelled, fields = self.labelled, self.labelled.scan.fields
        if names := find_names(fields, ("nx", "ny", "nz")) or find_names(fields, ("normal_x", "normal_y", "normal_z")):
            own = np.nan_to_num(stack((fields[name][self._rows] for name in names), np.float32))
            if own.any():
                return (own @ labelled.frame.turn.T).astype(np.float32)
        normal = labelled.result.normal[self._rows].astype(np.float32)
        middle = self.xyz.mean(axis=0, dtype=float)
        middle[2] = max(middle[2], self.xyz[:, 2].min() + 1.5)  # at eye height, so that table tops face up
        normal[np.einsum("ij,ij->i", normal, middle - self.xyz) < 0] *= -1
        return normal

    @cached_property
    def segment(self) -> np.ndarray:
        """Supervoxels from 0, cut so that none spans two classes or objects."""
        result = self.labelled.result
        label = np.unique(result.instance[self._rows].astype(np.int64) << 32 | self.semantic, return_inverse=True)[1]
        return np.unique(result.supervoxel[self._rows].astype(np.int64) << 32 | label, return_inverse=True)[1]

    def class_index(self, order: list[LabelClass], none: int) -> np.ndarray:
        """Each point's place in `order`."""
        ids = np.array([entry.id for entry in order])
        by_id = np.argsort(ids)
        place = by_id[np.searchsorted(ids, self.semantic, sorter=by_id).clip(max=len(ids) - 1)]
        return np.where(ids[place] == self.semantic, place, none)

    def objects(self, among: list[LabelClass] | None = None) -> list[LabelledObject]:
        """The objects of some classes, with their rows as indices into these points."""
        place = np.full(len(self.labelled.scan), -1)
        place[self.rows] = np.arange(len(self))
        objects = []
        for entry in self.labelled.objects:
            rows = place[entry.rows]
            if (among is None or entry.label in among) and len(rows := rows[rows >= 0]):
                objects.append(LabelledObject(entry.id, entry.label, rows, entry.confidence))
        return objects

    def with_background(self) -> list[tuple[LabelClass, np.ndarray]]:
        """The objects, then for each class the points that are in no object."""
        loose = groups(np.where(self.labelled.result.instance[self._rows] == 0, self.semantic, 0))
        background = [(self.labelled.classes.with_id(class_id), rows) for class_id, rows in loose.items()]
        return [(entry.label, entry.rows) for entry in self.objects()] + background


def numbered(objects: list[LabelledObject], count: int, first: int, none: int) -> np.ndarray:
    """(count,) each point's object, counted from `first` without gaps."""
    numbers = np.full(count, none, np.int64)
    for number, entry in enumerate(objects, first):
        numbers[entry.rows] = number
    return numbers


def ids_within(objects: list[LabelledObject], count: int, most: int, target: str) -> np.ndarray:
    """(count,) the objects' own ids if they fit the format, else 1..K; 0 is none."""
    check_limit(len(objects), most, "the number of objects", target)
    numbers = numbered(objects, count, 1, 0)
    return np.array([0, *(entry.id for entry in objects)])[numbers] if objects and objects[-1].id <= most else numbers
