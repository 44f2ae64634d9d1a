"""The method from end to end: analyse a scan once, then propagate and split after each click.

Every array has a row for each point given to `analyse`, or for each that a tile owns. Nothing here changes its
arguments.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ml.analysis import Analysis, analyse_surface, standard_surface
from ml.geometry.grid import group_best
from ml.geometry.tiling import Tile, blocks
from ml.inputs import Category, Clicks, Progress, Semantics, Settings, silent
from ml.instances.objects import connected, foreground, thing_index
from ml.instances.selection import select_samples
from ml.instances.splitting import Split, split_survey
from ml.model import choose_device, load_model
from ml.propagation.spreading import spread
from ml.propagation.suggestions import doubtful_places
from ml.survey import Survey
from ml.threads import one_blas_thread, side_by_side
from ml.tiles import tiles_of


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
    parts = blocks(xyz)
    shares = np.zeros(len(parts))

    def report(i: int, share: float, step: str) -> None:
        shares[i] = share
        progress(float(shares.mean()), step)

    def in_block(i: int) -> list[tuple[Tile, Analysis]]:
        report(i, 0.1, "Finding surfaces")
        rows = slice(None) if len(parts) == 1 else parts[i].rows
        surface = standard_surface(xyz[rows], None if rgb is None else rgb[rows], networks.architecture.cell)
        found = list(tiles_of(parts[i], analyse_surface(*surface, networks, partial(report, i)), len(parts) == 1))
        shares[i] = 1
        return found

    found = [pair for pairs in side_by_side(in_block, range(len(parts))) for pair in pairs]
    return Survey([tile for tile, _ in found], [analysis for _, analysis in found])


@one_blas_thread
def propagate_tiles(
    survey: Survey, clicks: Clicks, classes: Iterable[Category], guess: bool = False, progress: Progress = silent
) -> list[Semantics]:
    """Spread the clicks' classes to each tile's points. With `guess`, the model also clicks on what it recognises."""
    return spread(survey, clicks, _by_id(classes), guess, progress)


@one_blas_thread
def split_tiles(
    survey: Survey,
    semantics: list[Semantics],
    clicks: Clicks,
    classes: Iterable[Category],
    settings: Settings,
    progress: Progress = silent,
) -> Split:
    """Find the objects. `semantics` may come from `propagate_tiles` or from anywhere else."""
    return split_survey(survey, semantics, clicks, _by_id(classes), settings, progress)


def propagate(survey: Survey, clicks: Clicks, classes: Iterable[Category], guess: bool = False) -> Semantics:
    """`propagate_tiles`, for all points at once."""
    tiles = propagate_tiles(survey, clicks, classes, guess)
    return Semantics(survey.assemble(lambda i: tiles[i].label), survey.assemble(lambda i: tiles[i].confidence))


def split(
    survey: Survey, semantics: Semantics, clicks: Clicks, classes: Iterable[Category], settings: Settings
) -> Instances:
    """`split_tiles`, for all points at once."""
    trust = semantics.confidence.astype(np.float32)
    tiles = [Semantics(semantics.label[tile.own], trust[tile.own]) for tile in survey.tiles]
    found = split_tiles(survey, tiles, clicks, classes, settings)
    piece = survey.assemble(lambda i: found.piece(i) + found.starts[i])
    instance = found.whole[piece]
    return Instances(instance, np.where(instance > 0, found.confidence[piece], trust), survey.assemble(found.core))


def initial_clusters(survey: Survey, label: np.ndarray, classes: Iterable[Category], settings: Settings) -> np.ndarray:
    """(N,) Algorithm 1 on unshifted points, within each tile: ids from 1, 0 for none (Figure 7a)."""
    index, count = thing_index(label, _by_id(classes)), 0

    def in_tile(i: int) -> np.ndarray:
        nonlocal count
        part = index[survey.tiles[i].rows]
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
    """`suggest_tiles`, given the classes of all points."""

    def judged(tile: int, places: np.ndarray) -> Semantics:
        rows = survey.tiles[tile].rows[places]
        return Semantics(semantics.label[rows], semantics.confidence[rows])

    return suggest_tiles(survey, judged, clicks, count)


def suggest_tiles(
    survey: Survey, judged: Callable[[int, np.ndarray], Semantics], clicks: Clicks, count: int
) -> np.ndarray:
    """Up to `count` unclicked points where a click should help most, best first.

    `judged` gives the classes of some of the points that a tile owns, by their places in it.
    """

    def in_tile(analysis: Analysis, label: np.ndarray, doubt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return doubtful_places(analysis.scene, analysis.paths, label, doubt, count)

    points, gains, local = [], [], survey.clicks_by_tile(clicks)
    for i, (tile, analysis) in enumerate(zip(survey.tiles, survey.analyses, strict=True)):
        middle = survey.memory.recall(("middles", i), None, _middles, analysis)
        rows, own = tile.rows[middle], middle < tile.owns
        found = judged(i, middle * own)
        label, doubt = found.label * own, (1 - found.confidence) * own
        doubt[analysis.supervoxel(local[i].point)] = 0
        key = Semantics(label, doubt), count
        places, gain = survey.memory.recall(("doubts", i), key, in_tile, analysis, label, doubt.copy())
        points.append(rows[places])
        gains.append(gain)
    return np.concatenate(points)[np.argsort(-np.concatenate(gains), kind="stable")[:count]]


def _middles(analysis: Analysis) -> np.ndarray:
    """The point nearest to the centre of each supervoxel."""
    away = analysis.cells.xyz - analysis.scene.regions.centre[analysis.cells.region]
    return group_best(analysis.supervoxel(), -np.einsum("ij,ij->i", away, away)[analysis.cell], len(analysis.scene))


def _by_id(classes: Iterable[Category]) -> list[Category]:
    return sorted(classes, key=lambda c: c.id)
