"""The labels that the user sees, and the objects in them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from annotator.model.layers import ALL, BLOCK, Rows, blocks, copy_of, count_ids, filled, member, part_of

_Census = dict[tuple[int, int], tuple[int, float]]
"""For each object and class that occur together: the number of points, and the sum of their confidence."""


def runs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and lengths of the runs in which neither array changes. In most files, they are long."""
    starts = np.flatnonzero(np.r_[True, (first[1:] != first[:-1]) | (second[1:] != second[:-1])])
    return starts, np.diff(starts, append=len(first))


@dataclass(frozen=True)
class LabelledObject:
    id: int
    class_id: int
    size: int
    """Number of points."""
    confidence: float


@dataclass(frozen=True, eq=False)
class Labels:
    """One row for each row of the scan. The arrays are shared between states, so they are read-only."""

    semantic: np.ndarray
    instance: np.ndarray
    confidence: np.ndarray
    objectness: np.ndarray
    core: np.ndarray

    def __post_init__(self) -> None:
        for array in self.arrays().values():
            array.flags.writeable = False

    @classmethod
    def blank(cls, count: int) -> "Labels":
        none = filled(count)
        return cls(none, none, filled(count, 0, np.float32), none, none)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def part(self, rows: Rows) -> "Labels":
        if isinstance(rows, slice):
            return self
        rows = rows.astype(np.intp, copy=False)
        return Labels(*(part_of(array, rows) for array in self.arrays().values()))

    def amended(self, changes: Iterable[tuple[Rows, "Labels"]], objectness: np.ndarray | None = None) -> "Labels":
        """With other labels in some sets of rows, which do not overlap. An array is copied only if it changes.

        Objectness is the same whatever the user does, so it is replaced as a whole or not at all.
        """
        arrays, census = self.arrays(), dict(self._census) if "_census" in vars(self) else None
        for rows, new in changes:
            rows = rows if isinstance(rows, slice) else rows.astype(np.intp, copy=False)
            old = replace(self, objectness=filled(len(self.semantic))).part(rows)
            for name, values in new.arrays().items():
                if name == "objectness" or np.array_equal(values, getattr(old, name)):
                    continue
                if isinstance(rows, slice):
                    arrays[name], census = values, None
                else:
                    arrays[name] = arrays[name] if arrays[name].flags.writeable else copy_of(arrays[name])
                    arrays[name][rows] = values
            if census is not None and not isinstance(rows, slice):
                _add(_add(census, old._census, -1), new._census)
        labels = Labels(**arrays | ({} if objectness is None else {"objectness": objectness}))
        vars(labels).update({} if census is None else {"_census": census})
        return labels

    @cached_property
    def objects(self) -> dict[int, LabelledObject]:
        found = sorted(self._census.items())
        return {i: LabelledObject(i, class_id, size, trust / size) for (i, class_id), (size, trust) in found if i}

    @cached_property
    def class_sizes(self) -> dict[int, int]:
        """Points in each class that occurs."""
        sizes: Counter[int] = Counter()
        for (_, class_id), (size, _) in self._census.items():
            sizes[class_id] += size
        return {class_id: size for class_id, size in sorted(sizes.items()) if class_id}

    @cached_property
    def cores(self) -> int:
        return count_ids(self.core)

    @cached_property
    def _census(self) -> _Census:
        if self.semantic.strides == (0,) and self.instance.strides == (0,) and not self.instance[:1].any():
            return {(0, int(class_id)): (len(self.semantic), 0.0) for class_id in self.semantic[:1]}
        census: _Census = {}
        for rows in blocks(len(self.instance), BLOCK):
            instance, semantic, trust = self.instance[rows], self.semantic[rows], self.confidence[rows]
            at, lengths = runs(instance, semantic)
            keys, place = np.unique(instance[at].astype(np.int64) << 32 | semantic[at], return_inverse=True)
            sizes, sums = (np.bincount(place, v).tolist() for v in (lengths, np.add.reduceat(trust, at, dtype=float)))
            _add(census, {divmod(k, 1 << 32): (int(n), s) for k, n, s in zip(keys.tolist(), sizes, sums, strict=True)})
        return census

    def rows_of(self, *objects: int) -> np.ndarray:
        """The window asks for the same ones many times over, so the last answer is kept."""
        chosen, (asked, rows) = frozenset(objects), vars(self).get("_asked", (None, None))
        if asked != chosen:
            parts = blocks(len(self.instance), BLOCK)
            rows = np.concatenate([b.start + np.flatnonzero(member(self.instance[b], chosen)) for b in parts])
            rows.flags.writeable, vars(self)["_asked"] = False, (chosen, rows)
        return rows


@dataclass(frozen=True)
class Group:
    """Whole classes and single objects, as they are hidden, shown alone or locked."""

    classes: frozenset[int] = frozenset()
    objects: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.classes or self.objects)

    def __or__(self, other: "Group") -> "Group":
        return Group(self.classes | other.classes, self.objects | other.objects)

    def __sub__(self, other: "Group") -> "Group":
        return Group(self.classes - other.classes, self.objects - other.objects)

    def mask(self, labels: Labels, rows: Rows = ALL) -> np.ndarray:
        mask = np.zeros(len(labels.semantic if isinstance(rows, slice) else rows), bool)
        for ids, chosen in ((labels.semantic, self.classes), (labels.instance, self.objects)):
            if chosen:
                mask |= member(ids[rows], chosen)
        return mask


def _add(census: _Census, other: _Census, sign: int = 1) -> _Census:
    for key, (size, trust) in other.items():
        before = census.pop(key, (0, 0.0))
        if before[0] + sign * size:
            census[key] = before[0] + sign * size, before[1] + sign * trust
    return census
