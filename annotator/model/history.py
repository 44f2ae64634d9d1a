"""Undo and redo: one step a gesture, stored as a difference."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from annotator.model.compose import made_to_fit
from annotator.model.document import LAYERS, Document, State
from annotator.model.labels import Labels
from annotator.model.layers import ALL, Rows, differences, with_values

LABEL_BUDGET = 16_000_000
"""Points of labels kept for instant undo. Steps further back have their labels computed again."""


@dataclass
class _Step:
    """What turns one state into its neighbour."""

    name: str
    patches: dict[str, tuple[np.ndarray, np.ndarray]]
    values: dict[str, Any]
    labels: Labels | None
    stale: bool

    @classmethod
    def between(cls, name: str, source: Document, target: State) -> "_Step":
        step = cls(name, {}, {}, target.labels, target.stale)
        for key in (field.name for field in fields(Document)):
            old, new = getattr(source, key), getattr(target.document, key)
            if old is new:
                continue
            if key not in LAYERS:
                if old != new:
                    step.values[key] = new
            elif len(rows := differences(old, new)):
                step.patches[key] = rows.astype(np.int32), new[rows]
        return step

    def applied_to(self, state: State) -> State:
        layers = {key: with_values(getattr(state.document, key), *patch) for key, patch in self.patches.items()}
        document = replace(state.document, **{**layers, **self.values})
        if self.labels is None:
            return State(document, made_to_fit(state.labels, document, self._reach(state)), stale=True)
        return State(document, self.labels, self.stale)

    def _reach(self, state: State) -> Rows:
        """The rows whose labels may contradict the document after this step."""
        if self.values.keys() & {"classes", "uses_given"}:
            return ALL
        rows = np.concatenate([np.zeros(0, np.int32), *(rows for rows, _ in self.patches.values())])
        ids = np.union1d(state.labels.instance[rows], self.patches.get("fixed_object", (None, rows[:0]))[1])
        return np.union1d(rows, state.labels.rows_of(*ids[ids > 0].tolist()))


class History:
    def __init__(self) -> None:
        self._past: list[_Step] = []
        self._future: list[_Step] = []

    @property
    def undo_name(self) -> str | None:
        return self._past[-1].name if self._past else None

    @property
    def redo_name(self) -> str | None:
        return self._future[-1].name if self._future else None

    def record(self, name: str, before: State, after: State, amend: bool = False) -> bool:
        """Add a step, unless nothing changed. `amend` extends the last step instead, if it has the same name."""
        step = _Step.between(name, after.document, before)
        if not step.patches and not step.values and before.stale == after.stale and before.labels is after.labels:
            return False
        if amend and self.undo_name == name and not self._future:
            last = self._past.pop()
            step = _Step.between(name, after.document, last.applied_to(before))
        self._future.clear()
        _push(self._past, step)
        return True

    def undo(self, state: State) -> State | None:
        return _travel(state, self._past, self._future)

    def redo(self, state: State) -> State | None:
        return _travel(state, self._future, self._past)


def _travel(state: State, source: list[_Step], sink: list[_Step]) -> State | None:
    if not source:
        return None
    step = source.pop()
    reached = step.applied_to(state)
    _push(sink, _Step.between(step.name, reached.document, state))
    return reached


def _push(stack: list[_Step], step: _Step) -> None:
    """The bottom step always keeps its labels: they may come from a model that is gone."""
    stack.append(step)
    if step.labels is not None:
        kept = LABEL_BUDGET // len(step.labels.semantic)
        if len(stack) > kept + 1:
            stack[-kept - 1].labels = None
