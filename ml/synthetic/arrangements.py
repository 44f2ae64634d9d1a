"""Furniture as people arrange it. Each method returns a group with its back at y = 0."""

from dataclasses import dataclass, replace

import numpy as np

from ml.synthetic import furniture
from ml.synthetic.catalogue import Catalogue
from ml.synthetic.dice import Dice
from ml.synthetic.shapes import Mesh, Piece, around, blob, box, cylinder, join, moved


@dataclass(frozen=True)
class Furnisher:
    dice: Dice
    catalogue: Catalogue
    mess: float
    """From 0, a tidy room, to 1."""

    def shape(self, group: str, chance: float = 1, *families: str) -> Mesh | None:
        return self.catalogue.draw(self.dice, group, chance, *families)

    def clutter(self, bounds: np.ndarray, level: float | None = None, density: float = 5) -> list[Piece]:
        """Small things on top of a box, or at a given level inside it."""
        dice, (low, high), pieces = self.dice, bounds, []
        for _ in range(dice.rng.poisson(self.mess * density * np.prod(high[:2] - low[:2]) ** 0.7)):
            variety = dice.pick(["small"] * 6 + ["lamp", "plant"])
            mesh = self.shape(variety, 0.6) or furniture.lump(dice, dice(0.12, 0.45))
            if mesh.size[2] < 0.7 and (mesh.size[:2] < high[:2] - low[:2] + 0.1).all():
                margin = np.minimum(mesh.size[:2], high[:2] - low[:2]) / 2
                x, y = (dice(a, b) for a, b in zip(low[:2] + margin, high[:2] - margin, strict=True))
                mesh = mesh.centred().moved(x, y, high[2] if level is None else level, dice(-0.5, 0.5))
                pieces.append(Piece(mesh, "other", variety))
        return pieces

    def _laden(self, piece: Piece, density: float = 5) -> list[Piece]:
        return [piece, *self.clutter(piece.mesh.bounds, density=density)]

    def _chair(self, swivel: float) -> Mesh:
        if self.dice.chance(swivel):
            return (self.shape("office chair", 0.4, "dark", "fabric") or furniture.chair(self.dice, True)).centred()
        return (self.shape("chair", 0.55) or furniture.chair(self.dice)).centred()

    def _armchair(self) -> Mesh:
        return self.shape("armchair", 0.5) or furniture.sofa(self.dice, 1)

    def dining(self) -> list[Piece]:
        """A table, or several pushed together, with chairs tucked under it."""
        dice, is_round = self.dice, self.dice.chance(0.2)
        w = dice(0.7, 1.3) if is_round else dice.pick([dice(0.7, 1.8), dice(0.7, 1.8), dice(1.8, 4)])
        top = furniture.table(dice, w, w if is_round else dice(0.7, 0.8 + w / 6), dice(0.71, 0.78), is_round)
        top = (top if is_round else self.shape("table", 0.3) or top).centred()
        w, d, _ = top.size
        pieces, chair, loose = self._laden(Piece(top, "table"), 2.5), self._chair(0.3), dice(0, 1) ** 2
        places = [(0.0, d / 2, np.pi), (0.0, -d / 2, 0.0)]
        if not is_round:
            count = max(1, int(w / (chair.size[0] + dice(0.0, 0.25))))
            places = [((i + 0.5) * w / count - w / 2, y, turn) for _, y, turn in places for i in range(count)]
        if is_round or dice.chance(0.5):
            places += [(w / 2, 0.0, np.pi / 2), (-w / 2, 0.0, -np.pi / 2)]
        for x, y, turn in places:
            if dice.chance(0.85):
                seat = chair.moved(turn=dice(-0.8, 0.8) * loose).moved(
                    dice(-0.04, 0.04), -dice(-0.12, 0.1 + 0.45 * loose)
                )
                pieces.append(Piece(seat.moved(x, y, 0, turn), "chair"))
        return moved(pieces, y=d / 2 + 0.55)

    def chair_rows(self) -> list[Piece]:
        dice = self.dice
        chair = self._armchair().centred() if dice.chance(0.25) else self._chair(0.15)
        w, d, _ = chair.size
        step, count, loose = w + dice.pick([0, dice(0, 0.15)]), dice.count(2, 5), dice(0, 0.2)
        rows = dice.pick([1, 1, 1, 2, 3])
        places = [((i - count / 2) * step, d / 2 + 0.03 + row * (d + 0.4)) for i in range(count) for row in range(rows)]
        return [Piece(chair.moved(x, y + dice(0, loose / 2), 0, dice(-loose, loose)), "chair") for x, y in places]

    def lone_chair(self) -> list[Piece]:
        mesh = self._armchair() if self.dice.chance(0.4) else self._chair(0.4).seated()
        return [Piece(mesh, "chair"), *self.clutter(mesh.bounds * 0.8, 0.46, 1.5)]

    def desks(self) -> list[Piece]:
        dice = self.dice
        mesh = self.shape("desk", 0.2) or furniture.desk(dice)
        kind, chair = dice.pick(["desk"] * 4 + ["table"]), self._chair(0.7)
        w, d, pieces = mesh.size[0], min(mesh.size[1], 0.8), []
        for i in range(dice.pick([1, 1, 1, 2, 3])):
            group = [Piece(mesh, kind), *self.clutter(np.array([[-w / 2, 0, 0], [w / 2, d, 0.75]]), density=7)]
            for j in range(dice.pick([0, 1, 1, 2])):
                monitor = furniture.screen(dice, dice(0.4, 0.6), True).moved(0.55 * j - 0.2, 0.1, 0.75, dice(-0.3, 0.3))
                group.append(Piece(monitor, "other", "screen"))
            if dice.chance(0.4):
                group.append(
                    Piece(box(around(0.42), (d - 0.25, d - 0.1), (0.75, 0.78), dice.paint("dark")), "other", "keyboard")
                )
            if dice.chance(0.85):
                group.append(
                    Piece(chair.moved(dice(-0.2, 0.2), d + dice(-0.05, 0.5), 0, np.pi + dice(-1, 1) ** 3 * 2), "chair")
                )
            if dice.chance(0.3):
                drawers = furniture.cabinet(dice, 0.4, 0.55, dice(0.55, 0.68), dice.paint("grey", "dark", "white"))
                group.append(Piece(drawers.moved(w / 2 + dice.pick([-0.3, 0.22]), 0.1), "cabinet"))
            pieces += moved(group, i * (w + 0.01))
        return pieces

    def lounge(self) -> list[Piece]:
        dice = self.dice
        sofa = self.shape("sofa", 0.4, "fabric", "dark", "pale", "grey") or furniture.sofa(dice, dice.count(2, 4))
        w, d, _ = sofa.size
        pieces = [Piece(sofa, "sofa"), *self._pillows(w * 0.8, 0.32, 0.45, dice.pick([0, 0, 1, 2, 3]), 0.5)]
        pieces += self.clutter(np.array([[-w / 2.5, 0.35, 0], [w / 2.5, 0.8, 0.45]]), density=2)
        if dice.chance(0.7):
            low = self.shape("coffee table", 0.3) or furniture.table(
                dice, dice(0.6, 1.3), dice(0.45, 0.75), dice(0.36, 0.5), dice.chance(0.2)
            )
            pieces += moved(self._laden(Piece(low, "table")), dice(-0.2, 0.2), d + dice(0.15, 0.5))
        for side in (-1, 1):
            if dice.chance(0.3):
                pieces += moved(
                    self._laden(Piece(furniture.table(dice, 0.5, 0.5, dice(0.45, 0.62), dice.chance(0.3)), "table"), 8),
                    side * (w / 2 + 0.28),
                    0.1,
                )
            if dice.chance(0.3):
                other = Piece(sofa, "sofa") if dice.chance(0.35) else Piece(self._armchair(), "chair")
                pieces.append(
                    other.moved(side * (w / 2 + dice(0.6, 1)), d + other.mesh.size[0] / 2, 0, side * np.pi / 2)
                )
        return pieces + self._above(1.15)

    def _pillows(self, width: float, y: float, z: float, count: int, lean: float) -> list[Piece]:
        dice, pieces = self.dice, []
        paint = dice.paint("white", "fabric", "busy")
        for i in range(count):
            pillow = blob(around(dice(0.4, 0.65)), around(0.16), (0, 0.42), paint, 0.7, 0.5).tilted(
                lean * dice(0.6, 1.1)
            )
            x = ((i + 0.5) / count - 0.5) * width + dice(-0.08, 0.08)
            pieces.append(Piece(pillow.moved(x, y + 0.1, z + 0.03, dice(-0.25, 0.25)), "other", "pillow"))
        return pieces

    def _above(self, height: float) -> list[Piece]:
        return [Piece(self._picture().moved(z=height + self.dice(0, 0.3)), "picture")] if self.dice.chance(0.35) else []

    def bed(self) -> list[Piece]:
        dice = self.dice
        if mesh := self.shape("bed", 0.3, "white", "fabric", "wood"):
            pieces = [Piece(mesh, "bed")]
        else:
            mesh, top = furniture.bed(dice)
            pillows = self._pillows(mesh.size[0] * 0.8, 0.4, top, dice.count(1, 2 + int(mesh.size[0] > 1.4)), 1.2)
            pieces = (
                [Piece(join([mesh, *(p.mesh for p in pillows)]), "bed")]
                if dice.chance(0.35)
                else [Piece(mesh, "bed"), *pillows]
            )
            pieces += self.clutter(mesh.bounds * [0.7, 0.9, 1], top, 1.5)
        w, d, _ = mesh.size
        if w < 1.35 and dice.chance(0.5):
            return moved(pieces, d / 2, w / 2, 0, np.pi / 2)
        stand = self.shape("nightstand", 0.2) or furniture.cabinet(
            dice, dice(0.4, 0.6), dice(0.35, 0.5), dice(0.5, 0.7), dice.paint("wood", "white", "dark"), 0.06
        )
        kind = dice.pick(["other", "other", "cabinet"])
        for side in (-1, 1):
            if dice.chance(0.55):
                pieces += moved(
                    self._laden(Piece(stand, kind, "nightstand"), 10),
                    side * (w / 2 + stand.size[0] / 2 + dice(0, 0.12)),
                )
        return pieces + self._above(1.35)

    def storage(self) -> list[Piece]:
        dice = self.dice
        w, h = dice.pick(
            [(dice(0.4, 0.9), dice(0.65, 1.5)), (dice(0.8, 2), dice(0.5, 1.1)), (dice(0.6, 1.8), dice(1.7, 2.2))]
        )
        mesh = self.shape("cabinet", 0.25) or furniture.cabinet(
            dice, w, dice(0.35, 0.65), h, dice.paint(), dice.pick([0, 0.08])
        )
        w, _, h = mesh.size
        piece = Piece(mesh, dice.pick(["cabinet"] * 4 + ["otherfurniture" if h > 1.6 else "other"]), "chest")
        if h < 1.1 and w > 0.9 and dice.chance(0.4):
            return [piece, Piece(furniture.screen(dice, dice(0.7, 1.1), True).moved(0, 0.1, h), "other", "screen")]
        count = dice.pick([1, 1, 2, 3]) if w < 1 else 1
        return [p for i in range(count) for p in moved(self._laden(piece), i * (w + dice(0.005, 0.04)))]

    def bookshelves(self) -> list[Piece]:
        dice = self.dice
        if mesh := self.shape("bookshelf", 0.15, "wood", "white"):
            return [Piece(mesh, "bookshelf")]
        w, d, kind = dice(0.6, 1.8), dice(0.25, 0.42), dice.pick(["bookshelf"] * 3 + ["other"])
        mesh, levels = furniture.shelves(
            dice, w, d, dice(0.8, 2.2), dice.paint("wood", "wood", "white", "dark", "grey")
        )
        pieces, apart = [], dice.chance(0.3)
        for i in range(dice.pick([1, 1, 2])):
            contents = []
            for z in levels:
                if kind == "bookshelf" and dice.chance(0.75):
                    length = w * dice(0.3, 0.95)
                    contents.append(
                        Piece(
                            furniture.books(dice, length, d).moved(dice(-0.5, 0.5) * (w - length), 0, z),
                            "other",
                            "books",
                        )
                    )
                else:
                    contents += [p for p in self.clutter(mesh.bounds, z, 12) if p.mesh.size[2] < 0.3]
            unit = (
                [Piece(mesh, kind, "shelf"), *contents]
                if apart
                else [Piece(join([mesh, *(p.mesh for p in contents)]), kind, "shelf")]
            )
            pieces += moved([*unit, *self.clutter(mesh.bounds)], i * (w + 0.03))
        return pieces

    def _worktop(
        self, w: float, d: float, h: float, paints: tuple[np.ndarray, np.ndarray], sinks: int, open_below: bool = False
    ) -> list[Piece]:
        """Cabinets under a counter, with sinks let into it."""
        dice, (front, top), pieces = self.dice, paints, []
        wide = min(dice(0.42, 0.8), w / max(sinks, 1) - 0.1)
        slack = dice(-0.5, 0.5) * (w / max(sinks, 1) - wide - 0.1)
        centres = [(i + 0.5) * w / sinks - w / 2 + slack for i in range(sinks)]
        edges = [-w / 2, *(x + side * (wide / 2 - 0.04) for x in centres for side in (-1, 1)), w / 2]
        slab = [box((a, b), (0, d + 0.03), (h - 0.04, h), top) for a, b in zip(edges[::2], edges[1::2], strict=True)]
        slab += [box(around(w), y, (h - 0.04, h), top) for y in ((0, 0.13), (d - 0.11, d + 0.03))]
        if dice.chance(0.5):
            slab.append(box(around(w), (0, 0.025), (h, h + 0.1), top))
        if open_below:
            slab.append(box(around(w), (d, d + 0.03), (h - 0.15, h), top))
        else:
            body = furniture.cabinet(dice, w, d, h - 0.2, front, 0.1)
            pieces.append(
                Piece(
                    join(
                        [
                            body,
                            *(
                                furniture.frame(w, h - 0.2, h - 0.04, 0.08, y, front)
                                for y in ((0, 0.02), (d - 0.03, d))
                            ),
                            *(
                                box(around(0.02, s * (w / 2 - 0.01)), (0, d), (h - 0.2, h - 0.04), front)
                                for s in (-1, 1)
                            ),
                        ]
                    ),
                    "cabinet",
                )
            )
        pieces.append(Piece(join(slab), "counter"))
        pieces += [
            Piece(
                furniture.basin(dice, wide, d - 0.12, 0.17, dice.paint("grey", "white")).moved(x, 0.07, h - 0.162),
                "sink",
            )
            for x in centres
        ]
        for a, b in zip(edges[::2], edges[1::2], strict=True):
            pieces += self.clutter(np.array([[a, 0, 0], [b, d * 0.8, h]]), density=7)
        return pieces

    def kitchen_run(self, length: float) -> list[Piece]:
        dice, pieces, x = self.dice, [], 0.0
        front = dice.paint("wood", "wood", "white", "pale", "dark", "grey")
        paints, h = (front, dice.paint("white", "grey", "dark", "pale", "wood")), dice(0.86, 0.94)
        hung, tall, uppers = dice(1.35, 1.5), dice(0.6, 0.85), dice.chance(0.8)
        order = dice.pick(
            [
                ["fridge", "sink", "stove", "top"],
                ["top", "stove", "sink", "fridge"],
                ["sink", "fridge"],
                ["sink"],
                ["top", "stove", "top"],
                ["fridge", "top"],
                ["sink", "washer", "top"],
            ]
        )
        spans = max(
            0.6,
            (length - 0.75 * sum(u not in ("sink", "top") for u in order)) / sum(u in ("sink", "top") for u in order),
        )
        for unit in order:
            if unit == "fridge":
                group = self.refrigerator()
            elif unit in ("stove", "washer"):
                body = furniture.cabinet(dice, dice(0.6, 0.76), 0.65, h, dice.paint("white", "dark", "grey"))
                hob = box(around(0.55), (0, 0.08), (h, h + 0.18 * (unit == "stove")), body.paint[0])
                group = [Piece(join([body, hob]), "other", unit)]
                if uppers and unit == "stove":
                    group.append(
                        Piece(
                            box(
                                around(body.size[0]),
                                (0, 0.42),
                                (hung + 0.1, hung + dice(0.25, 0.5)),
                                dice.paint("white", "dark", "grey"),
                            ),
                            "other",
                            "hood",
                        )
                    )
            else:
                group = self._worktop(spans, 0.6, h, paints, int(unit == "sink"))
                if uppers:
                    group.append(
                        Piece(furniture.cabinet(dice, spans, dice(0.3, 0.36), tall, front).moved(z=hung), "cabinet")
                    )
            w = group[0].mesh.size[0]
            pieces += moved(group, x + w / 2)
            x += w + 0.005
        return pieces

    def refrigerator(self) -> list[Piece]:
        return self._laden(
            Piece(
                self.shape("refrigerator", 0.25, "white", "grey") or furniture.refrigerator(self.dice), "refrigerator"
            ),
            3,
        )

    def island(self) -> list[Piece]:
        dice = self.dice
        w, d = dice(1.2, 2.6), dice(0.6, 0.9)
        pieces = self._worktop(
            w, d, dice(0.88, 1.05), (dice.paint("wood", "white"), dice.paint()), dice.pick([0, 0, 1])
        )
        if stool := self.shape("stool", 0.6):
            kind = dice.pick(["chair", "other"])
            pieces += [Piece(stool.moved(x, -0.55), kind, "stool") for x in np.arange(0.3 - w / 2, w / 2 - 0.2, 0.6)]
        return pieces

    def washstand(self) -> list[Piece]:
        dice, w = self.dice, self.dice.pick([self.dice(0.6, 1.2), self.dice(1.2, 2.4)])
        if dice.chance(0.55):
            pieces = self._worktop(
                w,
                0.55,
                dice(0.8, 0.88),
                (dice.paint("wood", "white", "dark"), dice.paint("white", "pale", "dark")),
                max(1, int(w / 0.85)),
                dice.chance(0.3),
            )
            if w < 1.2 and dice.chance(0.5):  # one moulded top: all of it is the sink
                top = join(p.mesh for p in pieces if p.kind in ("counter", "sink"))
                pieces = [Piece(top, "sink"), *(p for p in pieces if p.kind not in ("counter", "sink"))]
        else:
            paint = dice.paint("white")
            bowl = furniture.basin(dice, dice(0.45, 0.65), dice(0.4, 0.52), 0.2, paint).moved(z=0.65)
            bowl = join([bowl, cylinder(around(dice(0.06, 0.2)), (0.08, 0.24), (dice.pick([0, 0.4]), 0.67), paint)])
            if (real := self.shape("sink", 0.3, "white")) and real.size[2] < 1.1:
                bowl = real.moved(z=max(0, 0.92 - real.size[2]))
            pieces = [Piece(bowl.moved(i * 0.8), "sink") for i in range(dice.pick([1, 1, 2, 3]))]
        mirror = dice.paint("grey", "busy")
        mirror[4] = dice.pick([1, dice(0.3, 1)])
        glass = join(
            [
                box(around(min(w, 1.5)), (0, 0.02), (1.1, 1.85), mirror),
                furniture.frame(min(w, 1.5), 1.1, 1.85, 0.03, (0, 0.025), dice.paint()),
            ]
        )
        return [*pieces, Piece(glass, "other", "mirror")]

    def toilet(self) -> list[Piece]:
        dice = self.dice
        bowl = Piece(self.shape("toilet", 0.45, "white") or furniture.toilet(dice), "toilet")
        if dice.chance(0.75):
            return [
                bowl,
                Piece(blob(around(0.13, 0.38), (0, 0.13), (0.6, 0.73), dice.paint("white"), 0.3, 1), "other", "paper"),
            ]
        panel = box(around(0.04, 0.5), (0, 1.45), (0.25, 1.85), dice.paint("pale", "grey", "fabric"))
        stall = [bowl, Piece(panel, dice.pick(["wall", "other"]), "stall")]
        return [p for i in range(dice.count(1, 3)) for p in moved(stall, i * 0.95)]

    def bath(self) -> list[Piece]:
        dice, paint = self.dice, self.dice.paint("white")
        w, d, h = dice(1.4, 1.7), dice(0.7, 0.8), dice(0.38, 0.55)
        tub = join(
            [
                furniture.basin(dice, w, d, h, paint),
                box(around(w), (d - 0.06, d), (0, h), paint),
                box(around(w), (0, 0.06), (0, h), paint),
            ]
        )
        tub = self.shape("bathtub", 0.15, "white") or tub
        pieces = [Piece(tub, "bathtub")] if dice.chance(0.8) else []
        if not pieces or dice.chance(0.7):
            wide = w * dice(0.25, 1)
            cloth = furniture.curtain(
                dice, wide, dice(0.1, 0.4), dice(1.85, 2.05), dice.paint("white", "busy", "fabric", "pale")
            )
            pieces.append(
                Piece(cloth.moved(dice.pick([-1, 1]) * (w - wide) / 2, d - dice(0.02, 0.12)), "shower curtain")
            )
        return pieces

    def _picture(self) -> Mesh:
        dice = self.dice
        w, h, thick = (
            *dice.pick([(dice(0.2, 0.5), dice(0.2, 0.5)), (dice(0.4, 1.2), dice(0.4, 0.85))]),
            dice(0.004, 0.04),
        )
        art = dice.paint("busy", "busy", "dark", "white")
        art[3:] = dice(0.3, 1), 0
        parts = [box(around(w), (0, thick), (0, h), art)]
        if dice.chance(0.7):
            parts.append(
                furniture.frame(w, 0, h, dice(0.02, 0.07), (0, thick + 0.008), dice.paint("dark", "wood", "white"))
            )
        return join(parts)

    def pictures(self) -> list[Piece]:
        z, x, pieces = self.dice(1.1, 1.5), 0.0, []
        for _ in range(self.dice.pick([1, 1, 1, 2, 3])):
            mesh = self._picture()
            pieces.append(Piece(mesh.moved(x + mesh.size[0] / 2, 0, z + self.dice(-0.1, 0.1)), "picture"))
            x += mesh.size[0] + self.dice(0.05, 0.3)
        return pieces

    def board(self) -> list[Piece]:
        dice = self.dice
        w, z = dice(1, 3), (dice(0.8, 1), dice(1.9, 2.15))
        face = box(around(w), (0, 0.015), z, dice.paint("white", "white", "white", "dark", "wood"))
        rim = dice.paint("grey", "wood")
        return [
            Piece(
                join(
                    [
                        face,
                        furniture.frame(w, *z, 0.025, (0, 0.025), rim),
                        box(around(w), (0, 0.06), (z[0], z[0] + 0.02), rim),
                    ]
                ),
                "board",
            )
        ]

    def wall_fixture(self) -> list[Piece]:
        dice, choice = self.dice, self.dice(0, 1)
        if choice < 0.15:
            return [Piece(furniture.screen(dice, dice(0.8, 1.5), False).moved(z=dice(1, 1.4)), "other", "screen")]
        if choice < 0.3:
            shelf = box(
                around(dice(0.5, 1.5)), (0, dice(0.18, 0.35)), around(0.03, dice(1.2, 1.8)), dice.paint("wood", "white")
            )
            return self._laden(Piece(shelf, "other", "shelf"), 12)
        if choice < 0.4:
            return [
                Piece(
                    furniture.cabinet(dice, dice(0.5, 2), 0.33, dice(0.4, 0.75), dice.paint()).moved(z=dice(1.3, 1.55)),
                    "cabinet",
                )
            ]
        mesh = self.shape("hanging", 0.45) or furniture.lump(dice, dice(0.2, 0.8)).scaled(1, 0.35, 1.3)
        return [Piece(mesh.moved(z=max(0.1, dice(1.1, 1.9) - mesh.size[2])), "other", "fixture")]

    def bins(self) -> list[Piece]:
        mesh = furniture.waste_bin(self.dice)
        piece = Piece(mesh, "otherfurniture", "bin")
        return [piece.moved(i * (mesh.size[0] + self.dice(0, 0.12))) for i in range(self.dice.pick([1, 1, 1, 2, 3]))]

    def odd_furniture(self) -> list[Piece]:
        dice = self.dice
        if dice.chance(0.3):
            return self._laden(Piece(furniture.table(dice, dice(0.5, 1.8), dice(0.45, 0.8), dice(0.45, 0.95)), "table"))
        group = dice.pick(["furniture", "furniture", "radiator"])
        pouffe = blob(
            around(dice(0.4, 0.9)), (0, dice(0.4, 0.7)), (0, dice(0.35, 0.48)), dice.paint(), dice.pick([0.2, 1])
        )
        return [Piece(self.shape(group, 0.7) or pouffe, "otherfurniture", group)]

    def floor_clutter(self) -> list[Piece]:
        group = self.dice.pick(["large", "large", "large", "plant", "appliance", "small"])
        piece = Piece(self.shape(group, 0.55) or furniture.lump(self.dice, self.dice(0.3, 0.8)), "other", group)
        return self._laden(replace(piece, mesh=piece.mesh.moved(turn=self.dice(-0.3, 0.3)).seated()), 2)
