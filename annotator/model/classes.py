"""The classes that a user labels with."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotator.model.errors import CorepaintError


@dataclass(frozen=True)
class LabelClass:
    id: int
    """Positive; 0 means unlabelled everywhere."""
    name: str
    colour: tuple[int, int, int]
    has_instances: bool = True


@dataclass(frozen=True)
class ClassList:
    classes: tuple[LabelClass, ...]

    def __iter__(self) -> Iterator[LabelClass]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    def named(self, name: str) -> LabelClass:
        for entry in self.classes:
            if entry.name.casefold() == name.strip().casefold():
                return entry
        raise CorepaintError(f"unknown class {name!r}")
