"""Clicks that the model makes for the user, from what it recognises."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ml.geometry.grid import group_best, group_mean
from ml.propagation.paths import Paths
from ml.propagation.scene import Scene

_SMALLEST, _LEAST_BELIEF = 0.06, 0.35  # square metres, and the mean probability, of a patch that earns a click


def guessed_clicks(
    scene: Scene, paths: Paths, affinity: np.ndarray, belief: np.ndarray, clicked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Supervoxels and classes: the surest part of each patch that seems one object. `belief` is (S, C).

    A patch that holds one of the `clicked` supervoxels is left to the user.
    """
    for _ in range(2):
        belief = (belief + paths.averages[0] @ belief) / 2
    label, sure, area = belief.argmax(axis=1), belief.max(axis=1), scene.regions.area
    a, b = scene.regions.edges.T
    joined = (label[a] == label[b]) & (affinity > 0)
    count, patch = connected_components(coo_array((joined[joined], (a[joined], b[joined])), (len(area),) * 2), False)
    earned = (np.bincount(patch, area) >= _SMALLEST) & (group_mean(patch, sure, area) >= _LEAST_BELIEF)
    earned[patch[np.argmax(sure * area)]] |= sure.max() > 0
    earned[patch[clicked]] = False
    places = group_best(patch, sure**3 * np.sqrt(area), count)[earned]
    return places, label[places]
