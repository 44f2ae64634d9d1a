"""What the user did to a scan. Predictions are derived from it and never change it."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from annotator.model.classes import ClassList
from annotator.model.labels import Group, Labels
from annotator.model.layers import ALL, Rows, Sparse, filled, part_of

if TYPE_CHECKING:
    from collections.abc import Iterator

FREE = -1
"""The `fixed_class` of a point that is left to the method."""

LAYERS = ("click", "mark", "given", "fixed_class", "fixed_object")
"""The per-point arrays of a document."""


@dataclass(frozen=True)
class FormerClass:
    """A class as it was before it was renamed or removed, so that the folder's other scans can follow."""

    id: int
    name: str
    now: int
    """The id that its points have today; 0 if they are unlabelled."""


@dataclass(frozen=True, eq=False)
class Document:
    """Never changed in place: an edit makes a new document that shares the arrays it leaves alone."""

    click: Sparse
    """The class painted on each point; 0 for none."""
    mark: Sparse
    """The number of a "new object" click; 0 for a plain one."""
    given: np.ndarray
    """Classes loaded from a field. They take the place of propagation if `uses_given`."""
    fixed_class: np.ndarray
    """The class that a correction gave the point (0 is "stay unlabelled"), or FREE."""
    fixed_object: np.ndarray
    """The object that a correction put the point in; 0 leaves that to the method.

    Where the class is FREE, the object was loaded with `given`, and holds until a click changes the point's class.
    """
    classes: ClassList
    units: str
    up: str
    former: tuple[FormerClass, ...] = ()
    uses_given: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that differ from their defaults."""
    accepted: frozenset[int] = frozenset()
    hidden: Group = field(default_factory=Group)
    solo: Group = field(default_factory=Group)
    locked: Group = field(default_factory=Group)
    done: bool = False

    @classmethod
    def blank(cls, points: int, classes: ClassList, units: str, up: str) -> "Document":
        none, unclicked = filled(points), Sparse.blank(points)
        return cls(unclicked, unclicked, none, filled(points, FREE), none, classes, units, up)

    def part(self, rows: Rows) -> "Document":
        return replace(self, **{name: part_of(getattr(self, name), rows) for name in LAYERS})

    @property
    def clicked(self) -> np.ndarray:
        """Rows of the painted points."""
        return self.click.rows

    @property
    def things(self) -> frozenset[int]:
        """The classes that have instances."""
        return frozenset(entry.id for entry in self.classes if entry.has_instances)

    @property
    def known(self) -> frozenset[int]:
        """All class ids, and 0."""
        return frozenset({0, *(entry.id for entry in self.classes)})

    @property
    def settled_class(self) -> np.ndarray:
        """`fixed_class`, with the classes of loaded objects filled in."""
        if not self.uses_given:
            return self.fixed_class
        return np.where((self.fixed_class == FREE) & (self.fixed_object > 0), self.given, self.fixed_class)

    @property
    def named_objects(self) -> frozenset[int]:
        """Objects that the document refers to by id."""
        return self.accepted | self.hidden.objects | self.solo.objects | self.locked.objects


@dataclass(frozen=True, eq=False)
class State:
    """A document with the labels shown for it."""

    document: Document
    labels: Labels
    stale: bool
    """The method has yet to run on this document."""

    def unused_ids(self) -> "Iterator[int]":
        """Ids for new objects, lowest first."""
        taken = self.labels.objects.keys() | self.document.named_objects
        return (i for i in count(1) if i not in taken)

    def part(self, rows: Rows) -> "State":
        return State(self.document.part(rows), self.labels.part(rows), self.stale)

    def visible(self, rows: Rows = ALL) -> np.ndarray:
        """Mask of the `rows` that hiding and solo leave on show."""
        document = self.document
        return document.solo.mask(self.labels, rows) if document.solo else ~document.hidden.mask(self.labels, rows)
