"""Whole rooms: a floor plan, furnished for its purpose, then scanned."""

from dataclasses import dataclass

import numpy as np

from ml.kinds import KINDS
from ml.synthetic.arrangements import Furnisher
from ml.synthetic.catalogue import Catalogue
from ml.synthetic.dice import Dice
from ml.synthetic.scanner import Scanner, scan
from ml.synthetic.shell import Shell

_PURPOSES = {  # the range of a side in metres, and the groups to place in order, each with its chance
    "kitchen": (
        (2.6, 6.5),
        "kitchen_run 1, kitchen_run .6, island .25, dining .7, refrigerator .3, bins .8, storage .3",
    ),
    "living": (
        (3.4, 7),
        "lounge 1, lounge .3, storage .9, bookshelves .5, lone_chair .6, dining .35, desks .2, storage .4",
    ),
    "bedroom": (
        (2.9, 5.5),
        "bed 1, bed .35, desks .7, storage .9, storage .5, bookshelves .3, lone_chair .4, refrigerator .15",
    ),
    "office": (
        (2.8, 7),
        "desks 1, desks .8, desks .4, bookshelves .6, storage .7, board .6, dining .3, lone_chair .6, lounge .15",
    ),
    "meeting": (
        (3.8, 8),
        "dining 1, dining .7, dining .5, chair_rows .7, chair_rows .3, board .9, storage .4, bookshelves .3",
    ),
    "bathroom": ((1.7, 3.8), "bath .7, toilet 1, washstand 1, bins .6, storage .2, wall_fixture .9, wall_fixture .7"),
    "studio": (
        (4.8, 8),
        "kitchen_run 1, bed .7, lounge 1, dining .7, desks .6, storage .8, bookshelves .4, toilet .25, washstand .25",
    ),
}
PURPOSES = tuple(_PURPOSES)
_FREE_STANDING = {
    "dining": 0.9,
    "island": 1,
    "chair_rows": 0.4,
    "lone_chair": 0.6,
    "lounge": 0.2,
    "desks": 0.15,
    "floor_clutter": 0.3,
    "odd_furniture": 0.25,
    "bookshelves": 0.08,
}
_FLUSH = ("kitchen_run", "washstand", "bath", "board", "pictures", "wall_fixture")


@dataclass(frozen=True, eq=False)
class Room:
    """A scanned room with its true labels."""

    xyz: np.ndarray
    rgb: np.ndarray | None
    instance: np.ndarray
    """(N,) each point's object, from 0."""
    kind: np.ndarray
    """(objects,) index into `KINDS`."""
    variety: np.ndarray
    """(objects,) equal for objects that a user would give one invented name."""


def generate(seed: int, catalogue: Catalogue, purpose: str | None = None, scanner: Scanner | None = None) -> Room:
    dice = Dice(seed)
    sides, plan = _PURPOSES[purpose or dice.pick([*PURPOSES, "bathroom", "bedroom"])]
    shell = Shell(dice, dice(*sides), dice(*sides))
    furnisher = Furnisher(dice, catalogue, dice(0.1, 1))
    area = shell.width * shell.depth
    wanted = [name for name, chance in map(str.split, plan.split(",")) if dice.chance(float(chance))]
    wanted += [name for name in wanted if dice.chance((area - 20) / 50)]
    for name, rate in {
        "pictures": 1.2,
        "bins": 0.7,
        "odd_furniture": 0.8,
        "wall_fixture": 3,
        "floor_clutter": 9 * furnisher.mess,
    }.items():
        wanted += [name] * dice.rng.poisson(rate * (area / 20) ** 0.6)
    shell.door()
    _place(shell, furnisher, wanted[0])
    for _ in range(dice.pick([0, 0, 1, 1, 2])):
        shell.door()
    for _ in range(dice.pick([0, 0, 1, 1, 1, 2, 3] if area > 9 else [0, 0, 1])):
        shell.window()
    shell.supports()
    for name in wanted[1:]:
        _place(shell, furnisher, name)
    pieces = shell.finish()
    xyz, rgb, piece = scan(dice, shell, pieces, scanner or Scanner.random(dice))
    seen, instance = np.unique(piece, return_inverse=True)
    kind = np.array([KINDS.index(pieces[i].kind) for i in seen])
    variety = np.unique([f"{pieces[i].kind}/{pieces[i].variety}" for i in seen], return_inverse=True)[1]
    return Room(xyz, rgb, instance, kind, variety)


def _place(shell: Shell, furnisher: Furnisher, name: str) -> None:
    dice = shell.dice
    for _ in range(6):
        if name == "kitchen_run":
            group = furnisher.kitchen_run(min(dice.pick(shell.walls).length * dice(0.6, 0.98), 5))
        else:
            group = getattr(furnisher, name)()
        if dice.chance(_FREE_STANDING.get(name, 0)):
            placed = shell.in_the_open(
                group, 3 if name in ("lone_chair", "floor_clutter") else dice.pick([0.03, 0.03, 0.4])
            )
        else:
            placed = shell.against_wall(group, 0 if name in _FLUSH else dice(0.1, 0.4) ** 2)
        if placed:
            return
