"""Random fields over space."""

import numpy as np


def smooth_noise(
    rng: np.random.Generator, xyz: np.ndarray, wavelength: float, channels: int = 1, waves: int = 6
) -> np.ndarray:
    """Smooth random fields of unit variance."""
    frequency = (rng.normal(size=(3, waves)) * 3.6 / wavelength).astype(np.float32)
    phases = xyz.astype(np.float32) @ frequency + rng.uniform(0, 7, waves).astype(np.float32)
    mix = rng.normal(size=(waves, channels))
    return (np.sin(phases) @ (mix * 2**0.5 / np.linalg.norm(mix, axis=0)).astype(np.float32)).squeeze()
