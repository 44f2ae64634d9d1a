"""The flaws of a reconstruction from a consumer depth camera, laid over a scanned room at any strength.

They are cheap, so training draws new ones every time that it sees a room.
"""

from functools import partial

import numpy as np

from ml.geometry.surface import Surface, through
from ml.synthetic.noise import smooth_noise


def weathered(surface: Surface, rows: np.ndarray, rng: np.random.Generator) -> tuple[Surface, np.ndarray]:
    """The cells in `rows`, made lumpy, doubled in places, sparse and blotchy; and which of `rows` are left."""
    strength = np.float32(rng.uniform(0, 0.4) if rng.random() < 0.15 else rng.uniform(0.5, 1.4))
    edge = (surface.bend[rows] * 25).clip(0, 1)
    patchy = np.exp(smooth_noise(rng, surface.xyz[rows], 1.2, waves=8)).clip(0, 4.5)
    kept = rng.random(len(rows)) < rng.uniform(0.15, 1.1) * (0.55 + 0.3 * patchy + 0.8 * edge)
    kept[:16] = True
    rows, amount = rows[kept], (strength * (0.55 * patchy + 0.8 * edge))[kept, None]
    xyz, colour = surface.xyz.take(rows, axis=0), surface.colour.take(rows, axis=0)
    noise = partial(smooth_noise, rng, xyz, waves=12)

    outward = surface.normal.take(rows, axis=0)
    outward *= np.sign(outward @ np.array([0.5, 0.3, 0.8], np.float32))[:, None]
    seam = (noise(1.6) + 0.35 * noise(0.3) > rng.uniform(0.7, 2))[:, None]
    ghost = seam * (rng.random((len(rows), 1)) < rng.uniform(0.3, 1.2)) * np.float32(rng.normal(0, 0.035))
    lumps = 0.0035 * noise(0.13, 3) + 0.005 * noise(0.35, 3) + 0.0012 * rng.standard_normal(xyz.shape, np.float32)
    xyz = xyz + amount * lumps + strength * (0.012 * noise(2.0, 3) + ghost * outward)

    spread = np.array([1.15, 0.33, 0.65], np.float32) * np.exp(rng.normal(0, 0.25, 3)).astype(np.float32)
    speckle = 0.05 * noise(0.1, 3) + 0.06 * noise(0.3, 3) + 0.025 * rng.standard_normal(xyz.shape, np.float32)
    blotches = 0.19 * noise(2.2, 3) + 0.2 * np.tanh(5 * noise(1.3))[:, None] * rng.normal(0, 0.6, 3).astype(np.float32)
    colour = colour * np.array([1.1, 1.3, 1.4], np.float32) + spread * (amount * speckle + strength * blotches)
    return through(xyz, colour if surface.has_colour else None), rows
