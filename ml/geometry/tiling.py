"""Cutting a building into storeys, and large storeys into overlapping blocks that are analysed one by one."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ml.geometry.grid import number_by_appearance, voxel_keys
from ml.geometry.pose import standard_pose
from ml.geometry.storeys import CUBE, storey_cuts

_WHOLE = 70_000  # the most cubes of a storey that stays whole
_MARGIN = 1.0  # metres that a block sees beyond what it owns
_BATCH = 1 << 21


@dataclass(frozen=True, eq=False)
class Tile:
    """A part of a scan. Every point is owned, and so labelled, by one tile, but others may see it too."""

    rows: np.ndarray
    """The points that it owns, in rising order; then the others that it sees, in rising order."""
    owns: int

    @property
    def own(self) -> np.ndarray:
        return self.rows[: self.owns]

    def find(self, points: np.ndarray) -> np.ndarray:
        """The place of each of `points` in `rows`, or -1."""
        points, found = points.astype(self.rows.dtype), np.full(len(points), -1)
        for start, rows in ((0, self.own), (self.owns, self.rows[self.owns :])):
            if len(rows):
                place = np.minimum(rows.searchsorted(points), len(rows) - 1)
                found = np.where(rows[place] == points, start + place, found)
        return found


def blocks(xyz: np.ndarray, share: float = 1) -> list[Tile]:
    """A room stays whole. With a `share` below 1, a storey that must be cut is cut smaller."""
    cubes = _thinned(np.concatenate([_thinned(xyz[start : start + _BATCH]) for start in range(0, len(xyz), _BATCH)]))
    found: list[Tile] = []
    for low, high in pairwise([-np.inf, *storey_cuts(cubes), np.inf]):
        rows = np.flatnonzero((xyz[:, 2] >= low) & (xyz[:, 2] < high)).astype(np.int32)
        storey, whole = cubes[(cubes[:, 2] >= low) & (cubes[:, 2] < high)], Tile(rows, len(rows))
        found += [whole] if len(storey) <= _WHOLE else _halved(xyz, whole, storey, _walls(storey), share * _WHOLE)
    return found


def _thinned(xyz: np.ndarray) -> np.ndarray:
    return xyz[number_by_appearance(voxel_keys(xyz, CUBE))[1]]


def _walls(cubes: np.ndarray) -> np.ndarray:
    """(2, 3) the directions of the walls near the middle of a storey."""
    away = np.abs(cubes - np.median(cubes, axis=0))[:, :2].max(axis=1)
    return standard_pose(cubes[np.argsort(away, kind="stable")[:15_000]]).rotation.T[:2]


def _halved(xyz: np.ndarray, whole: Tile, cubes: np.ndarray, axes: np.ndarray, most: float) -> list[Tile]:
    """Cut across the longer side, near the middle, where the most cubes line up: there is a wall, if anywhere."""
    axis = axes[np.ptp(axes @ cubes.T, axis=1).argmax()]
    along = cubes @ axis
    start, end = np.quantile(along, [0.38, 0.62])
    if len(cubes) <= most or end - start < _MARGIN / 2:
        return [whole]
    counts, edges = np.histogram(along, int((end - start) / CUBE), (start, end))
    cut, found = edges[counts.argmax()], []
    beyond = xyz.take(whole.rows, axis=0) @ axis - np.float32(cut)
    for side in (False, True):
        owned = (beyond >= 0) == side
        owned[whole.owns :] = False
        seen = (beyond > -_MARGIN if side else beyond < _MARGIN) & ~owned
        half = Tile(np.r_[whole.rows[owned], np.sort(whole.rows[seen])], int(np.count_nonzero(owned)))
        found += _halved(xyz, half, cubes[(along >= cut) == side], axes, most)
    return found
