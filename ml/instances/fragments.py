"""Clusters as the joining network sees them. AOIA errs toward too many, as offsets scatter on large objects."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import coo_array, csr_array

from ml.geometry.grid import group_best, group_mean, number
from ml.geometry.surface import orientation
from ml.instances.aoia import Foreground
from ml.kinds import KINDS
from ml.propagation.scene import Scene

_REACH = 0.8  # metres between boxes, beyond which two fragments are not compared
XYZ, CENTRE, CENTRE_SQUARED, COLOUR, FACING = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 18)
OBJECTNESS, CONFIDENCE, KIND, EMBEDDING = 18, 19, slice(20, 20 + len(KINDS)), slice(20 + len(KINDS), None)


@dataclass(frozen=True, eq=False)
class Fragments:
    label: np.ndarray
    names: np.ndarray
    """(P, kinds) the kinds that the class's name stands for."""
    component: np.ndarray
    area: np.ndarray
    mean: np.ndarray
    """(P, D) means over the area; the slices above name the columns."""
    low: np.ndarray
    high: np.ndarray
    links: np.ndarray
    """(2, L) sorted pairs of a fragment and another that it borders on. The background is fragment P."""
    contact: np.ndarray
    """(L, 3) shared border, that times the affinity, and the affinity of bridges."""

    def __len__(self) -> int:
        return len(self.area)

    def merged(self, group: np.ndarray) -> "Fragments":
        count = int(group.max()) + 1
        largest = group_best(group, self.area, count)
        return Fragments(
            self.label[largest],
            self.names[largest],
            self.component[largest],
            np.bincount(group, self.area),
            group_mean(group, self.mean, self.area),
            *_bounds(group, self.low, self.high),
            *_summed_links(np.append(group, count)[self.links], self.contact),
        )

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of one class that lie near each other, the smaller first."""
        pairs = _near_pairs(self.label, self.low, self.high)
        a, b = pairs[:, 0], pairs[:, 1]
        swap: np.ndarray = self.area[a] > self.area[b]
        return np.where(swap, b, a), np.where(swap, a, b)

    def contact_between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        keys, wanted = np.append(_keys(*self.links), np.iinfo(np.int64).max), _keys(a, b)
        row = np.searchsorted(keys, wanted)
        return np.pad(self.contact, ((0, 1), (0, 0)))[np.where(keys[row] == wanted, row, -1)]

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each fragment's links."""
        return np.bincount(self.links[0], values, len(self))


def describe_fragments(
    points: Foreground,
    cluster: np.ndarray,
    component: np.ndarray,
    names: np.ndarray,
    scene: Scene,
    affinity: np.ndarray,
) -> Fragments:
    """`names` has a row for each class in `points.label`."""
    regions, count = scene.regions, int(cluster.max()) + 1
    area, first = np.bincount(cluster, points.area), group_best(cluster, points.area, count)
    centre = points.xyz + points.offset
    pair, row = number(_keys(cluster, points.supervoxel))
    held = csr_array((np.bincount(pair, points.area), (cluster[row], points.supervoxel[row])), (count, len(scene)))
    own = [group_mean(cluster, v, points.area) for v in (points.xyz, centre, centre**2)]
    sure = [group_mean(cluster, v, points.area) for v in (points.objectness, points.confidence)]
    looks = (regions.colour, orientation(regions.normal), scene.kind, scene.embedding)
    seen = [held @ values / area[:, None] for values in looks]
    mean = np.column_stack([*own, *seen[:2], *sure, *seen[2:]]).astype(np.float32)

    share = csr_array(held / regions.area)
    background, bond = (1 - share.sum(axis=0)).clip(0), 1 / (1 + np.exp(-affinity.clip(-20, 20)))
    parts = coo_array(share.T)
    owner = np.r_[parts.coords[1], np.full(len(scene), count)]
    weights = np.c_[regions.contact, regions.contact * bond, (regions.contact == 0) * bond]
    links, contact = _links(
        np.r_[parts.coords[0], np.arange(len(scene))], owner, np.r_[parts.data, background], regions.edges, weights
    )
    label, inner = points.label[first], links[0] < count
    bounds = _bounds(cluster, points.xyz, points.xyz)
    return Fragments(
        label, names[label], component[first], area, mean, *bounds, *_summed_links(links[:, inner], contact[inner])
    )


def _keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.astype(np.int64) << 32 | b


def _summed_links(links: np.ndarray, contact: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    apart = np.flatnonzero(links[0] != links[1])
    pair, first = number(_keys(links[0, apart], links[1, apart]))
    return links[:, apart[first]], group_mean(pair, contact[apart]) * np.bincount(pair)[:, None].astype(np.float32)


def _links(
    supervoxel: np.ndarray, owner: np.ndarray, share: np.ndarray, edges: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every edge between supervoxels, both ways, once for each pair of their owners and weighted by their shares."""
    order = np.flatnonzero(share > 1e-4)
    order = order[np.argsort(supervoxel[order], kind="stable")]
    counts = np.bincount(supervoxel[order], minlength=supervoxel.max() + 1)
    starts, (a, b) = np.cumsum(counts) - counts, edges.T
    repeats = counts[a] * counts[b]
    edge = np.repeat(np.arange(len(edges)), repeats)
    i, j = np.divmod(np.arange(len(edge)) - (np.cumsum(repeats) - repeats)[edge], counts[b[edge]])
    i, j = order[starts[a[edge]] + i], order[starts[b[edge]] + j]
    apart = owner[i] != owner[j]
    i, j, edge = i[apart], j[apart], edge[apart]
    return owner[np.c_[np.r_[i, j], np.r_[j, i]].T], np.tile(weights[edge] * (share[i] * share[j])[:, None], (2, 1))


@njit(cache=True, nogil=True)
def _near_pairs(label: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    ends = [np.int64(0) for _ in range(0)]
    for a in range(len(label)):
        for b in range(a + 1, len(label)):
            near = label[a] == label[b]
            for axis in range(3):
                near = near and max(low[a, axis] - high[b, axis], low[b, axis] - high[a, axis]) < _REACH
            if near:
                ends.append(np.int64(a))
                ends.append(np.int64(b))
    return np.array(ends).reshape(-1, 2)


@njit(cache=True, nogil=True)
def _bounds(group: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    least = np.full((group.max() + 1, 3), np.inf, np.float32)
    most = -least
    for i, g in enumerate(group):
        for axis in range(3):
            least[g, axis], most[g, axis] = min(least[g, axis], low[i, axis]), max(most[g, axis], high[i, axis])
    return least, most
