"""A whole scan as analysed tiles, and the way between their rows and the scan's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from ml.analysis import Analysis
from ml.geometry.tiling import Tile
from ml.inputs import Clicks
from ml.memory import Memory

_SEAM_POINTS = 10_000

Places = tuple[np.ndarray, np.ndarray]
"""The same points, as places in the rows of one tile and of another."""


@dataclass(frozen=True, eq=False)
class Survey:
    """The arrays among its properties have a row for each point, in the frame of the points given."""

    tiles: list[Tile]
    analyses: list[Analysis]
    memory: Memory = field(default_factory=Memory)

    @property
    def device(self) -> str:
        return self.analyses[0].model.backbone.device.type

    @property
    def supervoxel(self) -> np.ndarray:
        """(N,) ids from 0, with gaps if there are several tiles."""
        starts = np.cumsum([0, *(len(analysis.scene) for analysis in self.analyses)]).tolist()
        return self.assemble(lambda i: self.analyses[i].supervoxel() + starts[i])

    @property
    def objectness(self) -> np.ndarray:
        """(N,) the predicted level, from 0 at an object's rim to 4 at its core."""
        return self._each(lambda a: a.patches.objectness.take(a.patches.of_point))

    def normal(self, dtype: type, length: float = 1) -> np.ndarray:
        """(N, 3) vectors of either sign."""

        def turned(analysis: Analysis) -> np.ndarray:
            normal = analysis.cells.normal.astype(np.float32) @ analysis.rotation.T
            normal *= length / np.linalg.norm(normal, axis=1, keepdims=True)
            return normal.astype(dtype).take(analysis.cell, axis=0)

        return self._each(turned)

    @property
    def offset(self) -> np.ndarray:
        """(N, 3) float16: the predicted vector to the centre of the point's object."""
        return self._each(lambda a: (a.patches.offset @ a.rotation.T).astype(np.float16).take(a.patches.of_point, 0))

    @property
    def spacing(self) -> np.ndarray:
        """(N,) float16: the side of the square of surface that each point stands for."""
        return self._each(lambda a: np.sqrt(a.patches.point_area).astype(np.float16)[a.patches.of_point])

    @cached_property
    def owner(self) -> np.ndarray:
        """(N,) each point's tile."""
        return self.assemble(lambda i: np.broadcast_to(np.uint16(i), self.tiles[i].owns))

    @cached_property
    def seams(self) -> list[dict[int, Places]]:
        """For each tile its neighbours, each with a sample of the points that one of the two owns and both see."""
        seams: list[dict[int, Places]] = [{} for _ in self.tiles]
        none = np.zeros(0, np.int32), np.zeros(0, np.int32)
        for a, b in sorted({(min(i, j), max(i, j)) for i, loans in enumerate(self._loans) for j in loans}):
            here, there = map(
                np.concatenate, zip(self._loans[a].get(b, none), self._loans[b].get(a, none)[::-1], strict=True)
            )
            step = len(here) // _SEAM_POINTS + 1
            seams[a][b] = here[::step].copy(), there[::step].copy()
            seams[b][a] = seams[a][b][::-1]
        return seams

    def borrowed(self, own: list[np.ndarray], tile: int) -> np.ndarray:
        """The values of the points that a tile sees but does not own, given those that each tile owns."""
        owns = self.tiles[tile].owns
        values = np.empty(len(self.tiles[tile].rows) - owns, own[tile].dtype)
        for lender, (here, there) in self._loans[tile].items():
            values[here - owns] = own[lender].take(there)
        return values

    def clicks_by_tile(self, clicks: Clicks) -> list[Clicks]:
        """Those that each tile sees, on places in its rows."""
        if len(self.tiles) == 1:
            return [clicks]
        owner = self.owner[clicks.point]
        order = np.argsort(owner, kind="stable")
        table, ends = (
            np.c_[clicks.point, clicks.label, clicks.mark][order],
            np.bincount(owner, minlength=len(self.tiles)).cumsum(),
        )
        own = [table[start:end] for start, end in pairwise([0, *ends.tolist()])]
        keys = [part.tobytes() for part in own]

        def seen_by(i: int) -> Clicks:
            point, label, mark = np.concatenate([own[j] for j in (i, *self._loans[i])]).T
            place = self.tiles[i].find(point)
            return Clicks(place[place >= 0], label[place >= 0], mark[place >= 0])

        recall = self.memory.recall
        return [
            recall(("clicks", i), [keys[j] for j in (i, *loans)], seen_by, i) for i, loans in enumerate(self._loans)
        ]

    def assemble(self, part: Callable[[int], np.ndarray]) -> np.ndarray:
        """One array from each tile's, which needs only the rows that the tile owns."""
        first = part(0)
        if len(self.tiles) == 1:
            return first
        whole = np.empty((sum(tile.owns for tile in self.tiles), *first.shape[1:]), first.dtype)
        for i, tile in enumerate(self.tiles):
            whole[tile.own] = (part(i) if i else first)[: tile.owns]
        return whole

    @cached_property
    def _loans(self) -> list[dict[int, Places]]:
        """For each tile, the points that it sees, by the other tile that owns them."""
        loans: list[dict[int, Places]] = []
        for tile in self.tiles:
            owner = self.owner[tile.rows[tile.owns :]]
            places = {int(j): tile.owns + np.flatnonzero(owner == j).astype(np.int32) for j in np.unique(owner)}
            loans.append(
                {j: (p, self.tiles[j].own.searchsorted(tile.rows[p]).astype(np.int32)) for j, p in places.items()}
            )
        return loans

    def _each(self, part: Callable[[Analysis], np.ndarray]) -> np.ndarray:
        return self.assemble(lambda i: part(self.analyses[i]))
