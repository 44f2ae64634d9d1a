"""Lay the user's corrections over a prediction, and keep the ids that the user already knows.

A scan is composed in parts, so that a click costs only the parts that it changes. The method finds pieces of objects
in each. A part's `Meeting` tells how they lie among the objects so far; from all of those follows one `Numbering`.
"""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from annotator.model.document import FREE, Document, State
from annotator.model.labels import Labels, runs
from annotator.model.layers import ALL, BLOCK, Rows, blocks, filled, member, part_of, with_values

SLIVER = 0.25
"""What is left of a predicted object beside a fixed one is no object of its own below this share."""


@dataclass(frozen=True, eq=False)
class Classed:
    """The classes of some points, with what the user said of them."""

    semantic: np.ndarray
    trust: np.ndarray
    held: np.ndarray
    """The places of the points that are in a corrected, accepted or locked object."""
    held_by: np.ndarray
    """The id of that object."""
    clicked: np.ndarray


@dataclass(frozen=True, eq=False)
class Meeting:
    """The tables have three rows: a piece, an object's id, and how many points have both."""

    free: np.ndarray
    """With the objects so far. Held points count as piece 0."""
    covered: np.ndarray
    """With the objects that hold points."""
    clicked: np.ndarray
    """The pieces with a click on a free point."""
    trust: dict[int, float]
    """The confidence so far of each object that holds points."""


@dataclass(frozen=True, eq=False)
class Numbering:
    ids: np.ndarray
    """Of each piece."""
    confidence: np.ndarray
    """Of each piece."""
    trust: np.ndarray
    """By id, the confidence of the objects that hold points."""


def classed(document: Document, labels: Labels, predicted: np.ndarray, trust: np.ndarray) -> Classed:
    """What the user said of a point outranks the method."""
    clicks, settled = document.click, document.settled_class
    if document.uses_given:
        settled = np.where((document.fixed_class == FREE) & (predicted != document.given), FREE, settled)
    locked = document.locked.mask(labels)
    locked[clicks.rows] &= labels.semantic[clicks.rows] == clicks.values
    rows = np.flatnonzero((settled != FREE) | locked)
    fixed = settled[rows] != FREE
    semantic = np.where(fixed, settled[rows], labels.semantic[rows])
    instance = document.fixed_object[rows] * fixed
    instance = np.where((instance == 0) & locked[rows], labels.instance[rows], instance)
    label = with_values(with_values(predicted, rows, semantic), clicks.rows, clicks.values)
    return Classed(
        label, with_values(trust, rows, semantic > 0), rows[instance > 0], instance[instance > 0], clicks.rows
    )


def made_to_fit(labels: Labels, document: Document, rows: Rows) -> Labels:
    """Another document's labels, changed just enough in `rows` not to contradict this one while the method runs."""
    old, document = labels.part(rows), document.part(rows)
    settled = document.settled_class
    semantic = np.where(settled != FREE, settled, old.semantic)
    semantic = with_values(semantic * member(semantic, document.known), document.clicked, document.click.values)
    void = np.isin(old.instance, np.unique(document.fixed_object)) | (semantic != old.semantic)
    instance = np.where(
        (document.fixed_object > 0) & (semantic == settled), document.fixed_object, old.instance * ~void
    )
    return labels.amended(
        [(rows, replace(old, semantic=semantic, instance=instance * member(semantic, document.things)))]
    )


