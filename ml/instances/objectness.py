"""Multilevel shape-aware objectness labels (eq. 4 of the AOIA paper)."""

import numpy as np

from ml.geometry.neighbours import nearest


def objectness_labels(xyz: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """Each point's level, from 4 for the fifth of an object nearest to its half-size copy down to 0.

    Points with a negative `instance` belong to no object, and get 0.
    """
    level = np.zeros(len(xyz), np.int8)
    order = np.argsort(instance, kind="stable")
    order = order[instance[order] >= 0]
    for members in np.split(order, np.flatnonzero(np.diff(instance[order])) + 1) if len(order) else []:
        centred = xyz[members] - xyz[members].mean(axis=0)
        distance = nearest(centred / 2, 1, centred)[0][:, 0]
        level[members[np.argsort(distance, kind="stable")]] = 4 - np.arange(len(members)) * 5 // len(members)
    return level
