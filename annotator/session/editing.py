"""Every edit that a session offers. Each is one step of its history."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from annotator.model import class_changes, edits
from annotator.model.classes import ClassList, LabelClass, default_colour
from annotator.model.document import State
from annotator.model.errors import CorepaintError
from annotator.model.history import History
from annotator.model.labels import Group
from annotator.model.neighbours import nearest_seed
from annotator.model.scan import Scan
from annotator.session.method import Method
from annotator.session.opening import CLICK_REACH

ClassRef = str | int | LabelClass
"""A class by name, by id or itself."""
Objects = int | Iterable[int]


class Editing:
    """The editing half of `Session`. `rows` are always row numbers of the scan, or a mask over them."""

    scan: Scan
    state: State
    history: History

    @property
    def method(self) -> Method:
        raise NotImplementedError

    @property
    def classes(self) -> ClassList:
        return self.state.document.classes

    def undo(self) -> bool:
        """Take back the last edit. False if there was none."""
        return self._arrive(self.history.undo(self.state))

    def redo(self) -> bool:
        return self._arrive(self.history.redo(self.state))

    def click(self, xyz: ArrayLike, label: ClassRef, new_object: bool = False) -> int:
        """Say that the point nearest to `xyz`, in source coordinates, is of this class. Returns its row."""
        row = self.nearest(xyz)
        self.paint([row], label, new_object)
        return row

    def nearest(self, xyz: ArrayLike) -> int:
        """The row of the point nearest to a place in source coordinates."""
        place, cloud = np.asarray(xyz, np.float64), self.method.cloud
        if place.shape != (3,):
            raise CorepaintError(f"{self.scan.path}: a place needs three coordinates")
        row = cloud.grid.nearest(cloud.frame.to_local(place), CLICK_REACH)
        if row < 0:
            raise CorepaintError(f"{self.scan.path}: the click at {tuple(place.tolist())} is far from any point")
        return row

    def paint(self, rows: ArrayLike, label: ClassRef, new_object: bool = False) -> None:
        """Click many points at once. With `new_object`, they are one object, apart from every other so marked."""
        self._edit("Paint", edits.paint(self.state, self._rows(rows), self._class(label).id, new_object))

    def erase(self, rows: ArrayLike) -> None:
        self._edit("Erase", edits.erase(self.state, self._rows(rows)))

    def assign(self, rows: ArrayLike, label: ClassRef | None) -> None:
        """Fix the class of exactly these points; None keeps them unlabelled. Nothing spreads from them."""
        entry = None if label is None else self._class(label)
        self._edit("Change class" if entry else "Delete", edits.assign(self.state, self._rows(rows), entry))

    def set_class(self, objects: Objects, label: ClassRef) -> None:
        self._edit("Change class", edits.set_class(self.state, _ids(objects), self._class(label)))

    def delete(self, objects: Objects) -> None:
        """Leave the points of these objects unlabelled."""
        self._edit("Delete", edits.set_class(self.state, _ids(objects), None))

    def merge(self, objects: Iterable[int]) -> int:
        """Join objects into the first of them, whose id is returned."""
        ids = _ids(objects)
        self._edit("Merge", edits.merge(self.state, ids))
        return ids[0]

    def absorb(self, objects: Objects) -> None:
        """Make scraps part of what they touch most, preferring an object of their own class."""
        self._edit("Absorb", edits.absorb(self.state, _ids(objects), self.method.cloud.grid))

    def split(self, target: int, seeds: Sequence[int]) -> list[int]:
        """Cut an object into one part for each seed, a row of it. Returns the parts' ids, largest first."""
        edits.existing(self.state, [target])
        rows, chosen, features = self.state.labels.rows_of(target), self._rows(seeds), self.method.features
        if len(chosen) < 2 or not np.isin(chosen, rows).all():
            raise CorepaintError(f"splitting object {target} needs two or more of its own points")
        offsets = None if features is None else features.offset[rows]
        points = np.nan_to_num(self.method.cloud.points[rows])
        return self._split(target, nearest_seed(points, offsets, np.searchsorted(rows, chosen)))

    def split_off(self, target: int, rows: ArrayLike) -> list[int]:
        """Cut an object in two: those of its points that are among `rows`, and the rest."""
        return self._split(target, np.isin(self.state.labels.rows_of(target), self._rows(rows)))

    def move_points(self, rows: ArrayLike, target: int) -> None:
        self._edit("Move points", edits.move(self.state, self._rows(rows), target))

    def new_object(self, rows: ArrayLike, label: ClassRef) -> int:
        """Make one object of exactly these points. Returns its id."""
        state, new = edits.create(self.state, self._rows(rows), self._class(label))
        self._edit("New object", state)
        return new

    def accept(self, objects: Objects) -> None:
        """Mark objects as reviewed. They stay exactly as they are, and painting passes over them."""
        self._edit("Accept", edits.accept(self.state, _ids(objects)))

    def reopen(self, objects: Objects) -> None:
        """Mark objects as not reviewed."""
        self._set("Reopen", accepted=self.state.document.accepted - set(_ids(objects)))

    def release(self, rows: ArrayLike) -> None:
        """Hand corrected or accepted points back to the method."""
        self._edit("Release", edits.release(self.state, self._rows(rows)))

    def hide(self, *, classes: Iterable[ClassRef] = (), objects: Objects = (), on: bool = True) -> None:
        hidden, group = self.state.document.hidden, self._group(classes, objects)
        self._set("Hide" if on else "Show", hidden=hidden | group if on else hidden - group, solo=Group())

    def solo(self, *, classes: Iterable[ClassRef] = (), objects: Objects = ()) -> None:
        """Show only these; with none, end solo."""
        self._set("Solo", solo=self._group(classes, objects))

    def show_all(self) -> None:
        self._set("Show all", hidden=Group(), solo=Group())

    def lock(self, *, classes: Iterable[ClassRef] = (), objects: Objects = (), on: bool = True) -> None:
        """Locked points keep their labels, whatever the user or the method does."""
        locked, group = self.state.document.locked, self._group(classes, objects)
        self._set("Lock" if on else "Unlock", locked=locked | group if on else locked - group)

    def mark_done(self, done: bool = True) -> None:
        self._set("Mark as done" if done else "Mark as not done", done=done)

    def add_class(
        self, name: str, colour: tuple[int, int, int] | None = None, has_instances: bool = True
    ) -> LabelClass:
        new = class_changes.unused_class_id(self.classes, self.state.document.former)
        entry = LabelClass(new, name.strip(), colour or default_colour(new), has_instances)
        self._edit_classes("Add class", [*self.classes, entry])
        return entry

    def edit_class(self, label: ClassRef, **changes: Any) -> None:
        """Change a class's `name`, `colour` or `has_instances`. Its id stays."""
        old = self._class(label)
        self._edit_classes("Edit class", [replace(e, id=e.id, **changes) if e == old else e for e in self.classes])

    def remove_class(self, label: ClassRef, heir: ClassRef | None = None) -> None:
        """Remove a class. Its points pass to `heir`, or become unlabelled."""
        old, new = self._class(label), None if heir is None else self._class(heir)
        if old == new:
            raise CorepaintError(f"the class {old.name!r} cannot take its own place")
        self._edit_classes("Remove class", [e for e in self.classes if e != old], {old.id: new.id if new else 0})

    def use_classes(self, classes: ClassList) -> None:
        """Switch to another list. Labels follow by name, and classes in use that it lacks are added to it."""
        self._edit("Change class list", class_changes.switched(self.state, classes))

    def _edit_classes(self, name: str, entries: list[LabelClass], heirs: Mapping[int, int] | None = None) -> None:
        self._edit(name, class_changes.edited(self.state, ClassList(tuple(entries)), heirs or {}))

    def _split(self, target: int, part: np.ndarray) -> list[int]:
        state, ids = edits.split(self.state, target, part)
        self._edit("Split", state)
        return ids

    def _set(self, name: str, **values: Any) -> None:
        self._edit(name, replace(self.state, document=replace(self.state.document, **values)))

    def _edit(self, name: str, state: State, amend: bool = False) -> None:
        if self.history.record(name, self.state, state, amend):
            self.state = state

    def _arrive(self, state: State | None) -> bool:
        self.state = state or self.state
        return state is not None

    def _class(self, label: ClassRef) -> LabelClass:
        try:
            if isinstance(label, str):
                return self.classes.named(label)
            return self.classes.with_id(label.id if isinstance(label, LabelClass) else int(label))
        except CorepaintError as error:
            raise CorepaintError(f"{self.scan.path}: {error}") from None

    def _group(self, classes: Iterable[ClassRef], objects: Objects) -> Group:
        labels = [classes] if isinstance(classes, str) else classes
        chosen = edits.existing(self.state, _ids(objects))
        return Group(frozenset(self._class(label).id for label in labels), frozenset(entry.id for entry in chosen))

    def _rows(self, rows: ArrayLike) -> np.ndarray:
        """Sorted rows, each once, of points that have a position."""
        array = np.atleast_1d(rows)
        if array.dtype == bool and array.shape == (len(self.scan),):
            array = np.flatnonzero(array)
        if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= len(self.scan)):
            raise CorepaintError(f"{self.scan.path}: rows must be whole numbers from 0 to {len(self.scan) - 1}")
        array = np.unique(array).astype(np.intp)
        if not (array := array[self.scan.finite[array]]).size:
            raise CorepaintError(f"{self.scan.path}: no points were given")
        return array


def _ids(objects: Objects) -> list[int]:
    return [int(i) for i in objects] if isinstance(objects, Iterable) else [int(objects)]
