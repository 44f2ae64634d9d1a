"""Algorithm 2 of the AOIA paper: cluster the core points, then let them absorb the boundary points."""

from dataclasses import dataclass

import numpy as np

from ml.geometry.grid import number
from ml.inputs import Settings
from ml.instances.bfs import by_class
from ml.instances.influence import strongest_influence

_SMALLEST_CORE = 0.03  # square metres
_STOREY = 2.2  # projection squashes this much height into one radius, so that it never joins storeys


@dataclass(frozen=True, eq=False)
class Foreground:
    """The points of classes that have instances, one for each voxel, supervoxel and class."""

    xyz: np.ndarray
    label: np.ndarray
    area: np.ndarray
    offset: np.ndarray
    objectness: np.ndarray
    supervoxel: np.ndarray
    confidence: np.ndarray
    """Of the class."""


def aoia(points: Foreground, component: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Each point's core cluster (-1 for a boundary point) and the cluster that it ends in, both from 0.

    `component` is the clustering of the unshifted points. One that holds no core stays a cluster of its own, so that
    no class is left without instances and nothing is absorbed from across the room.
    """
    shifted = points.xyz + points.offset
    if settings.projection:
        shifted[:, 2] *= settings.radius / _STOREY
    core = np.full(len(shifted), -1)
    inner = np.flatnonzero(points.objectness >= settings.core_threshold)
    found = by_class(shifted[inner], points.label[inner], settings.radius)
    large = (np.bincount(found, points.area[inner]) >= _SMALLEST_CORE)[found]
    core[inner[large]] = number(found[large])[0]
    cluster = np.where(core >= 0, core, len(core) + component)
    absorbed = (core < 0) & np.isin(component, component[core >= 0])
    for c in np.unique(points.label[absorbed]):
        sources, targets = (core >= 0) & (points.label == c), absorbed & (points.label == c)
        ids, local = np.unique(core[sources], return_inverse=True)
        cluster[targets] = ids[strongest_influence(shifted[sources], local, shifted[targets], settings.epsilon)]
    return core, number(cluster)[0]
