"""Generated rooms on disk, thinned and labelled for training."""

from collections.abc import Iterable
from dataclasses import dataclass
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
_SURFACE_ARRAYS = ("xyz", "colour", "normal", "bend", "rim", "area", "near")


@dataclass(frozen=True, eq=False)
class LabelledSurface:
    surface: Surface
    instance: np.ndarray
    """(M,) each cell's object."""
    objectness: np.ndarray
    kind: np.ndarray
    """(objects,)"""
    variety: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        return group_mean(self.instance, self.surface.xyz, self.surface.area, len(self.kind))


def label_surface(room: Room) -> LabelledSurface:
    surface, cell = thin(standard_pose(room.xyz).apply(room.xyz), room.rgb)
    instance = np.zeros(len(surface.xyz), np.int32)
    instance[cell] = room.instance
    coarse, first = voxelise(surface.xyz, 0.04)
    objects = np.where(IS_STRUCTURE[room.kind[instance[first]]], -1, instance[first])
    return LabelledSurface(
        surface, instance, objectness_labels(surface.xyz[first], objects)[coarse], room.kind, room.variety
    )


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Whole or not at all, so that a killed run can resume."""
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def room_path(folder: Path, seed: int) -> Path:
    return folder / "rooms" / f"{seed}.safetensors"


def write_rooms(folder: Path, seeds: Iterable[int], catalogue: Catalogue) -> None:
    for seed in seeds:
        if not room_path(folder, seed).exists():
            room = label_surface(generate(seed, catalogue))
            arrays = {name: getattr(room.surface, name) for name in _SURFACE_ARRAYS}
            save_arrays(room_path(folder, seed), arrays | {k: v for k, v in vars(room).items() if k != "surface"})


def read_room(folder: Path, seed: int) -> LabelledSurface:
    arrays = load_file(room_path(folder, seed))
    surface = {name: arrays.pop(name) for name in _SURFACE_ARRAYS}
    return LabelledSurface(Surface(**surface, has_colour=bool(surface["colour"].any())), **arrays)
