"""Influence maps (eq. 6-8 of the AOIA paper): which core cluster pulls hardest on a point."""

import numpy as np
from numba import njit


def strongest_influence(core_xyz: np.ndarray, cluster: np.ndarray, xyz: np.ndarray, epsilon: float) -> np.ndarray:
    """For each of `xyz`, the cluster with the highest mean of exp(-distance² / 2 epsilon²). Clusters count from 0.

    The answer is that of the all-pairs sum. Sums are kept as logarithms, so that far points do not tie at zero,
    and a cluster is skipped when even its bounding box is too far to win.
    """
    points = core_xyz[np.argsort(cluster, kind="stable")].astype(np.float32)
    starts = np.r_[0, np.cumsum(np.bincount(cluster))]
    low, high = np.minimum.reduceat(points, starts[:-1]), np.maximum.reduceat(points, starts[:-1])
    return _strongest(
        np.ascontiguousarray(points.T), starts, low, high, np.ascontiguousarray(xyz, np.float32), 0.5 / epsilon**2
    )


@njit(cache=True, nogil=True, fastmath=True)
def _strongest(
    core: np.ndarray, starts: np.ndarray, low: np.ndarray, high: np.ndarray, xyz: np.ndarray, sharpness: float
) -> np.ndarray:
    winner, ceiling = np.zeros(len(xyz), np.int32), np.empty(len(low))
    squared = np.empty(core.shape[1], np.float32)
    for j in range(len(xyz)):
        x, y, z = xyz[j, 0], xyz[j, 1], xyz[j, 2]
        for c in range(len(low)):
            ceiling[c] = 0
            for axis in range(3):
                ceiling[c] -= sharpness * max(low[c, axis] - xyz[j, axis], xyz[j, axis] - high[c, axis], 0) ** 2
        best = -1e300
        for _ in range(len(low)):
            k = np.argmax(ceiling)
            if ceiling[k] <= best:
                break
            ceiling[k] = -1e301
            size = starts[k + 1] - starts[k]
            xs, ys, zs = core[0, starts[k] :], core[1, starts[k] :], core[2, starts[k] :]
            for i in range(size):
                squared[i] = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2
            least = np.min(squared[:size])
            total = 0.0
            if -sharpness * least <= best:
                continue
            for i in range(size):
                excess = sharpness * (squared[i] - least)
                if excess < 16:
                    total += np.exp(-excess)
            influence = np.log(total / size) - sharpness * least
            if influence > best:
                best, winner[j] = influence, k
    return winner
