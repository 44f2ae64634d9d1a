"""Algorithm 1 of the AOIA paper: points nearer than a radius are one cluster."""

import numpy as np
from numba import njit

from ml.geometry.grid import STRIDES, number, voxel_keys


def bfs_clusters(xyz: np.ndarray, radius: float) -> np.ndarray:
    """Each point's cluster, numbered from 0.

    The clusters are exactly those of the paper's search. It runs over cells so small that all points of one are
    joined, and compares two cells only until one pair of points links them.
    """
    keys = voxel_keys(np.ascontiguousarray(xyz, np.float32), radius / 3**0.5)
    cell, first = number(keys)
    starts = np.r_[0, np.cumsum(np.bincount(cell))]
    points = xyz[np.argsort(cell, kind="stable")].astype(np.float32)
    return number(_link_cells(points, starts, keys[first], radius))[0][cell]


def by_class(xyz: np.ndarray, label: np.ndarray, radius: float) -> np.ndarray:
    """`bfs_clusters` within each class."""
    cluster, count = np.zeros(len(xyz), np.int32), 0
    for c in np.unique(label):
        members = np.flatnonzero(label == c)
        cluster[members] = count + bfs_clusters(xyz[members], radius)
        count = cluster[members].max() + 1
    return cluster


@njit(cache=True, inline="always")
def _root(parent: np.ndarray, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@njit(cache=True, nogil=True)
def _touch(points: np.ndarray, starts: np.ndarray, a: int, b: int, radius: float) -> bool:
    for i in range(starts[a], starts[a + 1]):
        for j in range(starts[b], starts[b + 1]):
            x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
            if x * x + y * y + z * z < radius * radius:
                return True
    return False


@njit(cache=True, nogil=True)
def _link_cells(points: np.ndarray, starts: np.ndarray, keys: np.ndarray, radius: float) -> np.ndarray:
    count = len(keys)
    parent = np.arange(count)
    for x, y in (
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
        (1, -1),
        (0, 2),
        (2, 0),
        (1, 2),
        (1, -2),
        (2, 1),
        (2, -1),
        (2, 2),
        (2, -2),
    ):
        start = 0
        for a in range(count):
            lowest = keys[a] + x * STRIDES[0] + y * STRIDES[1] - 2
            while start < count and keys[start] < lowest:
                start += 1
            for b in range(start, min(start + 5, count)):
                if keys[b] > lowest + 4:
                    break
                i, j = _root(parent, a), _root(parent, b)
                if i != j and _touch(points, starts, a, b, radius):
                    parent[max(i, j)] = min(i, j)
    for a in range(count):
        parent[a] = _root(parent, a)
    return parent
