"""Tidying the supervoxels' classes: scraps go, and clicks that disagree with their supervoxel split it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from ml.geometry.grid import group_best
from ml.geometry.neighbours import nearest
from ml.geometry.regions import Regions, dot

_NEIGHBOURS = 9
_SCRAP = 0.06  # square metres
_HEAD_START = 0.25
"""How much nearer a click counts than the class that comes in from the supervoxels around, in metres."""


@dataclass(frozen=True, eq=False)
class Cells:
    """As much of a surface as a click still needs."""

    xyz: np.ndarray
    normal: np.ndarray
    colour: np.ndarray
    region: np.ndarray
    """Each cell's supervoxel."""


def split_contested(
    cells: Cells, edges: np.ndarray, label: np.ndarray, cell: np.ndarray, clicked: np.ndarray
) -> np.ndarray:
    """Each cell's class, given each supervoxel's `label`, their `edges`, and the `clicked` classes of some cells.

    In a supervoxel that holds a click of another class, the clicks compete for cells along the cheapest paths, with
    each other and with the supervoxel's own class where that comes in from outside.
    """
    labels = label.take(cells.region)
    contested = np.zeros(len(label), bool)
    contested[cells.region[cell[clicked != labels[cell]]]] = True
    if not contested.any():
        return labels
    a, b = edges[(contested[edges[:, 0]] | contested[edges[:, 1]]) & (label[edges[:, 0]] == label[edges[:, 1]])].T
    around = contested.copy()
    around[a] = around[b] = True
    rows = np.flatnonzero(around.take(cells.region))
    region, normal, colour = cells.region[rows], cells.normal[rows].astype("f4"), cells.colour[rows].astype("f4")
    inner = np.flatnonzero(contested[region])
    length, near = nearest(cells.xyz[rows], _NEIGHBOURS, cells.xyz[rows[inner]])
    tint = (colour[near] - colour[inner, None]) ** 2 @ [3, 12, 12]
    within = region[near] == region[inner, None]
    cost = length + (1 - np.abs(dot(normal[near], normal[inner, None]))).clip(0) + tint + 1e-4 + _HEAD_START * ~within
    linked = within | (~contested[region[near]] & (label[region[near]] == label[region[inner, None]]))
    graph = csr_array((cost[linked], (near[linked], inner[np.nonzero(linked)[0]])), (len(rows),) * 2)
    inside = contested[cells.region[cell]]
    labels[cell[inside]] = clicked[inside]
    seeds = np.union1d(np.searchsorted(rows, cell[inside]), near[linked & ~within])
    source = dijkstra(graph, indices=seeds, min_only=True, return_predecessors=True)[2][inner]
    labels[rows[inner[source >= 0]]] = labels[rows[source[source >= 0]]]
    return labels


def without_scraps(regions: Regions, label: np.ndarray, clicked: np.ndarray) -> np.ndarray:
    """Each supervoxel's class, once tiny islands that hold no click have that of what they touch most."""
    a, b = regions.edges[regions.contact > 0].T
    contact, same = regions.contact[regions.contact > 0], label[a] == label[b]
    count, island = connected_components(csr_array((contact[same], (a[same], b[same])), (len(label),) * 2), False)
    is_scrap = np.bincount(island, regions.area) < _SCRAP
    is_scrap[island[clicked]] = False
    scrap, host = island[np.r_[a, b]], np.r_[b, a]
    shores = np.flatnonzero(is_scrap[scrap] & ~is_scrap[island[host]])
    best = group_best(scrap[shores], np.tile(contact, 2)[shores], count)[island]
    return np.where(best >= 0, np.append(label[host[shores]], 0)[best], label)
