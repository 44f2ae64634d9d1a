"""Comparing labels with a ground truth."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from annotator.model.classes import ClassList
from annotator.model.labels import Labels
from ml import metrics


class Verdict(IntEnum):
    UNSCORED = 0
    RIGHT = 1
    WRONG_CLASS = 2
    WRONG_OBJECT = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: dict[str, float]
    """mIoU and, with true instances, AP, AP50 and AP25; in percent."""
    verdict: np.ndarray
    """A `Verdict` for each point."""


@dataclass(frozen=True, eq=False)
class Truth:
    semantic: np.ndarray
    instance: np.ndarray | None

    def compare(self, labels: Labels, classes: ClassList) -> Comparison:
        """Points whose true class is not in `classes` are not scored."""
        semantic = self.semantic * np.isin(self.semantic, [entry.id for entry in classes])
        things = [entry.id for entry in classes if entry.has_instances]
        tally, shown = metrics.Tally((entry.id for entry in classes), things), ["mIoU"]
        tally.add_classes(semantic, labels.semantic)
        verdict = np.where(semantic == labels.semantic, Verdict.RIGHT, Verdict.WRONG_CLASS) * (semantic > 0)
        if self.instance is not None:
            truth = metrics.Objects.of(semantic, self.instance, things)
            guess = metrics.Objects.of(labels.semantic, labels.instance, things)
            tally.add_objects((semantic, self.instance), (labels.semantic, labels.instance), labels.confidence)
            shown += ["AP", "AP50", "AP25"]
            # A point is in the right object if that and its true object are each other's best match.
            shared = metrics.shared_points(truth, guess)
            shared[0], shared[:, 0] = 0, 0
            mutual = (shared.argmax(axis=0)[truth.index] == guess.index) & (guess.index > 0)
            mutual &= shared.argmax(axis=1)[guess.index] == truth.index
            verdict[(verdict == Verdict.RIGHT) & (truth.index > 0) & ~mutual] = Verdict.WRONG_OBJECT
        means = tally.means()
        return Comparison({name: 100 * means[name] for name in shown}, verdict.astype(np.uint8))
