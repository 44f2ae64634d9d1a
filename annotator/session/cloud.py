"""A scan in its working frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.model.frame import Frame, usable
from annotator.model.grid import Grid
from annotator.model.scan import Scan
from annotator.model.strays import bounds


@dataclass(frozen=True, eq=False)
class Cloud:
    scan: Scan
    frame: Frame

    @cached_property
    def points(self) -> np.ndarray:
        """(N, 3) float32 metres with z up."""
        return self.frame.to_local(self.scan.xyz)

    @cached_property
    def usable(self) -> np.ndarray:
        """(N,) mask of the points that the method sees."""
        return usable(self.scan, self.frame)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.usable).astype(np.int32)

    @cached_property
    def is_whole(self) -> bool:
        """Whether every point is usable."""
        return bool(self.usable.all())

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.points, *bounds(self.points, self.usable))

    def file_rows(self, places: np.ndarray) -> np.ndarray:
        """From places among the usable points to rows of the scan."""
        return places if self.is_whole else self.rows[places]

    def gather(self, array: np.ndarray) -> np.ndarray:
        """From a row for each point to a row for each usable point."""
        return array if self.is_whole else array[self.rows]

    def scatter(self, array: np.ndarray, dtype: type, rest: int = 0) -> np.ndarray:
        """The reverse of `gather`."""
        if len(array) == len(self.scan):
            return array.astype(dtype, copy=False).view()
        full: np.ndarray = np.full((len(self.scan), *array.shape[1:]), rest, dtype)
        full[self.rows] = array
        return full
