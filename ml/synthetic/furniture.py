"""Procedural furniture, no two pieces alike."""

from itertools import pairwise

import numpy as np

from ml.synthetic.dice import Dice
from ml.synthetic.shapes import Mesh, around, blob, box, cylinder, join, sheet, vessel


def _legs(width: float, depth: float, height: float, thick: float, inset: float, paint: np.ndarray) -> list[Mesh]:
    xs, ys = (inset - width / 2, width / 2 - inset), (inset, depth - inset)
    return [box(around(thick, x), around(thick, y), (0, height), paint) for x in xs for y in ys]


def chair(dice: Dice, swivel: bool = False) -> Mesh:
    w, d, seat, top = dice(0.4, 0.56), dice(0.42, 0.54), dice(0.42, 0.5), dice(0.76, 1.1 if swivel else 0.98)
    cover, frame, soft = (
        dice.paint("fabric", "dark", "wood", "grey"),
        dice.paint("wood", "dark", "grey"),
        dice(0.1, 0.7),
    )
    gap, thick = dice.pick([0, dice(0.03, 0.22)]), dice(0.025, 0.05)
    back = [blob(around(w * dice(0.85, 1)), (0, dice(0.03, 0.09)), (gap, top - seat), cover, soft, dice(0.1, 0.5))]
    posts = [0] if swivel else [thick - w / 2, w / 2 - thick]
    back += [box(around(thick, x), (0, thick), (0, gap + 0.1), frame) for x in posts]
    parts = [blob(around(w), (0, d), (seat - dice(0.03, 0.1), seat), cover, soft)]
    parts.append(join(back).tilted(dice(0.03, 0.25)).moved(z=seat))
    if swivel:
        spoke = box(around(0.05), (0, 0.32), (0.03, 0.1), frame)
        parts.append(cylinder(around(0.06), around(0.06, d / 2), (0.05, seat), frame))
        parts += [spoke.moved(y=d / 2, turn=i * 2 * np.pi / 5) for i in range(5)]
    else:
        parts += _legs(w, d, seat - 0.02, thick, 0.03, frame)
    if dice.chance(0.65 if swivel else 0.3):
        for x in (-w / 2, w / 2):
            parts.append(box(around(0.05, x), (0.02, d * 0.75), (seat + 0.18, seat + 0.22), frame))
            parts.append(box(around(0.035, x), around(0.04, d * 0.6), (seat - 0.04, seat + 0.2), frame))
    return join(parts).seated()


def sofa(dice: Dice, seats: int) -> Mesh:
    """One seat makes an armchair."""
    each, d, arm = dice(0.5, 0.72), dice(0.72, 1.0), dice.pick([0.02, dice(0.08, 0.25), dice(0.08, 0.25)])
    w, seat, top, foot = seats * each, dice(0.38, 0.48), dice(0.7, 0.98), dice(0.01, 0.14)
    cover, soft = dice.paint("fabric", "dark", "pale", "grey", "wood"), dice(0.1, 0.5)
    rest = seat + (dice(0.1, 0.25) if arm > 0.05 else 0)
    parts = [box(around(w), (0.03, d - 0.04), (foot, seat - 0.1), cover)]
    parts += [blob(around(w + arm), (0, 0.2), (foot, top - dice(0, 0.1)), cover, 0.1, soft)]
    parts += [blob(around(arm, side * (w + arm) / 2), (0, d), (foot, rest), cover, 0.2, soft) for side in (-1, 1)]
    parts += _legs(w + arm, d, foot + 0.02, 0.05, 0.06, dice.paint("dark", "wood"))
    chaise = seats > 2 and dice.chance(0.35)
    for i in range(seats):
        x = around(each + 0.03, (i + 0.5) * each - w / 2)
        long = chaise and i == 0
        parts.append(
            blob(x, (0.15, d + long * dice(0.5, 1.3)), (foot if long else seat - 0.18, seat), cover, 0.2, soft)
        )
        parts.append(
            blob(x, (0.08, 0.3), (0, top - seat), cover, soft, soft).tilted(dice(0.1, 0.3)).moved(z=seat - 0.05)
        )
    return join(parts).seated().scaled(dice.pick([-1, 1]), 1, 1)


