"""The walls, floor, ceiling, doors and windows of a room, and which of its space is still free."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ml.synthetic import furniture
from ml.synthetic.dice import Dice
from ml.synthetic.shapes import Mesh, Piece, around, box, cylinder, join, moved


@dataclass
class Wall:
    """Its own x runs along it from `start`, and its own y points into the room."""

    start: np.ndarray
    length: float
    turn: float
    outer: bool = True
    openings: list[tuple[float, float, float, float]] = field(default_factory=list)
    """From, to, bottom and top of each hole."""

    def place(self, along: float, away: float = 0) -> tuple[float, float, float, float]:
        c, s = np.cos(self.turn), np.sin(self.turn)
        return self.start[0] + c * along - s * away, self.start[1] + s * along + c * away, 0, self.turn

    def hold(self, pieces: list[Piece], along: float) -> list[Piece]:
        return moved(pieces, *self.place(along))


class Shell:
    def __init__(self, dice: Dice, width: float, depth: float) -> None:
        self.dice, self.width, self.depth, self.height = dice, width, depth, dice(2.35, 3.2)
        self.pieces: list[Piece] = []
        self.solid = np.zeros((0, 2, 3))
        """Boxes that nothing else may enter."""
        self.kept_clear = np.zeros((0, 2, 3))
        """Boxes that only the scanner may enter."""
        self._paint = dice.paint(*["white"] * 8, *["pale"] * 6, "grey", "fabric", "wood")
        self._trim = dice.paint("white", "white", "wood", "dark", "grey")
        self._ground = dice.paint("wood", "wood", "grey", "grey", "pale", "pale", "fabric", "dark")
        self._paint[4] = self._trim[4] = self._ground[4] = 0
        self._landings: list[Piece] = []
        self._thickness = dice(0.1, 0.2)
        self.walls = self._outline()
        if min(width, depth) > 3.6 and dice.chance(0.35):
            self._partition()

    def fits(self, pieces: list[Piece]) -> bool:
        return bool(self._free(pieces).all())

    def _free(self, pieces: list[Piece]) -> np.ndarray:
        boxes = np.array([p.mesh.bounds for p in pieces]) + np.array([[0.02], [-0.02]])
        limit = self.width + 0.03, self.depth + 0.03, self.height
        inside = (boxes[:, 0, :2] > -0.03).all(axis=1) & (boxes[:, 1] < limit).all(axis=1)
        taken = np.concatenate([self.solid, self.kept_clear])
        return inside & ~((boxes[:, None, 0] < taken[:, 1]) & (boxes[:, None, 1] > taken[:, 0])).all(axis=2).any(axis=1)

    def _try(self, pieces: list[Piece], outlines: list[Piece], place: tuple[float, float, float, float]) -> bool:
        """Add the group at a place, less a few of its chairs and small things if only they are in the way."""
        free = self._free(moved(outlines, *place))
        needed = [p.kind not in ("chair", "other", "picture") for p in pieces]
        if not (free[0] and free[needed].all() and free.mean() >= 0.6):
            return False
        self.add(moved(compress(pieces, free), *place))
        return True

    def add(self, pieces: list[Piece]) -> None:
        self.pieces += pieces
        self.solid = np.concatenate([self.solid, [p.mesh.bounds for p in pieces]])

    def against_wall(self, pieces: list[Piece], gap: float = 0, tries: int = 16) -> bool:
        """Put a group with its back to some wall, if there is room."""
        bounds = np.array([p.mesh.bounds for p in pieces])
        left, right = bounds[:, 0, 0].min(), bounds[:, 1, 0].max()
        outlines = _outlines(pieces)
        walls = [wall for wall in self.walls if wall.length >= right - left]
        for _ in range(tries if walls else 0):
            wall = self.dice.pick(walls)
            along = np.clip(self.dice(-0.3, 1.3), 0, 1) * (wall.length - right + left) - left
            if self._try(pieces, outlines, wall.place(along, gap)):
                return True
        return False

    def in_the_open(self, pieces: list[Piece], askew: float = 0.1, tries: int = 24) -> bool:
        outlines = _outlines(pieces)
        for _ in range(tries):
            turn = self.dice.count(0, 3) * np.pi / 2 + self.dice(-askew, askew)
            place = self.dice(0.1, 0.9) * self.width, self.dice(0.1, 0.9) * self.depth, 0, turn
            if self._try(pieces, outlines, place):
                return True
        return False

    def door(self) -> None:
        dice = self.dice
        w, h = dice.pick([dice(0.7, 1)] * 5 + [dice(1.3, 1.8)]), dice(1.98, 2.15)
        if not (spot := self._opening(w, 0, h, 0.6)):
            return
        paint = dice.pick([self._trim, dice.paint("wood", "white", "grey"), dice.paint("wood"), self._paint])
        bar = dice(0.04, 0.1)
        casing = furniture.frame(
            w + 2 * bar - 0.02,
            0,
            h + bar,
            bar,
            (-self._thickness - 0.02, dice(0.005, 0.03)),
            dice.pick([paint, self._trim]),
            False,
        )
        parts = [
            box((0, w), (-0.04, 0), (0.01, h), paint),
            box((w - 0.17, w - 0.05), (-0.09, 0.05), (0.98, 1.02), dice.paint("grey")),
        ]
        if dice.chance(0.4):
            parts += [
                furniture.frame(w - 0.2, *z, 0.03, (-0.048, 0.008), paint).moved(w / 2)
                for z in ((0.2, 0.85), (1.05, h - 0.15))
            ]
        leaf, state = join(parts), dice(0, 1)
        if state < 0.55 or w > 1.2:
            meshes = [join([casing, leaf.moved(-w / 2, -dice.pick([0, dice(0, 0.1)]))])]
        elif state < 0.85:
            swung = leaf.moved(
                -w / 2, turn=dice.pick([dice(0.4, 1.5), dice(1.4, 1.7), dice(1.4, 1.7), -dice(0.8, 1.6)])
            )
            meshes = [join([casing, swung])] if dice.chance(0.5) else [casing, swung]
        else:
            meshes = [casing]
        side = dice.pick([-1, 1])
        corridor = box(around(4), (-3, -dice(1.2, 2.8)), (0, self.height), self._paint)
        self.pieces += spot[0].hold([Piece(m.scaled(side, 1, 1), "door") for m in meshes], spot[1])
        self._landings += spot[0].hold([Piece(box(around(3), (-2.8, 0), (-0.1, 0), self._ground), "floor")], spot[1])
        if self._faces_out(spot[0]):
            self.pieces += spot[0].hold([Piece(corridor, "wall")], spot[1])

    def window(self) -> None:
        dice = self.dice
        w, low = dice.pick([dice(0.6, 1.4), dice(1.2, 3)]), dice.pick([dice(0.7, 1.2)] * 4 + [dice(0.1, 0.6)])
        high = min(low + dice(0.9, 1.9), self.height - 0.15)
        if not (spot := self._opening(w, low, high, 0.3)):
            return
        paint, sunk = dice.pick([self._trim, dice.paint("white")]), dice(0.03, self._thickness + 0.08)
        parts = [furniture.frame(w, low, high, dice(0.04, 0.09), (-sunk - 0.05, 0.03 - sunk), paint)]
        parts.append(
            furniture.frame(w + 0.03, low - 0.015, high + 0.015, 0.02, (-sunk, -0.001), dice.pick([paint, self._paint]))
        )
        parts += [
            box(around(0.06, x), (-sunk - 0.04, 0.02 - sunk), (low, high), paint)
            for x in np.linspace(-w / 2, w / 2, 2 + int(w / dice(0.6, 1.2)))[1:-1]
        ]
        if dice.chance(0.5):
            parts.append(
                box(around(w), (-sunk - 0.04, 0.02 - sunk), around(0.05, low + (high - low) * dice(0.3, 0.7)), paint)
            )
        if dice.chance(0.5):
            parts.append(furniture.frame(w + 0.14, low - 0.07, high + 0.07, 0.07, (0, 0.02), paint))
        if dice.chance(0.5):
            parts.append(box(around(w + 0.1), (-sunk, dice(0.02, 0.1)), (low - 0.03, low + 0.01), paint))
        glass = dice.paint("white", "dark", "busy", "grey")
        glass[3:] = dice(0.1, 1), dice.pick([1, 1, dice(0.3, 0.9), 0])
        parts.append(box(around(w), (-sunk - 0.03, -sunk - 0.02), (low, high), glass))
        if dice.chance(0.45):
            blind = dice.pick([low, dice(low, high - 0.2)]), high
            parts.append(
                box(around(w - 0.04), around(0.01, dice(0.03 - sunk, 0.04)), blind, dice.paint("white", "pale", "grey"))
            )
        pieces = [Piece(join(parts), "window")]
        if dice.chance(0.4):
            cloth, hem = (
                dice.paint("fabric", "pale", "white", "busy", "dark"),
                dice.pick([0.05, 0.05, max(low - 0.2, 0.05)]),
            )
            drapes = (
                [(w + dice(0.2, 0.8), 0.0)]
                if dice.chance(0.45)
                else [(dice(0.3, 0.25 + w / 2), s * w / 2) for s in (-1, 1)]
            )
            pieces += [
                Piece(furniture.curtain(dice, wide, hem, high + 0.12, cloth).moved(x, 0.04), "curtain")
                for wide, x in drapes
            ]
        held = spot[0].hold(pieces, spot[1])
        self.add(held)
        if low > 0.7 and dice.chance(0.3):
            heater = furniture.cabinet(
                dice, w * dice(0.6, 1), dice(0.1, 0.25), low - 0.2, dice.paint("white", "pale", "grey")
            )
            if self.fits(
                radiator := spot[0].hold([Piece(heater.moved(z=0.08), "otherfurniture", "radiator")], spot[1])
            ):
                self.add(radiator)

    def supports(self) -> None:
        """Add a column or a beam, now and then."""
        dice = self.dice
        if dice.chance(0.2):
            w, shape = dice(0.25, 0.6), dice.pick([box, box, cylinder])
            column = [Piece(shape(around(w), (0, w * dice(0.5, 1)), (0, self.height), self._paint), "column")]
            (self.in_the_open if dice.chance(0.3) else self.against_wall)(column, 0)
        if dice.chance(0.15):
            span = around(dice(0.2, 0.4), dice(0, self.depth))
            self.pieces.append(
                Piece(box((0, self.width), span, (self.height - dice(0.2, 0.4), self.height), self._paint), "beam")
            )

    def finish(self) -> list[Piece]:
        """Every piece of the room, with the walls built around their openings."""
        dice = self.dice
        x, y = (0, self.width), (0, self.depth)
        floor = [box(x, y, (-0.1, 0), self._ground), *(landing.mesh for landing in self._landings)]
        for _ in range(dice.pick([0, 0, 0, 1, 2])):
            rug = (
                around(dice(0.6, 2.5), dice(0.3, 0.7) * self.width),
                around(dice(0.6, 2.5), dice(0.3, 0.7) * self.depth),
            )
            floor.append(box(*rug, (0, dice(0.002, 0.012)), dice.paint("busy", "fabric", "pale")))
        pieces = [
            Piece(join(floor), "floor"),
            Piece(box(x, y, (self.height, self.height + 0.1), dice.paint("white")), "ceiling"),
        ]
        band = dice.pick([0, dice(0.07, 0.15), dice(0.07, 0.15), dice(0.07, 0.15), dice(0.8, 1.5)])
        band_paint = self._trim if band < 0.5 else dice.paint("white", "wood", "pale", "busy")
        for wall in self.walls:
            paint = self._paint if dice.chance(0.88) else dice.paint("fabric", "pale", "wood", "busy")
            pieces += wall.hold([Piece(self._panels(wall, paint, band, band_paint), "wall")], 0)
        return pieces + self.pieces

    def _panels(self, wall: Wall, paint: np.ndarray, band: float, band_paint: np.ndarray) -> Mesh:
        spans, reached = [], 0.0
        for start, end, low, high in sorted(wall.openings):
            spans += [
                ((reached, start), (0.0, self.height)),
                ((start, end), (0.0, low)),
                ((start, end), (high, self.height)),
            ]
            reached = end
        spans.append(((reached, wall.length), (0.0, self.height)))
        parts = [box(x, (-self._thickness, 0), z, paint) for x, z in spans if z[1] > z[0]]
        parts += [box(x, (0, 0.012), (0, min(band, z[1])), band_paint) for x, z in spans if band and z[0] == 0 < z[1]]
        return join(parts)

    def _faces_out(self, wall: Wall) -> bool:
        """Whether nothing of the room lies behind the wall."""
        normal = np.array([-np.sin(wall.turn), np.cos(wall.turn)])
        corners = np.array([[0, 0], [self.width, self.depth], [0, self.depth], [self.width, 0]])
        return bool(((corners - wall.start) @ normal > -0.01).all())

    def _opening(self, w: float, low: float, high: float, clearance: float) -> tuple[Wall, float] | None:
        walls = [wall for wall in self.walls if wall.outer and wall.length > w + 0.25]
        for _ in range(8 if walls else 0):
            wall = self.dice.pick(walls)
            along = w / 2 + 0.12 + np.clip(self.dice(-0.2, 1.2), 0, 1) * (wall.length - w - 0.24)
            space = wall.hold(
                [Piece(box(around(w + 0.15), (0, clearance), (low + 0.1, high), self._paint), "other")], along
            )
            if self.fits(space):
                self.kept_clear = np.concatenate([self.kept_clear, [space[0].mesh.bounds]])
                wall.openings.append((along - w / 2, along + w / 2, low, high))
                return wall, along
        return None

    def _outline(self) -> list[Wall]:
        """A rectangle with some of its corners cut in."""
        corners = np.array([[0, 0], [self.width, 0], [self.width, self.depth], [0, self.depth]], float)
        points = []
        for i, corner in enumerate(corners):
            if not self.dice.chance(0.2):
                points.append(corner)
                continue
            before, after = ((corners[(i + step) % 4] - corner) * self.dice(0.07, 0.42) for step in (-1, 1))
            points += [corner + before, corner + before + after, corner + after]
            self._block(corner, corner + before + after)
        steps = np.roll(points, -1, axis=0) - points
        return [Wall(p, float(np.hypot(*s)), float(np.arctan2(s[1], s[0]))) for p, s in zip(points, steps, strict=True)]

    def _partition(self) -> None:
        x, length, thick = self.width * self.dice(0.3, 0.7), self.depth * self.dice(0.2, 0.6), self._thickness
        self.walls.append(Wall(np.array([x, 0.0]), length, np.pi / 2, outer=False))
        self.walls.append(Wall(np.array([x + thick + 0.002, length]), length, -np.pi / 2, outer=False))
        self._block(np.array([x, 0]), np.array([x + thick, length]))

    def _block(self, a: np.ndarray, b: np.ndarray) -> None:
        self.solid = np.concatenate([self.solid, [[[*np.minimum(a, b), 0], [*np.maximum(a, b), self.height]]]])


def _outlines(pieces: list[Piece]) -> list[Piece]:
    """Boxes around the pieces, which are cheap to try in many places."""
    return [Piece(box(x, y, z, p.mesh.paint[0]), p.kind) for p in pieces for x, y, z in [p.mesh.bounds.T]]
