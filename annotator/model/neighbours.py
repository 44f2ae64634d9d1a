"""Questions about which points lie near which."""

import numpy as np

from annotator.model.grid import Grid
from annotator.model.samples import nearly_nearest

_MANY = 1000  # places, and points to a place, at which a tree is quicker than the grid
MOST_NODES = 20_000
"""A larger object is cut on a sample of its points."""


def snap(grid: Grid, places: np.ndarray, reach: float) -> np.ndarray:
    """The row of the point nearest to each place; -1 where none is within `reach`."""
    if len(places) < max(_MANY, len(grid.points) / _MANY):
        return np.array([grid.nearest(place, reach) for place in places])
    from scipy.spatial import KDTree

    found, real = np.full(len(places), -1), np.isfinite(places).all(axis=1)
    rows = _around(grid, places[real], reach)
    tree = KDTree(grid.points[rows], leafsize=64, balanced_tree=False, compact_nodes=False)
    found[real] = np.append(rows, -1)[tree.query(places[real], distance_upper_bound=reach)[1]]
    return found


def touching(grid: Grid, rows: np.ndarray, reach: float) -> np.ndarray:
    """The other rows that lie within `reach` of `rows`."""
    from scipy.spatial import KDTree

    own = grid.points[rows][np.isfinite(grid.points[rows]).all(axis=1)]
    near = np.setdiff1d(_around(grid, own, reach), rows, assume_unique=True)
    return near[np.isfinite(KDTree(own).query(grid.points[near], distance_upper_bound=reach)[0])]


def _around(grid: Grid, places: np.ndarray, reach: float) -> np.ndarray:
    """The rows in a box that extends `reach` beyond `places`."""
    return grid.within(places.min(axis=0) - reach, places.max(axis=0) + reach) if len(places) else grid.order[:0]


def nearest_seed(points: np.ndarray, offsets: np.ndarray | None, seeds: np.ndarray) -> np.ndarray:
    """For each point, the place in `seeds` of the seed that is nearest along the surface.

    Distances are taken between points moved most of the way to their predicted centres, so the cut falls where
    the prediction changes its mind rather than halfway between the seeds.
    """
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import dijkstra
    from scipy.spatial import KDTree

    sample = np.random.default_rng(0).permutation(len(points))[:MOST_NODES]
    nodes = np.concatenate([seeds, np.setdiff1d(sample, seeds)])
    moved = (points if offsets is None else points + 0.7 * offsets)[nodes]
    tree = KDTree(points[nodes])
    near = tree.query(points[nodes], k=list(range(1, min(12, len(nodes)) + 1)))[1]
    length = np.linalg.norm(moved[near] - moved[:, None], axis=2) + 1e-6
    graph = csr_matrix((length.ravel(), near.ravel(), np.arange(0, near.size + 1, near.shape[1])), (len(nodes),) * 2)
    part = dijkstra(graph, directed=False, indices=np.arange(len(seeds)), min_only=True, return_predecessors=True)[2]
    cut_off = part < 0
    if cut_off.any():
        part[cut_off] = part[~cut_off][KDTree(moved[~cut_off]).query(moved[cut_off])[1]]
    part = part[tree.query(points)[1]]
    part[seeds] = np.arange(len(seeds))
    return part


def local_spacing(points: np.ndarray) -> np.ndarray:
    """`spacing`, for each point by itself."""
    from scipy.spatial import KDTree

    return (0.7 * KDTree(points, balanced_tree=False).query(points, k=[7])[0][:, 0]).astype(np.float32)


def spacing(points: np.ndarray) -> float:
    """The side of the square of surface that a typical point stands for, in the points' units."""
    stride = max(1, len(points) // 30_000)
    sample = points[np.random.default_rng(0).choice(len(points), len(points) // stride, replace=False)]
    if len(sample) < 10:
        return 0.05
    reach = float(np.median(nearly_nearest(sample, np.arange(min(len(sample), 1000)), 9)[0][:, -1]))
    return max(reach * float(np.sqrt(np.pi / 8.5 / stride)), 1e-4)
