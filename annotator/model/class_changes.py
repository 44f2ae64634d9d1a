"""Changing the class list without losing labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from annotator.model.classes import ClassList, LabelClass, name_key
from annotator.model.document import FormerClass, State
from annotator.model.edits import without_lost_objects
from annotator.model.labels import Group
from annotator.model.layers import member, with_values


def used_classes(state: State) -> set[int]:
    document = state.document
    layers = (document.click.values, document.given, document.fixed_class)
    return {int(i) for layer in layers for i in np.unique(layer[layer > 0])} | state.labels.class_sizes.keys()


def unused_class_id(classes: Iterable[LabelClass], former: Iterable[FormerClass]) -> int:
    """A removed class's id is never given out again: other scans of the folder may still hold it."""
    return max([0, *(entry.id for entry in classes), *(entry.id for entry in former)]) + 1


def edited(state: State, classes: ClassList, heirs: Mapping[int, int]) -> State:
    """Take an edited list, whose ids mean what they did. A removed class passes to its heir, else to none."""
    names = {entry.id: entry.name for entry in classes}
    old = state.document.classes
    now = {entry.id: entry.id if entry.id in names else heirs.get(entry.id, 0) for entry in old}
    former = [replace(entry, now=now.get(entry.now, entry.now)) for entry in state.document.former]
    former += [FormerClass(entry.id, entry.name, now[entry.id]) for entry in old if names.get(entry.id) != entry.name]
    return _renumbered(state, classes, tuple(dict.fromkeys(former)), now)


def adopted(state: State, classes: ClassList, former: tuple[FormerClass, ...]) -> State:
    """Move work to a folder's list, following the renames and removals in its `former`."""
    if classes == state.document.classes:
        return replace(state, document=replace(state.document, former=former))
    found = {entry.id: successor(classes, former, entry.name, entry.id) for entry in state.document.classes}
    classes, now = _completed(state, classes, former, found)
    return _renumbered(state, classes, former, now)


def switched(state: State, classes: ClassList) -> State:
    """Move work to an unrelated list. A class is matched by its name, else by a name that it used to have."""
    old, former = state.document.classes, state.document.former
    if classes == old:
        return state
    by_name = {name_key(entry.name): entry.id for entry in classes}
    by_former = {entry.id: by_name.get(name_key(entry.name)) for entry in reversed(former) if entry.id == entry.now}
    found = {entry.id: by_name.get(name_key(entry.name), by_former.get(entry.id)) for entry in old}
    classes, now = _completed(state, classes, former, found)
    former = tuple(replace(entry, now=now.get(entry.now, 0)) for entry in former if not entry.now or now.get(entry.now))
    return _renumbered(state, classes, former, now)


def _completed(
    state: State, classes: ClassList, former: tuple[FormerClass, ...], found: dict[int, int | None]
) -> tuple[ClassList, dict[int, int]]:
    """Classes in use that were not `found` are added. Returns the list and each old id's new one."""
    entries, now, used = list(classes), {old: new or 0 for old, new in found.items()}, used_classes(state)
    for entry in state.document.classes:
        if found[entry.id] is None and entry.id in used:
            taken = {other.id for other in entries} | {other.id for other in former}
            now[entry.id] = unused_class_id(entries, former) if entry.id in taken else entry.id
            entries.append(replace(entry, id=now[entry.id]))
    return ClassList(tuple(entries)), now


def successor(classes: ClassList, former: Iterable[FormerClass], name: str, old_id: int) -> int | None:
    """Today's id of a class known by an old name and id: 0 if it was removed, None if it was never here."""
    by_name = {name_key(entry.name): entry.id for entry in classes}
    namesake = by_name.get(name_key(name))
    if namesake == old_id:
        return old_id
    heirs = [entry.now for entry in former if (entry.id, entry.name) == (old_id, name)]
    if heirs and heirs[-1] in by_name.values():
        return heirs[-1]
    return namesake or (0 if heirs else None)


def _renumbered(state: State, classes: ClassList, former: tuple[FormerClass, ...], now: dict[int, int]) -> State:
    document, labels = state.document, state.labels

    def mapped(layer: np.ndarray) -> np.ndarray:
        result = layer
        for old, new in now.items():
            if old != new:
                result = with_values(result, np.flatnonzero(layer == old), new)
        return result

    def regrouped(group: Group) -> Group:
        kept = (now.get(i) for i in group.classes)
        return Group(frozenset(i for i in kept if i) | (group.classes & {0}), group.objects)

    things = frozenset(entry.id for entry in classes if entry.has_instances)
    click, fixed_class, semantic = mapped(document.click.values), mapped(document.fixed_class), mapped(labels.semantic)
    objectless = np.flatnonzero(~member(semantic, things))
    gained = frozenset(e.id for e in document.classes if not e.has_instances and now[e.id] in things)
    stale = state.stale or bool(member(labels.semantic, gained).any())
    document = replace(
        document,
        click=with_values(document.click, document.clicked, click),
        mark=with_values(document.mark, document.clicked[click == 0], 0),
        given=mapped(document.given),
        fixed_class=fixed_class,
        fixed_object=with_values(
            document.fixed_object, np.flatnonzero(~member(mapped(document.settled_class), things)), 0
        ),
        classes=classes,
        former=former,
        hidden=regrouped(document.hidden),
        solo=regrouped(document.solo),
        locked=regrouped(document.locked),
    )
    instance = with_values(labels.instance, objectless, 0)
    if semantic is not labels.semantic or instance is not labels.instance:
        confidence = with_values(labels.confidence, np.flatnonzero(semantic == 0), 0)
        core = with_values(labels.core, objectless, 0)
        labels = replace(labels, semantic=semantic, instance=instance, confidence=confidence, core=core)
    return without_lost_objects(State(document, labels, stale))
