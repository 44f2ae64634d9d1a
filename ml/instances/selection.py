"""Optimal sample selection: the clusters of middling size are the likeliest to be one whole object."""

import numpy as np

_FEW = 3


def select_samples(size: np.ndarray, label: np.ndarray, percentiles: tuple[float, float] = (50, 90)) -> np.ndarray:
    """Mask of the clusters whose size ranks within `percentiles` of their class. A class with few keeps all."""
    kept = np.ones(len(size), bool)
    for c in np.unique(label):
        members = np.flatnonzero(label == c)
        if len(members) > _FEW:
            rank = 100 * (np.arange(len(members)) + 0.5) / len(members)
            kept[members[np.argsort(size[members], kind="stable")]] = (rank >= percentiles[0]) & (rank < percentiles[1])
    return kept
