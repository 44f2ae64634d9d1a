"""From clicks to each point's class, tile by tile."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.sparse.csgraph import dijkstra

from ml.analysis import Analysis
from ml.geometry.grid import group_best
from ml.geometry.neighbours import nearest
from ml.inputs import Category, Clicks, Progress
from ml.kinds import KINDS, membership, places_in
from ml.propagation.borders import split_contested, without_scraps
from ml.propagation.guesses import guessed_clicks
from ml.propagation.spreader import Prompt
from ml.survey import Survey

_RELAY_COST = 2.5  # the dearest path along which a click still speaks for a part of the next tile
_UNATTENDED = 3.0  # metres from every click, beyond which a building's other rooms are guessed


@dataclass(frozen=True, eq=False)
class _Vocabulary:
    """The user's classes, in the order of their ids."""

    ids: np.ndarray
    membership: np.ndarray
    has_instances: np.ndarray
    taught: np.ndarray
    guess_all: bool
    guessable: np.ndarray
    """(C, kinds) what a guess makes of each kind."""

    @property
    def key(self) -> bytes:
        return b"".join(np.asarray(value).tobytes() for value in vars(self).values())


@dataclass(frozen=True, eq=False)
class _Answer:
    label: np.ndarray
    """Of each cell."""
    confidence: np.ndarray
    """Of each supervoxel."""
    clicks: Clicks


