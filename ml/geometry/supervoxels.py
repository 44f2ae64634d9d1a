"""Supervoxels without a mesh: Ward's merging over neighbouring cells, then an exchange of cells across borders.

They come out large on plain walls and small where shape or colour changes.
"""

import numpy as np
from numba import njit

from ml.geometry.grid import group_mean, number, number_by_appearance
from ml.geometry.surface import Surface, orientation

_LIMIT = 0.005  # the dearest merge: square metres times squared difference in features
_POSITION, _ORIENTATION, _COLOUR, _STEP = 0.8, 1.2, (1.5, 4, 3), 22.0
_LINKS = 7
_EXCHANGES = 3


def supervoxels(surface: Surface) -> np.ndarray:
    """Each cell's supervoxel, numbered from 0."""
    features = np.c_[
        surface.xyz * _POSITION,
        orientation(surface.normal) * _ORIENTATION,
        surface.colour * np.array(_COLOUR, np.float32),
    ]
    a, b = links(surface)
    region = np.arange(len(features), dtype=np.int32)
    mean, area = features.copy(), surface.area.copy()
    for limit in np.r_[np.geomspace(_LIMIT / 50, _LIMIT, 10), [_LIMIT] * 5]:
        kept, renumbered = _merge_round(mean, area, a, b, limit, _STEP / _POSITION / _ORIENTATION)
        mean, area, region = mean[kept], area[kept], renumbered[region]
        a, b = _distinct_links(renumbered[a], renumbered[b])
    for _ in range(_EXCHANGES):
        region = _exchange(
            features, group_mean(region, features, surface.area), region, surface.near, _STEP / _POSITION / _ORIENTATION
        )
    return number(region)[0]


def links(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of cells that touch. Most appear in both directions."""
    near = surface.near[:, 1:_LINKS]
    return np.repeat(np.arange(len(near), dtype=np.int32), near.shape[1]), near.ravel()


def _distinct_links(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    apart = a != b
    a, b = a[apart], b[apart]
    first = number_by_appearance(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))[1]
    return a[first], b[first]


@njit(cache=True, inline="always", fastmath=True)
def _difference(p: np.ndarray, i: int, q: np.ndarray, j: int, step: float) -> float:
    """The squared distance between features, plus that of p[i] from the plane of q[j]."""
    total = np.float32(0)
    for k in range(12):
        total += (p[i, k] - q[j, k]) ** 2
    x, y, z = p[i, 0] - q[j, 0], p[i, 1] - q[j, 1], p[i, 2] - q[j, 2]
    straight = q[j, 3] * x * x + q[j, 4] * y * y + q[j, 5] * z * z
    flatness = (q[j, 3] ** 2 + q[j, 4] ** 2 + q[j, 5] ** 2 + q[j, 6] ** 2 + q[j, 7] ** 2 + q[j, 8] ** 2) / (
        q[j, 3] + q[j, 4] + q[j, 5]
    ) ** 2
    off_plane = straight + 2**0.5 * (q[j, 6] * x * y + q[j, 7] * x * z + q[j, 8] * y * z)
    return float(total) + min(step * step * off_plane * flatness**4, 1.5)


@njit(cache=True, nogil=True, fastmath=True)
def _merge_round(
    mean: np.ndarray, area: np.ndarray, a: np.ndarray, b: np.ndarray, limit: float, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Let each region join its cheapest neighbour, in place. Returns the survivors and everyone's new number."""
    count = len(area)
    cheapest, partner = np.full(count, limit), np.full(count, -1)
    for e in range(len(a)):
        i, j = (a[e], b[e]) if area[a[e]] < area[b[e]] else (b[e], a[e])
        cost = area[i] * area[j] / (area[i] + area[j]) * _difference(mean, i, mean, j, step)
        if cost < cheapest[i]:
            cheapest[i], partner[i] = cost, j
        if cost < cheapest[j]:
            cheapest[j], partner[j] = cost, i
    into, grown = np.arange(count), np.zeros(count, np.bool_)
    for i in range(count):
        if partner[i] < 0 or grown[i]:
            continue
        j = into[partner[i]]
        share = area[i] / (area[i] + area[j])
        if share * area[j] * _difference(mean, i, mean, j, step) < min(limit, 3 * cheapest[i]) or not grown[j]:
            for k in range(12):
                mean[j, k] += share * (mean[i, k] - mean[j, k])
            into[i], grown[j] = j, True
            area[j] += area[i]
    kept = into == np.arange(count)
    return np.flatnonzero(kept), (np.cumsum(kept) - 1)[into].astype(np.int32)


@njit(cache=True, nogil=True, fastmath=True)
def _exchange(features: np.ndarray, mean: np.ndarray, region: np.ndarray, near: np.ndarray, step: float) -> np.ndarray:
    """Move each cell to the neighbouring region that it most resembles."""
    moved = region.copy()
    for i in range(len(region)):
        least = -1.0
        for j in near[i, 1:_LINKS]:
            if region[j] != region[i] and region[j] != moved[i]:
                if least < 0:
                    least = _difference(features, i, mean, region[i], step)
                difference = _difference(features, i, mean, region[j], step)
                if difference < least:
                    least, moved[i] = difference, region[j]
    return moved
