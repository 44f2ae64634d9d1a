"""From each point's class to its object, tile by tile."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.analysis import Analysis
from ml.geometry.grid import group_mean, look_up
from ml.inputs import Category, Clicks, Progress, Semantics, Settings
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

    @cached_property
    def cores(self) -> int:
        return int(self.core.max())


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


@dataclass(frozen=True, eq=False)
class Pieces:
    """The objects of one tile, some of which go on in the next."""

    objects: Objects
    owns: int
    size: np.ndarray
    """How many of each object's points the tile owns. A tile that is the whole scan only says whether any."""
    guest: np.ndarray
    """Mask of the objects that lie mostly in other tiles."""


@dataclass(frozen=True, eq=False)
class Split:
    """The objects of a scan, as its tiles' pieces and the way that they fit together."""

    tiles: list[Pieces]
    starts: np.ndarray
    """Where each tile's pieces start in the two tables below. Its first is no object."""
    whole: np.ndarray
    """Each piece's object: from 1 without gaps; 0 is none."""
    confidence: np.ndarray
    """That of each piece's object."""
    span: int
    """Each tile numbers its cores in a range of this size, so that the other tiles' numbers can stay."""

    def piece(self, tile: int) -> np.ndarray:
        """Of each point that the tile owns, counted from the tile's start."""
        pieces = self.tiles[tile]
        return look_up(pieces.objects.instance, pieces.objects.row[: pieces.owns])

    def core(self, tile: int) -> np.ndarray:
        pieces = self.tiles[tile]
        core = pieces.objects.core
        return look_up(np.where(core > 0, core + tile * self.span, 0), pieces.objects.row[: pieces.owns])


def split_survey(
    survey: Survey,
    semantics: list[Semantics],
    clicks: Clicks,
    classes: list[Category],
    settings: Settings,
    progress: Progress,
) -> Split:
    """`semantics` are those of the points that each tile owns."""
    recall, local = survey.memory.recall, survey.clicks_by_tile(clicks)
    listed = str([(c.id, c.name, c.has_instances) for c in classes])

    def borrowed(i: int) -> bytes:
        """The classes of the other points that the tile sees. One without objects is as good as another."""
        label = survey.borrowed([found.label for found in semantics], i)
        return (label * (thing_index(label, classes) >= 0)).astype(np.int32).tobytes()

    def in_tile(i: int, around: bytes) -> Pieces:
        label, trust, owns = semantics[i].label, semantics[i].confidence, survey.tiles[i].owns
        if around:  # They count as certain, so that a neighbour's doubts cost no work.
            label = np.r_[label, np.frombuffer(around, np.int32)]
            trust = np.pad(trust, (0, len(label) - owns), constant_values=1)
        objects = find_objects(survey.analyses[i], label, trust, local[i], classes, settings)
        real = np.arange(len(objects.confidence)) > 0
        if len(survey.tiles) == 1:
            return Pieces(objects, owns, real, ~real)
        size, other = (
            np.bincount(ids, minlength=len(real)) for ids in np.split(look_up(objects.instance, objects.row), [owns])
        )
        return Pieces(objects, owns, size * real, size * real < other)

    tiles = []
    for i, near in enumerate(survey.seams):
        progress(0.5 + 0.5 * i / len(survey.tiles), "Splitting objects")
        around = recall(("borrowed", i), (listed, [semantics[j] for j in near]), borrowed, i)
        key = semantics[i], around, local[i].key, settings, listed
        tiles.append(recall(("objects", i), key, in_tile, i, around))
    return _stitched(survey, tiles)


def _stitched(survey: Survey, tiles: list[Pieces]) -> Split:
    def links(a: int, b: int) -> np.ndarray:
        first, second = (
            tiles[i].objects.instance[tiles[i].objects.row[p]] for i, p in zip((a, b), survey.seams[a][b], strict=True)
        )
        return np.r_[matches(first, second, tiles[a].guest), matches(second, first, tiles[b].guest)[:, ::-1]]

    starts = np.cumsum([0, *(len(tile.size) for tile in tiles)])
    seams = [(a, b) for a, near in enumerate(survey.seams) for b in near if a < b]
    pairs = [survey.memory.recall(("links", a, b), (tiles[a], tiles[b]), links, a, b) for a, b in seams]
    offsets = starts[np.array(seams, int).reshape(-1, 2)].repeat([len(pair) for pair in pairs], axis=0)
    whole, confidence = joined(
        np.concatenate([np.zeros((0, 2), int), *pairs]) + offsets,
        np.concatenate([tile.size for tile in tiles]),
        np.concatenate([tile.objects.confidence for tile in tiles]),
    )
    span = 1 << max(12, *(tile.objects.cores.bit_length() for tile in tiles))
    return Split(tiles, starts, whole, confidence, span)