def spread(
    survey: Survey, clicks: Clicks, classes: list[Category], guess: bool, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's class id and the chance that it is right. `classes` are in the order of their ids."""
    tiles, ids = range(len(survey.tiles)), np.array([c.id for c in classes], np.int32)
    local = [survey.clicks_in(clicks, i) for i in tiles]
    seeds = [
        np.unique(a.supervoxel(c.point).astype(np.int64) * len(ids) + np.searchsorted(ids, c.label))
        for a, c in zip(survey.analyses, local, strict=True)
    ]
    vocabulary, relayed = _vocabulary(survey, classes, seeds, guess), _relayed(survey, seeds, len(ids))
    answers = []
    for i in tiles:
        progress(0.5 * i / len(tiles), "Spreading the clicks")
        key = vocabulary.key, relayed[i].tobytes(), local[i].key
        answer = partial(_answer, survey.analyses[i], local[i], relayed[i], vocabulary, len(tiles) > 1)
        answers.append(survey.remember(("classes", i), key, answer))

    def label(i: int) -> np.ndarray:
        values = answers[i].label.take(survey.analyses[i].cell)
        values[answers[i].clicks.point] = answers[i].clicks.label
        return values

    def confidence(i: int) -> np.ndarray:
        values = answers[i].confidence.take(survey.analyses[i].supervoxel())
        values[answers[i].clicks.point] = 1
        return values

    return survey.reassemble("label", answers, label), survey.reassemble("trust", answers, confidence)


def _vocabulary(survey: Survey, classes: list[Category], seeds: list[np.ndarray], guess: bool) -> _Vocabulary:
    """Where only clicked classes may be guessed, a kind goes by name, else to the class most often clicked on it."""
    names = [c.name for c in classes]
    guessable = named = membership(names)
    if not guess and len(survey.tiles) > 1:
        votes = np.zeros((len(classes), len(KINDS)))
        for analysis, found in zip(survey.analyses, seeds, strict=True):
            np.add.at(votes, found % len(classes), analysis.scene.kind[found // len(classes)])
        clicked = votes.any(axis=1, keepdims=True)
        claim = (named * 1e9 + votes * (votes > 0.3) * ~named.any(axis=1, keepdims=True)) * clicked
        guessable = ((claim == claim.max(axis=0)) & (claim > 0)).astype(np.float32)
    taught = places_in(survey.analyses[0].model.architecture.taught, names)
    ids, has_instances = np.array([c.id for c in classes], np.int32), np.array([c.has_instances for c in classes])
    return _Vocabulary(ids, named, has_instances, taught, guess, guessable)


def _relayed(survey: Survey, seeds: list[np.ndarray], classes: int) -> list[np.ndarray]:
    """Each tile's seeds, and one more for each clicked object that reaches into it from a click that it cannot see."""

    def reach(tile: int) -> tuple[np.ndarray, np.ndarray]:
        graph, places = survey.analyses[tile].paths.costs[0], seeds[tile] // classes
        cost, _, source = dijkstra(graph, indices=places, min_only=True, return_predecessors=True, limit=_RELAY_COST)
        return cost, source

    def across(giver: int, taker: int, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        cost, source = survey.remember(("reach", giver), seeds[giver].tobytes(), partial(reach, giver))
        shared = survey.analyses[giver].supervoxel(here)
        unseen = np.flatnonzero((source[shared] >= 0) & ~np.isin(source[shared], shared))
        best = group_best(source[shared[unseen]], -cost[shared[unseen]], len(cost))
        label = seeds[giver][np.searchsorted(seeds[giver], np.flatnonzero(best >= 0) * classes)] % classes
        return survey.analyses[taker].supervoxel(there[unseen[best[best >= 0]]]).astype(np.int64) * classes + label

    found = [[own] for own in seeds]
    for seam in survey.seams:
        (a, b), (in_a, in_b) = seam.tiles, seam.places
        for giver, taker, here, there in ((a, b, in_a, in_b), (b, a, in_b, in_a)):
            if len(seeds[giver]):
                key, relay = (classes, seeds[giver].tobytes()), partial(across, giver, taker, here, there)
                found[taker].append(survey.remember(("relay", giver, taker), key, relay))
    return [np.unique(np.concatenate(parts)) for parts in found]


def _with_guesses(analysis: Analysis, seeded: np.ndarray, vocabulary: _Vocabulary) -> np.ndarray:
    scene, clicked, taught = analysis.scene, np.flatnonzero(seeded.any(axis=1)), vocabulary.taught
    belief = analysis.encoding.kind.softmax(dim=1).numpy() @ vocabulary.guessable.T
    if vocabulary.guess_all and (taught >= 0).any():
        learnt, named = np.where(taught >= 0, scene.taught[:, taught], 0), vocabulary.membership.any(axis=1)
        by_name = belief * learnt[:, named].sum(axis=1, keepdims=True)
        belief = np.where(named, (by_name + learnt) / 2, learnt)  # The class layer forgets what few scans lack.
    places, label = guessed_clicks(
        scene, analysis.paths, analysis.encoding.affinity.numpy(), belief, clicked, vocabulary.has_instances
    )
    if not vocabulary.guess_all and len(clicked) and len(places):
        far = nearest(scene.regions.centre[clicked], 1, scene.regions.centre[places])[0][:, 0] > _UNATTENDED
        kept = far | ~(vocabulary.has_instances | seeded.any(axis=0))[label]
        places, label = places[kept], label[kept]
    seeded = seeded.copy()
    seeded[places, label] = True
    return seeded


@torch.no_grad()
def _answer(analysis: Analysis, clicks: Clicks, seeds: np.ndarray, vocabulary: _Vocabulary, tiled: bool) -> _Answer:
    scene, ids = analysis.scene, vocabulary.ids
    seeded = np.zeros((len(scene), len(ids)), bool)
    seeded.flat[seeds] = True
    if vocabulary.guess_all or tiled:
        seeded = _with_guesses(analysis, seeded, vocabulary)
    used = np.flatnonzero(seeded.any(axis=0))
    if not len(used):
        return _Answer(np.zeros(len(analysis.cells.region), np.int32), np.zeros(len(scene), np.float32), clicks)
    prompt = Prompt(
        seeded[:, used], vocabulary.membership[used], vocabulary.has_instances[used], vocabulary.taught[used]
    )
    probability = analysis.model.spreader(scene, analysis.encoding, analysis.paths, prompt).probabilities().numpy()
    chosen = without_scraps(scene.regions, ids[used][probability.argmax(axis=1)], np.nonzero(seeded)[0])
    label = split_contested(analysis.cells, scene.regions.edges, chosen, analysis.cell[clicks.point], clicks.label)
    return _Answer(label, probability.max(axis=1), clicks)
