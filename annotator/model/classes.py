"""The classes that a user labels with."""

import colorsys
import difflib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annotator.model.errors import CorepaintError

MAX_CLASS_ID = 2**31 - 1


def name_key(name: str) -> str:
    """What is left of a name without letter case, spacing and the way its accents are encoded."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def default_colour(class_id: int) -> tuple[int, int, int]:
    """A colour far in hue from those of neighbouring ids."""
    red, green, blue = colorsys.hsv_to_rgb(class_id * 0.618034 % 1, 0.65, 0.95 - 0.2 * (class_id % 2))
    return round(255 * red), round(255 * green), round(255 * blue)


@dataclass(frozen=True)
class LabelClass:
    id: int
    """Positive; 0 means unlabelled everywhere."""
    name: str
    colour: tuple[int, int, int]
    has_instances: bool = True

    def __post_init__(self) -> None:
        if not name_key(self.name):
            raise CorepaintError("a class needs a name")
        if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in self.name):
            raise CorepaintError(f"the class name {self.name!r} holds a line break or a control character")
        if not 1 <= self.id <= MAX_CLASS_ID:
            raise CorepaintError(f"class {self.name!r} has id {self.id}; ids run from 1 (0 means unlabelled)")
        if len(self.colour) != 3 or not all(0 <= part <= 255 for part in self.colour):
            raise CorepaintError(f"the colour of class {self.name!r} is not three numbers from 0 to 255")


@dataclass(frozen=True)
class ClassList:
    classes: tuple[LabelClass, ...]

    def __post_init__(self) -> None:
        if not self.classes:
            raise CorepaintError("a class list needs at least one class")
        for entry in self.classes:
            if (other := self._by_name[name_key(entry.name)]).id != entry.id:
                raise CorepaintError(f"two classes are named {other.name!r}")
            if (other := self._by_id[entry.id]) != entry:
                raise CorepaintError(f"classes {entry.name!r} and {other.name!r} both have id {entry.id}")
        if len(self._by_id) < len(self.classes):
            raise CorepaintError("a class is listed twice")

    @cached_property
    def _by_name(self) -> dict[str, LabelClass]:
        return {name_key(entry.name): entry for entry in self.classes}

    @cached_property
    def _by_id(self) -> dict[int, LabelClass]:
        return {entry.id: entry for entry in self.classes}

    def __iter__(self) -> Iterator[LabelClass]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    def named(self, name: str) -> LabelClass:
        """The class of this name, whatever its letter case and spacing."""
        if entry := self._by_name.get(name_key(name)):
            return entry
        if close := difflib.get_close_matches(name_key(name), self._by_name, n=1):
            raise CorepaintError(f"unknown class {name!r}; did you mean {self._by_name[close[0]].name!r}?")
        listed = ", ".join(entry.name for entry in self.classes[:25]) + (", ..." if len(self) > 25 else "")
        raise CorepaintError(f"unknown class {name!r}; the classes are {listed}")

    def with_id(self, class_id: int) -> LabelClass:
        if entry := self._by_id.get(class_id):
            return entry
        raise CorepaintError(f"no class has id {class_id}")

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"id": int(c.id), "name": c.name, "colour": list(map(int, c.colour)), "has_instances": c.has_instances}
            for c in self.classes
        ]

    @classmethod
    def from_json(cls, data: Any) -> "ClassList":
        """The inverse of `to_json`."""
        if not isinstance(data, list):
            raise CorepaintError("the classes are not a list")
        classes = []
        for item in data:
            match item:
                case {"id": int(id), "name": str(name), "colour": [int(r), int(g), int(b)], "has_instances": bool(has)}:
                    classes.append(LabelClass(id, name, (r, g, b), has))
                case _:
                    raise CorepaintError("each class needs an id, a name, a colour and has_instances")
        return cls(tuple(classes))
