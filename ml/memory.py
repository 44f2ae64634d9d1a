"""Remembering the last answer to each question, so that a click pays only for what it changes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class Memory(dict[Hashable, tuple[Any, Any]]):
    """For each name, a key and the value that belongs to it."""

    def recall(self, name: Hashable, key: object, compute: Callable[..., _Value], *arguments: object) -> _Value:
        """`compute(*arguments)`, unless the last call of this name had an equal key."""
        found = self.get(name)
        value: _Value = found[1] if found is not None and found[0] == key else compute(*arguments)
        self[name] = key, value  # Equal keys can be dear to compare; the very same ones are not.
        return value
