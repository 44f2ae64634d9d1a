"""Arrays with a row for each point. They are never changed in place, so states share them."""

import weakref
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

BLOCK = 1 << 18
"""Rows that are worked on at a time, where a building's at once would take much memory."""
_LARGE, _MOST_SPARE = 1 << 23, 8

Rows = np.ndarray | slice
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Sparse:
    """Whole numbers of which nearly all are 0. It is indexed like an array."""

    count: int
    rows: np.ndarray
    """Those that are not 0, in rising order."""
    values: np.ndarray

    @classmethod
    def of(cls, array: np.ndarray) -> "Sparse":
        rows = np.flatnonzero(array != 0)
        return cls(len(array), rows, array[rows].astype(np.int32))

    @classmethod
    def blank(cls, count: int) -> "Sparse":
        return cls(count, np.zeros(0, np.intp), np.zeros(0, np.int32))

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: Any) -> np.ndarray:
        if isinstance(rows, slice):
            start, end, step = rows.indices(self.count)
            dense, within = np.zeros(end - start, np.int32), slice(*self.rows.searchsorted([start, end]))
            dense[self.rows[within] - start] = self.values[within]
            return dense[::step]
        if not len(self.rows):
            return np.zeros(np.shape(rows), np.int32)
        place = np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1)
        return self.values[place] * (self.rows[place] == rows)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def max(self) -> int:
        return int(self.values.max(initial=0))

    def changed(self, rows: np.ndarray, values: ArrayLike) -> "Sparse":
        merged = np.union1d(self.rows, rows)
        new = self[merged]
        new[merged.searchsorted(rows)] = values
        return Sparse(self.count, merged[new != 0], new[new != 0])


Layer = TypeVar("Layer", np.ndarray, Sparse)


def blocks(count: int, size: int = 1 << 15) -> list[slice]:
    """Runs of rows that fit the processor's cache."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def filled(count: int, value: int = 0, dtype: DTypeLike = np.int32) -> np.ndarray:
    """A read-only array of one value, which takes no memory."""
    return np.broadcast_to(np.array(value, dtype), (count,))


def part_of(layer: Layer, rows: Rows) -> Layer:
    """`rows` are `ALL`, or in rising order."""
    if isinstance(rows, slice):
        return layer
    if isinstance(layer, Sparse):
        place = rows.searchsorted(layer.rows.astype(rows.dtype))
        found = np.flatnonzero(place < len(rows))
        found = found[rows[place[found]] == layer.rows[found]]
        return Sparse(len(rows), place[found], layer.values[found])
    return layer[: len(rows)] if layer.strides == (0,) else layer.take(rows)


def with_values(layer: Layer, rows: np.ndarray, values: ArrayLike) -> Layer:
    """`layer` with `rows` set to `values`: a copy, or the layer itself if nothing would change."""
    if np.all(layer[rows] == values):
        return layer
    if isinstance(layer, Sparse):
        return layer.changed(rows, values)
    changed = copy_of(layer)
    changed[rows] = values
    return changed


def differences(old: Layer, new: Layer) -> np.ndarray:
    """The rows in which two layers differ."""
    if old is new:
        return np.zeros(0, np.intp)
    if isinstance(old, Sparse):
        rows = np.union1d(old.rows, new.rows)
        return rows[old[rows] != new[rows]]
    return np.concatenate([b.start + np.flatnonzero(old[b] != new[b]) for b in blocks(len(old), BLOCK)])


def member(ids: np.ndarray, chosen: frozenset[int]) -> np.ndarray:
    """Mask of the `ids` that are among `chosen`."""
    if len(chosen) == 1:
        return ids == next(iter(chosen))
    return np.isin(ids, list(chosen)) if chosen else np.zeros(len(ids), bool)


def count_ids(ids: np.ndarray) -> int:
    """How many different ids above 0 there are."""
    found = set()
    for rows in blocks(len(ids), BLOCK):
        block = ids[rows]
        found.update(np.unique(block[np.r_[True, block[1:] != block[:-1]]]).tolist())
    return sum(i > 0 for i in found)


class _Spare(list[np.ndarray]):
    """Memory of one size that is no longer in use. It lasts for as long as any of that size is."""

    def keep(self, memory: np.ndarray) -> None:
        if len(self) < _MOST_SPARE:
            self.append(memory)


_spare: weakref.WeakValueDictionary[int, _Spare] = weakref.WeakValueDictionary()


def copy_of(array: np.ndarray) -> np.ndarray:
    """A large copy reuses the memory of a dropped one: to get it from the system takes longer than the copying."""
    if array.nbytes < _LARGE:
        return array.copy()
    spare = _spare.setdefault(array.nbytes, _Spare())
    try:
        memory = spare.pop()
    except IndexError:
        memory = np.empty(array.nbytes, np.uint8)
    copy = np.frombuffer(memory.data, array.dtype)  # Views of this keep it alive, rather than just `memory`.
    weakref.finalize(copy, spare.keep, memory)
    copy[:] = array
    return copy


def prepare_copies(array: np.ndarray) -> None:
    """Get the memory for the next copies of a large array now, so that the first edits are as quick as later ones."""
    if array.nbytes >= _LARGE:
        spare = _spare.setdefault(array.nbytes, _Spare())
        spare.extend(np.ones(array.nbytes, np.uint8) for _ in range(_MOST_SPARE - len(spare)))


def drop_spare_memory() -> None:
    for spare in list(_spare.values()):
        spare.clear()
