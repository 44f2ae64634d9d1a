"""Runs `annotator.model.compose` over a scan's parts, passing over those that are already as they should be."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from annotator.model.compose import Classed, Meeting, Numbering, composed, meeting, numbering
from annotator.model.document import State
from annotator.model.labels import Labels
from annotator.model.layers import Rows, filled, prepare_copies
from annotator.session.parts import Parts
from ml.memory import Memory

if TYPE_CHECKING:
    from ml.instances.splitting import Split

_CHANGING = ("semantic", "instance", "confidence", "core")


class Composer:
    def __init__(self, parts: Parts, objectness: np.ndarray) -> None:
        self._parts, self._objectness, self._memory = parts, objectness, Memory()

    def compose(self, state: State, classes: list[Classed], found: "Split") -> Labels:
        """The labels to show next, given each part's classes and the objects that were found in them."""
        parts, memory = self._parts, self._memory
        sources = list(zip(classes, [*found.tiles, None], strict=False))
        revisions = parts.revisions(state.labels, *_CHANGING)

        @lru_cache(1)
        def piece(i: int) -> np.ndarray:
            return found.piece(i) if i < parts.tiles else filled(len(classes[i].semantic))

        def met(i: int) -> Meeting:
            return meeting(classes[i], piece(i), state.labels, parts.rows[i])

        meetings = [memory.recall(("met", i), (source, revisions[i]), met, i) for i, source in enumerate(sources)]
        # The points that the method does not see have one piece, which is no object.
        whole, sure = np.pad(found.whole, (0, 1)), np.pad(found.confidence, (0, 1))
        numbers = numbering(state, meetings, found.starts[: len(sources)], whole, sure)

        def changes() -> Iterator[tuple[Rows, Labels]]:
            for i, (start, end) in enumerate(
                zip(found.starts[: len(sources)], [*found.starts[1:], None], strict=False)
            ):
                own = Numbering(numbers.ids[start:end], numbers.confidence[start:end], numbers.trust)
                tables = own.ids, own.confidence, own.trust[list(meetings[i].trust)]
                key = sources[i], found.span, [table.tobytes() for table in tables]
                if memory.get(("shown", i)) != (key, revisions[i]):
                    new = composed(classes[i], piece(i), found.core(i) if i < parts.tiles else piece(i), own)
                    # The next state will most likely have these labels, so keep what is known of them.
                    revisions[i] = (object(),) * len(_CHANGING)
                    memory["shown", i] = key, revisions[i]
                    if parts.tiles > 1:
                        memory["met", i] = (sources[i], revisions[i]), meeting(classes[i], piece(i), new)
                    yield parts.rows[i], new

        is_first = ("shown", 0) not in memory
        labels = state.labels.amended(changes(), self._objectness)
        parts.declare(labels, _CHANGING, revisions)
        if is_first and len(parts.rows) > 1:
            prepare_copies(labels.instance)
        return labels
