"""Pseudo instances: from each cell's class to the objects that the networks learn from."""

from dataclasses import dataclass

import numpy as np

from ml.analysis import Analysis
from ml.geometry.grid import group_best, group_mean, number
from ml.inputs import Category, Clicks, Settings
from ml.instances.objects import connected, foreground, thing_index
from ml.instances.selection import select_samples
from ml.instances.splitting import find_objects
from ml.kinds import membership
from ml.teaching.notebook import Page
from ml.training.library import IS_STRUCTURE, LabelledSurface, objectness_of

_SMALLEST, _SURE = 0.05, 0.35  # square metres and confidence, below which an object is not trusted


@dataclass(frozen=True)
class Grouping:
    settings: Settings
    select: bool = False
    """Trust only the clusters of middling size, in place of the confident ones."""


def lesson(
    page: Page, label: np.ndarray, analysis: Analysis, classes: list[Category], grouping: Grouping
) -> LabelledSurface:
    """`label` holds class ids. The user's own objects outrank those that are found."""
    surface, ones = page.surface, np.ones(len(label), np.float32)
    index = np.where(label > 0, np.searchsorted([c.id for c in classes], label), -1)
    is_thing = thing_index(label, classes) >= 0
    drawn = is_thing & (page.instance > 0) & (page.label == label)
    found = find_objects(analysis, label, ones, Clicks(*np.zeros((3, 0), int)), classes, grouping.settings)
    facing = np.abs(analysis.scene.regions.normal).argmax(axis=1)[analysis.cells.region]
    planes, row = foreground(analysis, np.where((index >= 0) & ~is_thing, 3 * index + facing, -1), ones)
    part = np.where(is_thing, found.instance[found.row], np.append(connected(planes, 0.1), 0)[row])
    instance, first = number((2 * index + drawn) << 32 | np.where(drawn, page.instance, part))

    area, own = np.bincount(instance, surface.area), index[first]
    trusted = is_thing[first] & (area > _SMALLEST)
    if grouping.select:
        trusted[trusted] = select_samples(area[trusted], own[trusted])
    elif grouping.settings.method == "aoia" and grouping.settings.join:
        trusted[trusted] = found.confidence[part[first[trusted]]] > _SURE
    seen = group_mean(instance, analysis.scene.kind[analysis.cells.region], surface.area)
    kind = _kinds(seen, membership([c.name for c in classes])[own], is_thing[first])
    objectness = objectness_of(surface, instance, np.where(own < 0, 0, kind))
    return LabelledSurface(surface, instance, objectness, kind, own, own, trusted | drawn[first])


def _kinds(seen: np.ndarray, named: np.ndarray, is_thing: np.ndarray) -> np.ndarray:
    """For each object, the likeliest kind among those that its class's name stands for, or else that suit it."""
    score = seen + 2 * (is_thing[:, None] != IS_STRUCTURE) * ~named.any(axis=1, keepdims=True) + 4 * named
    return score.argmax(axis=1)


def classes_seen_once(rooms: list[tuple[np.ndarray, np.ndarray]], classes: list[Category]) -> list[str]:
    """Given each room's object labels and areas: the classes that have instances, and just one sizeable object."""
    labels = np.concatenate([label[(area > _SMALLEST) & (label >= 0)] for label, area in rooms])
    counts = np.bincount(labels, minlength=len(classes))
    return [c.name for c, count in zip(classes, counts, strict=True) if c.has_instances and count == 1]


def supervoxel_labels(page: Page) -> np.ndarray:
    """The commonest class id among each supervoxel's labelled cells; 0 if it has none."""
    rows = np.flatnonzero(page.label)
    pair, first = number(page.region[rows].astype(np.int64) << 32 | page.label[rows])
    best = group_best(page.region[rows[first]], np.bincount(pair), int(page.region.max()) + 1)
    return np.append(page.label[rows[first]], 0)[best]
