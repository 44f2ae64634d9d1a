"""Where one storey of a building ends and the next begins."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from ml.geometry.grid import voxel_keys
from ml.geometry.neighbours import local_planes, nearest

CUBE = 0.1
"""The side of the cubes that measure how much surface there is, in metres."""
_LAYER = 0.025
_LOWEST, _LOWEST_APART = 2.1, 1.5  # storeys, in metres: any, and one with nothing but air under its floor
_SLAB = 6  # cubes


def storey_cuts(cubes: np.ndarray) -> list[float]:
    """The heights just under each upper floor, given a point of each cube.

    A floor is a wide level surface with things standing on it. It may lean a little, as hand-held scans do.
    """
    base, height = float(cubes[:, 2].min()), float(np.ptp(cubes[:, 2]))
    if not _LOWEST_APART + 1 < height < 2000:
        return []
    level = np.abs(local_planes(cubes, nearest(cubes, 9)[1])[0][:, 2]) > 0.9
    covered = _covered(cubes, level)
    layer = ((cubes[:, 2] - base) / _LAYER).astype(np.intp)
    everything, open_level, ceiling, other = (
        np.bincount(layer[mask], minlength=layer.max() + _layers(1.2)).astype(float)
        for mask in (slice(None), level & ~covered & _stood_on(cubes, level), covered, ~level)
    )
    area = uniform_filter1d(open_level, _layers(0.35), mode="constant") * _layers(0.35)
    upright = uniform_filter1d(other, _layers(0.1), mode="constant")
    above = np.lib.stride_tricks.sliding_window_view(np.pad(upright, (0, _layers(1.15))), _layers(1.15))
    contents = np.quantile(above[: len(area), _layers(0.15) :], 0.2, axis=1)
    crossing, nearby = (gaussian_filter1d(everything, width) for width in (1, 6))

    bottom, floors, cuts = float(np.quantile(layer, 0.005)), [-np.inf], []
    for floor in np.argsort(-area * contents, kind="stable").tolist():
        if area[floor] < 60 or contents[floor] < max(0.004 * area[floor], 2):
            continue
        if (apart := np.abs(np.subtract(floors, floor)).min() * _LAYER) < _LOWEST_APART:
            continue
        room = min(apart, (floor - bottom) * _LAYER)
        span = np.arange(max(floor - _layers(0.8), 0), floor + 1)
        # Level surfaces near the floor belong above the cut; those further down, or covered, are ceilings.
        left_below = np.cumsum(open_level[span] * np.interp((floor - span) * _LAYER, [0.05, 0.25], [1, -0.3]))
        cut = span[np.argmin(left_below - np.cumsum(ceiling[span]) + 3 * crossing[span] + 0.1 * nearby[span])]
        is_wide = area[floor] >= max(0.2 * area.max(), 300) and contents[floor] > 0.15 * contents.max()
        is_storey = (is_wide and room >= _LOWEST) or (crossing[cut] < 0.1 * contents[floor] and room >= _LOWEST_APART)
        floors += [floor] * bool(is_storey or is_wide)
        cuts += [base + _LAYER * (int(cut) + 0.5)] * bool(is_storey)
    return sorted(cuts)


def _layers(metres: float) -> int:
    return round(metres / _LAYER)


def _covered(cubes: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Mask of the level cubes that have another a little way above: the undersides of slabs, mostly."""
    rows = np.flatnonzero(level)
    keys = voxel_keys(cubes[rows], CUBE)
    order = np.argsort(keys)
    rise = np.diff(cubes[rows[order], 2])
    covered = np.zeros(len(cubes), bool)
    covered[rows[order[:-1]]] = (np.diff(keys[order]) <= _SLAB) & (rise > 0.05)
    return covered


def _stood_on(cubes: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Mask of the cubes with something upright within about a metre, at the height of furniture."""
    keys = voxel_keys(cubes * np.array([0.25, 0.25, 1], np.float32), 0.3)
    upright = np.unique(keys[~level])
    return np.isin(keys, np.r_[upright - 2, upright - 3])
