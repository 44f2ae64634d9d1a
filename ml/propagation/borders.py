"""From supervoxels back to cells: clicks that disagree with their supervoxel split it."""

import numpy as np
from numba import njit

from ml.geometry.surface import Surface


def split_contested(
    surface: Surface, region: np.ndarray, label: np.ndarray, cell: np.ndarray, clicked: np.ndarray
) -> np.ndarray:
    """Each cell's class, given each supervoxel's `label` and the `clicked` classes of some cells.

    In a supervoxel that holds a click of another class, the clicks compete for cells along the cheapest paths, with
    each other and with the supervoxel's own class where that comes in from outside.
    """
    labels = label[region]
    contested = np.zeros(len(label), bool)
    contested[region[cell[clicked != labels[cell]]]] = True
    if not contested.any():
        return labels
    cells = np.flatnonzero(contested[region])
    cost = np.zeros(len(region), np.float32)
    cost[cells] = 1e9
    own = labels[cells]
    cost[cell], labels[cell] = 0, clicked
    _grow(surface.xyz, surface.normal, surface.colour, surface.near, region, cells, own, cost, labels)
    return labels


@njit(cache=True, nogil=True, fastmath=True)
def _grow(
    xyz: np.ndarray,
    normal: np.ndarray,
    colour: np.ndarray,
    near: np.ndarray,
    region: np.ndarray,
    cells: np.ndarray,
    own: np.ndarray,
    cost: np.ndarray,
    labels: np.ndarray,
) -> None:
    steps = np.empty((len(cells), near.shape[1]), np.float32)
    for row, i in enumerate(cells):
        for column, j in enumerate(near[i]):
            length = facing = tint = np.float32(0)
            for k in range(3):
                length += (xyz[i, k] - xyz[j, k]) ** 2
                facing += normal[i, k] * normal[j, k]
                tint += (colour[i, k] - colour[j, k]) ** 2 * (4 if k else 1)
            shut = region[j] != region[i] and labels[j] != own[row]
            steps[row, column] = 2e9 if shut else np.sqrt(length) + max(1 - abs(facing), 0) + 3 * tint + 1e-4
    changed = True
    while changed:
        changed = False
        for sweep in range(2 * len(cells)):
            row = sweep if sweep < len(cells) else 2 * len(cells) - 1 - sweep
            i = cells[row]
            for column, j in enumerate(near[i]):
                if cost[j] + steps[row, column] < cost[i] - 1e-5:
                    cost[i], labels[i], changed = cost[j] + steps[row, column], labels[j], True
