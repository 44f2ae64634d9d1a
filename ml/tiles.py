"""Cutting an analysed block into tiles of about a room, so that a click in a building costs what it does in a room.

The cuts follow the graph of supervoxels: through doorways, between the two faces of a wall, and around objects.
"""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, dijkstra, maximum_flow
from scipy.special import expit

from ml.analysis import Analysis
from ml.geometry.tiling import Tile
from ml.kinds import KINDS, STRUCTURE
from ml.propagation.encoder import Encoding
from ml.propagation.paths import find_paths

_WHOLE, _MOST = 8000, 3000  # the most supervoxels of a scan that stays whole, and of a tile otherwise
_MARGIN = 0.8  # metres along the surface that a tile sees beyond what it owns
_BAND = 0.3, 0.7  # a cut leaves at least these shares on either side
_GRAIN = 1000  # capacities are whole numbers


def tiles_of(block: Tile, analysis: Analysis, alone: bool) -> Iterator[tuple[Tile, Analysis]]:
    """`alone` says that the block is the whole scan."""
    if alone and len(analysis.scene) <= _WHOLE:
        yield block, analysis
        return
    regions, supervoxel = analysis.scene.regions, analysis.supervoxel()
    strength, length = _graphs(analysis)
    owned = np.flatnonzero(np.bincount(supervoxel[: block.owns]))
    for members in _halved(owned, regions.centre[:, :2], strength):
        distance = dijkstra(length, indices=members, min_only=True, limit=_MARGIN)
        own, seen = (distance == 0).take(supervoxel), np.isfinite(distance)
        own[block.owns :] = False
        others = np.flatnonzero(seen.take(supervoxel) & ~own)
        points = np.r_[np.flatnonzero(own), others[np.argsort(block.rows[others], kind="stable")]]
        yield Tile(block.rows[points], len(points) - len(others)), _cropped(analysis, seen, points)


def _graphs(analysis: Analysis) -> tuple[csr_array, csr_array]:
    """How bad it is to part two supervoxels, and how far one is from the other.

    A gap within an object counts as surface. One between walls does not: those are the faces of two rooms.
    """
    scene, regions = analysis.scene, analysis.scene.regions
    (a, b), bond = regions.edges.T, expit(analysis.encoding.affinity.numpy())
    loose = 1 - analysis.encoding.kind.softmax(dim=1).numpy()[:, np.isin(KINDS, STRUCTURE)].sum(axis=1)
    within = bond * np.minimum(loose[a], loose[b])
    strength = regions.contact * (0.3 + bond) + 8 * within * (regions.contact + 0.05) + 0.002
    length = np.linalg.norm(regions.centre[a] - regions.centre[b], axis=1) + 1e-3
    length = length * (1 - 0.5 * within) + 0.4 * (1 - bond) + _MARGIN * ((regions.contact == 0) & (within < 0.3))
    return scene.graph(strength), scene.graph(length)


def _halved(members: np.ndarray, place: np.ndarray, strength: csr_array) -> list[np.ndarray]:
    """Part the two ends of the longer side by the weakest cut, until the parts are small enough."""
    if len(members) <= _MOST:
        return [members]
    along = place[members, place[members].std(axis=0).argmax()]
    share = np.argsort(np.argsort(along, kind="stable")) / len(members)
    # A faint pull toward its own end decides for what is attached to neither.
    pull = np.select([share < _BAND[0], share > _BAND[1]], [1e3, -1e3], 0.02 * (0.5 - share))
    source, sink, inner = len(members), len(members) + 1, strength[members][:, members].tocoo()
    tail = np.r_[inner.coords[0], np.where(pull > 0, source, np.arange(source))]
    head = np.r_[inner.coords[1], np.where(pull > 0, np.arange(source), sink)]
    capacity = np.ceil(_GRAIN * np.r_[inner.data, np.abs(pull)]).astype(np.int32)
    graph = csr_array((capacity, (tail.astype(np.int32), head.astype(np.int32))), (sink + 1,) * 2)
    spare = (graph - maximum_flow(graph, source, sink).flow) > 0
    near = np.isin(np.arange(source), breadth_first_order(spare, source, return_predecessors=False))
    return [*_halved(members[near], place, strength), *_halved(members[~near], place, strength)]


def _cropped(analysis: Analysis, kept: np.ndarray, points: np.ndarray) -> Analysis:
    """With only the supervoxels of a mask. `points` are all of theirs, in any order."""
    cells, patches, regions = analysis.cells, analysis.patches, analysis.scene.regions
    in_cells, in_patches, in_edges = kept[cells.region], kept[patches.supervoxel], kept[regions.edges].all(axis=1)

    def renumbered(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return (np.cumsum(mask, dtype=ids.dtype) - 1).take(ids)

    regions = _rows(
        regions,
        kept,
        edges=renumbered(regions.edges[in_edges], kept),
        contact=regions.contact[in_edges],
        border=regions.border[in_edges],
    )
    scene, (node, affinity, kind) = _rows(analysis.scene, kept, regions=regions), analysis.encoding
    nodes = torch.from_numpy(kept)
    encoding = Encoding(node[nodes], affinity[torch.from_numpy(in_edges)], kind[nodes])
    return replace(
        analysis,
        cell=renumbered(analysis.cell.take(points), in_cells),
        cells=_rows(cells, in_cells, region=renumbered(cells.region[in_cells], kept)),
        patches=_rows(
            patches,
            in_patches,
            of_point=renumbered(patches.of_point.take(points), in_patches),
            supervoxel=renumbered(patches.supervoxel[in_patches], kept),
        ),
        scene=scene,
        encoding=encoding,
        paths=find_paths(scene, encoding.affinity.numpy()),
    )


def _rows(table: Any, mask: np.ndarray, **given: object) -> Any:
    """A dataclass with the rows of a mask in each field that is not `given`."""
    names = (field.name for field in fields(table) if field.name not in given)
    return replace(table, **given, **{name: getattr(table, name).compress(mask, axis=0) for name in names})
