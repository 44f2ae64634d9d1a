"""From clicks to each point's class, tile by tile."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse.csgraph import dijkstra

from ml.analysis import Analysis
from ml.geometry.grid import group_best, look_up
from ml.geometry.neighbours import nearest
from ml.inputs import Category, Clicks, Progress, Semantics
from ml.kinds import KINDS, membership, places_in
from ml.propagation.borders import split_contested, without_scraps
from ml.propagation.guesses import guessed_clicks
from ml.propagation.spreader import Prompt
from ml.survey import Survey

_RELAY_COST = 2.5  # the dearest path along which a click still speaks for a part of the next tile
_UNATTENDED = 3.0
"""Metres from every click, beyond which a building is guessed. Half will do for a class that a tile has no click of."""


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

    @cached_property
    def key(self) -> bytes:
        return b"".join(np.asarray(value).tobytes() for value in vars(self).values())


@dataclass(frozen=True, eq=False)
class _Seeds:
    """The clicks that one tile sees."""

    codes: np.ndarray
    """Sorted: a supervoxel times the number of classes, plus the place of a class clicked in it."""
    votes: np.ndarray
    """(C, kinds) what the clicks of each class lie on."""


@dataclass(frozen=True, eq=False)
class _Task:
    """What the spreader is asked of one tile."""

    ids: np.ndarray
    prompt: Prompt

    @cached_property
    def key(self) -> list[bytes]:
        return [values.tobytes() for values in (self.ids, *vars(self.prompt).values())]


def spread(survey: Survey, clicks: Clicks, classes: list[Category], guess: bool, progress: Progress) -> list[Semantics]:
    """For the points that each tile owns. `classes` are in the order of their ids."""
    tiles, ids, recall = range(len(survey.tiles)), np.array([c.id for c in classes], np.int32), survey.memory.recall
    local = survey.clicks_by_tile(clicks)
    seeds = [
        recall(("seeds", i), (local[i].key, ids.tobytes()), _seeds, survey.analyses[i], local[i], ids) for i in tiles
    ]
    vocabulary, relayed = _vocabulary(survey, classes, seeds, guess), _relayed(survey, seeds, len(ids))
    answers = []
    for i in tiles:
        progress(0.5 * i / len(tiles), "Spreading the clicks")
        # A first click of a class changes what may be guessed everywhere, but what is guessed only here and there.
        key = vocabulary.key, relayed[i].tobytes()
        task = recall(("task", i), key, _task, survey.analyses[i], relayed[i], vocabulary, len(tiles) > 1)
        answers.append(recall(("classes", i), (task.key, local[i].key), _answer, survey, i, local[i], task))
    return answers


def _seeds(analysis: Analysis, clicks: Clicks, ids: np.ndarray) -> _Seeds:
    codes = np.unique(
        analysis.supervoxel(clicks.point).astype(np.int64) * len(ids) + np.searchsorted(ids, clicks.label)
    )
    votes = np.zeros((len(ids), len(KINDS)))
    np.add.at(votes, codes % len(ids), analysis.scene.kind[codes // len(ids)])
    return _Seeds(codes, votes)


def _vocabulary(survey: Survey, classes: list[Category], seeds: list[_Seeds], guess: bool) -> _Vocabulary:
    """Where only clicked classes may be guessed, a kind goes by name, else to the class most often clicked on it."""
    names = [c.name for c in classes]
    guessable = named = membership(names)
    if not guess and len(survey.tiles) > 1:
        votes = np.sum([found.votes for found in seeds], axis=0)
        clicked = votes.any(axis=1, keepdims=True)
        claim = (named * 1e9 + votes * (votes > 0.3) * ~named.any(axis=1, keepdims=True)) * clicked
        guessable = ((claim == claim.max(axis=0)) & (claim > 0)).astype(np.float32)
    taught = places_in(survey.analyses[0].model.architecture.taught, names)
    ids, has_instances = np.array([c.id for c in classes], np.int32), np.array([c.has_instances for c in classes])
    return _Vocabulary(ids, named, has_instances, taught, guess, guessable)


def _relayed(survey: Survey, seeds: list[_Seeds], classes: int) -> list[np.ndarray]:
    """Each tile's seeds, and one more for each clicked object that reaches into it from a click that it cannot see."""
    recall = survey.memory.recall

    def reach(tile: int) -> tuple[np.ndarray, np.ndarray]:
        graph, places = survey.analyses[tile].paths.costs[0], seeds[tile].codes // classes
        cost, _, source = dijkstra(graph, indices=places, min_only=True, return_predecessors=True, limit=_RELAY_COST)
        return cost, source

    def across(giver: int, taker: int, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        (cost, source), codes = recall(("reach", giver), seeds[giver], reach, giver), seeds[giver].codes
        shared = survey.analyses[giver].supervoxel(here)
        unseen = np.flatnonzero((source[shared] >= 0) & ~np.isin(source[shared], shared))
        best = group_best(source[shared[unseen]], -cost[shared[unseen]], len(cost))
        label = codes[np.searchsorted(codes, np.flatnonzero(best >= 0) * classes)] % classes
        return survey.analyses[taker].supervoxel(there[unseen[best[best >= 0]]]).astype(np.int64) * classes + label

    def into(taker: int) -> np.ndarray:
        relayed = [
            recall(("relay", giver, taker), seeds[giver], across, giver, taker, here, there)
            for giver, (there, here) in survey.seams[taker].items()
            if len(seeds[giver].codes)
        ]
        return np.unique(np.concatenate([seeds[taker].codes, *relayed]))

    return [recall(("relayed", i), [seeds[j] for j in (i, *near)], into, i) for i, near in enumerate(survey.seams)]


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
        away = nearest(scene.regions.centre[clicked], 1, scene.regions.centre[places])[0][:, 0]
        is_new = ~seeded[:, label].any(axis=0) & ((away > _UNATTENDED / 2) | ~vocabulary.has_instances[label])
        kept = (away > _UNATTENDED) | is_new
        places, label = places[kept], label[kept]
    seeded = seeded.copy()
    seeded[places, label] = True
    return seeded


def _task(analysis: Analysis, seeds: np.ndarray, vocabulary: _Vocabulary, is_tiled: bool) -> _Task:
    seeded = np.zeros((len(analysis.scene), len(vocabulary.ids)), bool)
    seeded.flat[seeds] = True
    if vocabulary.guess_all or is_tiled:
        seeded = _with_guesses(analysis, seeded, vocabulary)
    used = np.flatnonzero(seeded.any(axis=0))
    about = vocabulary.membership[used], vocabulary.has_instances[used], vocabulary.taught[used]
    return _Task(vocabulary.ids[used], Prompt(seeded[:, used], *about))


@torch.no_grad()
def _answer(survey: Survey, tile: int, clicks: Clicks, task: _Task) -> Semantics:
    analysis, owns, prompt = survey.analyses[tile], survey.tiles[tile].owns, task.prompt
    scene, cell = analysis.scene, analysis.cell[:owns]
    if not len(task.ids):
        return Semantics(np.zeros(owns, np.int32), np.zeros(owns, np.float32))
    probability = analysis.model.spreader(scene, analysis.encoding, analysis.paths, prompt).probabilities().numpy()
    chosen = without_scraps(scene.regions, task.ids[probability.argmax(axis=1)], np.nonzero(prompt.seeded)[0])
    label = split_contested(analysis.cells, scene.regions.edges, chosen, analysis.cell[clicks.point], clicks.label)
    label, confidence = look_up(label, cell), look_up(look_up(probability.max(axis=1), analysis.cells.region), cell)
    own = clicks.point < owns
    label[clicks.point[own]], confidence[clicks.point[own]] = clicks.label[own], 1
    return Semantics(label, confidence)
