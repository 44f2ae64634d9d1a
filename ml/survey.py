"""A whole scan as analysed tiles, and the way between their rows and the scan's."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ml.analysis import Analysis
from ml.geometry.tiling import Seam, Tile
from ml.inputs import Clicks

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class Survey:
    """The properties have a row for each point, in the frame of the points given."""

    count: int
    tiles: list[Tile]
    seams: list[Seam]
    analyses: list[Analysis]
    _memory: dict[Hashable, tuple[Any, Any]] = field(default_factory=dict)

    @property
    def device(self) -> str:
        return self.analyses[0].model.backbone.device.type

    @cached_property
    def supervoxel(self) -> np.ndarray:
        """(N,) ids from 0, with gaps if there are several tiles."""
        starts = np.cumsum([0, *(len(analysis.scene) for analysis in self.analyses)]).tolist()
        return self.assemble(lambda i: self.analyses[i].supervoxel() + starts[i])

    @cached_property
    def objectness(self) -> np.ndarray:
        """(N,) the predicted level, from 0 at an object's rim to 4 at its core."""
        return self._each(lambda a: a.patches.objectness.take(a.patches.of_point))

    @property
    def normal(self) -> np.ndarray:
        """(N, 3) unit vectors of either sign."""

        def turned(analysis: Analysis) -> np.ndarray:
            normal = analysis.cells.normal.astype(np.float32) @ analysis.rotation.T
            return (normal / np.linalg.norm(normal, axis=1, keepdims=True)).take(analysis.cell, axis=0)

        return self._each(turned)

    @property
    def offset(self) -> np.ndarray:
        """(N, 3) the predicted vector to the centre of the point's object."""
        return self._each(lambda a: (a.patches.offset @ a.rotation.T).take(a.patches.of_point, axis=0))

    def part(self, array: np.ndarray, tile: int) -> np.ndarray:
        return array if len(self.tiles) == 1 else array.take(self.tiles[tile].rows, axis=0)

    def clicks_in(self, clicks: Clicks, tile: int) -> Clicks:
        place = self.tiles[tile].find(clicks.point)
        return Clicks(place[place >= 0], clicks.label[place >= 0], clicks.mark[place >= 0])

    def assemble(self, part: Callable[[int], np.ndarray]) -> np.ndarray:
        """One array from each tile's."""
        first = part(0)
        if len(self.tiles) == 1:
            return first
        whole = np.empty((self.count, *first.shape[1:]), first.dtype)
        for i, tile in enumerate(self.tiles):
            whole[tile.rows[tile.owned]] = (part(i) if i else first)[tile.owned]
        return whole

    def reassemble(self, name: Hashable, sources: Sequence[object], part: Callable[[int], np.ndarray]) -> np.ndarray:
        """`assemble`, asking only for the tiles whose source is another object than in the last call of this name."""
        before, whole = self._memory.get(name, (None, None))
        if before is None or len(self.tiles) == 1:
            whole = self.assemble(part)
        elif changed := [i for i, source in enumerate(sources) if source is not before[i]]:
            whole = whole.copy()
            for i in changed:
                whole[self.tiles[i].rows[self.tiles[i].owned]] = part(i)[self.tiles[i].owned]
        whole.flags.writeable = False
        self._memory[name] = sources, whole
        return whole

    def remember(self, name: Hashable, key: object, compute: Callable[[], _Value]) -> _Value:
        """`compute()`, unless the last call of this name had an equal key. So a click pays only for its own tiles."""
        found = self._memory.get(name)
        if found is None or found[0] != key:
            found = self._memory[name] = key, compute()
        return found[1]

    def revisions(self, name: str, array: np.ndarray, owned: bool = False) -> list[object]:
        """A token for each tile, which stays the same for as long as its rows of `array`, or its `owned` ones, do."""
        before, tokens = self._memory.get(name, (None, [None] * len(self.tiles)))
        changed = None if before is None else before != array

        def is_changed(tile: Tile) -> bool:
            if changed is None:
                return True
            within_span = changed[tile.rows[0] : tile.rows[-1] + 1].any()
            return bool(within_span and (changed[tile.rows] & (tile.owned | (not owned))).any())

        tokens = [object() if is_changed(tile) else token for tile, token in zip(self.tiles, tokens, strict=True)]
        self._memory[name] = array.copy() if array.flags.writeable else array, tokens
        return tokens

    def _each(self, part: Callable[[Analysis], np.ndarray]) -> np.ndarray:
        return self.assemble(lambda i: part(self.analyses[i]))
