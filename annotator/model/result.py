"""The labels of a scan."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Result:
    """Row i of every array is row i of the scan."""

    semantic: np.ndarray
    """(N,) class ids; 0 is unlabelled."""
    instance: np.ndarray
    """(N,) object ids from 1, possibly with gaps; 0 is none. An object has one class."""
    confidence: np.ndarray
    """(N,) 0 to 1: that of the point's object, or of its class where it has none."""
    objectness: np.ndarray
    """(N,) level, 0 (rim) to 4 (core)."""
    core: np.ndarray
    """(N,) the point's core cluster, from 1; 0 for boundary and background points."""
    supervoxel: np.ndarray
    """(N,) ids from 0; -1 for a point that takes no part, such as one without a position."""
    normal: np.ndarray
    """(N, 3) unit vectors of either sign, in the local frame (z up)."""
