"""Runs the method on one scan: rows of the file in, rows of the file out."""

import threading
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from annotator.model.classes import ClassList
from annotator.model.compose import Held, compose, held_points, patched
from annotator.model.document import FREE, Document, State
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame, usable
from annotator.model.labels import Labels, with_values
from annotator.model.scan import Scan
from ml.card import read_card
from ml.inputs import Clicks, MethodError, Progress, Settings, silent

if TYPE_CHECKING:
    from ml.pipeline import Semantics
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
class Cloud:
    """A scan in its working frame."""

    scan: Scan
    frame: Frame

    @cached_property
    def points(self) -> np.ndarray:
        """(N, 3) float32 metres with z up."""
        return self.frame.to_local(self.scan.xyz)

    @cached_property
    def usable(self) -> np.ndarray:
        """(N,) mask of the points that the method sees."""
        return usable(self.scan, self.frame)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.usable).astype(np.int32)

    def gather(self, array: np.ndarray) -> np.ndarray:
        """From a row for each point to a row for each usable point."""
        return array if len(self.rows) == len(array) else array[self.rows]

    def scatter(self, array: np.ndarray, dtype: type, rest: int = 0) -> np.ndarray:
        """The reverse of `gather`."""
        if len(array) == len(self.scan):
            return array.astype(dtype, copy=False).view()
        full: np.ndarray = np.full((len(self.scan), *array.shape[1:]), rest, dtype)
        full[self.rows] = array
        return full


class Features:
    """What the analysis says of each row of the scan. Each array is made when it is first read."""

    def __init__(self, cloud: Cloud, survey: "Survey") -> None:
        self._cloud, self._survey, self.device = cloud, survey, survey.device

    def prepare(self) -> None:
        """Make them all now, so that a window's thread never has to."""
        for name in ("normal", "supervoxel", "offset"):
            getattr(self, name)

    @cached_property
    def supervoxel(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.supervoxel, np.int32, rest=-1)

    @cached_property
    def normal(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.normal, np.float32)

    @cached_property
    def offset(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.offset, np.float32)

    @cached_property
    def objectness(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.objectness, np.int32)


@dataclass(frozen=True, eq=False)
class Explanation:
    """Steps on the way to the instances, which a click does not need."""

    clusters: np.ndarray
    samples: np.ndarray


class Method:
    """One model on one cloud. Any thread may call it, and it reads nothing but its arguments."""

    def __init__(self, cloud: Cloud, model: Path, device: str) -> None:
        self.cloud, self.model, self.device = cloud, model, device
        self.features: Features | None = None
        """None until the analysis has run."""
        self._analysis: Survey | None = None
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
                self.features = Features(cloud, found)
            return self.features

    def predict(self, state: State, progress: Progress = silent) -> Labels:
        """The labels that follow from a state's document."""
        features, cloud, document = self.analyse(progress), self.cloud, state.document
        clicks = self._clicks(document)
        label, trust, held = self._classes(state, self._propagated(document, clicks, progress))
        semantics = _pipeline().Semantics(cloud.gather(label), cloud.gather(trust))
        found = _pipeline().split(self._analysis, semantics, clicks, document.classes, settings_of(document), progress)
        instance, core = cloud.scatter(found.instance, np.int32), cloud.scatter(found.core, np.int32)
        confidence = cloud.scatter(found.confidence, np.float32)
        return compose(state, held, Labels(label, instance, confidence, features.objectness, core))

    def explain(self, state: State, progress: Progress = silent) -> Explanation:
        self.analyse(progress)
        document, label = state.document, self.cloud.gather(state.labels.semantic)
        clusters = _pipeline().initial_clusters(self._analysis, label, document.classes, settings_of(document))
        samples = _pipeline().selected_samples(clusters, label)
        return Explanation(self.cloud.scatter(clusters, np.int32), self.cloud.scatter(samples, np.int32))

    def suggest(self, state: State, count: int, progress: Progress = silent) -> np.ndarray:
        """Rows where a click should help most, best first. Corrected, accepted and locked points are passed over."""
        self.analyse(progress)
        document, cloud = state.document, self.cloud
        clicks, settled = self._clicks(document), (document.fixed_class != FREE) | document.locked.mask(state.labels)
        semantics = self._propagated(document, clicks, progress)
        if document.uses_given:
            semantics = replace(semantics, confidence=cloud.gather(state.labels.confidence))
        elif len(np.unique(clicks.label)) < 2:  # A lone class has no rival, so its confidence says nothing.
            semantics = replace(semantics, confidence=np.zeros_like(semantics.confidence))
        semantics = replace(semantics, confidence=np.where(cloud.gather(settled), 1, semantics.confidence))
        wanted = count + 30 * bool(settled.any())
        rows = cloud.rows[_pipeline().suggest(self._analysis, semantics, clicks, wanted)]
        return rows[~settled[rows]][:count]

    def _clicks(self, document: Document) -> Clicks:
        rows = document.clicked[self.cloud.usable[document.clicked]]
        return Clicks(
            np.searchsorted(self.cloud.rows, rows.astype(np.int32)), document.click[rows], document.mark[rows]
        )

    def _propagated(self, document: Document, clicks: Clicks, progress: Progress) -> "Semantics":
        if not document.uses_given:
            return _pipeline().propagate(
                self._analysis, clicks, document.classes, settings_of(document).guess, progress
            )
        assert self._analysis is not None
        label = patched(self.cloud.gather(document.given), self._analysis.supervoxel, clicks.point, clicks.label)
        return _pipeline().Semantics(label, (label > 0).astype(np.float32))

    def _classes(self, state: State, semantics: "Semantics") -> tuple[np.ndarray, np.ndarray, Held]:
        """Every row's class and the trust in it. What the user said of a point outranks the method."""
        document, cloud = state.document, self.cloud
        label, trust = cloud.scatter(semantics.label, np.int32), cloud.scatter(semantics.confidence, np.float32)
        if document.uses_given:
            strays = np.flatnonzero(~cloud.usable)
            label = with_values(label, strays, document.given[strays])
        held = held_points(state, label)
        label, trust = with_values(label, held.rows, held.semantic), with_values(trust, held.rows, held.semantic > 0)
        return with_values(label, document.clicked, document.click[document.clicked]), trust, held
