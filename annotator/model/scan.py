"""A scan as its file holds it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class Scan:
    """Row i of every array is row i of the file."""

    path: Path
    xyz: np.ndarray
    """(N, 3) float64 source coordinates; may hold NaN."""
    rgb: np.ndarray | None
    """(N, 3) uint8, or None for a scan without colour."""
    fields: dict[str, np.ndarray]
    """Every per-point field, with the file's names, order and types."""
    triangles: np.ndarray | None = None
    """(F, 3) rows of a mesh's faces, polygons cut into triangles."""

    def __len__(self) -> int:
        return len(self.xyz)

    @cached_property
    def finite(self) -> np.ndarray:
        """(N,) mask of the points that have a position."""
        return np.isfinite(self.xyz).all(axis=1)
