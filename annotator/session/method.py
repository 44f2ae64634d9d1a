"""Runs the method on one scan: rows of the file in, rows of the file out."""

import threading
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from annotator.model.classes import ClassList
from annotator.model.document import Document, State
from annotator.model.errors import CorepaintError
from annotator.model.labels import Labels
from annotator.model.layers import count_ids
from annotator.session.cloud import Cloud
from annotator.session.features import Features
from ml.card import read_card
from ml.inputs import MethodError, Progress, Settings, silent

if TYPE_CHECKING:
    from annotator.session.prediction import Predictor
    from ml.survey import Survey


def settings_of(document: Document) -> Settings:
    known = {field.name for field in fields(Settings)}
    return Settings(**{name: value for name, value in document.settings.items() if name in known})


def taught_classes(model: Path) -> ClassList | None:
    """The class list that a model was trained on. A damaged model has none; the analysis reports it."""
    with suppress(MethodError, CorepaintError):
        return ClassList.from_json(read_card(model).get("classes"))
    return None


def _pipeline() -> ModuleType:
    """Imported on first use, since it brings torch and numba."""
    from ml import pipeline

    return pipeline


@dataclass(frozen=True, eq=False)
class Explanation:
    """Steps on the way to the instances, which a click does not need."""

    clusters: np.ndarray
    samples: np.ndarray
    counts: tuple[int, int]


class Method:
    """One model on one cloud. Any thread may call it, and it reads nothing but its arguments."""

    def __init__(self, cloud: Cloud, model: Path, device: str) -> None:
        self.cloud, self.model, self.device = cloud, model, device
        self.features: Features | None = None
        """None until the analysis has run."""
        self._analysis: Survey
        self._predictor: Predictor
        self._analysing = threading.Lock()

    def analyse(self, progress: Progress = silent) -> Features:
        with self._analysing:
            if self.features is None:
                cloud, rgb = self.cloud, self.cloud.scan.rgb
                progress(0.0, "Loading the model")
                try:
                    self._analysis = found = _pipeline().analyse(
                        cloud.gather(cloud.points),
                        None if rgb is None else cloud.gather(rgb),
                        self.model,
                        self.device,
                        progress,
                    )
                except MethodError as error:
                    raise CorepaintError(str(error)) from error
                from annotator.session.prediction import Predictor

                self._predictor, self.features = Predictor(cloud, found), Features(cloud, found)
            return self.features

    def predict(self, state: State, progress: Progress = silent) -> Labels:
        """The labels that follow from a state's document."""
        self.analyse(progress)
        return self._predictor.predict(state, settings_of(state.document), progress)

    def explain(self, state: State, progress: Progress = silent) -> Explanation:
        self.analyse(progress)
        document, label = state.document, self.cloud.gather(state.labels.semantic)
        clusters = _pipeline().initial_clusters(self._analysis, label, document.classes, settings_of(document))
        samples = _pipeline().selected_samples(clusters, label)
        clusters, samples = (self.cloud.scatter(ids, np.int32) for ids in (clusters, samples))
        return Explanation(clusters, samples, (count_ids(clusters), count_ids(samples)))

    def suggest(self, state: State, count: int, progress: Progress = silent) -> np.ndarray:
        self.analyse(progress)
        return self._predictor.suggest(state, settings_of(state.document).guess, count, progress)
