"""The steps of the method as pictures: how each colours the points, and its legend."""

import colorsys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from annotator.model.document import State
from annotator.session.features import Features
from annotator.session.method import Explanation
from annotator.session.scores import Comparison
from annotator.view.stage import Stage

Colour = tuple[int, int, int]

GREY = (112, 114, 120)
OBJECTNESS = ((24, 40, 170), (30, 200, 230), (60, 190, 70), (250, 220, 40), (225, 35, 30))
CONFIDENCE = ((215, 48, 39), (252, 141, 89), (254, 224, 144), (145, 191, 219), (49, 104, 185))
VERDICTS = {"right": (70, 150, 205), "wrong class": (235, 50, 50), "wrong object": (255, 190, 40)}


def _id_colour(number: int) -> Colour:
    """Far from the colours of the numbers near it."""
    saturation, value = ((0.75, 0.97), (0.45, 1.0), (0.88, 0.72), (0.6, 0.86), (0.92, 0.95))[number % 5]
    red, green, blue = colorsys.hsv_to_rgb((0.42 + number * 0.618034) % 1, saturation, value)
    return round(255 * red), round(255 * green), round(255 * blue)


_ID_COLOURS = np.array([_id_colour(number) for number in range(700)], np.uint8)


def id_colours(ids: np.ndarray | int) -> np.ndarray:
    """The colour of an object, cluster or supervoxel depends on its id alone."""
    return _ID_COLOURS.take(ids, axis=0, mode="wrap")


def ramp(values: np.ndarray, stops: tuple[Colour, ...]) -> np.ndarray:
    """Colours for values from 0 to 1."""
    table = np.array([np.interp(np.linspace(0, 1, 256), np.linspace(0, 1, len(stops)), c) for c in np.array(stops).T])
    return table.T.astype(np.uint8).take((values.clip(0, 1) * 255).astype(np.intp), axis=0)


@dataclass(frozen=True, eq=False)
class Material:
    """Everything that a step may show. Parts that are still being computed are None."""

    stage: Stage
    state: State
    features: Features | None = None
    explanation: Explanation | None = None
    comparison: Comparison | None = None


@dataclass(frozen=True)
class Legend:
    entries: tuple[tuple[Colour, str], ...] = ()
    note: str = ""


Tint = tuple[np.ndarray, np.ndarray]
"""For each row a colour, and from 0 to 1 how much of it shows."""


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    about: str
    tint: Callable[[Material, np.ndarray], Tint]
    legend: Callable[[Material], Legend]
    needs: Literal["state", "features", "explanation", "comparison"] = "state"
    greys: bool = True
    """Points without a tint lose their own colour."""
    by_ids: bool = False
    """A point's tint changes only with its class, its object or its click."""

    def ready(self, material: Material) -> bool:
        return getattr(material, self.needs) is not None


def class_colours(material: Material, ids: np.ndarray) -> Tint:
    entries = sorted(material.state.document.classes, key=lambda entry: entry.id)
    known = np.array([entry.id for entry in entries])
    place = np.searchsorted(known, ids).clip(max=len(known) - 1)
    return np.array([entry.colour for entry in entries], np.uint8).take(place, axis=0), known[place] == ids


def _class_entries(material: Material, counts: dict[int, int]) -> tuple[tuple[Colour, str], ...]:
    present = (entry for entry in material.state.document.classes if entry.id in counts)
    return tuple((entry.colour, entry.name) for entry in sorted(present, key=lambda entry: -counts[entry.id]))


def _by_id(ids: np.ndarray) -> Tint:
    return id_colours(ids), ids > 0


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}, a colour each"


def _features(material: Material) -> Features:
    assert material.features is not None
    return material.features


def _explanation(material: Material) -> Explanation:
    assert material.explanation is not None
    return material.explanation


def _objectness(material: Material, rows: np.ndarray) -> Tint:
    """Of the objects' points; of all points while there are no objects yet."""
    labels = material.state.labels
    colours = np.array(OBJECTNESS, np.uint8).take(labels.objectness[rows], axis=0, mode="clip")
    return colours, (labels.instance[rows] > 0) | (not labels.objects)


def _instances(material: Material, rows: np.ndarray) -> Tint:
    """Objects in their own colours, over a paler wash of the classes that have none."""
    labels = material.state.labels
    instance = labels.instance[rows]
    colours, labelled = class_colours(material, labels.semantic[rows])
    colours[instance > 0] = id_colours(instance[instance > 0])
    return colours, np.where(instance > 0, 1, 0.4 * labelled)


