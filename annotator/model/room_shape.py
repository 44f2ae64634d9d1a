"""What a scan's surfaces say of its up axis and its unit of length.

Scores are rough log odds: only their differences mean anything.
"""

from dataclasses import dataclass

import numpy as np

from annotator.model.samples import nearly_nearest
from annotator.model.strays import bounds, sample_of

_PATCHES = 4000
_NEIGHBOURS = 10
_LEVEL = np.cos(np.radians(15))
_PLUMB = np.sin(np.radians(15))


@dataclass(frozen=True, eq=False)
class Surfaces:
    """Small patches spread evenly over a scan's area."""

    xyz: np.ndarray
    normal: np.ndarray
    """Unit vectors; zero for a patch that is not flat."""
    spacing: float
    """The usual distance between the scan's neighbouring points."""


@dataclass(frozen=True, eq=False)
class Stance:
    """The scan as it looks with one direction taken as up. Lengths are in the scan's own unit."""

    upright: float
    """How much the shape alone looks like rooms that stand this way up."""
    is_built: bool
    """Whether most of the area is level or plumb, with some of each."""
    height: float
    """From the floor to the first ceiling, or to the top where there is none."""
    length: float
    spacing: float
    tops: np.ndarray
    """Heights above the floor of level patches, such as seats and table tops."""
    top_weight: float
    """What one of those patches counts for."""
    is_stacked: bool
    """Whether this is the lowest of several storeys, and so neither a hall nor a street."""

    def fit(self, metres: float) -> float:
        """How much this looks like a real place, if the scan's unit is so many `metres`."""
        height, length = self.height * metres, self.length * metres
        too_low, too_high = np.log([2 / height, height / 3.3]).clip(0)
        too_sparse = np.log(self.spacing * metres / 0.06).clip(0, 1)
        # Seats, beds, tables and counters are 0.4 to 1 m high; steps and shelves are rarer.
        credit = np.interp(self.tops * metres, [0.1, 0.3, 0.4, 1, 1.2, 2, 2.3], [0, 0.25, 1, 1, 0.5, 0.5, 0])
        score = 4.5 * self.top_weight * credit.sum() - 3.2 * too_low
        if metres == 1 and not self.is_stacked:  # halls and streets come in metres, and streets are scanned sparsely
            too_sparse *= height < 13 and length < 60
            return float(score - min(2.5 * too_high, 3.5) - 3 * max(0, np.log(height / 30)) - 12 * too_sparse)
        like_a_street = max(0, np.log(length / 15)) if metres > 0.1 and not self.is_stacked else 0
        return float(score - 2.5 * too_high - 12 * too_sparse - 4 * like_a_street - 10 * max(0, np.log(0.7 / height)))


