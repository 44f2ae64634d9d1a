"""Parts of rooms as a U-Net sees them, with what it should say."""

from dataclasses import dataclass, replace

import numpy as np

from ml.backbone import Architecture, Voxels, to_voxels
from ml.geometry.grid import group_mean
from ml.synthetic.weathering import weathered
from ml.training.augment import augmented
from ml.training.library import IS_STRUCTURE, LabelledSurface


@dataclass(frozen=True, eq=False)
class Crop:
    """Every array has a row for each voxel."""

    voxels: Voxels
    instance: np.ndarray
    kind: np.ndarray
    label: np.ndarray
    """-1 where the class is unknown."""
    trusted: np.ndarray
    offset: np.ndarray
    objectness: np.ndarray
    weight: np.ndarray
    """Raises small objects against large ones."""


def crop(room: LabelledSurface, area: float, rough: bool, architecture: Architecture, rng: np.random.Generator) -> Crop:
    """About `area` square metres of surface around one of the room's objects."""
    whole = room.surface
    label = np.zeros(len(room.kind), int) if room.label is None else room.label
    trusted = np.ones(len(room.kind), bool) if room.trusted is None else room.trusted
    appeal = np.bincount(room.instance, whole.area, len(room.kind)).clip(0, 1.5)
    appeal *= np.where(IS_STRUCTURE[room.kind], 0.1, 1) * np.where(label < 0, 1e-4, 1)
    middle = room.centres[rng.choice(len(appeal), p=appeal / appeal.sum())]
    reach = np.maximum(np.abs(whole.xyz[:, 0] - middle[0]), np.abs(whole.xyz[:, 1] - middle[1]))
    ring = (reach * 20).astype(np.int32)
    inside = np.flatnonzero(ring <= np.searchsorted(np.cumsum(np.bincount(ring, whole.area)), area))
    if rough:
        part, inside = weathered(whole, inside, rng)
    else:
        part = replace(
            whole, **{name: getattr(whole, name).take(inside, axis=0) for name in ("xyz", "colour", "normal", "area")}
        )
    part = augmented(part, rng)
    voxels = to_voxels(part, architecture)
    cell = np.empty(len(voxels.xyz), int)
    cell[voxels.of_cell] = inside
    instance = room.instance[cell]
    offset = group_mean(room.instance[inside], part.xyz, part.area)[instance] - voxels.xyz
    weight = (np.bincount(instance)[instance].astype(np.float32) + 60 * (0.05 / architecture.voxel) ** 2) ** -0.5
    objectness = room.objectness[cell].astype(np.int64)
    return Crop(voxels, instance, room.kind[instance], label[instance], trusted[instance], offset, objectness, weight)