def patched(given: np.ndarray, supervoxel: np.ndarray, clicked: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Loaded classes, where each click takes over the points of its supervoxel that share its point's old class."""
    if not len(clicked):
        return given
    patch = supervoxel.astype(np.int64) * (int(given.max()) + 1) + given
    # A click that agrees with the loaded class speaks first, and so protects its patch.
    order = np.argsort(label != given[clicked], kind="stable")
    patches, first = np.unique(patch[clicked[order]], return_index=True)
    place = np.searchsorted(patches, patch).clip(max=len(patches) - 1)
    return np.where(patches[place] == patch, label[order][first][place], given).astype(np.int32)


def meeting(part: Classed, piece: np.ndarray, old: Labels, rows: Rows = ALL) -> Meeting:
    """`rows` are those of the part in `old`."""
    free, covered = with_values(piece, part.held, 0), _overlaps(piece[part.held], part.held_by)
    trust = np.zeros(covered[1].max(initial=0) + 1, np.float32)
    trust[part.held_by] = old.confidence[part.held if isinstance(rows, slice) else rows[part.held]]
    held = dict(zip(covered[1].tolist(), trust[covered[1]].tolist(), strict=True))
    return Meeting(_overlaps(free, part_of(old.instance, rows)), covered, np.unique(free[part.clicked]), held)


def numbering(
    state: State, meetings: list[Meeting], starts: np.ndarray, whole: np.ndarray, sure: np.ndarray
) -> Numbering:
    """`whole` is each piece's predicted object, and `sure` the confidence in it. A part's pieces follow its start."""

    def joined(tables: list[np.ndarray]) -> np.ndarray:
        piece, ids, shared = np.concatenate(tables, axis=1)
        return _table(whole[piece + starts.repeat([table.shape[1] for table in tables])], ids, shared)

    document, overlaps = state.document, joined([m.free for m in meetings])
    trust = {i: value for m in meetings for i, value in m.trust.items()}
    trust |= dict.fromkeys(document.accepted & trust.keys(), 1.0)
    sizes = np.bincount(overlaps[0], overlaps[2], int(whole.max()) + 1)
    sizes[0] = 0
    new_id = _inherited_ids(overlaps, sizes, set(trust))
    waiting, hosts = (sizes > 0) & (new_id == 0), {}
    if trust and waiting.any():
        clicked = whole[np.concatenate([m.clicked + start for m, start in zip(meetings, starts, strict=True)])]
        hosts = _hosts(state, joined([m.covered for m in meetings]), sizes * waiting, set(clicked.tolist()))
    taken = trust.keys() | set(overlaps[1].tolist()) | document.named_objects
    unused = (i for i in count(1) if i not in taken)
    for part in np.flatnonzero(waiting).tolist():
        new_id[part] = hosts[part] if part in hosts else next(unused)
    by_id, ids = np.full(max([int(new_id.max()), *trust]) + 1, np.nan, np.float32), new_id[whole]
    by_id[list(trust)] = list(trust.values())
    return Numbering(ids, np.where(np.isnan(by_id[ids]), sure, by_id[ids]), by_id)


def composed(part: Classed, piece: np.ndarray, core: np.ndarray, numbers: Numbering) -> Labels:
    """The labels to show next, but for objectness. `numbers` are those of this part's pieces."""
    instance, confidence = np.empty(len(piece), np.int32), np.empty(len(piece), np.float32)
    sure = np.append(np.float32(0), numbers.confidence[1:])
    for block in blocks(len(piece), BLOCK):
        index = piece[block].astype(np.intp)
        instance[block], confidence[block] = numbers.ids[index], sure[index] + part.trust[block] * (index == 0)
    instance[part.held], confidence[part.held] = part.held_by, numbers.trust[part.held_by]
    return Labels(part.semantic, instance, confidence, filled(len(piece)), core * (instance > 0))


def _overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    tables = [np.zeros((3, 0), np.int64)]
    for rows in blocks(len(first), 2 * BLOCK):
        a, b = first[rows], second[rows]
        at, lengths = runs(a, b)
        tables.append(_table(a[at], b[at], lengths))
    return tables[-1] if len(tables) <= 2 else _table(*np.concatenate(tables, axis=1))


def _table(first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Three rows: each distinct pair of ids, and the sum of its counts; largest first."""
    width = int(second.max(initial=0)) + 1
    keys = first * np.int64(width) + second
    if keys.max(initial=0) < 20 * len(keys):
        pairs = np.flatnonzero(shared := np.bincount(keys, counts))
        shared = shared[pairs]
    else:
        pairs, place = np.unique(keys, return_inverse=True)
        shared = np.bincount(place, counts)
    return np.array([*np.divmod(pairs, width), shared], np.int64)[:, np.argsort(-shared, kind="stable")]


def _inherited_ids(overlaps: np.ndarray, sizes: np.ndarray, reserved: set[int]) -> np.ndarray:
    """For each predicted object, the id of the earlier object that it continues; 0 if it is new."""
    parts, olds, shared = overlaps
    enough = (parts > 0) & (2 * shared >= np.minimum(sizes[parts], np.bincount(olds, shared)[olds]))
    new_id, taken = [0] * len(sizes), {0, *reserved}
    for part, old in zip(parts[enough].tolist(), olds[enough].tolist(), strict=True):
        if not new_id[part] and old not in taken:
            new_id[part] = old
            taken.add(old)
    return np.array(new_id, np.int32)


def _hosts(state: State, covered: np.ndarray, sizes: np.ndarray, clicked: set[int]) -> dict[int, int]:
    """Where slivers go: into the corrected object that they border, or nowhere (0) if it is accepted or locked."""
    document = state.document
    hosts: dict[int, int] = {}
    for part, host, shared in covered[:, sizes[covered[0]] > 0].T.tolist():
        if part in hosts or sizes[part] >= SLIVER * (sizes[part] + shared):
            continue
        known = state.labels.objects.get(host)
        locked = host in document.locked.objects or (known and known.class_id in document.locked.classes)
        if not locked and host not in document.accepted:
            hosts[part] = host
        elif part not in clicked:
            hosts[part] = 0
    return hosts
