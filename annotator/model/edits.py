"""Clicks and corrections. Each takes a state and returns the next one.

A click is evidence for the method, so it leaves the labels stale. A correction fixes the labels of its own
points for good, takes effect at once and touches no other object.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from annotator.model.classes import LabelClass
from annotator.model.document import FREE, Document, State
from annotator.model.errors import CorepaintError
from annotator.model.grid import Grid
from annotator.model.labels import Group, LabelledObject, Labels
from annotator.model.layers import filled, with_values
from annotator.model.neighbours import touching


def paint(state: State, rows: np.ndarray, class_id: int, new_object: bool = False) -> State:
    """Click `rows`, except those that are accepted or locked. A corrected point gives way only under the brush."""
    document = state.document
    rows = _outside(state, rows, _sealed(document), "accepted or locked; reopen or unlock it to paint there")
    if not new_object:
        rows = rows[document.click[rows] != class_id]
    if not len(rows):
        return state
    document = replace(
        _released(document, rows[document.part(rows).settled_class != class_id]),
        click=with_values(document.click, rows, class_id),
        mark=with_values(document.mark, rows, document.mark.max() + 1 if new_object else 0),
    )
    return State(document, state.labels, stale=True)


def erase(state: State, rows: np.ndarray) -> State:
    """Remove the clicks among `rows`."""
    document = state.document
    rows = rows[document.click[rows] != 0]
    if not len(rows):
        return state
    rows = _outside(state, rows, _sealed(document), "accepted or locked; reopen or unlock it to erase there")
    document = replace(document, click=with_values(document.click, rows, 0), mark=with_values(document.mark, rows, 0))
    return State(document, state.labels, stale=True)


def assign(state: State, rows: np.ndarray, entry: LabelClass | None) -> State:
    """Fix the class of `rows`, or keep them unlabelled. The method finds the objects among them."""
    rows = _unlocked(state, rows)
    class_id = entry.id if entry else 0
    same = state.labels.semantic[rows] == class_id
    state = _fix(state, rows[~same], class_id, 0)
    document = _with_class(_pruned(state), rows[same], class_id)
    return State(document, state.labels, state.stale or bool(entry and entry.has_instances and not same.all()))


def set_class(state: State, objects: Iterable[int], entry: LabelClass | None) -> State:
    """Give whole objects another class, or delete them with None."""
    for chosen in _editable(state, objects):
        keeps_id = entry is not None and entry.has_instances
        state = _fix(state, state.labels.rows_of(chosen.id), entry.id if entry else 0, chosen.id if keeps_id else 0)
    return state


def merge(state: State, objects: Sequence[int]) -> State:
    """Join objects into the first, which gives its id and class."""
    chosen = _editable(state, objects)
    if len(chosen) < 2:
        raise CorepaintError("merging needs at least two objects")
    return _fix(state, state.labels.rows_of(*objects), chosen[0].class_id, chosen[0].id)


def move(state: State, rows: np.ndarray, target: int) -> State:
    """Put `rows` into an object."""
    (chosen,) = _editable(state, [target])
    return _fix(state, np.union1d(_unlocked(state, rows), state.labels.rows_of(target)), chosen.class_id, target)


def absorb(state: State, objects: Iterable[int], grid: Grid) -> State:
    """Give each object to what it touches most: an object of its own class if there is one, else anything labelled."""
    waiting = {entry.id: entry for entry in _editable(state, objects)}
    for scrap in list(waiting.values()):
        labels, rows = state.labels, state.labels.rows_of(scrap.id)
        barred = state.document.locked | Group(frozenset({0}), frozenset(waiting))
        for reach in (0.08, 0.4):
            near = touching(grid, rows, reach)
            if len(near := near[~barred.mask(labels, near)]):
                break
        else:
            continue
        kin = near[(labels.semantic[near] == scrap.class_id) & (labels.instance[near] > 0)]
        near = kin if len(kin) else near
        pairs, counts = np.unique(np.c_[labels.semantic[near], labels.instance[near]], axis=0, return_counts=True)
        class_id, host = pairs[counts.argmax()].tolist()
        state = move(state, rows, host) if host else _fix(state, rows, class_id, 0)
    if waiting.keys() <= state.labels.objects.keys():
        raise CorepaintError("nothing labelled touches it")
    return state


def create(state: State, rows: np.ndarray, entry: LabelClass) -> tuple[State, int]:
    """Make one new object of `rows`."""
    if not entry.has_instances:
        raise CorepaintError(f"the class {entry.name!r} has no objects")
    new = next(state.unused_ids())
    return _fix(state, _unlocked(state, rows), entry.id, new), new


def split(state: State, target: int, part: np.ndarray) -> tuple[State, list[int]]:
    """Cut an object up by `part`, a number for each of its rows. The largest part keeps the id, and is listed first."""
    (chosen,) = _editable(state, [target])
    numbers, sizes = np.unique(part, return_counts=True)
    if len(numbers) < 2:
        raise CorepaintError(f"that leaves object {target} in one piece")
    rows, unused = state.labels.rows_of(target), state.unused_ids()
    ids = [target, *(next(unused) for _ in numbers[1:])]
    for number, new in zip(numbers[np.argsort(-sizes, kind="stable")], ids, strict=True):
        state = _fix(state, rows[part == number], chosen.class_id, new)
    return replace(state, document=replace(state.document, accepted=state.document.accepted - {target})), ids


def accept(state: State, objects: Iterable[int]) -> State:
    """Mark objects as reviewed and fix them as they are."""
    chosen = frozenset(entry.id for entry in existing(state, objects))
    document, labels, rows = _pruned(state), state.labels, state.labels.rows_of(*chosen)
    document = replace(
        _with_class(document, rows, labels.semantic[rows]),
        fixed_object=with_values(document.fixed_object, rows, labels.instance[rows]),
        accepted=document.accepted | chosen,
    )
    if (labels.confidence[rows] != 1).any():
        labels = labels.amended([(rows, replace(labels.part(rows), confidence=np.ones(len(rows), np.float32)))])
    return State(document, labels, state.stale)


def release(state: State, rows: np.ndarray) -> State:
    """Hand corrected or accepted points back to the method."""
    rows = _unlocked(state, rows)
    rows = rows[state.document.part(rows).settled_class != FREE]
    if not len(rows):
        return state
    touched = frozenset(state.labels.instance[rows].tolist())
    document = replace(_released(state.document, rows), accepted=state.document.accepted - touched)
    return State(document, state.labels, stale=True)


def existing(state: State, objects: Iterable[int]) -> list[LabelledObject]:
    """The objects with these ids, each once, in order."""
    try:
        return [state.labels.objects[i] for i in dict.fromkeys(objects)]
    except KeyError as error:
        raise CorepaintError(f"there is no object {error.args[0]}") from None


def without_lost_objects(state: State) -> State:
    """Forget what the document says of objects that no longer exist."""
    document = state.document
    lost = document.named_objects and document.named_objects - state.labels.objects.keys()
    if not lost:
        return state
    gone = Group(objects=frozenset(lost))
    document = replace(
        document,
        accepted=document.accepted - lost,
        hidden=document.hidden - gone,
        solo=document.solo - gone,
        locked=document.locked - gone,
    )
    return replace(state, document=document)


def _fix(state: State, rows: np.ndarray, class_id: int, object_id: int) -> State:
    """Give `rows` a class and an object, in the document and in the labels."""
    if not len(rows):
        return state
    document, labels = _pruned(state), state.labels
    document = replace(
        _with_class(document, rows, class_id), fixed_object=with_values(document.fixed_object, rows, object_id)
    )
    trust = float(class_id > 0)
    if object_id and object_id not in document.accepted:
        trust = float(labels.confidence[rows].mean())
    old = labels.part(rows)
    semantic, instance = filled(len(rows), class_id), filled(len(rows), object_id)
    new = Labels(semantic, instance, np.full(len(rows), trust, np.float32), old.objectness, instance * (old.core > 0))
    return without_lost_objects(State(document, labels.amended([(rows, new)]), state.stale))


def _with_class(document: Document, rows: np.ndarray, class_id: int | np.ndarray) -> Document:
    """Fix the class of `rows`. Their clicks follow, so that a clicked point always has its click's class."""
    click = np.where(document.click[rows] > 0, class_id, 0)
    return replace(
        document,
        fixed_class=with_values(document.fixed_class, rows, class_id),
        click=with_values(document.click, rows, click),
        mark=with_values(document.mark, rows[click == 0], 0),
    )


