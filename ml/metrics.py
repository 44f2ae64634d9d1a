"""How well labels agree with the truth: mean IoU of classes, and average precision by ScanNet's rules.

Class 0 and instance 0 mean "none". Figures are shares from 0 to 1; NaN where the truth has nothing to score.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

SMALLEST_OBJECT = 100
"""Objects of fewer points are neither required nor held against a prediction."""
THRESHOLDS = tuple(percent / 100 for percent in range(50, 95, 5))


@dataclass(frozen=True, eq=False)
class Objects:
    """The objects of one labelling."""

    index: np.ndarray
    """(N,) each point's object, from 1; 0 for none."""
    label: np.ndarray
    """(K + 1,) classes; entry 0 stands for no object."""
    size: np.ndarray

    @classmethod
    def of(cls, semantic: np.ndarray, instance: np.ndarray, things: Iterable[int]) -> "Objects":
        key = np.where((instance > 0) & np.isin(semantic, list(things)), semantic.astype(np.int64) << 32 | instance, 0)
        keys = np.union1d([0], key)
        index = np.searchsorted(keys, key)
        return cls(index, keys >> 32, np.bincount(index, minlength=len(keys)))


def mean_iou(truth: np.ndarray, guess: np.ndarray) -> float:
    """Over the classes in `truth`. Points without a true class are ignored."""
    truth, guess = truth[truth > 0], guess[truth > 0]
    if not len(truth):
        return float("nan")
    pairs = ((truth == label, guess == label) for label in np.unique(truth))
    return float(np.mean([np.count_nonzero(true & said) / np.count_nonzero(true | said) for true, said in pairs]))


def shared_points(truth: Objects, guess: Objects) -> np.ndarray:
    """(guessed + 1, true + 1) counts; row and column 0 are the points in no object."""
    shape = len(guess.size), len(truth.size)
    return np.bincount(guess.index * shape[1] + truth.index, minlength=shape[0] * shape[1]).reshape(shape)


def average_precision(truth: Objects, guess: Objects, confidence: np.ndarray) -> dict[str, float]:
    """AP, AP50 and AP25, each the mean over the classes that have a true object. `confidence` is per point."""
    shared = shared_points(truth, guess)
    score = np.bincount(guess.index, confidence, len(guess.size)) / guess.size.clip(1)
    required = (truth.size >= SMALLEST_OBJECT) & (truth.label > 0)
    areas = []
    for label in np.unique(truth.label[required]):
        offers = np.flatnonzero((guess.label == label) & (guess.size >= SMALLEST_OBJECT))
        offers = offers[np.argsort(-score[offers], kind="stable")]
        targets = np.flatnonzero(truth.label == label)
        overlap, size = shared[np.ix_(offers, targets)], guess.size[offers]
        iou = overlap / (size[:, None] + truth.size[targets] - overlap)
        unscored = (shared[offers, 0] + overlap[:, ~required[targets]].sum(axis=1)) / size
        areas.append([_class_ap(iou, required[targets], unscored, score[offers], t) for t in (*THRESHOLDS, 0.25)])
    mean = np.mean(areas, axis=0) if areas else np.full(len(THRESHOLDS) + 1, np.nan)
    return {"AP": float(mean[:-1].mean()), "AP50": float(mean[0]), "AP25": float(mean[-1])}


def _class_ap(iou: np.ndarray, required: np.ndarray, unscored: np.ndarray, score: np.ndarray, least: float) -> float:
    """The area under one precision-recall curve. Rows of `iou` are predictions, most confident first."""
    match = iou > least
    unclaimed, hit = required.copy(), np.zeros(len(iou), bool)
    for row, candidates in enumerate(match):
        if (candidates & unclaimed).any():
            hit[row] = True
            unclaimed[np.argmax(candidates & unclaimed)] = False
    counted = match[:, required].any(axis=1) | ~(match.any(axis=1) | (unscored > least))
    hit, score = hit[counted], score[counted]
    ends = np.flatnonzero(np.diff(score, append=-np.inf))
    found = np.cumsum(hit)[ends]
    return float(np.trapezoid(np.append(1, found / (ends + 1)), np.append(0, found / required.sum())))
