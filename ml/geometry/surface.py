"""A scan thinned to small cells. All later steps work on these, so that density matters little."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ml.geometry.grid import group_mean, number, voxelise
from ml.geometry.neighbours import local_planes, nearest

CELL = 0.025
"""The side of a cell, in metres."""
_NEIGHBOURS = 11
_DENSE = 3  # points to a cell
_APART = 0.95  # cells
_OPPONENTS = np.array([[1 / 3, 1, 0.5], [1 / 3, -1, 0.5], [1 / 3, 0, -1]], np.float32)


@dataclass(frozen=True, eq=False)
class Surface:
    xyz: np.ndarray
    colour: np.ndarray
    """(M, 3) as from `opponent_colour`, less the scan's mean; zero without colour."""
    normal: np.ndarray
    bend: np.ndarray
    rim: np.ndarray
    area: np.ndarray
    """(M,) square metres of surface that the cell stands for."""
    near: np.ndarray
    """(M, k) the nearest cells, starting with the cell itself."""
    has_colour: bool


def opponent_colour(rgb: np.ndarray) -> np.ndarray:
    """Brightness, red against green and yellow against blue, in logarithms: a shadow changes only the first."""
    return np.log(np.arange(256, dtype=np.float32) + 20)[rgb] @ _OPPONENTS


def plain_colour(colour: np.ndarray) -> np.ndarray:
    """The RGB of a surface's colours, if their mean was a middling grey."""
    return (140 * np.exp(colour @ np.linalg.inv(_OPPONENTS)) - 20).clip(0, 255).astype(np.uint8)


def thin(xyz: np.ndarray, rgb: np.ndarray | None, size: float = CELL) -> tuple[Surface, np.ndarray]:
    """The surface, and each point's cell."""
    cell, _ = voxelise(xyz, size)
    centre = group_mean(cell, xyz)
    if len(xyz) >= _DENSE * len(centre):
        distance, near = nearest(centre, 12)
        cell = number(_gathered(np.bincount(cell), near, distance < _APART * size))[0][cell]
        centre = group_mean(cell, xyz)
    has_colour = rgb is not None and bool((rgb != rgb[0]).any())
    return through(centre, group_mean(cell, opponent_colour(rgb)) if rgb is not None and has_colour else None), cell


@njit(cache=True, nogil=True)
def _gathered(count: np.ndarray, near: np.ndarray, is_close: np.ndarray) -> np.ndarray:
    """The cell that each joins. The fullest cells are kept, and the others go to the nearest of those.

    In a dense scan, the grid cuts slivers off every surface, and noise fills cells on both sides of it.
    """
    host = np.full(len(count), -1)
    for i in np.argsort(-count, kind="mergesort"):
        host[i] = i
        for k in range(1, near.shape[1]):
            if is_close[i, k] and host[near[i, k]] == near[i, k] and count[near[i, k]] >= _DENSE:
                host[i] = near[i, k]
                break
    return host


def through(xyz: np.ndarray, colour: np.ndarray | None) -> Surface:
    """The surface through points that are already a cell apart."""
    distance, near = nearest(xyz, _NEIGHBOURS)
    area = np.pi / _NEIGHBOURS * distance[:, -1].clip(CELL, 0.15) ** 2
    centred = np.zeros_like(xyz) if colour is None else colour - area @ colour / area.sum()
    return Surface(xyz, centred, *local_planes(xyz, near), area, near, colour is not None)


def orientation(normal: np.ndarray) -> np.ndarray:
    """(M, 6) a normal's outer product, which is the same for either sign."""
    x, y, z = normal.T
    root = np.float32(2**0.5)
    return np.stack([x * x, y * y, z * z, root * x * y, root * x * z, root * y * z], axis=1)
