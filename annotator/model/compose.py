"""Lay the user's corrections over a prediction, and keep the ids that the user already knows."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from annotator.model.document import FREE, Document, State
from annotator.model.labels import Labels, member, with_values

SLIVER = 0.25
"""What is left of a predicted object beside a fixed one is no object of its own below this share."""
_BLOCK = 1 << 19


@dataclass(frozen=True, eq=False)
class Held:
    """The points whose labels the method may not change: corrected, accepted or locked ones."""

    rows: np.ndarray
    semantic: np.ndarray
    instance: np.ndarray
    """0 where only the class is held."""


def held_points(state: State, propagated: np.ndarray) -> Held:
    document, labels = state.document, state.labels
    settled = document.settled_class
    if document.uses_given:
        settled = np.where((document.fixed_class == FREE) & (propagated != document.given), FREE, settled)
    locked = document.locked.mask(labels)
    locked[document.clicked] &= labels.semantic[document.clicked] == document.click[document.clicked]
    rows = np.flatnonzero((settled != FREE) | locked)
    fixed = settled[rows] != FREE
    semantic = np.where(fixed, settled[rows], labels.semantic[rows])
    instance = document.fixed_object[rows] * fixed
    instance = np.where((instance == 0) & locked[rows], labels.instance[rows], instance)
    return Held(rows, semantic, instance)


def made_to_fit(labels: Labels, document: Document) -> Labels:
    """Another document's labels, changed just enough not to contradict this one while the method runs."""
    settled = document.settled_class
    semantic = np.where(settled != FREE, settled, labels.semantic)
    semantic = with_values(
        semantic * member(semantic, document.known), document.clicked, document.click[document.clicked]
    )
    void = np.isin(labels.instance, np.unique(document.fixed_object)) | (semantic != labels.semantic)
    instance = np.where(
        (document.fixed_object > 0) & (semantic == settled), document.fixed_object, labels.instance * ~void
    )
    return replace(labels, semantic=semantic, instance=instance * member(semantic, document.things))


def patched(given: np.ndarray, supervoxel: np.ndarray, clicked: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Loaded classes, where each click takes over the points of its supervoxel that share its point's old class."""
    if not len(clicked):
        return given.copy()
    patch = supervoxel.astype(np.int64) * (int(given.max()) + 1) + given
    # A click that agrees with the loaded class speaks first, and so protects its patch.
    order = np.argsort(label != given[clicked], kind="stable")
    patches, first = np.unique(patch[clicked[order]], return_index=True)
    place = np.searchsorted(patches, patch).clip(max=len(patches) - 1)
    return np.where(patches[place] == patch, label[order][first][place], given)


def compose(state: State, held: Held, predicted: Labels) -> Labels:
    """The labels to show next. `predicted` has the held classes already, and objects numbered in any way."""
    in_object = held.instance > 0
    rows, ids = held.rows[in_object], held.instance[in_object]
    free = predicted.instance
    if len(rows):
        free = free.copy()
        free[rows] = 0
    reserved = set(np.flatnonzero(np.bincount(ids)).tolist())
    overlaps = _overlaps(free, state.labels.instance)
    sizes = np.bincount(overlaps[0], overlaps[2], int(predicted.instance.max()) + 1)
    sizes[0] = 0
    new_id = _inherited_ids(overlaps, sizes, reserved)
    waiting = (sizes > 0) & (new_id == 0)
    hosts = _hosts(state, predicted.instance[rows], ids, sizes * waiting, free) if len(rows) else {}
    taken = reserved | set(overlaps[1].tolist()) | state.document.named_objects
    unused = (i for i in count(1) if i not in taken)
    for part in np.flatnonzero(waiting).tolist():
        new_id[part] = hosts[part] if part in hosts else next(unused)

    instance, confidence = new_id[free], predicted.confidence
    if len(rows):
        instance[rows] = ids
        trust = np.zeros(int(instance.max()) + 1, np.float32)
        trust[ids] = state.labels.confidence[rows]
        trust[list(state.document.accepted & reserved)] = 1
        confidence = np.where(member(instance, frozenset(reserved)), trust[instance], confidence)
    core = np.where(instance > 0, predicted.core, 0) if len(rows) else predicted.core
    return Labels(predicted.semantic, instance, confidence, predicted.objectness, core)


def _overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Three rows: an id in `first`, an id in `second` and how many points have both; largest first."""
    width = int(second.max()) + 1
    keys, counts = [], []
    for start in range(0, len(first), _BLOCK):
        a, b = first[start : start + _BLOCK], second[start : start + _BLOCK]
        runs = np.flatnonzero(np.r_[True, (a[1:] != a[:-1]) | (b[1:] != b[:-1])])
        key, length = a[runs] * np.int64(width) + b[runs], np.diff(runs, append=len(a))
        pairs, shared = _tallied(key, length)
        keys.append(pairs)
        counts.append(shared)
    pairs, shared = _tallied(np.concatenate(keys), np.concatenate(counts))
    return np.array([*np.divmod(pairs, width), shared])[:, np.argsort(-shared, kind="stable")]


def _tallied(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, and the sum of each one's counts."""
    if keys.max() < _BLOCK:
        table = np.bincount(keys, counts).astype(np.int64)
        return np.flatnonzero(table), table[table > 0]
    distinct, place = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(place, counts).astype(np.int64)


def _inherited_ids(overlaps: np.ndarray, sizes: np.ndarray, reserved: set[int]) -> np.ndarray:
    """For each predicted object, the id of the earlier object that it continues; 0 if it is new."""
    new_id, taken, old_sizes = np.zeros(len(sizes), np.int32), {0, *reserved}, np.bincount(overlaps[1], overlaps[2])
    for part, old, shared in overlaps.T.tolist():
        if part and not new_id[part] and old not in taken and 2 * shared >= min(sizes[part], old_sizes[old]):
            new_id[part] = old
            taken.add(old)
    return new_id


def _hosts(state: State, covered: np.ndarray, ids: np.ndarray, sizes: np.ndarray, free: np.ndarray) -> dict[int, int]:
    """Where slivers go: into the corrected object that they border, or nowhere (0) if it is accepted or locked."""
    document = state.document
    clicked = set(free[document.clicked].tolist())
    hosts: dict[int, int] = {}
    for part, host, shared in _overlaps(covered, ids).T.tolist():
        if part in hosts or not 0 < sizes[part] < SLIVER * (sizes[part] + shared):
            continue
        known = state.labels.objects.get(host)
        locked = host in document.locked.objects or (known and known.class_id in document.locked.classes)
        if not locked and host not in document.accepted:
            hosts[part] = host
        elif part not in clicked:
            hosts[part] = 0
    return hosts
