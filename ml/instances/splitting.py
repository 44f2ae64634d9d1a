"""From each point's class to its object, tile by tile."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numba import njit

from ml.analysis import Analysis
from ml.geometry.grid import group_mean
from ml.inputs import Category, Clicks, Progress, Settings
from ml.instances.marks import obey_marks
from ml.instances.objects import find_clusters, foreground, thing_index
from ml.instances.stitching import joined, matches
from ml.kinds import membership
from ml.survey import Survey


@dataclass(frozen=True, eq=False)
class Objects:
    """Those of one tile. Ids start at 1; 0 is none."""

    row: np.ndarray
    """Each point's place in `instance` and `core`. Points of no object have -1, the last place."""
    instance: np.ndarray
    core: np.ndarray
    confidence: np.ndarray
    """By id."""


def find_objects(
    analysis: Analysis,
    label: np.ndarray,
    trust: np.ndarray,
    clicks: Clicks,
    classes: list[Category],
    settings: Settings,
) -> Objects:
    points, row = foreground(analysis, thing_index(label, classes), trust, clicks.point[clicks.mark > 0])
    if not len(points.xyz):
        return Objects(row, np.zeros(1, np.int32), np.zeros(1, np.int32), np.zeros(1, np.float32))
    judge, clusters = (
        analysis.model.judge,
        find_clusters(analysis, points, membership([c.name for c in classes]), settings),
    )
    instance, objects = clusters.cluster, clusters.fragments
    if settings.method == "aoia" and settings.join:
        group, objects = judge.join(objects)
        instance = group[instance]
    on_things = row[clicks.point] >= 0
    clicked, mark = row[clicks.point[on_things]], clicks.mark[on_things]
    confidence = judge.confidence(
        objects, np.bincount(instance[clicked], minlength=len(objects)), bool(trust.min() < 1)
    )
    if mark.any():
        before, instance = instance, obey_marks(points, instance, clicked, mark)
        confidence = group_mean(instance, confidence[before], points.area)
    instance, core = (np.append(ids + 1, 0).astype(np.int32) for ids in (instance, clusters.core))
    return Objects(row, instance, core, np.append(np.float32(0), confidence))


def split_survey(
    survey: Survey,
    label: np.ndarray,
    trust: np.ndarray,
    clicks: Clicks,
    classes: list[Category],
    settings: Settings,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's object, its confidence and its core cluster."""
    if len(survey.tiles) == 1:
        progress(0.5, "Splitting objects")
        found = find_objects(survey.analyses[0], label, trust, clicks, classes, settings)
        return *_by_point(found.row, found.instance, found.confidence[found.instance], trust), found.core.take(
            found.row
        )

    def in_tile(i: int, local: Clicks) -> _Parts:
        own_trust = np.where(survey.tiles[i].owned, survey.part(trust, i), 1)  # so a neighbour's doubts cost no work
        objects = find_objects(survey.analyses[i], survey.part(label, i), own_trust, local, classes, settings)
        instance, count = objects.instance.take(objects.row), len(objects.confidence)
        size = np.bincount(instance[survey.tiles[i].owned], minlength=count) * (np.arange(count) > 0)
        return _Parts(objects, size, 2 * size < np.bincount(instance, minlength=count))

    parts, revisions = [], (survey.revisions("labels", label), survey.revisions("trusts", trust, owned=True))
    for i, revision in enumerate(zip(*revisions, strict=True)):
        progress(0.5 + 0.5 * i / len(survey.tiles), "Splitting objects")
        local = survey.clicks_in(clicks, i)
        key = revision, local.key, settings, [(c.id, c.name, c.has_instances) for c in classes]
        parts.append(survey.remember(("objects", i), key, partial(in_tile, i, local)))
    return _stitched(survey, parts, trust)


@dataclass(frozen=True, eq=False)
class _Parts:
    objects: Objects
    size: np.ndarray
    """How many of each object's points the tile owns."""
    guest: np.ndarray
    """Mask of the objects that lie mostly in other tiles."""


def _stitched(survey: Survey, parts: list[_Parts], trust: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tile numbers its objects and cores in a range of its own, so that the other tiles' numbers can stay."""
    most = max(max(len(part.size), int(part.objects.core.max()) + 1) for part in parts)
    span = 1 << max(most.bit_length(), 12)

    def links(a: int, b: int, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        first, second = (parts[i].objects.instance[parts[i].objects.row[rows]] for i, rows in ((a, here), (b, there)))
        return np.r_[matches(first, second, parts[a].guest), matches(second, first, parts[b].guest)[:, ::-1]]

    def numbered(name: str, i: int) -> np.ndarray:
        ids = getattr(parts[i].objects, name)
        return np.where(ids > 0, ids + i * span, 0).take(parts[i].objects.row)

    pairs = [
        survey.remember(("links", s.tiles), [parts[i] for i in s.tiles], partial(links, *s.tiles, *s.places))
        + np.array(s.tiles) * span
        for s in survey.seams
    ]
    size, confidence = np.zeros((2, len(parts), span))
    for i, part in enumerate(parts):
        size[i, : len(part.size)], confidence[i, : len(part.size)] = part.size, part.objects.confidence
    whole, sureness = joined(np.concatenate([np.zeros((0, 2), int), *pairs]), size.ravel(), confidence.ravel())
    part_id, core = (survey.reassemble((name, span), parts, partial(numbered, name)) for name in ("instance", "core"))
    return *_by_point(part_id, whole, sureness, trust), core


@njit(cache=True, nogil=True)
def _by_point(
    part: np.ndarray, whole: np.ndarray, sureness: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's object, and the confidence of that, or else the `trust` in its class."""
    instance, confidence = np.empty(len(part), np.int32), np.empty(len(part), np.float32)
    for i, p in enumerate(part):
        instance[i], confidence[i] = whole[p], sureness[p] if whole[p] else trust[i]
    return instance, confidence
