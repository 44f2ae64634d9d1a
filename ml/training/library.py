"""Rooms that are thinned and labelled for training, and generated ones on disk."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ml.geometry.grid import group_mean, voxelise
from ml.geometry.pose import standard_pose
from ml.geometry.surface import Surface, thin
from ml.instances.objectness import objectness_labels
from ml.kinds import KINDS, STRUCTURE
from ml.synthetic.catalogue import Catalogue
from ml.synthetic.rooms import Room, generate

IS_STRUCTURE = np.isin(KINDS, STRUCTURE)
_SURFACE_ARRAYS = [field.name for field in fields(Surface) if field.name != "has_colour"]


@dataclass(frozen=True, eq=False)
class LabelledSurface:
    surface: Surface
    instance: np.ndarray
    """(M,) each cell's object."""
    objectness: np.ndarray
    kind: np.ndarray
    """(objects,)"""
    variety: np.ndarray
    label: np.ndarray | None = None
    """(objects,) in a user's scan, places in the class list; -1 where the class is unknown."""
    trusted: np.ndarray | None = None
    """(objects,) in a user's scan, a mask of those that are likely to be one whole object."""

    @property
    def centres(self) -> np.ndarray:
        return group_mean(self.instance, self.surface.xyz, self.surface.area, len(self.kind))

    def label_arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def objectness_of(surface: Surface, instance: np.ndarray, kind: np.ndarray) -> np.ndarray:
    coarse, first = voxelise(surface.xyz, 0.04)
    objects = np.where(IS_STRUCTURE[kind[instance[first]]], -1, instance[first])
    return objectness_labels(surface.xyz[first], objects)[coarse]


def label_surface(room: Room) -> LabelledSurface:
    surface, cell = thin(standard_pose(room.xyz).apply(room.xyz), room.rgb)
    instance = np.zeros(len(surface.xyz), np.int32)
    instance[cell] = room.instance
    return LabelledSurface(surface, instance, objectness_of(surface, instance, room.kind), room.kind, room.variety)


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Whole or not at all, so that a killed run can resume."""
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def save_surface(path: Path, surface: Surface, more: dict[str, np.ndarray]) -> None:
    save_arrays(path, {name: getattr(surface, name) for name in _SURFACE_ARRAYS} | more)


def load_surface(path: Path) -> tuple[Surface, dict[str, np.ndarray]]:
    arrays = load_file(path)
    surface = {name: arrays.pop(name) for name in _SURFACE_ARRAYS}
    return Surface(**surface, has_colour=bool(surface["colour"].any())), arrays


def room_path(folder: Path, seed: int) -> Path:
    return folder / "rooms" / f"{seed}.safetensors"


def write_rooms(folder: Path, seeds: Iterable[int], catalogue: Catalogue) -> None:
    for seed in seeds:
        if not room_path(folder, seed).exists():
            room = label_surface(generate(seed, catalogue))
            save_surface(room_path(folder, seed), room.surface, room.label_arrays())


def read_room(folder: Path, seed: int) -> LabelledSurface:
    surface, arrays = load_surface(room_path(folder, seed))
    return LabelledSurface(surface, **arrays)
