"""From a state to its labels. Only the parts of a scan that an edit reaches are worked on again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from annotator.model.compose import Classed, Meeting, Numbering, classed, composed, meeting, numbering, patched
from annotator.model.document import FREE, State
from annotator.model.labels import Labels
from annotator.model.layers import ALL, Rows, differences, filled, part_of, prepare_copies
from annotator.session.cloud import Cloud
from ml import pipeline
from ml.inputs import Clicks, Progress, Semantics, Settings
from ml.memory import Memory

if TYPE_CHECKING:
    from ml.survey import Survey

_LAYERS = ("click", "given", "fixed_class", "fixed_object")
_LABELS = ("semantic", "instance", "confidence", "core")


class Predictor:
    """A part is what one tile owns. The points that the method does not see, if there are any, are one more."""

    def __init__(self, cloud: Cloud, survey: "Survey") -> None:
        self._cloud, self._survey, self._memory = cloud, survey, Memory()
        self._parts: list[Rows] = [tile.own for tile in survey.tiles]
        if not cloud.is_whole:
            self._parts = [*(cloud.rows[rows] for rows in self._parts), np.flatnonzero(~cloud.usable)]
        if len(self._parts) == 1:
            self._parts = [ALL]
        self._owner = cloud.scatter(survey.owner, np.uint16, rest=len(survey.tiles))
        self._objectness = cloud.scatter(survey.objectness, np.int32)

    def predict(self, state: State, settings: Settings, progress: Progress) -> Labels:
        recall, clicks, tiles = self._memory.recall, self._clicks(state), len(self._survey.tiles)
        old = list(zip(*(self._revisions(name, getattr(state.labels, name)) for name in _LABELS), strict=True))
        parts = self._classed(state, self._spread(state, clicks, settings.guess, progress), old)
        semantics = [
            recall(("classes", i), parts[i], Semantics, parts[i].semantic, parts[i].trust) for i in range(tiles)
        ]
        found = pipeline.split_tiles(self._survey, semantics, clicks, state.document.classes, settings, progress)
        pieces = [*found.tiles, None][: len(parts)]

        def piece(i: int) -> np.ndarray:
            return found.piece(i) if i < tiles else filled(len(parts[i].semantic))

        def met(i: int) -> Meeting:
            return meeting(parts[i], piece(i), state.labels.part(self._parts[i]))

        meetings = [recall(("meeting", i), (part, pieces[i], old[i]), met, i) for i, part in enumerate(parts)]
        numbers = numbering(
            state,
            meetings,
            found.starts[: len(parts)],
            np.append(found.whole, 0),
            np.append(found.confidence, np.float32(0)),
        )
        ends, written = [*found.starts.tolist(), len(numbers.ids)], {}

        def changes() -> Iterator[tuple[Rows, Labels]]:
            for i, (part, rows) in enumerate(zip(parts, self._parts, strict=True)):
                own = slice(ends[i], ends[i + 1])
                ids, sure, trust = numbers.ids[own], numbers.confidence[own], numbers.trust[list(meetings[i].trust)]
                key = part, pieces[i], found.span, ids.tobytes(), sure.tobytes(), trust.tobytes()
                if self._memory.get(("written", i)) != (key, old[i]):
                    pieced = piece(i)
                    new = composed(
                        part, pieced, found.core(i) if i < tiles else pieced, Numbering(ids, sure, numbers.trust)
                    )
                    written[i] = key, meeting(part, pieced, new) if tiles > 1 else None
                    yield rows if isinstance(rows, slice) else rows.astype(np.intp), new

        labels = state.labels.amended(changes(), self._objectness)
        self._note(labels, old, written)
        if len(written) == len(parts) > 1:
            prepare_copies(labels.instance)
        return labels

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
            given, own = part_of(document.given, self._parts[i]), local.point < owns
            label = patched(given, survey.analyses[i].supervoxel(slice(owns)), local.point[own], local.label[own])
            return Semantics(label, (label > 0).astype(np.float32))

        tiles = enumerate(zip(survey.clicks_by_tile(clicks), self._revisions("given", document.given), strict=False))
        return [self._memory.recall(("loaded", i), (local.key, given), loaded, i, local) for i, (local, given) in tiles]

    def _classed(self, state: State, semantics: list[Semantics], labels: list[tuple[object, ...]]) -> list[Classed]:
        document = state.document

        def in_part(i: int) -> Classed:
            part = state.part(self._parts[i])
            if i < len(semantics):
                return classed(part, semantics[i].label, semantics[i].confidence)
            count = len(part.document.given)
            return classed(part, part.document.given if document.uses_given else filled(count), filled(count, 0, "f4"))

        layers = zip(*(self._revisions(name, getattr(document, name)) for name in _LAYERS), strict=True)
        locks = [(document.locked, revision[:2]) if document.locked else None for revision in labels]
        return [
            self._memory.recall(("classed", i), (key, document.uses_given), in_part, i)
            for i, key in enumerate(zip([*semantics, None], layers, locks, strict=False))
        ]

    def _revisions(self, name: str, layer: Any) -> list[object]:
        """A token for each part, which stays the same for as long as its rows of the layer do."""
        before, tokens = self._memory.get(name, (None, [None] * len(self._parts)))
        if before is not layer:
            changed = np.ones(len(tokens), bool)
            if before is not None and len(self._survey.tiles) > 1:
                changed = np.bincount(self._owner[differences(before, layer)], minlength=len(tokens)) > 0
            tokens = [object() if is_new else token for is_new, token in zip(changed, tokens, strict=True)]
            self._memory[name] = layer, tokens
        return tokens

    def _note(
        self, labels: Labels, old: list[tuple[object, ...]], written: dict[int, tuple[Any, Meeting | None]]
    ) -> None:
        """The next state will most likely have these labels, so keep what is known of them."""
        new = [(object(),) * len(_LABELS) if i in written else tokens for i, tokens in enumerate(old)]
        for name, tokens in zip(_LABELS, zip(*new, strict=True), strict=True):
            self._memory[name] = getattr(labels, name), list(tokens)
        for i, (key, met) in written.items():
            self._memory["written", i] = key, new[i]
            if met:
                self._memory["meeting", i] = (*key[:2], new[i]), met
