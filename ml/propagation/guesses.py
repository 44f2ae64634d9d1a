"""Clicks that the model makes for the user, from what it recognises."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ml.geometry.grid import group_best, group_mean
from ml.propagation.paths import Paths
from ml.propagation.scene import Scene

_SMALLEST, _LEAST_BELIEF = 0.06, 0.35  # square metres, and the mean probability, of a patch that earns a click
_WHOLE_SURFACE = 2.0  # square metres


def guessed_clicks(
    scene: Scene, paths: Paths, affinity: np.ndarray, belief: np.ndarray, clicked: np.ndarray, has_instances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Supervoxels and classes: the surest part of each patch that seems one object. `belief` is (S, C).

    A patch that holds one of the `clicked` supervoxels is left to the user, unless it is a whole wall or floor: a
    click there is more likely on something that hangs or lies on it.
    """
    for _ in range(2):
        belief = (belief + paths.averages[0] @ belief) / 2
    label, sure, area = belief.argmax(axis=1), belief.max(axis=1), scene.regions.area
    a, b = scene.regions.edges.T
    joined = (label[a] == label[b]) & (affinity > 0)
    count, patch = connected_components(coo_array((joined[joined], (a[joined], b[joined])), (len(area),) * 2), False)
    size = np.bincount(patch, area)
    earned = (size >= _SMALLEST) & (group_mean(patch, sure, area) >= _LEAST_BELIEF)
    earned[patch[np.argmax(sure * area)]] |= sure.max() > 0
    is_surface = ~has_instances[label] & (size[patch] > _WHOLE_SURFACE)
    earned[patch[clicked[~is_surface[clicked]]]] = False
    merit = sure**3 * np.sqrt(area)
    merit[clicked] = 0
    places = group_best(patch, merit, count)[earned]
    return places, label[places]
