"""Influence maps (eq. 6-8 of the AOIA paper): which core cluster pulls hardest on a point."""

import numpy as np
from numba import njit


def strongest_influence(core_xyz: np.ndarray, cluster: np.ndarray, xyz: np.ndarray, epsilon: float) -> np.ndarray:
    """For each of `xyz`, the cluster with the highest mean of exp(-distance² / 2 epsilon²). Clusters count from 0.

    The answer is that of the all-pairs sum. Sums are kept as logarithms, so that far points do not tie at zero,
    and a cluster is skipped when even its bounding box, or its nearest point, is too far to win.
    """
    points = core_xyz[np.argsort(cluster, kind="stable")].astype(np.float32)
    starts = np.r_[0, np.cumsum(np.bincount(cluster))]
    low, high = np.minimum.reduceat(points, starts[:-1]), np.maximum.reduceat(points, starts[:-1])
    targets = np.ascontiguousarray(xyz, np.float32)
    return _strongest(np.ascontiguousarray(points.T), starts, low, high, targets, np.float32(0.5 / epsilon**2))


@njit(cache=True, nogil=True, fastmath=True)
def _strongest(
    core: np.ndarray, starts: np.ndarray, low: np.ndarray, high: np.ndarray, xyz: np.ndarray, sharpness: np.float32
) -> np.ndarray:
    winner, ceiling = np.zeros(len(xyz), np.int32), np.empty(len(low))
    exponent = np.empty(core.shape[1], np.float32)
    for j in range(len(xyz)):
        for c in range(len(low)):
            ceiling[c] = 0
            for axis in range(3):
                ceiling[c] -= sharpness * max(low[c, axis] - xyz[j, axis], xyz[j, axis] - high[c, axis], 0) ** 2
        best = -1e300
        for _ in range(len(low)):
            k = np.argmax(ceiling)
            if ceiling[k] <= best:
                break
            ceiling[k], start, size = -1e301, starts[k], starts[k + 1] - starts[k]
            if (
                best == -1e300
                and -_exponents(core, start, 1, xyz[j], sharpness, exponent) - np.log(size) > ceiling.max()
            ):
                winner[j] = k  # One of its points alone outweighs every other cluster.
                break
            least = _exponents(core, start, size, xyz[j], sharpness, exponent)
            if -least > best:
                influence = np.log(_sum_of_decays(exponent[:size], least) / size) - least
                if influence > best:
                    best, winner[j] = influence, k
    return winner


@njit(cache=True, nogil=True, fastmath=True)
def _exponents(
    core: np.ndarray, start: int, size: int, point: np.ndarray, sharpness: np.float32, out: np.ndarray
) -> np.float32:
    """Fill `out`, and return its least. Non-negative floats sort like their bits, which compare many at once."""
    xs, ys, zs, (x, y, z) = core[0, start:], core[1, start:], core[2, start:], point
    for i in range(size):
        out[i] = sharpness * ((xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2)
    bits = out.view(np.int32)
    least = bits[0]
    for i in range(size):
        least = min(least, bits[i])
    return np.int32(least).view(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _sum_of_decays(exponent: np.ndarray, least: np.float32) -> np.float32:
    """Of exp(least - exponent), as a short series squared five times, since exp takes one number at a time."""
    total, one = np.float32(0), np.float32(1)
    for i in range(len(exponent)):
        x = min(exponent[i] - least, np.float32(32)) / np.float32(32)
        decay = one - x * (one - x / np.float32(2) * (one - x / np.float32(3) * (one - x / np.float32(4))))
        for _ in range(5):
            decay *= decay
        total += decay
    return total
