"""Triangle meshes and the solids that furniture is made of.

A piece stands on z = 0, is centred on x = 0, has its back at y = 0 and faces +y.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Mesh:
    corners: np.ndarray
    """(F, 3, 3) the three corners of each triangle."""
    paint: np.ndarray
    """(F, 5) each triangle's finish, as from `Dice.paint`."""

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3) the lowest and the highest corner."""
        axes = np.ascontiguousarray(self.corners.reshape(-1, 3).T)
        return np.array([axes.min(axis=1), axes.max(axis=1)])

    @property
    def size(self) -> np.ndarray:
        return self.bounds[1] - self.bounds[0]

    def moved(self, x: float = 0, y: float = 0, z: float = 0, turn: float = 0) -> "Mesh":
        """Turn about the z axis, then move."""
        c, s = np.cos(turn), np.sin(turn)
        return self._mapped([[c, s, 0], [-s, c, 0], [0, 0, 1]], (x, y, z))

    def tilted(self, angle: float) -> "Mesh":
        """Lean backward about the x axis."""
        c, s = np.cos(angle), np.sin(angle)
        return self._mapped([[1, 0, 0], [0, c, s], [0, -s, c]], (0, 0, 0))

    def scaled(self, x: float, y: float, z: float) -> "Mesh":
        return self._mapped([[x, 0, 0], [0, y, 0], [0, 0, z]], (0, 0, 0))

    def seated(self) -> "Mesh":
        """Move to the standard place of a piece."""
        low, high = self.bounds
        return self.moved(-(low[0] + high[0]) / 2, -low[1], -low[2])

    def centred(self) -> "Mesh":
        """Move the middle of the footprint to the origin."""
        x, y, _ = self.bounds.mean(axis=0)
        return self.moved(-x, -y)

    def _mapped(self, matrix: list, shift: tuple[float, float, float]) -> "Mesh":
        points = self.corners.reshape(-1, 3) @ np.array(matrix, np.float32) + np.array(shift, np.float32)
        return replace(self, corners=points.reshape(-1, 3, 3))


@dataclass(frozen=True)
class Piece:
    """One object of a room."""

    mesh: Mesh
    kind: str
    """One of `ml.kinds.KINDS`."""
    variety: str = ""
    """A finer name, such as a user might invent a class for."""

    def moved(self, x: float = 0, y: float = 0, z: float = 0, turn: float = 0) -> "Piece":
        return replace(self, mesh=self.mesh.moved(x, y, z, turn))


def moved(pieces: Iterable[Piece], x: float = 0, y: float = 0, z: float = 0, turn: float = 0) -> list[Piece]:
    return [piece.moved(x, y, z, turn) for piece in pieces]


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    return Mesh(np.concatenate([m.corners for m in parts]), np.concatenate([m.paint for m in parts]))


def sheet(grid: np.ndarray, paint: np.ndarray) -> Mesh:
    """The surface through a (rows, columns, 3) grid of points."""
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    corners = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3).astype(np.float32)
    return Mesh(corners, np.broadcast_to(paint, (len(corners), 5)))


def around(width: float, centre: float = 0) -> Span:
    return centre - width / 2, centre + width / 2


def _stretched(unit: np.ndarray, x: Span, y: Span, z: Span, paint: np.ndarray) -> Mesh:
    low, high = np.array([x, y, z], np.float32).T
    return Mesh(low + unit * (high - low), np.broadcast_to(paint, (len(unit), 5)))


@cache
def _unit_box() -> np.ndarray:
    face = np.array([[[0, 0, 0], [0, 1, 0]], [[1, 0, 0], [1, 1, 0]]])
    sides = [np.roll(face + np.array([0, 0, level]), axis, axis=2) for axis in range(3) for level in (0, 1)]
    return join(sheet(side, np.zeros(5)) for side in sides).corners


@cache
def _unit_blob(plan: float, profile: float) -> np.ndarray:
    def bent(values: np.ndarray, power: float) -> np.ndarray:
        return np.sign(values.round(6)) * np.abs(values) ** power

    up, about = np.meshgrid(np.linspace(-np.pi / 2, np.pi / 2, 9), np.linspace(0, 2 * np.pi, 17))
    ring = bent(np.cos(up), profile)
    grid = np.dstack([ring * bent(np.cos(about), plan), ring * bent(np.sin(about), plan), bent(np.sin(up), profile)])
    return sheet(grid / 2 + 0.5, np.zeros(5)).corners


def box(x: Span, y: Span, z: Span, paint: np.ndarray) -> Mesh:
    return _stretched(_unit_box(), x, y, z, paint)


def blob(x: Span, y: Span, z: Span, paint: np.ndarray, plan: float = 0.3, profile: float = 0.3) -> Mesh:
    """A superellipsoid. Powers near 0 are square and 1 is round, seen from above and from the side."""
    return _stretched(_unit_blob(round(plan, 1), round(profile, 1)), x, y, z, paint)


def cylinder(x: Span, y: Span, z: Span, paint: np.ndarray) -> Mesh:
    return blob(x, y, z, paint, 1, 0)


def vessel(x: Span, y: Span, z: Span, paint: np.ndarray, plan: float, rings: list[Span]) -> Mesh:
    """An open shape swept through (share of the width, share of the height) rings: a bin, a bowl, a bath."""
    about = np.linspace(0, 2 * np.pi, 17)
    outline = np.stack([np.sign(f(about).round(6)) * np.abs(f(about)) ** plan for f in (np.cos, np.sin)], axis=1)
    grid = np.array([np.c_[0.5 + outline * width / 2, np.full(len(about), height)] for width, height in rings])
    return _stretched(sheet(grid, paint).corners, x, y, z, paint)
