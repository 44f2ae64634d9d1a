"""Simulated users: the classes that they choose, where they click, and what they correct."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ml.kinds import KINDS, STRUCTURE, membership
from ml.propagation.spreader import Prompt
from ml.training.scenes import LabelledScene

_MISTAKEN_FOR = [
    ("table", "desk", "counter", "otherfurniture"),
    ("cabinet", "bookshelf", "otherfurniture", "other", "refrigerator", "desk"),
    ("chair", "sofa", "otherfurniture", "other"),
    ("bed", "sofa"),
    ("door", "window", "picture", "curtain", "board", "cabinet"),
    ("other", "otherfurniture", "sink", "toilet", "picture"),
]
_HABITS = np.array([[0, 1, 0, 0], [0.05, 0.9, 0.05, 0], [0.2, 0.35, 0.3, 0.15], [0.55, 0.35, 0.1, 0]])
"""For four kinds of user, the chances of 0 to 3 clicks on an object."""


@dataclass(frozen=True, eq=False)
class Task:
    """One user's classes for one room."""

    label: np.ndarray
    """(objects,) each object's class; -1 for things that the user leaves alone."""
    membership: np.ndarray
    has_instances: np.ndarray
    structure: np.ndarray
    """Mask of the classes that are wall, floor or ceiling, which some users do give instances."""
    taught: np.ndarray

    def truth(self, room: LabelledScene) -> np.ndarray:
        """(S, C) square metres."""
        return room.overlap @ (self.label[:, None] == np.arange(len(self.has_instances))).astype(np.float32)

    def prompt(self, seeded: np.ndarray) -> Prompt:
        return Prompt(seeded, self.membership, self.has_instances, self.taught)


def misled(room: LabelledScene, rng: np.random.Generator) -> LabelledScene:
    """The U-Net errs more on new rooms than on those it learnt from: make it err here too, a patch at a time."""
    scene, doubt = room.scene, rng.uniform(0, 0.9)

    def field(channels: int) -> np.ndarray:
        place = np.c_[scene.regions.centre * 2.5, np.abs(scene.regions.normal) * 0.7]
        waves = np.sin(place @ rng.normal(size=(6, 16)) + rng.uniform(0, 7, 16))
        return (waves @ rng.normal(size=(16, channels)) * doubt / 8**0.5).astype(np.float32)

    def blurred(belief: np.ndarray) -> np.ndarray:
        belief = (belief + 1e-4) ** (1 - 0.3 * doubt) * np.exp(1.3 * field(belief.shape[1]))
        return belief / belief.sum(axis=1, keepdims=True)

    scene = replace(
        scene,
        kind=blurred(scene.kind),
        offset=scene.offset + 0.07 * field(3),
        embedding=scene.embedding * (1 - 0.2 * doubt) + 0.25 * field(scene.embedding.shape[1]),
        taught=blurred(scene.taught),
    )
    return replace(room, scene=scene)


def with_other_borders(room: LabelledScene, rng: np.random.Generator) -> LabelledScene:
    """Users draw borders differently too: a skirting board may be floor to them, or a strip of wall part of a door."""
    regions, overlap = room.scene.regions, room.overlap.copy()
    owner = overlap.argmax(axis=1)
    borders = regions.edges[(owner[regions.edges[:, 0]] != owner[regions.edges[:, 1]]) & (regions.contact > 0)]
    for pair in rng.choice(borders, int(rng.uniform(0, 0.6) * overlap.shape[1])) if len(borders) else []:
        giver, taker = rng.permutation(pair)
        near = np.linalg.norm(regions.centre - regions.centre[giver], axis=1) <= rng.uniform(0, 0.7) ** 2
        part = near & (owner == owner[giver]) & (np.abs(regions.normal @ regions.normal[giver]) > 0.8)
        if regions.area[part].sum() < 0.25 * overlap[:, owner[[giver, taker]]].sum(axis=0).min():
            overlap[part, owner[taker]] += overlap[part, owner[giver]]
            overlap[part, owner[giver]] = 0
    return replace(room, overlap=overlap)