def surfaces_of(xyz: np.ndarray, mask: np.ndarray) -> Surfaces | None:
    """None where there are too few points to tell."""
    pool = sample_of(xyz, mask, int(np.clip(len(xyz) // 8, 30_000, 500_000)))
    low, high = bounds(pool)
    if not (size := (high - low).max()):
        return None
    pool = pool - low
    cells = (pool / size * np.sqrt(max(len(pool), 20_000) / 2)).astype(np.int64) @ [1 << 40, 1 << 20, 1]
    pool = pool[np.sort(np.unique(cells, return_index=True)[1])]
    if len(pool) < 300:
        return None
    rows = sample_of(np.arange(len(pool)), np.ones(len(pool), bool), max(_PATCHES, len(pool) // 10))
    centres, (distance, nearest) = pool[rows], nearly_nearest(pool, rows, _NEIGHBOURS)
    area = len(pool) * np.pi * np.median(distance[:, -1]) ** 2 / _NEIGHBOURS
    near = pool[nearest]
    near -= near.mean(axis=1, keepdims=True)
    spread, axes = np.linalg.eigh(near.transpose(0, 2, 1) @ near)
    return Surfaces(
        centres, axes[:, :, 0] * (spread[:, :1] < 0.25 * spread[:, 1:2]), float(np.sqrt(area / np.count_nonzero(mask)))
    )


def stances_of(surfaces: Surfaces, turn: np.ndarray) -> list[Stance]:
    """The scan as several storeys and as one, as far as each is likely. `turn` takes the supposed up to z."""
    xyz, normal = _levelled(surfaces.xyz @ turn.T, surfaces.normal @ turn.T)
    low, high = np.quantile(xyz, [0.005, 0.995], axis=0)
    size = np.maximum(high - low, 1e-3 * (high - low).max()).clip(1e-30)
    place = ((xyz - low) / size).clip(0, 0.9999)
    rise, flat = place[:, 2], np.abs(normal).sum(axis=1) > 0
    level, plumb = np.abs(normal[:, 2]) > _LEVEL, flat & (np.abs(normal[:, 2]) < _PLUMB)
    is_built = np.mean(level | plumb) > max(0.2, 0.45 * flat.mean()) and min(level.mean(), plumb.mean()) > 0.015
    floor, *ceilings = _levels(place, level, surfaces.spacing / size[2])
    if (ceilings[0] - floor) * size[2] < 1.5 and ceilings[-1] < 1:  # No unit makes a storey of that.
        ceilings = [1]
    if is_stacked := ceilings[-1] < 1:  # The whole pile has no telling shape, but a storey has.
        kept = rise < ceilings[0]
        place, flat, level, plumb = place[kept] / [1, 1, ceilings[0]], flat[kept], level[kept], plumb[kept]
        rise, floor, size, ceilings = place[:, 2], floor / ceilings[0], size * [1, 1, ceilings[0]], [1]

    # The right way up, a floor spans the scan, plumb surfaces rise from it, and the top is open or is a ceiling.
    floor_cover = _cover(place, level & (rise < floor + 0.06), 12)
    between = np.abs(rise - 0.5) < 0.38
    wall_share = _share(plumb, between)
    skyline = np.full(24 * 24, -1.0)
    np.maximum.at(skyline, _columns(place, 24), rise)
    slanted = _share(~level & ~plumb, flat)
    outline = 3 * floor_cover + 5 * wall_share - 10 * slanted - 4 * np.median(skyline[skyline >= 0])
    outline += 5 * _cover(place, level & (rise > 0.9), 12) - 4 * _cover(place, rise > 0.85, 12)
    inner = (np.abs(place[:, :2] - 0.5) < 0.38).all(axis=1)

    stances = []
    for ceiling in ceilings:
        within, height = (rise - floor) / (ceiling - floor), float((ceiling - floor) * size[2])
        patches = np.count_nonzero(within < 1) + 1
        below, above = (np.count_nonzero(inner & (np.abs(within - middle) < 0.19)) for middle in (0.31, 0.69))
        low_contents = (below - above) / (below + above + 0.02 * patches)
        upright = float(outline + 1.5 * low_contents - 2 * np.log(height / size[:2].min()).clip(-1, 1))
        tops = within[level & (within > 0.06) & (within < 0.88)] * height
        weight = 1 / (len(tops) + 0.002 * patches)
        stances.append(
            Stance(upright, bool(is_built), height, float(size[:2].max()), surfaces.spacing, tops, weight, is_stacked)
        )
    return stances


def _share(mask: np.ndarray, among: np.ndarray) -> float:
    return float(mask[among].mean()) if among.any() else 0


def _columns(place: np.ndarray, grid: int) -> np.ndarray:
    return (place[:, :2] * grid).astype(int) @ [grid, 1]


def _cover(place: np.ndarray, mask: np.ndarray, grid: int) -> float:
    """The share of the footprint in which there are patches of `mask`."""
    columns = _columns(place, grid)
    return np.count_nonzero(np.bincount(columns[mask])) / np.count_nonzero(np.bincount(columns))


def _levels(place: np.ndarray, level: np.ndarray, spacing: float) -> list[float]:
    """On 0..1: the lowest floor, the first level that spans the scan above it if there is one, and the top.

    The top is left out where the scan is plainly stacked: a level like the floor lies halfway up, or has a third
    as far above it.
    """
    steps, rise = np.arange(0, 0.9, 0.02), place[:, 2]
    near = level & (np.abs(rise - steps[:, None]) < 0.025)
    area = near.sum(axis=1)
    if not (most := area[steps < 0.3].max()):
        return [0, 1]
    lowest = np.argmax(area >= 0.3 * most)
    floor = float(np.median(rise[near[lowest]]))
    # In a pile of storeys, the top third has its share of the walls. Else seats or a leaning floor look like a level.
    least = 0 if _share(rise > 2 / 3, ~level) > 0.22 else 0.42
    if (parted := _parting(rise, level, floor, spacing)) and parted > least:
        return [floor, parted]
    ground = _cover(place, near[lowest], 8)
    ceilings: list[float] = []
    for step in np.flatnonzero((steps > floor + 0.08) & (area > 0.5 * area[lowest])):
        height = float(np.median(rise[near[step]]))
        own, third = (level & (np.abs(rise - middle) < 0.03) for middle in (height, 2 * height - floor))
        likeness = min(own.sum() / area[lowest], _cover(place, own, 8) / ground)
        is_repeated = (likeness > 0.9 and 0.42 < height < 0.6) or (likeness > 0.55 and third.sum() > 0.7 * own.sum())
        if is_repeated and height > least:
            return [floor, height]
        if _cover(place, near[step], 8) > 0.6:
            ceilings.append(height)
    return [floor, *ceilings[:1], 1]


def _parting(rise: np.ndarray, level: np.ndarray, floor: float, spacing: float) -> float | None:
    """The lowest level with only air under it and rooms on it, as where storeys were scanned one by one."""
    steps = floor + np.geomspace(0.08, 0.7, 80)
    depth = (steps - floor)[:, None]
    offset = (rise - steps[:, None]) / depth
    under, ground, rooms = (
        np.count_nonzero((offset > low) & (offset < high) & among, axis=1)
        for low, high, among in ((-0.09, -0.03, True), (-0.03, 0.1, level), (0.15, 0.5, ~level))
    )
    storey, rooms_below = (np.count_nonzero((offset < 0) & among, axis=1) for among in (True, ~level))
    found = (
        (under < 0.015 * rooms_below)
        & (ground > 0.04 * storey)
        & (rooms > 0.1 * storey)
        & (rooms_below > 0.35 * storey)
    )
    found &= steps - floor > 45 * spacing  # A thinner layer of air may be no more than that between scan lines.
    return float(steps[found][0]) if found.any() else None


def _levelled(xyz: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take out the few degrees by which the level surfaces lean."""
    level = normal[np.abs(normal[:, 2]) > _LEVEL]
    if len(level) < 0.03 * len(normal):
        return xyz, normal
    up = np.median(level * np.sign(level[:, 2:]), axis=0)
    up /= np.linalg.norm(up)
    side = np.cross(up, [1, 0, 0])
    side /= np.linalg.norm(side)
    axes = np.c_[np.cross(side, up), side, up]
    return xyz @ axes, normal @ axes
