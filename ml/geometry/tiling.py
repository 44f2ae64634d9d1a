"""Cutting a building into storeys, and large storeys into overlapping tiles. A room stays whole."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from scipy.ndimage import median_filter

from ml.geometry.grid import number_by_appearance, voxel_keys

_STEP = 0.1
"""The side of the cubes that measure how much surface there is, in metres."""
_WHOLE, _TILE = 70_000, 36_000  # the most cubes of a storey that stays whole, and of a tile otherwise
_MARGIN = 1.2  # metres that a tile sees beyond what it owns
_LOWEST_STOREY, _SLAB = 21, 6  # in cubes
_SEAM_POINTS = 20_000
_BLOCK = 1 << 21


@dataclass(frozen=True, eq=False)
class Tile:
    rows: np.ndarray
    """The points that it sees, in rising order."""
    owned: np.ndarray
    """Mask of the `rows` that it labels. Every point is owned by one tile."""

    def find(self, points: np.ndarray) -> np.ndarray:
        """The place of each of `points` in `rows`, or -1."""
        place = np.searchsorted(self.rows, points.astype(self.rows.dtype)).clip(max=len(self.rows) - 1)
        return np.where(self.rows[place] == points, place, -1)


@dataclass(frozen=True, eq=False)
class Seam:
    """A sample of the points that two tiles both see, as places in each."""

    tiles: tuple[int, int]
    places: tuple[np.ndarray, np.ndarray]


def tile(xyz: np.ndarray) -> tuple[list[Tile], list[Seam]]:
    cubes = _thinned(np.concatenate([_thinned(xyz[start : start + _BLOCK]) for start in range(0, len(xyz), _BLOCK)]))
    cuts = [-np.inf, *storey_cuts(cubes[:, 2]), np.inf]
    tiles: list[Tile] = []
    seams: list[Seam] = []
    for low, high in pairwise(cuts):
        rows = np.flatnonzero((xyz[:, 2] >= low) & (xyz[:, 2] < high)).astype(np.int32)
        plan = cubes[(cubes[:, 2] >= low) & (cubes[:, 2] < high), :2]
        whole = Tile(rows, np.ones(len(rows), bool))
        parts = [whole] if len(plan) <= _WHOLE else _halved(xyz, whole, plan)
        seams += _seams(xyz, parts, len(tiles))
        tiles += parts
    return tiles, seams


def storey_cuts(z: np.ndarray) -> list[float]:
    """The heights just under each upper floor, given those of the cubes.

    A floor is a wide level surface with things standing on it. Of two that lie close, the lower is a ceiling.
    """
    base = z.min()
    counts = np.bincount(((z - base) / _STEP).astype(np.int64).clip(max=20_000))
    level = (counts - median_filter(counts, 9, mode="reflect")).clip(0)
    wide = level + np.maximum(np.r_[level[1:], 0], np.r_[0, level[:-1]])
    peaks = np.flatnonzero((wide >= max(0.2 * wide.max(), 400)) & (2 * level >= wide))
    floors = list(peaks[:1])
    for layer in peaks:
        above = counts[layer + 3 : layer + 18]
        furnished = len(above) > 10 and above.sum() > 0.3 * wide[layer] and np.median(above) > 0.005 * wide[layer]
        covered = any(0 < other - layer <= _SLAB and wide[other] > 0.5 * wide[layer] for other in peaks)
        if layer - floors[-1] >= _LOWEST_STOREY and furnished and not covered:
            floors.append(layer)
    return [float(base + _STEP * (layer - 1.2)) for layer in floors[1:]]


def _thinned(xyz: np.ndarray) -> np.ndarray:
    return xyz[number_by_appearance(voxel_keys(xyz, _STEP))[1]]


def _halved(xyz: np.ndarray, whole: Tile, plan: np.ndarray) -> list[Tile]:
    """Cut across the longer side, near the middle, where the most cubes line up: there is a wall, if anywhere."""
    axis = np.ptp(plan, axis=0).argmax()
    start, end = np.quantile(plan[:, axis], [0.38, 0.62])
    if len(plan) <= _TILE or end - start < _MARGIN / 2:
        return [whole]
    counts, edges = np.histogram(plan[:, axis], int((end - start) / _STEP), (start, end))
    cut, tiles = edges[counts.argmax()], []
    beyond = xyz[whole.rows, axis] - cut
    for side in (False, True):
        seen = beyond > -_MARGIN if side else beyond < _MARGIN
        half = Tile(whole.rows[seen], (whole.owned & ((beyond >= 0) == side))[seen])
        tiles += _halved(xyz, half, plan[(plan[:, axis] >= cut) == side])
    return tiles


def _seams(xyz: np.ndarray, tiles: list[Tile], first: int) -> list[Seam]:
    if len(tiles) == 1:
        return []
    boxes = [np.array([(along.min(), along.max()) for along in (xyz[t.rows, 0], xyz[t.rows, 1])]) for t in tiles]
    seams = []
    for a, b in combinations(range(len(tiles)), 2):
        if (boxes[a][:, 0] < boxes[b][:, 1]).all() and (boxes[b][:, 0] < boxes[a][:, 1]).all():
            there = tiles[b].find(tiles[a].rows)
            here = np.flatnonzero(there >= 0)
            if len(here := here[:: len(here) // _SEAM_POINTS + 1]):
                seams.append(Seam((first + a, first + b), (here, there[here])))
    return seams
