"""The labels that the user sees, and the objects in them."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

_BLOCK = 1 << 19


def filled(count: int, value: int = 0, dtype: DTypeLike = np.int32) -> np.ndarray:
    """A read-only array of one value, which takes no memory."""
    return np.broadcast_to(np.array(value, dtype), (count,))


def with_values(array: np.ndarray, rows: np.ndarray, values: ArrayLike) -> np.ndarray:
    """`array` with `rows` set to `values`: a copy, or the array itself if nothing would change."""
    if np.all(array[rows] == values):
        return array
    changed = array.copy()
    changed[rows] = values
    return changed


def member(ids: np.ndarray, chosen: frozenset[int]) -> np.ndarray:
    """Mask of the `ids` that are among `chosen`."""
    return np.isin(ids, list(chosen)) if chosen else np.zeros(len(ids), bool)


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

    @cached_property
    def objects(self) -> dict[int, LabelledObject]:
        count = int(self.instance.max(initial=0)) + 1
        sizes, trust, label = np.zeros(count, np.int64), np.zeros(count), np.zeros(count, np.int64)
        for start in range(0, len(self.instance), _BLOCK):  # A building's points at once would take much memory.
            rows = start + np.flatnonzero(self.instance[start : start + _BLOCK])
            ids = self.instance[rows].astype(np.intp)
            sizes += np.bincount(ids, minlength=count)
            trust += np.bincount(ids, self.confidence[rows], count)
            label[ids] = self.semantic[rows]
        return {
            int(i): LabelledObject(int(i), int(label[i]), int(sizes[i]), float(trust[i] / sizes[i]))
            for i in np.flatnonzero(sizes)
        }

    @cached_property
    def class_sizes(self) -> dict[int, int]:
        """Points in each class that occurs."""
        ids, sizes = np.unique(self.semantic[self.semantic > 0], return_counts=True)
        return dict(zip(ids.tolist(), sizes.tolist(), strict=True))

    def rows_of(self, *objects: int) -> np.ndarray:
        return np.flatnonzero(member(self.instance, frozenset(objects)))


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

    def mask(self, labels: Labels) -> np.ndarray:
        return member(labels.semantic, self.classes) | member(labels.instance, self.objects)
