"""How near each supervoxel is to each class's clicks, along the surface."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import SuperLU, splu

from ml.propagation.scene import Scene

NEARNESS = 6


@dataclass(frozen=True, eq=False)
class Paths:
    """The click-independent graphs over one scene."""

    costs: tuple[csr_array, csr_array]
    """Crossing likely object borders is dear; and so is any change of direction or colour."""
    diffusion: SuperLU
    likeness: np.ndarray
    """(S, D) a space in which parts of one object, and then look-alikes, lie close."""
    averages: tuple[csr_array, csr_array]
    """Sparse (S, S) means over the neighbours of the same object, and over all that touch."""


def find_paths(scene: Scene, affinity: np.ndarray) -> Paths:
    r, (a, b) = scene.regions, scene.regions.edges.T

    def graph(weights: np.ndarray) -> csr_array:
        return csr_array(
            (np.tile(weights, 2).astype(np.float64), tuple(scene.directed.astype(np.int32))), (len(r),) * 2
        )

    def average(weights: csr_array) -> csr_array:
        return (diags_array(1 / (weights.sum(axis=1) + 0.01)) @ weights).tocsr().astype(np.float32)

    length = np.linalg.norm(r.centre[a] - r.centre[b], axis=1)
    cut = np.logaddexp(0, -affinity)
    bend = 1 - np.abs(np.sum(r.normal[a] * r.normal[b], axis=1))
    change = (
        bend
        + np.abs(r.colour[a] - r.colour[b]) @ [0.7, 2, 2]
        + 0.3 * r.border[:, 2]
        + (r.contact == 0) * (0.7 + 3 * length)
    )
    bond = graph(np.exp(-2 * cut) * (r.contact + 0.02) + 1e-7)
    leak = diags_array(bond.sum(axis=1) + 0.05 * r.area + 1e-5)
    return Paths(
        (graph(cut + 0.15 * length + 1e-3), graph(change.clip(0) + 0.3 * length + 1e-3)),
        splu((leak - bond).tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}),
        np.c_[(r.centre + scene.offset) * 1.5, scene.embedding * 0.6, r.colour * [1, 3, 3]],
        (average(bond), average(graph(r.contact))),
    )


def nearness(paths: Paths, seeded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the (S, C) mask of clicks: (S, C, NEARNESS) distances, and two (S, C) arrays of clicked supervoxels.

    The first holds the one at the end of the cheapest path, the second the most alike. Every class has a click.
    """
    distances = np.empty((*seeded.shape, 3))
    reached, alike = np.empty(seeded.shape, np.int64), np.empty(seeded.shape, np.int64)
    for c, column in enumerate(seeded.T):
        seeds = np.flatnonzero(column)
        examples = paths.likeness[seeds]
        alike[:, c] = seeds[(paths.likeness @ examples.T - (examples**2).sum(axis=1) / 2).argmax(axis=1)]
        distances[:, c, 0], _, source = dijkstra(
            paths.costs[0], indices=seeds, min_only=True, return_predecessors=True, limit=30
        )
        distances[:, c, 1] = dijkstra(paths.costs[1], indices=seeds, min_only=True, limit=12)
        reached[:, c] = np.where(source >= 0, source, alike[:, c])
    distances[:, :, 2] = (6 - np.log(paths.diffusion.solve(seeded.astype(np.float64)).clip(1e-12))).clip(0) / 2
    distances = np.minimum(distances, [30, 12, 20])
    margin = distances - distances.min(axis=1, keepdims=True)
    return (np.log(np.dstack([distances + 0.2, margin + 0.2])) * 0.8).astype(np.float32), reached, alike
