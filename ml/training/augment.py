"""Random changes that leave a room's labels as they are."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ml.geometry.surface import Surface
from ml.synthetic.weathering import weathered
from ml.training.library import LabelledSurface


def roughened(room: LabelledSurface, rng: np.random.Generator) -> LabelledSurface:
    """A whole room, weathered and augmented."""
    surface, rows = weathered(room.surface, np.arange(len(room.instance)), rng)
    return replace(
        room,
        surface=augmented(surface, rng, colourless=0.1),
        instance=room.instance[rows],
        objectness=room.objectness[rows],
    )


def augmented(surface: Surface, rng: np.random.Generator, colourless: float = 0.15) -> Surface:
    """Turn, mirror, tilt, stretch and recolour."""
    yaw = rng.integers(4) * np.pi / 2 + (rng.uniform(-0.8, 0.8) if rng.random() < 0.15 else rng.normal(0, 0.02))
    turn = Rotation.from_euler("zxy", [yaw, *rng.normal(0, 0.008, 2)]).as_matrix() * [rng.choice([-1, 1]), 1, 1]
    stretch = np.exp(rng.normal(0, [0.07, 0.07, 0.04]))
    xyz = surface.xyz @ (turn * stretch).astype(np.float32) + rng.normal(0, [0.4, 0.4, 0.025]).astype(np.float32)
    has_colour = surface.has_colour and rng.random() > colourless
    mix = np.diag(np.exp(rng.normal(0, 0.3, 3))) + rng.normal(0, 0.2, (3, 3)) * [[0, 0.2, 0.2], [0, 0, 1], [0, 1, 0]]
    colour = surface.colour @ (mix * has_colour).astype(np.float32)
    return replace(
        surface, xyz=xyz, normal=surface.normal @ turn.astype(np.float32), colour=colour, has_colour=has_colour
    )