def _instances_legend(material: Material) -> Legend:
    labels, classes = material.state.labels, material.state.document.classes
    plain = {e.id: labels.class_sizes[e.id] for e in classes if not e.has_instances and e.id in labels.class_sizes}
    return Legend(_class_entries(material, plain), _count(len(labels.objects), "object") if labels.objects else "")


def _clicks_legend(material: Material) -> Legend:
    document = material.state.document
    ids, counts = np.unique(document.click[document.clicked], return_counts=True)
    return Legend(_class_entries(material, dict(zip(ids.tolist(), counts.tolist(), strict=True))))


def _errors(material: Material, rows: np.ndarray) -> Tint:
    assert material.comparison is not None
    verdict = material.comparison.verdict[rows]
    return np.array([GREY, *VERDICTS.values()], np.uint8)[verdict], np.array([0, 0.45, 1, 1])[verdict]


def _scale(colours: tuple[Colour, ...], *names: str) -> Callable[[Material], Legend]:
    return lambda _: Legend(tuple(zip(colours, names, strict=True))[::-1])


STEPS = (
    Step(
        "colour",
        "Colour",
        "The scan as it is",
        lambda m, rows: (np.zeros((len(rows), 3), np.uint8), np.zeros(len(rows))),
        lambda m: Legend(note=f"{len(m.stage.cloud.scan):,} points"),
        greys=False,
        by_ids=True,
    ),
    Step(
        "supervoxels",
        "Supervoxels",
        "Small patches that each lie on one surface",
        lambda m, rows: _by_id(_features(m).supervoxel[rows] + 1),
        lambda m: Legend(note=_count(_features(m).supervoxels, "supervoxel")),
        "features",
    ),
    Step(
        "clicks",
        "Clicks",
        "The points that you labelled",
        lambda m, rows: class_colours(m, m.state.document.click[rows]),
        _clicks_legend,
    ),
    Step(
        "classes",
        "Classes",
        "The clicks, spread to every point",
        lambda m, rows: class_colours(m, m.state.labels.semantic[rows]),
        lambda m: Legend(_class_entries(m, m.state.labels.class_sizes)),
        greys=False,
        by_ids=True,
    ),
    Step(
        "confidence",
        "Confidence",
        "How likely each label is to be right",
        lambda m, rows: (ramp(m.state.labels.confidence[rows], CONFIDENCE), m.state.labels.semantic[rows] > 0),
        _scale(CONFIDENCE, "0%", "25%", "50%", "75%", "100%"),
    ),
    Step(
        "clusters",
        "Clusters",
        "Initial BFS clusters: touching points of one class",
        lambda m, rows: _by_id(_explanation(m).clusters[rows]),
        lambda m: Legend(((GREY, "not grouped"),), _count(_explanation(m).counts[0], "cluster")),
        "explanation",
    ),
    Step(
        "samples",
        "Samples",
        "The clusters that look like exactly one object",
        lambda m, rows: _by_id(_explanation(m).samples[rows]),
        lambda m: Legend(((GREY, "rejected or not grouped"),), _count(_explanation(m).counts[1], "selected sample")),
        "explanation",
    ),
    Step(
        "shifted",
        "Shifted",
        "Points moved to the predicted centre of their object",
        lambda m, rows: _by_id(m.state.labels.instance[rows]),
        lambda m: Legend(((GREY, "in no object"),), _count(len(m.state.labels.objects), "object")),
        "features",
    ),
    Step(
        "objectness",
        "Objectness",
        "How near each point is to the heart of its object",
        _objectness,
        _scale(OBJECTNESS, "0 rim", "1", "2", "3", "4 core"),
    ),
    Step(
        "cores",
        "Cores",
        "Clusters of core points, before they absorb the rest",
        lambda m, rows: _by_id(m.state.labels.core[rows]),
        lambda m: Legend(((GREY, "boundary or background"),), _count(m.state.labels.cores, "core cluster")),
    ),
    Step("instances", "Objects", "The final instances", _instances, _instances_legend, greys=False, by_ids=True),
    Step(
        "errors",
        "Errors",
        "Where the labels differ from the ground truth",
        _errors,
        lambda m: Legend((*((colour, name) for name, colour in VERDICTS.items()), (GREY, "not scored"))),
        "comparison",
    ),
)
STEP = {step.name: step for step in STEPS}