def table(dice: Dice, w: float, d: float, h: float, round_top: bool = False) -> Mesh:
    paint, thick = dice.paint("wood", "wood", "white", "pale", "dark", "grey"), dice(0.025, 0.06)
    frame = dice.pick([paint, dice.paint("dark", "grey")])
    parts = [blob(around(w), (0, d), (h - thick, h), paint, 1 if round_top else dice.pick([0, 0, 0.1, 0.3]), 0)]
    if round_top or dice.chance(0.2):
        for x in [0] if w < 1.4 else [-w / 3, w / 3]:
            parts.append(cylinder(around(0.1, x), around(0.1, d / 2), (0, h - thick), frame))
            parts.append(cylinder(around(0.4, x), around(d * 0.6, d / 2), (0, 0.04), frame))
    elif dice.chance(0.2):
        parts += [box(around(0.04, side * (w / 2 - 0.05)), (0.03, d - 0.03), (0, h - thick), frame) for side in (-1, 1)]
    else:
        parts += _legs(w, d, h - thick, dice(0.035, 0.08), dice(0.04, 0.1), frame)
        parts.append(box(around(w - 0.1), (0.05, d - 0.05), (h - dice(0.05, 0.13), h - thick), frame))
        if h < 0.6 and dice.chance(0.4):
            parts.append(box(around(w - 0.1), (0.05, d - 0.05), (0.12, 0.15), paint))
    return join(parts)


def desk(dice: Dice) -> Mesh:
    w, d, h, paint = dice(1, 2), dice(0.55, 0.85), dice(0.72, 0.78), dice.paint("wood", "pale", "white", "grey", "dark")
    if dice.chance(0.25):
        return table(dice, w, d, h)
    parts = [box(around(w), (0, d), (h - 0.035, h), paint)]
    for side in (-1, 1):
        wide = dice.pick([0.03, 0.03, 0.4])
        parts.append(box(around(wide, side * (w - wide) / 2), (0.02, d - 0.02), (0, h - 0.03), paint))
    if dice.chance(0.5):
        parts.append(box(around(w), (0.03, 0.05), (dice(0, 0.4), h - 0.03), paint))
    if dice.chance(0.15):
        parts.append(shelves(dice, w, 0.28, dice(0.5, 0.9), paint)[0].moved(z=h))
    if dice.chance(0.15):
        parts.append(box((w / 2 - 0.55, w / 2), (d, d + dice(0.6, 1)), (dice.pick([0, h - 0.035]), h), paint))
    return join(parts)


def cabinet(dice: Dice, w: float, d: float, h: float, paint: np.ndarray, plinth: float = 0) -> Mesh:
    """A closed carcass with doors or drawers."""
    parts = [box(around(w), (0, d - 0.018), (plinth, h), paint * np.array([0.8, 0.8, 0.8, 1, 1], np.float32))]
    parts.append(box(around(w + 0.004), (0, d - 0.016), (h - 0.02, h + 0.002), paint))
    if plinth:
        parts.append(box(around(w), (0, d - 0.08), (0, plinth), dice.pick([paint, dice.paint("dark")])))
    columns, handle = max(1, round(w / dice(0.4, 0.7))), dice.paint("grey", "dark")
    rows = dice.pick([1, 1, 2, max(1, round(h / 0.25))])
    for x in (np.arange(columns) + 0.5) * w / columns - w / 2:
        for z in plinth + (np.arange(rows) + 0.5) * (h - plinth) / rows:
            parts.append(
                box(around(w / columns - 0.015, x), (d - 0.02, d), around((h - plinth) / rows - 0.015, z), paint)
            )
            parts.append(box(around(0.1, x), (d, d + 0.02), around(0.015, z), handle))
    return join(parts)


