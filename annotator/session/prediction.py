"""From a state to its labels. Only the parts of a scan that an edit reaches are worked on again."""

from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from annotator.model.compose import Classed, classed, patched
from annotator.model.document import FREE, State
from annotator.model.labels import Labels
from annotator.model.layers import filled, part_of
from annotator.session.cloud import Cloud
from annotator.session.composing import Composer
from annotator.session.parts import Parts
from ml import pipeline
from ml.inputs import Clicks, Progress, Semantics, Settings
from ml.memory import Memory

if TYPE_CHECKING:
    from ml.survey import Survey


class Predictor:
    def __init__(self, cloud: Cloud, survey: "Survey") -> None:
        self._cloud, self._survey, self._parts, self._memory = cloud, survey, Parts(cloud, survey), Memory()
        self._composer = Composer(self._parts, cloud.scatter(survey.objectness, np.int32))

    def predict(self, state: State, settings: Settings, progress: Progress) -> Labels:
        clicks = self._clicks(state)
        classes = self._classed(state, self._spread(state, clicks, settings.guess, progress))
        semantics = [
            self._memory.recall(("semantics", i), part, Semantics, part.semantic, part.trust)
            for i, part in enumerate(classes[: self._parts.tiles])
        ]
        found = pipeline.split_tiles(self._survey, semantics, clicks, state.document.classes, settings, progress)
        return self._composer.compose(state, classes, found)

    def suggest(self, state: State, guess: bool, count: int, progress: Progress) -> np.ndarray:
        """Rows where a click should help most, best first. Corrected, accepted and locked points are passed over."""
        document, clicks = state.document, self._clicks(state)
        tiles, has_rivals = self._spread(state, clicks, guess, progress), len(np.unique(clicks.label)) > 1

        def is_settled(rows: np.ndarray) -> np.ndarray:
            return (document.fixed_class[rows] != FREE) | document.locked.mask(state.labels, rows)

        def judged(i: int, places: np.ndarray) -> Semantics:
            rows = self._cloud.file_rows(self._survey.tiles[i].rows[places])
            sure = state.labels.confidence[rows] if document.uses_given else tiles[i].confidence[places] * has_rivals
            return Semantics(tiles[i].label[places], np.where(is_settled(rows), 1, sure))

        rows = self._cloud.file_rows(pipeline.suggest_tiles(self._survey, judged, clicks, count))
        return rows[~is_settled(rows)]

    def _clicks(self, state: State) -> Clicks:
        document, cloud = state.document, self._cloud
        rows = document.clicked[cloud.usable[document.clicked]]
        points = rows if cloud.is_whole else np.searchsorted(cloud.rows, rows.astype(np.int32))
        return Clicks(points, document.click[rows], document.mark[rows])

    def _spread(self, state: State, clicks: Clicks, guess: bool, progress: Progress) -> list[Semantics]:
        """Each tile's classes, before corrections."""
        survey, document = self._survey, state.document
        if not document.uses_given:
            return pipeline.propagate_tiles(survey, clicks, document.classes, guess, progress)

        def loaded(i: int, local: Clicks) -> Semantics:
            owns = survey.tiles[i].owns
            given, own = part_of(document.given, self._parts.rows[i]), local.point < owns
            label = patched(given, survey.analyses[i].supervoxel(slice(owns)), local.point[own], local.label[own])
            return Semantics(label, (label > 0).astype(np.float32))

        tiles = enumerate(zip(survey.clicks_by_tile(clicks), self._parts.revisions(document, "given"), strict=False))
        return [self._memory.recall(("loaded", i), (local.key, given), loaded, i, local) for i, (local, given) in tiles]

    def _classed(self, state: State, semantics: list[Semantics]) -> list[Classed]:
        """Each part's classes, with the corrections. The labels so far matter only where they are locked."""
        document, parts = state.document, self._parts

        def in_part(i: int) -> Classed:
            own = document.part(parts.rows[i])
            count = len(own.given)
            labels = state.labels.part(parts.rows[i]) if document.locked else Labels.blank(count)
            if i < parts.tiles:
                return classed(own, labels, semantics[i].label, semantics[i].confidence)
            return classed(own, labels, own.given if own.uses_given else filled(count), filled(count, 0, np.float32))

        edits = parts.revisions(document, "click", "given", "fixed_class", "fixed_object")
        locks = parts.revisions(state.labels, "semantic", "instance") if document.locked else repeat(None)
        return [
            self._memory.recall(("classed", i), (key, document.uses_given, document.locked), in_part, i)
            for i, key in enumerate(zip([*semantics, None], edits, locks, strict=False))
        ]
