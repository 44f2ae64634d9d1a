"""How near each supervoxel is to each class's clicks, along the surface."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import SuperLU, splu

from ml.propagation.scene import Scene

NEARNESS = 6


@dataclass(frozen=True, eq=False)
class Paths:
    """The click-independent graphs over one scene."""

    costs: tuple[csr_array, csr_array]
    """Crossing likely object borders is dear; and so is any change of direction or colour."""
    diffusion: csc_array
    """The linear system of heat that spreads within objects, and slowly leaks away."""
    likeness: np.ndarray
    """(S, D) a space in which parts of one object, and then look-alikes, lie close."""
    averages: tuple[csr_array, csr_array]
    """Sparse (S, S) means over the neighbours of the same object, and over all that touch."""
    recent: dict[bytes, tuple[np.ndarray, np.ndarray, np.ndarray]] = field(default_factory=dict)
    """What was last found for each class's clicks. A new click changes one class."""


def find_paths(scene: Scene, affinity: np.ndarray) -> Paths:
    r, (a, b), graph = scene.regions, scene.regions.edges.T, scene.graph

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
        (leak - bond).tocsc(),
        np.c_[(r.centre + scene.offset) * 1.5, scene.embedding * 0.6, r.colour * [1, 3, 3]],
        (average(bond), average(graph(r.contact))),
    )


def nearness(paths: Paths, seeded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the (S, C) mask of clicks: (S, C, NEARNESS) distances, and two (S, C) arrays of clicked supervoxels.

    The first holds the one at the end of the cheapest path, the second the most alike. Every class has a click.
    """
    keys = [np.flatnonzero(column).tobytes() for column in seeded.T]
    found = {key: paths.recent.get(key) or _from_seeds(paths, np.frombuffer(key, np.intp)) for key in keys}
    paths.recent.clear()
    paths.recent.update(found)
    distances, reached, alike = (np.stack(part, axis=1) for part in zip(*map(found.__getitem__, keys), strict=True))
    margin = distances - distances.min(axis=1, keepdims=True)
    return (np.log(np.dstack([distances + 0.2, margin + 0.2])) * 0.8).astype(np.float32), reached, alike


@lru_cache(maxsize=4)
def _factored(paths: Paths) -> SuperLU:
    """Only a few are kept, since each holds on to tens of megabytes."""
    return splu(paths.diffusion, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def _from_seeds(paths: Paths, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    examples, heat = paths.likeness[seeds], np.zeros(len(paths.likeness))
    alike = seeds[(paths.likeness @ examples.T - (examples**2).sum(axis=1) / 2).argmax(axis=1)]
    cost, _, source = dijkstra(paths.costs[0], indices=seeds, min_only=True, return_predecessors=True, limit=30)
    change = dijkstra(paths.costs[1], indices=seeds, min_only=True, limit=12)
    heat[seeds] = 1
    cold = (6 - np.log(_factored(paths).solve(heat).clip(1e-12))).clip(0) / 2
    return (
        np.minimum(np.c_[cost, change, cold], [30, 12, 20]).astype(np.float32),
        np.where(source >= 0, source, alike).astype(np.int32),
        alike.astype(np.int32),
    )
