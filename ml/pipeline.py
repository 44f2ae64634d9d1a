"""The method from end to end: analyse a scan once, then propagate and split after each click.

Every array has one row for each point given to `analyse`. Nothing here changes its arguments.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ml.analysis import Analysis, analyse_surface
from ml.geometry.grid import group_best, group_mean
from ml.geometry.level import upright
from ml.geometry.surface import thin
from ml.inputs import Category, Clicks, Progress, Settings, silent
from ml.instances.aoia import LINK
from ml.instances.bfs import by_class
from ml.instances.marks import obey_marks
from ml.instances.objects import find_clusters, foreground
from ml.instances.selection import select_samples
from ml.kinds import membership
from ml.model import choose_device, load_model
from ml.propagation.borders import split_contested
from ml.propagation.spreader import Prompt
from ml.propagation.suggestions import doubtful_places

__all__ = [
    "Analysis",
    "Instances",
    "Semantics",
    "analyse",
    "initial_clusters",
    "propagate",
    "selected_samples",
    "split",
    "suggest",
]


@dataclass(frozen=True, eq=False)
class Semantics:
    label: np.ndarray
    """(N,) class ids; 0 is unlabelled."""
    confidence: np.ndarray
    """(N,) chance that the class is right."""


@dataclass(frozen=True, eq=False)
class Instances:
    instance: np.ndarray
    """(N,) ids 1..K without gaps; 0 is none."""
    confidence: np.ndarray
    """(N,) that of the point's instance, or of its class where it has none."""
    core: np.ndarray
    """(N,) the point's core cluster, from 1; 0 for boundary and background points."""


def analyse(
    xyz: np.ndarray, rgb: np.ndarray | None, model: Path, device: str = "auto", progress: Progress = silent
) -> Analysis:
    """Do the heavy work. `xyz` is finite float32 metres near the origin with z up; `rgb` is uint8."""
    progress(0.0, "Loading the model")
    networks = load_model(model)
    networks.backbone.to(choose_device(device))
    progress(0.1, "Finding surfaces")
    placed, rotation = upright(xyz)
    return analyse_surface(*thin(placed, rgb), rotation, networks, progress)


@torch.no_grad()
def propagate(
    analysis: Analysis, clicks: Clicks, classes: Iterable[Category], progress: Progress = silent
) -> Semantics:
    """Spread the clicks' classes to every point. With no clicks, all is unlabelled."""
    if not len(clicks.point):
        return Semantics(np.zeros(len(analysis.cell), np.int32), np.zeros(len(analysis.cell), np.float32))
    progress(0.0, "Spreading the clicks")
    known = sorted(classes, key=lambda c: c.id)
    ids, clicked = np.unique(clicks.label.astype(np.int32), return_inverse=True)
    used = np.searchsorted([c.id for c in known], ids)
    cell = analysis.cell[clicks.point]
    seeded = np.zeros((len(analysis.scene), len(ids)), bool)
    seeded[analysis.region[cell], clicked] = True
    prompt = Prompt(seeded, membership([c.name for c in known])[used], np.array([c.has_instances for c in known])[used])
    probability = (
        analysis.model.spreader(analysis.scene, analysis.encoding, analysis.paths, prompt).probabilities().numpy()
    )
    chosen = split_contested(analysis.surface, analysis.region, probability.argmax(axis=1), cell, clicked)
    label, confidence = ids[chosen][analysis.cell], probability.max(axis=1)[analysis.supervoxel]
    label[clicks.point], confidence[clicks.point] = clicks.label, 1
    return Semantics(label, confidence)


def split(
    analysis: Analysis,
    semantics: Semantics,
    clicks: Clicks,
    classes: Iterable[Category],
    settings: Settings,
    progress: Progress = silent,
) -> Instances:
    """Find the objects. `semantics` may come from `propagate` or from anywhere else."""
    progress(0.5, "Splitting objects")
    known = list(classes)
    points, row = foreground(
        analysis, _thing_index(semantics.label, known), semantics.confidence, clicks.point[clicks.mark > 0]
    )
    if not len(points.xyz):
        return Instances(
            np.zeros(len(row), np.int32), semantics.confidence.astype(np.float32), np.zeros(len(row), np.int32)
        )
    names, judge = membership([c.name for c in known]), analysis.model.judge
    clusters = find_clusters(analysis, points, names, settings)
    instance, objects = clusters.cluster, clusters.fragments
    if settings.method == "aoia":
        joined, objects = judge.join(objects)
        instance = joined[instance]
    on_things = row[clicks.point] >= 0
    clicked, mark = row[clicks.point[on_things]], clicks.mark[on_things]
    confidence = judge.confidence(
        objects, np.bincount(instance[clicked], minlength=len(objects)), bool(semantics.confidence.min() < 1)
    )
    if mark.any():
        before, instance = instance, obey_marks(points, instance, clicked, mark)
        confidence = group_mean(instance, confidence[before], points.area)
    return Instances(
        _spread(instance + 1, row),
        np.where(row >= 0, confidence[instance][row], semantics.confidence).astype(np.float32, copy=False),
        _spread(clusters.core + 1, row),
    )


def initial_clusters(
    analysis: Analysis, label: np.ndarray, classes: Iterable[Category], settings: Settings
) -> np.ndarray:
    """(N,) Algorithm 1 on unshifted points: ids from 1, 0 for none (Figure 7a)."""
    points, row = foreground(analysis, _thing_index(label, list(classes)), np.ones(len(label), np.float32))
    return _spread(by_class(points.xyz, points.label, settings.radius if settings.method == "bfs" else LINK) + 1, row)


def selected_samples(cluster: np.ndarray, label: np.ndarray) -> np.ndarray:
    """(N,) `cluster` with the rejected clusters set to 0 (Figure 7b)."""
    _, first, size = (
        found[int(cluster.min() == 0) :] for found in np.unique(cluster, return_index=True, return_counts=True)
    )
    return np.where(np.isin(cluster, cluster[first[select_samples(size, label[first])]]), cluster, 0)


def suggest(analysis: Analysis, semantics: Semantics, clicks: Clicks, count: int = 1) -> np.ndarray:
    """Up to `count` unclicked points where a click should help most, best first."""
    scene, supervoxel = analysis.scene, analysis.supervoxel
    away = analysis.surface.xyz - scene.regions.centre[analysis.region]
    middle = group_best(supervoxel, -np.einsum("ij,ij->i", away, away)[analysis.cell], len(scene))
    doubt = 1 - semantics.confidence[middle]
    doubt[supervoxel[clicks.point]] = 0
    return middle[doubtful_places(scene, analysis.paths, semantics.label[middle], doubt, count)]


def _thing_index(label: np.ndarray, known: list[Category]) -> np.ndarray:
    """Each point's place in `known` if its class has instances, else -1."""
    things = sorted((c.id, i) for i, c in enumerate(known) if c.has_instances)
    ids, places = np.array([*things, (np.iinfo(np.int64).max, -1)]).T
    found = np.searchsorted(ids, label)
    return np.where(ids[found] == label, places.astype(np.int32)[found], np.int32(-1))


def _spread(values: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Each point's value; 0 where its row is -1."""
    return np.r_[values, 0].astype(np.int32)[row]
