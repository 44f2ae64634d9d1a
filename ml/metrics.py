"""How well labels agree with the truth: IoU, average precision by ScanNet's rules, and S3DIS's precision and recall.

Class 0 and instance 0 mean "none". Figures are shares from 0 to 1; NaN where the truth has nothing to score.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

SMALLEST_OBJECT = 100
"""Objects of fewer points are neither required nor held against a prediction."""
THRESHOLDS = tuple(percent / 100 for percent in range(50, 95, 5))
MEANS = {"IoU": "mIoU", "AP": "AP", "AP50": "AP50", "AP25": "AP25", "Prec": "mPrec", "Rec": "mRec"}
"""Each figure of a class, and the name of its mean over the classes."""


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


def shared_points(truth: Objects, guess: Objects) -> np.ndarray:
    """(guessed + 1, true + 1) counts; row and column 0 are the points in no object."""
    shape = len(guess.size), len(truth.size)
    return np.bincount(guess.index * shape[1] + truth.index, minlength=shape[0] * shape[1]).reshape(shape)


class Tally:
    """Pools any number of scans. Points whose true class is not among `classes` are not scored."""

    def __init__(self, classes: Iterable[int], things: Iterable[int]) -> None:
        self.classes, self.things = list(classes), list(things)
        self._counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._verdicts: defaultdict[tuple[int, float], list[np.ndarray]] = defaultdict(list)

    def add_classes(self, truth: np.ndarray, guess: np.ndarray) -> None:
        scored = np.isin(truth, self.classes)
        truth, guess = truth[scored], guess[scored]
        for name, ids in (("true points", truth), ("guessed points", guess), ("right points", truth[truth == guess])):
            self._count(name, ids)

    def add_objects(
        self, truth: tuple[np.ndarray, np.ndarray], guess: tuple[np.ndarray, np.ndarray], confidence: np.ndarray
    ) -> None:
        """Each labelling is a pair of classes and instances. `confidence` is per point."""
        self._add_ranked(Objects.of(*truth, self.things), Objects.of(*guess, self.things), confidence)
        surfaces = np.setdiff1d(self.classes, self.things)
        true, said = (Objects.of(s, i + np.isin(s, surfaces), self.classes) for s, i in (truth, guess))
        shared = shared_points(true, said)
        match = (3 * shared >= said.size[:, None] + true.size) & (said.label[:, None] == true.label)
        self._count("true objects", true.label[1:])
        self._count("guessed objects", said.label[1:])
        self._count("right objects", said.label[1:][match[1:, 1:].any(axis=1)])

    def by_class(self) -> dict[int, dict[str, float]]:
        """Only the classes that occur in the truth, each with the figures that it has."""
        table = {}
        for label in (label for label in self.classes if self._counts[label]["true points"]):
            n = self._counts[label]
            table[label] = row = {
                "IoU": n["right points"] / (n["true points"] + n["guessed points"] - n["right points"])
            }
            if n["required"]:
                *areas, loose = (_area(np.hstack(self._verdicts[label, t]), n["required"]) for t in (*THRESHOLDS, 0.25))
                row |= {"AP": float(np.mean(areas)), "AP50": areas[0], "AP25": loose}
            if n["true objects"]:
                right = n["right objects"]
                row |= {"Prec": right / max(n["guessed objects"], 1), "Rec": right / n["true objects"]}
        return table

    def means(self) -> dict[str, float]:
        rows = self.by_class().values()
        found = {mean: [row[name] for row in rows if name in row] for name, mean in MEANS.items()}
        return {mean: float(np.mean(values)) if values else float("nan") for mean, values in found.items()}

    def _count(self, name: str, labels: np.ndarray) -> None:
        for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
            self._counts[int(label)][name] += int(count)

    def _add_ranked(self, truth: Objects, guess: Objects, confidence: np.ndarray) -> None:
        shared = shared_points(truth, guess)
        score = np.bincount(guess.index, confidence, len(guess.size)) / guess.size.clip(1)
        required = (truth.size >= SMALLEST_OBJECT) & (truth.label > 0)
        self._count("required", truth.label[required])
        for label in self.things:
            offers = np.flatnonzero((guess.label == label) & (guess.size >= SMALLEST_OBJECT))
            offers = offers[np.argsort(-score[offers], kind="stable")]
            targets = np.flatnonzero(truth.label == label)
            overlap, size = shared[np.ix_(offers, targets)], guess.size[offers]
            iou = overlap / (size[:, None] + truth.size[targets] - overlap)
            unscored = (shared[offers, 0] + overlap[:, ~required[targets]].sum(axis=1)) / size
            for least in (*THRESHOLDS, 0.25):
                hit, counted = _hits(iou > least, required[targets], unscored > least)
                self._verdicts[label, least].append(np.array([score[offers], hit])[:, counted])


def _hits(match: np.ndarray, required: np.ndarray, excused: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which predictions are right, and which count at all. Rows of `match` are predictions, most confident first."""
    unclaimed, hit = required.copy(), np.zeros(len(match), bool)
    for row, candidates in enumerate(match):
        if (candidates & unclaimed).any():
            hit[row] = True
            unclaimed[np.argmax(candidates & unclaimed)] = False
    return hit, match[:, required].any(axis=1) | ~(match.any(axis=1) | excused)


def _area(verdicts: np.ndarray, required: int) -> float:
    """Under one precision-recall curve, given a row of scores and a row of hits."""
    score, hit = verdicts[:, np.argsort(-verdicts[0], kind="stable")]
    ends = np.flatnonzero(np.diff(score, append=-np.inf))
    found = np.cumsum(hit)[ends]
    return float(np.trapezoid(np.append(1, found / (ends + 1)), np.append(0, found / required)))
