"""Stray points: reflections, points at the origin of a survey scan, and others far from the scan itself."""

import numpy as np

from annotator.model.samples import nearly_nearest

_SAMPLE = 3000
_FEWEST = 100
_PATCH = 30
"""This many distinct points together are a surface, not noise."""


def bounds(xyz: np.ndarray, mask: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest coordinates. Column by column is several times faster than `min(axis=0)`."""
    columns = xyz.T if mask is None or mask.all() else (column[mask] for column in xyz.T)
    low, high = np.array([(column.min(), column.max()) for column in columns]).T
    return low, high


def sample_of(xyz: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of the points in `mask`, the same ones each time."""
    total = np.count_nonzero(mask)
    rows = np.sort(np.random.default_rng(0).choice(total, count, replace=False)) if total > count else slice(None)
    return xyz[rows if total == len(xyz) else np.flatnonzero(mask)[rows]]


def without_strays(xyz: np.ndarray, finite: np.ndarray, reach: float = 0) -> np.ndarray:
    """Mask of the finite points that belong to the scan. Groups within `reach` of it always do."""
    sample = np.unique(sample_of(xyz, finite, _SAMPLE), axis=0)
    if not len(sample := sample[np.abs(sample).max(axis=1) < 1e15]):
        return np.zeros(len(xyz), bool)
    centre = np.sort(sample, axis=0)[(len(sample) - 1) // 2]
    away = np.abs(sample - centre).max(axis=1)
    if len(sample) < _FEWEST:  # too few to have a shape
        return finite & _inside(xyz, centre - 1e9, centre + 1e9)
    body = _dense(sample[away <= 20 * np.median(away)] - centre)
    low, high = np.quantile(body, [0.002, 0.998], axis=0) + centre
    size = float((high - low).max())
    cell = max(size / 5, reach)
    kept = finite & _inside(xyz, low - cell / 2, high + cell / 2)
    outside = np.flatnonzero(finite & ~kept & _inside(xyz, centre - 1e5 * cell, centre + 1e5 * cell))
    if len(outside):
        offsets = xyz[outside] - low
        kept[outside] = _belongs(offsets / cell, (high - low) / cell, 10 * size / cell, int(finite.sum()))
    return kept


def _inside(xyz: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    mask = np.ones(len(xyz), bool)
    for column, least, most in zip(xyz.T, low, high, strict=True):
        mask &= (column >= least) & (column <= most)
    return mask


def _dense(sample: np.ndarray) -> np.ndarray:
    spacing = nearly_nearest(sample, np.arange(len(sample)), 5)[0][:, -1]
    return sample[spacing <= 4 * np.median(spacing)]


def _belongs(points: np.ndarray, box: np.ndarray, far: float, total: int) -> np.ndarray:
    """Which of the points outside the box 0..`box` are in a group that is near or large. Lengths are in cells."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    keys = (np.floor(points).astype(np.int64) + (1 << 19)) @ [1 << 40, 1 << 20, 1]
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    cells = np.floor(points[first])
    distinct = np.bincount(cell, (points != points[first][cell]).any(axis=1)) + 1
    pairs = KDTree(cells).query_pairs(1, p=np.inf, output_type="ndarray")
    pairs = pairs[(distinct[pairs] >= 3).any(axis=1)]  # scattered noise does not form chains
    count, group = connected_components(coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(cells),) * 2), False)
    distance = np.full(count, np.inf)
    np.minimum.at(distance, group[cell], np.maximum(-points, points - box).max(axis=1))
    size = np.bincount(group, distinct)
    large = (size >= _PATCH) & (size >= 3 * np.bincount(group)) & ((distance < far) | (size >= 0.02 * total))
    return (((distance <= 3) & (size >= 3)) | large)[group[cell]]
