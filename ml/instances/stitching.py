"""Objects that lie across the seam between two tiles."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ml.geometry.grid import group_best, number


def matches(first: np.ndarray, second: np.ndarray, guest: np.ndarray) -> np.ndarray:
    """(M, 2) objects of one tile with the object of the next that each continues, given both ids at shared points.

    An object continues its best match if they agree in most shared points, or if its own tile holds little of it,
    which `guest` tells by id. Id 0 is no object.
    """
    pair, row = number(first.astype(np.int64) << 32 | second)
    a, b, shared = first[row], second[row], np.bincount(pair)
    best = group_best(a, shared, int(a.max()) + 1)[1:]
    best = best[best >= 0]
    a, b, shared = a[best], b[best], shared[best]
    own, other = np.bincount(first)[a], np.bincount(second)[b]
    return np.c_[a, b][(b > 0) & ((3 * shared > own + other) | (guest[a] & (2 * shared > own)))]


def joined(links: np.ndarray, size: np.ndarray, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each part: the id of its whole, from 1 without gaps (0 if that has no `size`), and the whole's confidence."""
    graph = coo_array((np.ones(len(links)), tuple(links.T)), (len(size),) * 2)
    whole = connected_components(graph, directed=False)[1]
    total = np.bincount(whole, size)
    trust = np.bincount(whole, size * confidence) / total.clip(1)
    return (np.cumsum(total > 0) * (total > 0)).astype(np.int32)[whole], trust.astype(np.float32)[whole]
