"""One standard pose for every scan, so that labels do not depend on how it was turned or where it lies."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ml.geometry.neighbours import local_planes, nearest

_SAMPLE = 8000


@dataclass(frozen=True, eq=False)
class Pose:
    origin: np.ndarray
    rotation: np.ndarray
    """(3, 3); a turn about z."""

    def apply(self, xyz: np.ndarray) -> np.ndarray:
        return ((xyz - self.origin) @ self.rotation).astype(np.float32, copy=False)


def standard_pose(xyz: np.ndarray) -> Pose:
    """Walls along the axes, the floor at z = 0 and the middle of the scan at x = y = 0."""
    sample, normal, area = sample_planes(xyz)
    yaw = _wall_direction(normal, area)
    centre = np.average(sample, axis=0, weights=area)
    plan = (sample[:, :2] - centre[:2]) @ [1, 1j] * np.exp(-1j * yaw)
    yaw += np.floor(np.angle(np.sum(area * plan * np.abs(plan) ** 2)) / (np.pi / 2)) * np.pi / 2  # lopsided one way
    c, s = np.cos(yaw), np.sin(yaw)
    origin = [*centre[:2], _floor_height(sample[:, 2], area * (np.abs(normal[:, 2]) > 0.9))]
    return Pose(np.array(origin, np.float32), np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]], np.float32))


def sample_planes(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A few thousand of the points, their normals, and weights for the flat area that each stands for."""
    sample = xyz[np.random.default_rng(0).choice(len(xyz), min(len(xyz), _SAMPLE), replace=False)]
    distance, near = nearest(sample, 10)
    normal, bend = local_planes(sample, near)[:2]
    area = np.minimum(distance[:, -1], 0.5) ** 2 * np.exp(-bend / 0.02) + 1e-12
    return sample, normal, area


def _wall_direction(normal: np.ndarray, area: np.ndarray) -> float:
    """Modulo a quarter turn: the mode of the horizontal normals."""
    votes = (normal[:, 0] + 1j * normal[:, 1]) ** 4
    angle = np.angle(np.sum(area * votes))
    for sharpness in (2, 4, 8, 8):
        angle = np.angle(np.sum(area * votes * np.exp(sharpness * np.cos(np.angle(votes) - angle))))
    return float(angle / 4)


def _floor_height(z: np.ndarray, level_area: np.ndarray) -> float:
    """The lowest level with much horizontal surface, unless much of the scan lies below it."""
    low = float(np.percentile(z, 0.5))
    weight = level_area * (np.abs(z - low) < 0.6)
    if weight.sum() <= 0.05 * level_area.sum():
        return low
    counts, edges = np.histogram(z, 60, (low - 0.6, low + 0.6), weights=weight)
    counts = gaussian_filter1d(counts, 1.5)
    level = edges[np.argmax(counts >= 0.4 * counts.max())]
    return float(np.average(z, weights=weight * (np.abs(z - level - 0.03) < 0.08) + 1e-20))
