"""Hand-held scans come out tilted, with floors that drift. The networks rely on height above the floor."""

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial.transform import Rotation

from ml.geometry.pose import sample_planes, standard_pose

_GRID = 0.25  # metres; coarser for scans wider than 400 squares


def upright(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points in the standard pose over a flat, level floor, and the rotation that this took."""
    _, normal, area = sample_planes(xyz)
    tilt = _tilt(normal, area)
    pose = standard_pose(xyz @ tilt)
    placed = pose.apply(xyz @ tilt)
    placed[:, 2] -= _floor_drift(placed)
    return placed, tilt @ pose.rotation


def _tilt(normal: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The rotation that best makes nearly level surfaces level, and nearly upright ones upright."""
    up = np.array([0, 0, 1.0])
    for tolerance in (0.25, 0.2, 0.12, 0.08, 0.08):
        along = (normal @ up) ** 2
        weight = area * (np.exp(-(1 - along) / tolerance**2) - np.exp(-along / tolerance**2))
        up = np.linalg.eigh((normal.T * weight) @ normal + 0.1 * area.sum() * np.outer(up, up))[1][:, 2]
    return Rotation.align_vectors(up * np.sign(up[2]), [0, 0, 1])[0].as_matrix().astype(np.float32)


def _floor_drift(xyz: np.ndarray) -> np.ndarray:
    """The height of a smooth sheet through the level surfaces near z = 0, under each point."""
    sample, normal, area = sample_planes(xyz)
    low = sample[:, :2].min(axis=0)
    side = max(_GRID, np.ptp(sample[:, :2], axis=0).max() / 400)
    square = tuple(((sample[:, :2] - low) / side + 0.5).astype(int).T)
    sheet = np.zeros(np.max(square, axis=1) + 1)
    for reach, tolerance in ((6, 0.12), (4, 0.08), (2.5, 0.06), (2, 0.04), (2, 0.04)):
        error = sample[:, 2] - sheet[square]
        weight = (
            area
            * (np.abs(normal[:, 2]) > 0.95)
            * np.exp(-0.5 * (error / np.where(error > 0, tolerance, 2 * tolerance)) ** 2)
        )
        place = np.ravel_multi_index(square, sheet.shape)
        sums = [np.bincount(place, values, sheet.size).reshape(sheet.shape) for values in (weight * error, weight)]
        pull, support = gaussian_filter(sums, (0, reach, reach), mode="constant")
        sheet += pull / (support + 0.01 * side**2)
    return map_coordinates(sheet, ((xyz[:, :2] - low) / side).T, order=1, mode="nearest")
