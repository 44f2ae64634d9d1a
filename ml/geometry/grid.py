"""Voxel grids and sums over groups of rows."""

import numpy as np
from numba import njit

_BITS = 21
STRIDES = np.array([1 << 2 * _BITS, 1 << _BITS, 1])
"""Integer coordinates below 2**21, times these, sum to one sortable key."""


def voxelise(xyz: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's voxel, numbered in spatial order, and the first point of each voxel."""
    return number(voxel_keys(xyz, size))


def number(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each integer key's rank among the distinct keys, and the first row that holds each."""
    group, first = number_by_appearance(keys.astype(np.int64, copy=False))
    order = np.argsort(keys[first])
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return rank[group], first[order]


def distinct_points(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `number_by_appearance`, for points: those with equal float32 coordinates are one."""
    x, y, z = np.ascontiguousarray(xyz, np.float32).view(np.uint32).T
    return number_by_appearance((x.astype(np.int64) << 32 | y) + z * np.int64(0x2545F4914F6CDD1D))


@njit(cache=True, nogil=True)
def voxel_keys(xyz: np.ndarray, size: float) -> np.ndarray:
    keys = np.zeros(len(xyz), np.int64)
    for i in range(len(xyz)):
        for axis in range(3):
            keys[i] += (int(np.floor(xyz[i, axis] / size)) + (1 << _BITS - 1)) * STRIDES[axis]
    return keys


@njit(cache=True, nogil=True)
def number_by_appearance(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `number`, but by hashing, and so in the order that the keys first appear."""
    bits = int(np.log2(len(keys) + 1)) + 2
    table = np.full(1 << bits, -1, np.int32)
    group, first, distinct = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    count = 0
    for i, key in enumerate(keys):
        slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits))
        while table[slot] >= 0 and distinct[table[slot]] != key:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], first[count], distinct[count] = count, i, key
            count += 1
        group[i] = table[slot]
    return group, first[:count]


def look_up(table: np.ndarray, index: np.ndarray) -> np.ndarray:
    """`table[index]`, for which numpy would first copy a dense scan's millions of indices into 64 bits."""
    return _look_up(table, index, np.empty(len(index), table.dtype))  # numpy's large arrays are quicker to fill


@njit(cache=True, nogil=True)
def _look_up(table: np.ndarray, index: np.ndarray, values: np.ndarray) -> np.ndarray:
    for i in range(len(index)):
        values[i] = table[index[i]]
    return values


@njit(cache=True, nogil=True)
def _weighted_means(group: np.ndarray, values: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    sums, total = np.zeros((count, values.shape[1])), np.full((count, 1), 1e-30)
    for i, g in enumerate(group):
        total[g, 0] += weight[i]
        for j in range(values.shape[1]):
            sums[g, j] += weight[i] * np.float64(values[i, j])
    return (sums / total).astype(np.float32)


def group_mean(
    group: np.ndarray, values: np.ndarray, weight: np.ndarray | None = None, count: int | None = None
) -> np.ndarray:
    """The float32 mean of the rows of `values`, (N,) or (N, C), in each group. An empty group has 0."""
    means = _weighted_means(
        np.ascontiguousarray(group, np.int32),
        np.ascontiguousarray(values if values.ndim == 2 else values[:, None], np.float32),
        np.ones(len(group), np.float32) if weight is None else np.ascontiguousarray(weight, np.float32),
        int(group.max(initial=-1)) + 1 if count is None else count,
    )
    return means if values.ndim == 2 else means[:, 0]


def group_best(group: np.ndarray, score: np.ndarray, count: int) -> np.ndarray:
    """The row with the highest score in each group; -1 for an empty group."""
    return _best_rows(np.ascontiguousarray(group, np.int32), np.ascontiguousarray(score, np.float32), count)


@njit(cache=True, nogil=True)
def _best_rows(group: np.ndarray, score: np.ndarray, count: int) -> np.ndarray:
    best = np.full(count, -1)
    for i, g in enumerate(group):
        if best[g] < 0 or score[i] > score[best[g]]:
            best[g] = i
    return best


def majority(group: np.ndarray, label: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """The commonest label in each group. Labels are not negative, and no group is empty."""
    pair, first = number(group.astype(np.int64) << 32 | label)
    return label[first[group_best(group[first], np.bincount(pair, weight), int(group.max(initial=-1)) + 1)]]
