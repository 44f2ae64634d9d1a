"""A cloud's rows sorted into coarse cubes, so that finding those near a place does not read them all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.model.layers import BLOCK, blocks

_MOST_CUBES, _POINTS_A_CUBE = 1 << 16, 60


@dataclass(frozen=True, eq=False)
class Grid:
    """The outer cubes also hold the points beyond them. Points without a position are in any."""

    points: np.ndarray
    low: np.ndarray
    side: float
    shape: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    """Where each cube's rows start in `order`."""

    @classmethod
    def of(cls, points: np.ndarray, low: np.ndarray, high: np.ndarray) -> "Grid":
        size = (high - low).astype(float) + 1e-3
        side = float(size.max()) / 1024
        while np.ceil(size / side).prod() > min(_MOST_CUBES, len(points) / _POINTS_A_CUBE + 1):
            side *= 1.1
        shape, cube = np.ceil(size / side).astype(int), np.zeros(len(points), np.uint16)
        for rows in blocks(len(points), BLOCK):
            x, y, z = (_steps(points[rows, i], low[i], side, shape[i]) for i in range(3))
            cube[rows] = (x * int(shape[1]) + y) * int(shape[2]) + z
        order, starts = np.empty(len(points), np.int32), np.zeros(shape.prod() + 1, np.intp)
        batches = [cube[rows] for rows in blocks(len(cube), 8 * BLOCK)]
        counts = [np.bincount(batch, minlength=shape.prod()) for batch in batches]
        starts[1:] = np.sum(counts, axis=0).cumsum()
        for i, (batch, filled) in enumerate(zip(batches, np.cumsum([starts[:-1], *counts], axis=0), strict=False)):
            order[_ranges(filled, counts[i])] = 8 * BLOCK * i + np.argsort(batch, kind="stable")
        return cls(points, low, side, shape, order, starts)

    def within(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The rows in a box, in rising order."""
        first, last = (_steps(corner, self.low, self.side, self.shape).astype(int) for corner in (low, high))
        rows = self.rows_of(np.ravel_multi_index(np.ix_(*map(np.arange, first, last + 1)), self.shape).ravel())
        for axis in range(3):
            along = self.points[rows, axis]
            rows = rows[(along >= low[axis]) & (along <= high[axis])]
        return np.sort(rows)

    def nearest(self, place: np.ndarray, reach: float) -> int:
        """The row nearest to a place, or -1 if there is none within `reach`."""
        for limit in (reach / 32, reach / 6, reach) if np.isfinite(place).all() else ():
            rows = self.within(place - limit, place + limit)
            distance = np.linalg.norm(self.points.take(rows, axis=0) - place, axis=1)
            if len(rows) and distance.min() <= limit:
                return int(rows[distance.argmin()])
        return -1

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def centres(self) -> np.ndarray:
        return (self.low + self.side * (np.indices(tuple(self.shape)).reshape(3, -1).T + 0.5)).astype(np.float32)

    def rows_of(self, cubes: np.ndarray, taken: np.ndarray | None = None) -> np.ndarray:
        """Cube by cube: all of its rows, or an even sample of so many."""
        starts, counts = self.starts[cubes], self.counts[cubes]
        if taken is None or (taken == counts).all():
            return self.order.take(_ranges(starts, counts))
        rank, counts, parts = _ranges(0 * taken, taken), counts.repeat(taken), taken.repeat(taken)
        first, end = rank * counts // parts, (rank + 1) * counts // parts
        chance = np.random.default_rng(0).random(len(rank))  # An even stride would keep in step with scan lines.
        return self.order.take(starts.repeat(taken) + first + (chance * (end - first)).astype(np.intp))


def _steps(along: np.ndarray, low: np.ndarray, side: float, count: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        steps = (along.astype(np.float32, copy=False) - low) / np.float32(side)
    return np.fmin(np.fmax(steps, 0), np.float32(count - 1)).astype(np.uint16)


def _ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """All of the ranges, one after another."""
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
