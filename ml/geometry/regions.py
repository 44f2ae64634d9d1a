"""The graph of supervoxels, described in terms that do not change when a scan is turned about z."""

from dataclasses import dataclass

import numpy as np

from ml.geometry.grid import group_mean, number
from ml.geometry.neighbours import nearest
from ml.geometry.supervoxels import links
from ml.geometry.surface import Surface, orientation

_BRIDGES = 5
_MATRIX = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])
_UNSCALE = np.where(np.eye(3), 1, 0.5**0.5).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Regions:
    centre: np.ndarray
    area: np.ndarray
    normal: np.ndarray
    colour: np.ndarray
    shape: np.ndarray
    """(S, 12) heights, extents, roughness and spread of colour."""
    edges: np.ndarray
    """(E, 2) each pair once: those that touch, and bridges to near regions across gaps."""
    contact: np.ndarray
    """(E,) length of the shared border in metres; 0 for a bridge."""
    border: np.ndarray
    """(E, 6) how much changes from cell to cell across the border."""

    def __len__(self) -> int:
        return len(self.area)


def describe(surface: Surface, region: np.ndarray) -> Regions:
    def mean(values: np.ndarray) -> np.ndarray:
        return group_mean(region, values, surface.area)

    area = np.bincount(region, surface.area).astype(np.float32)
    centre, colour = mean(surface.xyz), mean(surface.colour)
    agreement, axes = np.linalg.eigh(mean(orientation(surface.normal))[:, _MATRIX] * _UNSCALE)
    spread = mean(orientation(surface.xyz - centre[region]))[:, _MATRIX] * _UNSCALE
    extent = np.sqrt(np.c_[np.linalg.eigvalsh(spread), spread[:, 2, 2]].clip(0))
    bend, rim, cell_area = mean(np.c_[surface.bend, surface.rim, surface.area]).T
    mottle = np.sqrt(mean((surface.colour - colour[region]) ** 2))
    shape = np.c_[
        np.log(extent + 0.005) + 3, 4 * (1 - agreement[:, 2]), 5 * np.sqrt(bend), 4 * rim, np.log(cell_area) + 7,
        8 * mottle[:, 0], 20 * (mottle[:, 1] + mottle[:, 2]),
        np.log(area) / 2 + 2, np.full(len(area), surface.has_colour),
    ]  # fmt: skip
    return Regions(
        centre, area, axes[:, :, 2].copy(), colour, shape.astype(np.float32), *_edges(surface, region, centre)
    )


def _edges(surface: Surface, region: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    a, b = links(surface)
    crossing = np.flatnonzero(region[a] != region[b])
    a, b = a[crossing], b[crossing]
    xyz_a, normal_a, colour_a, xyz_b, normal_b, colour_b = (
        v.take(i, axis=0) for i in (a, b) for v in (surface.xyz, surface.normal, surface.colour)
    )
    step, tint = xyz_b - xyz_a, np.abs(colour_a - colour_b)
    changes = np.stack([
        25 * np.sqrt(dot(step, step)), 3 * (1 - np.abs(dot(normal_a, normal_b))),
        40 * (np.abs(dot(step, normal_a)) + np.abs(dot(step, normal_b))),
        6 * tint[:, 0], 12 * (tint[:, 1] + tint[:, 2]), 3 * np.sqrt(surface.bend[a] + surface.bend[b]),
    ], axis=1).clip(max=5)  # fmt: skip
    near = nearest(centre, _BRIDGES + 1)[1]
    ends = np.r_[region[a], np.repeat(near[:, 0], near.shape[1] - 1)], np.r_[region[b], near[:, 1:].ravel()]
    low, high = np.minimum(*ends), np.maximum(*ends)
    edge, first = number(low.astype(np.int64) << 32 | high)
    touching = edge[: len(a)]
    contact = np.bincount(touching, np.sqrt(surface.area[a]) / 4, len(first)).astype(np.float32)
    return np.c_[low[first], high[first]].astype(np.int64), contact, group_mean(touching, changes, count=len(first))


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)
