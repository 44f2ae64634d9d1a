"""A scan as its file holds it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from annotator.model.classes import ClassList


@dataclass(frozen=True, eq=False)
class Scan:
    """Row i of every array is row i of the file."""

    path: Path
    xyz: np.ndarray
    """(N, 3) float64 source coordinates; may hold NaN."""
    rgb: np.ndarray | None
    """(N, 3) uint8, or None for a scan without colour."""
    fields: dict[str, np.ndarray]
    """Every per-point field, with the file's names, order and types. Most are (N,); some are (N, K), or text."""
    triangles: np.ndarray | None = None
    """(F, 3) rows of a mesh's faces, polygons cut into triangles."""
    units: str | None = None
    """The unit of the coordinates where the file states one: a key of `frame.UNITS`, or "degrees"."""
    height_units: str | None = None
    """The unit of z where the file states one of its own."""
    up: str | None = None
    """The up axis where the file states one."""
    by_convention: bool = False
    """Whether `units` and `up` are only what the format prescribes, which not every writer follows."""
    crs: str | None = None
    """The coordinate reference system, as WKT or "EPSG:<code>"."""
    classes: ClassList | None = None
    """The class list that a labelled export was written with."""
    layout: object = None
    """What else the file holds, in a form known only to its format's reader and writer."""

    def __len__(self) -> int:
        return len(self.xyz)

    @cached_property
    def finite(self) -> np.ndarray:
        """(N,) mask of the points that have a position."""
        x, y, z = np.isfinite(self.xyz).T
        return x & y & z
