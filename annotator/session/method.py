"""Runs the method on one scan: rows of the file in, rows of the file out."""

import threading
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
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


class Features:
    """What the analysis says of each row of the scan. Each array is made when it is first read."""

    def __init__(self, cloud: Cloud, survey: "Survey") -> None:
        self._cloud, self._survey, self.device = cloud, survey, survey.device

    def prepare(self) -> None:
        """Make them all now, so that a window's thread never has to."""
        for name in ("facing", "supervoxels", "offset", "longest_offset", "spacing", "storeys"):
            getattr(self, name)

    @cached_property
    def supervoxel(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.supervoxel, np.int32, rest=-1)

    @cached_property
    def supervoxels(self) -> int:
        return count_ids(self.supervoxel) + 1

    @cached_property
    def longest_offset(self) -> float:
        return max(float(np.linalg.norm(each.patches.offset, axis=1).max()) for each in self._survey.analyses)

    @cached_property
    def storeys(self) -> list[tuple[float, float]]:
        """The least and greatest height of each, from the bottom up. No tile spans two."""
        heights = (self._cloud.points[self._cloud.file_rows(tile.own), 2] for tile in self._survey.tiles)
        storeys: list[tuple[float, float]] = []
        for low, high in sorted((float(z.min()), float(z.max())) for z in heights):
            below = storeys.pop() if storeys and low <= storeys[-1][1] else (low, high)
            storeys.append((below[0], max(below[1], high)))
        return storeys

    @cached_property
    def facing(self) -> np.ndarray:
        """Normals 127 long, which is exact enough for shading."""
        return self._cloud.scatter(self._survey.normal(np.int8, 127), np.int8)

    @cached_property
    def offset(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.offset, np.float16)

    @cached_property
    def spacing(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.spacing, np.float16)

    def normal(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.normal(np.float32), np.float32)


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
