"""Lists of varying length, such as a mesh's polygons."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from annotator.model.errors import CorepaintError


@dataclass(frozen=True, eq=False)
class Lists:
    lengths: np.ndarray
    """(F,) the number of values in each list."""
    values: np.ndarray
    """All lists end to end."""

    @classmethod
    def of_rows(cls, table: np.ndarray) -> "Lists":
        return cls(np.full(len(table), table.shape[1], np.uint8), table.ravel())

    def __len__(self) -> int:
        return len(self.lengths)


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges start..start+length, end to end."""
    lengths = lengths.astype(np.int64)
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def triangles_of(polygons: Lists, points: int) -> np.ndarray | None:
    """(F, 3) triangles that fan out from each polygon's first corner."""
    corners = polygons.values
    if not len(corners):
        return None
    if not (corners.min() >= 0 and corners.max() < points):
        raise CorepaintError(f"is damaged: a face refers to a point that is not among its {points:,}")
    corners = corners.astype(np.int32, copy=False)
    lengths = polygons.lengths.astype(np.int64)
    if (lengths == 3).all():
        return corners.reshape(-1, 3)
    first, fans = np.cumsum(lengths) - lengths, (lengths - 2).clip(0)
    second = runs(first + 1, fans)
    return np.c_[corners[np.repeat(first, fans)], corners[second], corners[second + 1]] if len(second) else None


def triangles_by_group(triangles: np.ndarray | None, groups: list[np.ndarray], points: int) -> list[np.ndarray | None]:
    """For each of some disjoint groups of rows, the faces that lie wholly in it, as indices into the group."""
    if triangles is None:
        return [None] * len(groups)
    owner, place = np.full(points, -1, np.int32), np.zeros(points, np.int32)
    for number, rows in enumerate(groups):
        owner[rows], place[rows] = number, np.arange(len(rows))
    first, second, third = owner[triangles].T
    whole = np.flatnonzero((first == second) & (first == third) & (first >= 0))
    whole = whole[np.argsort(first[whole], kind="stable")]
    starts = np.searchsorted(first[whole], np.arange(len(groups) + 1))
    return [place[triangles[whole[start:stop]]] for start, stop in pairwise(starts)]
