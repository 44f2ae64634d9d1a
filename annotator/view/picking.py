"""Which points lie under a click, a stroke or a lasso. Every row counts, however few of them are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from annotator.model.layers import BLOCK
from annotator.view.camera import Camera, Pixel, Size
from annotator.view.picture import Picture

NEAR_MISS = 5
"""A click this many pixels beside the scan still hits it."""


@dataclass(frozen=True, eq=False)
class Sight:
    """One frame as the user saw it."""

    picture: Picture
    camera: Camera
    size: Size
    depths: np.ndarray
    """Metres at each device pixel, top row first; infinite on the background."""

    def place_at(self, pixel: Pixel) -> np.ndarray | None:
        """The place on the scan's surface under a pixel."""
        depth = self._depth_near(pixel, NEAR_MISS)
        return None if np.isinf(depth) else self.camera.unproject(pixel, depth, self.size)

    def row_at(self, pixel: Pixel) -> int | None:
        place = self.place_at(pixel)
        if place is None:
            return None
        for reach in 2 * self._slack * 4.0 ** np.arange(6):
            rows = self.picture.sample(self.picture.material.stage.count, place, reach)
            distance = np.linalg.norm(self.picture.places(rows) - place, axis=1)
            if len(rows) and distance.min() < reach:
                return int(rows[distance.argmin()])
        return None

    def under_stroke(self, path: Sequence[Pixel], radius: float, through: bool) -> np.ndarray:
        """Rows under a round brush. Unless `through`, it keeps to the surface that its centre is on."""
        from scipy.spatial import KDTree

        centres = _densified(path, radius / 3)
        tree, found = KDTree(centres), []
        surface = np.array([self._depth_near((x, y), radius) for x, y in centres])
        for rows, x, y, depth in self._seen(centres.min(axis=0) - radius, centres.max(axis=0) + radius, through):
            gap, centre = tree.query(np.c_[x, y], distance_upper_bound=radius)
            under = np.isfinite(gap)
            if not through:
                apart = np.abs(depth - surface.take(centre, mode="clip"))
                under &= apart < 2 * radius / self.camera.scale(self.size, depth) + self._slack
            found.append(rows[under])
        return np.sort(np.concatenate(found))

    def inside_polygon(self, corners: Sequence[Pixel], through: bool) -> np.ndarray:
        image = Image.new("1", self.size)
        ImageDraw.Draw(image).polygon([*corners, corners[0]], fill=1)
        stencil, seen = np.asarray(image), self._seen(np.min(corners, axis=0) - 1, np.max(corners, axis=0) + 1, through)
        return np.sort(np.concatenate([rows[stencil[y.astype(int), x.astype(int)]] for rows, x, y, _ in seen]))

    def left_of(self, path: Sequence[Pixel], rows: np.ndarray) -> np.ndarray:
        """Those of `rows` on one side of a drawn line, which runs on straight beyond its ends."""
        line = np.array(path, float)
        along = (line[-1] - line[0]) / max(float(np.linalg.norm(line[-1] - line[0])), 1e-6) * 1e5
        aside = np.array([along[1], -along[0]])
        ring = np.array([line[0] - along, *line, line[-1] + along, line[-1] + along + aside, line[0] - along + aside])
        x, y, _ = self.camera.project(self.picture.places(rows), self.size)
        inside = np.zeros(len(rows), bool)
        for (x0, y0), (x1, y1) in pairwise([*ring, ring[0]]):
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return rows[inside]

    def rows_along(self, path: Sequence[Pixel]) -> np.ndarray:
        """Visible rows that a thin line passes over."""
        return self.under_stroke(path, 4, through=False)

    def in_plain_view(self, rows: np.ndarray) -> np.ndarray:
        """Mask of those of `rows` that are on screen and behind nothing."""
        return self._unhidden(*self.camera.project(self.picture.places(rows), self.size), through=False)

    @property
    def _slack(self) -> float:
        """How far a visible point can lie behind the flat discs of its neighbours, in metres."""
        return max(0.03, 2.5 * self.picture.material.stage.spacing)

    @property
    def _ratio(self) -> float:
        return self.depths.shape[1] / self.size[0]

    def _seen(self, low: np.ndarray, high: np.ndarray, through: bool) -> Iterator[tuple[np.ndarray, ...]]:
        """The rows in a rectangle that are, unless `through`, behind nothing; with their x, y and depth. In batches."""
        picture, grid = self.picture, self.picture.material.stage.cloud.grid
        cubes = picture.cubes[self.camera.may_see(grid.centres[picture.cubes], picture.leeway, self.size, low, high)]
        for part in np.array_split(cubes, grid.counts[cubes].sum() // BLOCK + 1):
            rows = grid.rows_of(part).astype(np.intp)
            rows = rows[picture.shows(rows)]
            x, y, depth = self.camera.project(picture.places(rows), self.size)
            near = np.flatnonzero((x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1]))
            near = near[self._unhidden(x[near], y[near], depth[near], through)]
            yield rows[near], x[near], y[near], depth[near]

    def _unhidden(self, x: np.ndarray, y: np.ndarray, depth: np.ndarray, through: bool) -> np.ndarray:
        seen = (x >= 0) & (x < self.size[0]) & (y >= 0) & (y < self.size[1])
        if not through:
            row = (y[seen] * self._ratio).astype(int).clip(max=self.depths.shape[0] - 1)
            column = (x[seen] * self._ratio).astype(int).clip(max=self.depths.shape[1] - 1)
            slack = self._slack + 3 / self.camera.scale(self.size, depth[seen])
            seen[np.flatnonzero(seen)] = depth[seen] <= self.depths[row, column] + slack
        return seen

    def _depth_near(self, pixel: Pixel, radius: float) -> float:
        """The depth at a pixel; on the background or in a pinhole, that of the nearest surface around it."""
        column, row = (int(part * self._ratio) for part in pixel)
        for reach in (round(self._ratio), round(radius * self._ratio)):
            top, left = max(row - reach, 0), max(column - reach, 0)
            patch = self.depths[top : max(row + reach + 1, 0), left : max(column + reach + 1, 0)]
            if np.isfinite(depth := float(patch.min(initial=np.inf))):
                return depth
        return np.inf


def _densified(path: Sequence[Pixel], step: float) -> np.ndarray:
    line = np.array(path, float)
    travelled = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    stops = np.linspace(0, travelled[-1], int(travelled[-1] / max(step, 1)) + 2)
    return np.c_[np.interp(stops, travelled, line[:, 0]), np.interp(stops, travelled, line[:, 1])]
