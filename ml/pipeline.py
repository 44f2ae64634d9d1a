"""The method from end to end: analyse a scan once, then propagate and split after each click.

Every array has one row for each point given to `analyse`. Nothing here changes its arguments.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ml.analysis import analyse_surface, standard_surface
from ml.geometry.grid import group_best
from ml.geometry.tiling import tile
from ml.inputs import Category, Clicks, Progress, Settings, silent
from ml.instances.objects import connected, foreground, thing_index
from ml.instances.selection import select_samples
from ml.instances.splitting import split_survey
from ml.model import choose_device, load_model
from ml.propagation.spreading import spread
from ml.propagation.suggestions import doubtful_places
from ml.survey import Survey
from ml.threads import one_blas_thread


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


@one_blas_thread
def analyse(
    xyz: np.ndarray, rgb: np.ndarray | None, model: Path, device: str = "auto", progress: Progress = silent
) -> Survey:
    """Do the heavy work. `xyz` is finite float32 metres near the origin with z up; `rgb` is uint8."""
    progress(0.0, "Loading the model")
    networks = load_model(model).place(choose_device(device))
    survey = Survey(len(xyz), *tile(xyz), [])

    def report(done: int, share: float, step: str) -> None:
        progress((done + share) / len(survey.tiles), step)

    for i in range(len(survey.tiles)):
        report(i, 0.1, "Finding surfaces")
        colours = None if rgb is None else survey.part(rgb, i)
        surface = standard_surface(survey.part(xyz, i), colours, networks.architecture.cell)
        survey.analyses.append(analyse_surface(*surface, networks, partial(report, i)))
    return survey


@one_blas_thread
def propagate(
    survey: Survey, clicks: Clicks, classes: Iterable[Category], guess: bool = False, progress: Progress = silent
) -> Semantics:
    """Spread the clicks' classes to every point. With `guess`, the model also clicks on what it recognises."""
    return Semantics(*spread(survey, clicks, _by_id(classes), guess, progress))


@one_blas_thread
def split(
    survey: Survey,
    semantics: Semantics,
    clicks: Clicks,
    classes: Iterable[Category],
    settings: Settings,
    progress: Progress = silent,
) -> Instances:
    """Find the objects. `semantics` may come from `propagate` or from anywhere else."""
    label, trust = semantics.label, semantics.confidence.astype(np.float32, copy=False)
    return Instances(*split_survey(survey, label, trust, clicks, _by_id(classes), settings, progress))


def initial_clusters(survey: Survey, label: np.ndarray, classes: Iterable[Category], settings: Settings) -> np.ndarray:
    """(N,) Algorithm 1 on unshifted points, within each tile: ids from 1, 0 for none (Figure 7a)."""
    index, count = thing_index(label, _by_id(classes)), 0

    def in_tile(i: int) -> np.ndarray:
        nonlocal count
        part = survey.part(index, i)
        points, row = foreground(survey.analyses[i], part, np.ones(len(part), np.float32))
        cluster = connected(points, settings.radius) + count + 1
        count = int(cluster.max(initial=count))
        return np.append(cluster, np.int32(0))[row]

    return survey.assemble(in_tile)


def selected_samples(cluster: np.ndarray, label: np.ndarray) -> np.ndarray:
    """(N,) `cluster` with the rejected clusters set to 0 (Figure 7b)."""
    _, first, size = (
        found[int(cluster.min() == 0) :] for found in np.unique(cluster, return_index=True, return_counts=True)
    )
    return np.where(np.isin(cluster, cluster[first[select_samples(size, label[first])]]), cluster, 0)


def suggest(survey: Survey, semantics: Semantics, clicks: Clicks, count: int = 1) -> np.ndarray:
    """Up to `count` unclicked points where a click should help most, best first."""
    points, gains = [], []
    for i, (part, analysis) in enumerate(zip(survey.tiles, survey.analyses, strict=True)):
        middle = survey.remember(("middles", i), None, partial(_middles, survey, i))
        doubt = (1 - semantics.confidence[part.rows[middle]]) * part.owned[middle]
        doubt[analysis.supervoxel(survey.clicks_in(clicks, i).point)] = 0
        places, gain = doubtful_places(analysis.scene, analysis.paths, semantics.label[part.rows[middle]], doubt, count)
        points.append(part.rows[middle[places]])
        gains.append(gain)
    return np.concatenate(points)[np.argsort(-np.concatenate(gains), kind="stable")[:count]]


def _middles(survey: Survey, tile: int) -> np.ndarray:
    """The point nearest to the centre of each supervoxel."""
    analysis = survey.analyses[tile]
    away = analysis.cells.xyz - analysis.scene.regions.centre[analysis.cells.region]
    return group_best(analysis.supervoxel(), -np.einsum("ij,ij->i", away, away)[analysis.cell], len(analysis.scene))


def _by_id(classes: Iterable[Category]) -> list[Category]:
    return sorted(classes, key=lambda c: c.id)