def shelves(dice: Dice, w: float, d: float, h: float, paint: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """Open shelving, and the heights of its boards."""
    levels = np.linspace(0.06, h, max(2, round(h / dice(0.28, 0.42)) + 1))
    parts = [box(around(w), (0, d), (z - 0.025, z), paint) for z in levels]
    parts += [box(around(0.025, x), (0, d), (0, h), paint) for x in np.linspace(-w / 2, w / 2, 2 + int(w / 1.1))]
    if dice.chance(0.75):
        parts.append(box(around(w), (0, 0.02), (0, h), paint))
    return join(parts), levels[:-1]


def books(dice: Dice, length: float, depth: float) -> Mesh:
    edges = np.linspace(-length / 2, length / 2, 2 + int(length / 0.07))
    spines = pairwise(edges)
    return join(box(x, (0.02, depth * dice(0.65, 0.95)), (0, dice(0.16, 0.25)), dice.paint("busy")) for x in spines)


def ripples(dice: Dice, a: np.ndarray, b: np.ndarray, wavelength: float) -> np.ndarray:
    """Smooth noise of about unit size over two coordinates."""
    waves = dice.rng.normal(size=(6, 2)) * 2 * np.pi / wavelength
    return np.sum([np.sin(a * p + b * q + dice(0, 7)) for p, q in waves], axis=0) / 2


def bed(dice: Dice) -> tuple[Mesh, float]:
    """A bed with rumpled covers, and the height of its top."""
    w, d, h = dice.pick([dice(0.9, 1.1), dice(1.35, 1.9)]), dice(1.9, 2.15), dice(0.45, 0.75)
    frame, cover = dice.paint("wood", "dark"), dice.paint("white", "fabric", "busy", "pale")
    parts = [
        box(around(w - 0.06), (0, d - 0.03), (dice.pick([0, 0.2]), h - 0.2), frame),
        *_legs(w, d, h - 0.2, 0.06, 0.05, frame),
    ]
    parts.append(blob(around(w), (0.03, d), (h - 0.25, h - 0.02), dice.pick([cover, dice.paint("white")]), 0.1))
    hang = dice(0.1, h - 0.05)
    x, y = np.meshgrid(np.linspace(-w / 2 - hang, w / 2 + hang, 36), np.linspace(dice(0.05, 0.6), d + hang, 36))
    over = np.maximum(np.maximum(np.abs(x) - w / 2, y - d), 0)
    lumps = ripples(dice, x, y, dice(0.5, 1.2)) * dice(0.005, 0.04)
    edge = 0.02 + 0.12 * over + np.abs(lumps)
    parts.append(
        sheet(
            np.dstack([x.clip(-w / 2 - edge, w / 2 + edge), np.minimum(y, d + edge), h + np.abs(lumps) - over]), cover
        )
    )
    if dice.chance(0.75):
        parts.append(box(around(w + dice(0, 0.15)), (0, 0.06), (0.2, h + dice(0.15, 0.7)), frame))
    if dice.chance(0.2):
        parts.append(box(around(w), (d, d + 0.07), (0, h + dice(0, 0.25)), frame))
    return join(parts), h


def refrigerator(dice: Dice) -> Mesh:
    w, d, h = (
        (dice(0.45, 0.55), dice(0.45, 0.55), dice(0.5, 0.9))
        if dice.chance(0.25)
        else (dice(0.6, 0.92), dice(0.65, 0.8), dice(1.5, 1.85))
    )
    paint, seam = dice.paint("white", "white", "grey", "dark"), h * dice.pick([0.35, 0.7])
    parts = [box(around(w), (0, d - 0.06), (0.02, h), paint)]
    parts += [blob(around(w), (d - 0.08, d), z, paint, 0.1, 0) for z in ((0.06, seam - 0.01), (seam + 0.01, h))]
    parts.append(
        box(around(0.03, dice.pick([0, w / 2 - 0.06])), (d, d + 0.04), (h * 0.45, h * 0.85), dice.paint("grey"))
    )
    for _ in range(dice.pick([0, 0, 3, 8])):
        note = (
            around(dice(0.05, 0.2), dice(-w / 3, w / 3)),
            (d, d + 0.003),
            around(dice(0.05, 0.2), h * dice(0.5, 0.85)),
        )
        parts.append(box(*note, dice.paint("busy")))
    return join(parts)


def toilet(dice: Dice) -> Mesh:
    paint, d, h = dice.paint("white"), dice(0.62, 0.75), dice(0.38, 0.45)
    lid_or_bowl: list[list[tuple[float, float]]] = [[(0, 1.05)], [(0.65, 1), (0.4, 0.5), (0, 0.45)]]
    rings = [(0.6, 0), (0.55, 0.4), (0.95, 0.8), (1, 1), *dice.pick(lid_or_bowl)]
    parts = [vessel(around(0.38), (0.17, d), (0, h), paint, 0.9, rings), box(around(0.22), (0, 0.3), (0.1, h), paint)]
    if dice.chance(0.7):
        parts.append(blob(around(dice(0.38, 0.5)), (0, 0.2), (h - 0.03, dice(0.72, 0.82)), paint, 0.2, 0.1))
    else:
        parts.append(cylinder(around(0.05), (0.04, 0.09), (h, 0.8), dice.paint("grey")))
    return join(parts)


def basin(dice: Dice, w: float, d: float, deep: float, paint: np.ndarray) -> Mesh:
    """A sink or a bath, with its rim at z = `deep` and its tap."""
    rings = [(0, 0), (0.8, 0), (1, 0.7), (1, 1), (dice(0.78, 0.92), 1), (0.7, 0.2), (0, 0.1)]
    tap = dice.paint("grey")
    spout = [
        box(around(0.035), (0.02, 0.055), (deep, deep + dice(0.1, 0.25)), tap),
        box(around(0.03), (0.02, 0.17), (deep + 0.08, deep + 0.11), tap),
    ]
    return join([vessel(around(w), (0, d), (0, deep), paint, dice.pick([0.15, 0.3, 0.7]), rings), *spout])


def waste_bin(dice: Dice) -> Mesh:
    w, h = dice.pick([(dice(0.22, 0.38), dice(0.28, 0.45)), (dice(0.32, 0.58), dice(0.5, 0.9))])
    rings = [(dice(0.7, 1), 0), (1, 1), *dice.pick([[(0.9, 1), (0.7, 0.3), (0, 0.3)]] * 2 + [[(0, 1.08)]])]
    return vessel(
        around(w),
        (0, w * dice(0.65, 1)),
        (0, h),
        dice.paint("dark", "grey", "fabric", "white"),
        dice.pick([0.2, 0.4, 1]),
        rings,
    )


def curtain(dice: Dice, w: float, low: float, high: float, paint: np.ndarray) -> Mesh:
    x, z = np.meshgrid(np.linspace(-w / 2, w / 2, 4 + int(w / 0.025)), np.linspace(low, high, 5))
    phase = x * 2 * np.pi / dice(0.12, 0.35) + 1.5 * ripples(dice, x, z / 6, 0.8)
    y = 0.07 + dice(0.012, 0.05) * np.sin(phase) + 0.012 * ripples(dice, x, z / 3, 1)
    return sheet(np.dstack([x, y, z]), paint)


def lump(dice: Dice, size: float) -> Mesh:
    """A bag, a box or a heap of clothes."""
    w, d, h = (size * dice(0.4, 1) for _ in range(3))
    if dice.chance(0.45):
        return box(around(w), (0, d), (0, h * dice(0.3, 1)), dice.paint("wood", "busy", "white", "dark"))
    paint = dice.paint("fabric", "dark", "busy", "white")
    heaps = [
        blob(around(w), (0, d), (0, h * dice(0.4, 1)), paint, dice(0.4, 1), dice(0.4, 1))
        for _ in range(dice.count(1, 3))
    ]
    return join(m.moved(dice(-w, w) / 4, dice(-d, d) / 4, turn=dice(-0.6, 0.6)) for m in heaps).seated()


def screen(dice: Dice, w: float, stand: bool) -> Mesh:
    paint, lift = dice.paint("dark"), dice(0.06, 0.16) * stand
    parts = [box(around(w), (0.03, dice(0.06, 0.1)), (lift, lift + w * 0.6), paint)]
    if stand:
        parts += [
            box(around(0.06), (0, 0.04), (0, lift + 0.1), paint),
            box(around(0.25), (-0.04, 0.14), (0, 0.02), paint),
        ]
    return join(parts).seated()


def frame(
    w: float, low: float, high: float, bar: float, y: tuple[float, float], paint: np.ndarray, sill: bool = True
) -> Mesh:
    """Bars around an upright rectangle."""
    parts = [box(around(bar, side * (w - bar) / 2), y, (low, high), paint) for side in (-1, 1)]
    parts += [box(around(w), y, z, paint) for z in [(high - bar, high), (low, low + bar)][: 1 + sill]]
    return join(parts)
