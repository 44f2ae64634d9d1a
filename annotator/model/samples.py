"""Neighbours among a sample of a scan. Opening a scan needs no more, and importing SciPy would double its time."""

import numpy as np

_SPREADS = (
    (32, 0x1F00000000FFFF),
    (16, 0x1F0000FF0000FF),
    (8, 0x100F00F00F00F00F),
    (4, 0x10C30C30C30C30C3),
    (2, 0x1249249249249249),
)


def nearly_nearest(points: np.ndarray, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """(len(rows), k) distances and rows of the points nearest to `rows`, themselves included, nearest first.

    The candidates are the neighbours along three staggered Z-order curves, so a few in a hundred are missed.
    """
    local = np.ascontiguousarray(points.T)
    local = local - local.min(axis=1, keepdims=True)
    unit, width, found = local / (local.max() or 1), min(2 * k + 5, len(points)), []
    for shift in (0, 1 / 3, 2 / 3):
        bits = ((unit + shift) * (1 << 20)).astype(np.int64)
        for step, mask in _SPREADS:
            bits = (bits | bits << step) & mask
        order = np.argsort(bits[0] | bits[1] << 1 | bits[2] << 2)
        rank = np.empty(len(order), np.intp)
        rank[order] = np.arange(len(order))
        found.append(order[(rank[rows] - width // 2).clip(0, len(order) - width)[:, None] + np.arange(width)])
    near = np.sort(np.hstack(found), axis=1)
    squared = np.sum([(along[near] - along[rows, None]) ** 2 for along in local], axis=0)
    squared[:, 1:][near[:, 1:] == near[:, :-1]] = np.inf
    best = np.argsort(squared, axis=1)[:, :k]
    return np.sqrt(np.take_along_axis(squared, best, 1)), np.take_along_axis(near, best, 1)