def _pruned(state: State) -> Document:
    """Loaded objects forget the points that clicks took from them: a correction is about the object as shown."""
    document = state.document
    if not document.uses_given:
        return document
    lost = (document.fixed_class == FREE) & (document.fixed_object != state.labels.instance)
    return replace(document, fixed_object=with_values(document.fixed_object, np.flatnonzero(lost), 0))


def _released(document: Document, rows: np.ndarray) -> Document:
    return replace(
        document,
        fixed_class=with_values(document.fixed_class, rows, FREE),
        fixed_object=with_values(document.fixed_object, rows, 0),
    )


def _sealed(document: Document) -> Group:
    return document.locked | Group(objects=document.accepted)


def _outside(state: State, rows: np.ndarray, group: Group, reason: str) -> np.ndarray:
    """The `rows` that are not in `group`; an error if that leaves none."""
    rows = rows[~group.mask(state.labels, rows)]
    if not len(rows):
        raise CorepaintError(f"that part of the scan is {reason}")
    return rows


def _unlocked(state: State, rows: np.ndarray) -> np.ndarray:
    return _outside(state, rows, state.document.locked, "locked; unlock it first")


def _editable(state: State, objects: Iterable[int]) -> list[LabelledObject]:
    chosen, locked = existing(state, objects), state.document.locked
    for entry in chosen:
        if entry.id in locked.objects or entry.class_id in locked.classes:
            raise CorepaintError(f"object {entry.id} is locked; unlock it first")
    return chosen