def choose_classes(room: LabelledScene, rng: np.random.Generator) -> Task:
    """Users draw the lines between classes differently, invent their own, and meet things that look like others."""
    names = [KINDS[k] for k in room.kind]
    merged = {"ceiling": "other", "board": "other", "beam": "other", "column": "wall"} if rng.random() < 0.7 else {}
    if rng.random() < 0.15:
        merged |= {kind: "other" for kind in KINDS[3:] if rng.random() < 0.4}
    invented, doubt = rng.choice([0, 0, 0, 0.4]), rng.uniform(0, 0.3)
    for variety in np.unique(room.variety):
        members = np.flatnonzero(room.variety == variety)
        own_class = names[members[0]].startswith("other") and rng.random() < invented
        for i in members:
            groups = [group for group in _MISTAKEN_FOR if names[i] in group]
            if own_class:
                names[i] = f"variety {variety}"
            elif groups and rng.random() < doubt * (0.3 if names[i] in ("other", "chair") else 1):
                names[i] = rng.choice(groups[rng.integers(len(groups))])
    names = [merged.get(name, name) for name in names]
    area = room.overlap.sum(axis=0)
    minor = np.array([name == "other" for name in names]) & (rng.random(len(names)) < rng.uniform(0, 0.6))
    wanted = ((area > 0.03) & ~minor) | (area == area.max())
    classes, label = np.unique(np.array(names)[wanted], return_inverse=True)
    labels = np.full(len(names), -1)
    labels[wanted] = label
    listed = [*classes, *(kind for kind in KINDS if kind not in merged and kind not in classes)]
    known = rng.random(len(classes)) < rng.choice([1, 1, 1, 1, 0.6, 0, 0])
    flat = np.isin(classes, STRUCTURE)
    named = membership(listed)[: len(classes)] * known[:, None]
    return Task(labels, named, ~flat | (rng.random() > 0.85), flat, np.full(len(classes), -1))


def first_clicks(room: LabelledScene, task: Task, rng: np.random.Generator) -> np.ndarray:
    """(S, C) mask: one click an object, a few or none, or brush strokes. Every class gets some."""
    habit = _HABITS[rng.choice(4, p=[0.3, 0.25, 0.33, 0.12])]
    seeded, brush = np.zeros((len(room.scene), len(task.has_instances)), bool), rng.random() < 0.06
    chances = room.overlap * np.exp(-room.scene.regions.shape[:, 7:8] * rng.uniform(0, 1))  # denser places have more
    for i in rng.permutation(np.flatnonzero(task.label >= 0)):
        count = max(rng.choice(4, p=habit), int(not seeded[:, task.label[i]].any()))
        for spot in rng.choice(len(seeded), count, p=chances[:, i] / chances[:, i].sum()):
            seeded[spot, task.label[i]] = True
            if brush:
                centre = room.scene.regions.centre
                near = np.linalg.norm(centre - centre[spot], axis=1) < rng.uniform(0, 0.4)
                seeded[near & (room.overlap[:, i] > 0.3 * room.scene.regions.area), task.label[i]] = True
    return seeded


def corrected(
    room: LabelledScene,
    truth: np.ndarray,
    seeded: np.ndarray,
    predicted: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """`seeded` with a click in each of the largest patches that show one same mistake."""
    wrong = truth.copy()
    wrong[np.arange(len(wrong)), predicted] = 0
    should, amount = wrong.argmax(axis=1), wrong.max(axis=1)
    a, b = room.scene.regions.edges.T
    mostly = amount > 0.3 * room.scene.regions.area
    joined = (should[a] == should[b]) & (predicted[a] == predicted[b]) & mostly[a] & mostly[b]
    patch = connected_components(
        coo_array((joined[joined], (a[joined], b[joined])), (len(wrong),) * 2), directed=False
    )[1]
    seeded, sizes = seeded.copy(), np.bincount(patch, amount)
    for largest in np.argsort(-sizes)[: min(count, np.count_nonzero(sizes))]:
        members = np.flatnonzero(patch == largest)
        spot = members[np.argmax(amount[members] * rng.uniform(0.5, 1, len(members)))]
        seeded[spot, should[spot]] = True
    return seeded
