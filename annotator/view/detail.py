"""Which points to draw, in batches small enough to leave the window responsive. No OpenGL is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from annotator.view.camera import Camera, Size
from annotator.view.picture import Picture

Strokes = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Places, colours, and the discs' widths or the surface's faces."""

_FEWEST_SHOWN = 1 / 16


@dataclass(eq=False)
class Batch:
    """Some rows, and how they were last drawn."""

    rows: np.ndarray
    """In rising order."""
    share: np.ndarray | None = None
    """For discs: which share of the points around each is drawn."""
    faces: np.ndarray | None = None
    """For a surface: places in `rows`."""

    def whole(self, picture: Picture) -> Strokes:
        self._picture, self.shown = picture, picture.shows(self.rows)
        self._colours = np.zeros((len(self.rows), 3), np.uint8)
        self._colours[self.shown] = picture.colours(self.rows[self.shown])
        return self._strokes(self.shown)

    def touch_up(self, picture: Picture) -> Strokes | None:
        """What to draw over the batch to make it `picture`; None if points have moved, come or gone."""
        before, doubtful = self._picture, picture.unlike(self._picture, self.rows)
        rows, shown = self.rows[doubtful], self.shown[doubtful]
        if (picture.shows(rows) != shown).any():
            return None
        rows, doubtful = rows[shown], doubtful[shown]
        if (picture.is_shifted or before.is_shifted) and (picture.places(rows) != before.places(rows)).any():
            return None
        colours, changed = picture.colours(rows), np.zeros(len(self.rows), bool)
        red, green, blue = (colours != self._colours.take(doubtful, axis=0)).T
        changed[doubtful], self._colours[doubtful], self._picture = red | green | blue, colours, picture
        return self._strokes(changed)

    def _strokes(self, wanted: np.ndarray) -> Strokes:
        picture = self._picture
        if self.faces is not None:
            a, b, c = self.faces.T
            drawn = (wanted[a] | wanted[b] | wanted[c]) & self.shown[a] & self.shown[b] & self.shown[c]
            return np.nan_to_num(picture.places(self.rows)), self._colours.copy(), self.faces[drawn]
        assert self.share is not None
        rows = self.rows[wanted]
        widths = picture.reach(rows) / np.sqrt(self.share[wanted])
        return picture.places(rows), self._colours.compress(wanted, axis=0), widths


@dataclass(frozen=True)
class Outline:
    """What decides which rows are worth drawing. The labels do so only through the share that they hide."""

    budget: int
    as_surface: bool

    @classmethod
    def of(cls, picture: Picture, budget: int) -> "Outline":
        stage, state = picture.material.stage, picture.material.state
        rows = stage.sample[:20_000]
        as_surface = picture.triangles is not None and picture.shows(rows).mean() * stage.count <= budget
        unhidden = max(float(state.visible(rows).mean()), _FEWEST_SHOWN)
        return cls(budget << int(-np.log2(unhidden)), bool(as_surface))


def batches(
    picture: Picture, outline: Outline, camera: Camera, size: Size | None, most: int
) -> list[Callable[[], Batch]]:
    """Each call makes a batch of about `most` rows. Without a `size`, they also cover what is out of sight."""
    faces = picture.triangles
    if outline.as_surface and faces is not None:
        return [partial(_surface, faces[start : start + most]) for start in range(0, len(faces), most)]
    grid, cubes = picture.material.stage.cloud.grid, picture.cubes
    if size:
        cubes = cubes[camera.may_see(grid.centres[cubes], picture.leeway, size, (-20, -20), np.add(size, 20))]
    away = np.ones(len(cubes)) if camera.orthographic else np.linalg.norm(grid.centres[cubes] - camera.eye, axis=1)
    share = _shares(grid.counts[cubes], np.maximum(away, grid.side) ** -2.0, outline.budget)
    taken = np.diff((grid.counts[cubes] * share).cumsum().round().astype(np.intp), prepend=0)
    taken = np.minimum(taken, grid.counts[cubes])

    def discs(part: np.ndarray) -> Batch:
        rows = grid.rows_of(cubes[part], taken[part])
        order = np.argsort(rows)
        return Batch(rows[order].astype(np.intp), share[part].astype(np.float32).repeat(taken[part])[order])

    ends = np.flatnonzero(np.diff((taken.cumsum() - taken) // most)) + 1
    return [partial(discs, part) for part in np.split(np.arange(len(cubes)), ends)]


def _shares(counts: np.ndarray, nearness: np.ndarray, budget: int) -> np.ndarray:
    """Of each cube's points, so that they lie equally close on screen and `budget` are drawn in all."""
    if counts.sum() <= budget:
        return np.ones(len(counts))
    scale = 0.0
    for _ in range(12):  # Newton's method, from below
        share = np.minimum(scale * nearness, 1)
        scale += (budget - (counts * share).sum()) / (counts * nearness)[share < 1].sum()
    return np.minimum(scale * nearness, 1)


def _surface(faces: np.ndarray) -> Batch:
    rows, places = np.unique(faces, return_inverse=True)
    return Batch(rows.astype(np.intp), faces=places.reshape(faces.shape))
