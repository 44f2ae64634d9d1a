"""Scenes put together from trusted objects, in which every instance is known (section III-G of the AOIA paper)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from ml.geometry.surface import Surface
from ml.training.library import IS_STRUCTURE, LabelledSurface

_SIDE = 3
_MOST_SAMPLES = 4000
_GAPS = (-0.02, 0.10)  # metres
_DROPPED = (0.1, 0.3)
_LIKE_THE_LAST = 0.6
"""How often an object is of its neighbour's class, which is when objectness matters."""


@dataclass(frozen=True, eq=False)
class Sample:
    xyz: np.ndarray
    """Centred, but at its own height above the floor."""
    normal: np.ndarray
    colour: np.ndarray
    area: np.ndarray
    objectness: np.ndarray
    kind: int
    label: int


def samples_of(rooms: Iterable[LabelledSurface]) -> list[Sample]:
    def all_samples() -> Iterator[Sample]:
        for room in rooms:
            assert room.label is not None and room.trusted is not None
            surface, centres = room.surface, room.centres * np.array([1, 1, 0], np.float32)
            for i in np.flatnonzero(room.trusted & ~IS_STRUCTURE[room.kind]):
                rows = np.flatnonzero(room.instance == i)
                looks = surface.normal[rows], surface.colour[rows], surface.area[rows], room.objectness[rows]
                yield Sample(surface.xyz[rows] - centres[i], *looks, room.kind[i], room.label[i])

    return list(islice(all_samples(), _MOST_SAMPLES))


def recomposed(samples: list[Sample], seed: int) -> LabelledSurface:
    """Nine slots in three rows. Each object is turned, and squeezed up to the one before it; some slots stay empty."""
    rng = np.random.default_rng([seed, 9])
    labels, dropped = np.array([sample.label for sample in samples]), rng.uniform(*_DROPPED)
    chosen: list[Sample] = []
    xyz, normal, corner = [], [], np.zeros(2)
    far_side = 0.0
    for slot in range(_SIDE**2):
        if slot % _SIDE == 0:
            corner[:] = 0, far_side
        alike = chosen and rng.random() < _LIKE_THE_LAST
        sample = samples[rng.choice(np.flatnonzero(labels == chosen[-1].label) if alike else len(samples))]
        yaw = rng.integers(4) * np.pi / 2 if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
        turn = Rotation.from_euler("z", yaw).as_matrix().astype(np.float32)
        points = sample.xyz @ turn
        points[:, :2] += corner + rng.uniform(*_GAPS, 2) - points[:, :2].min(axis=0)
        corner[0] = points[:, 0].max()
        if not chosen or rng.random() > dropped:
            far_side = max(far_side, points[:, 1].max())
            chosen.append(sample)
            xyz.append(points)
            normal.append(sample.normal @ turn)
    colour, area, objectness = (
        np.concatenate([getattr(s, n) for s in chosen]) for n in ("colour", "area", "objectness")
    )
    unused = np.zeros(0, np.float32)
    surface = Surface(
        np.concatenate(xyz), colour, np.concatenate(normal), unused, unused, area, unused, colour.any().item()
    )
    instance = np.repeat(np.arange(len(chosen)), [len(sample.area) for sample in chosen])
    kind, label = np.array([(sample.kind, sample.label) for sample in chosen]).T
    return LabelledSurface(surface, instance, objectness, kind, label, label, np.ones(len(chosen), bool))
