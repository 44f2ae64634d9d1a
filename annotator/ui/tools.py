"""What the left mouse button does. A tool gets one whole gesture, and makes at most one step of history."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from annotator.model.document import FREE
from annotator.model.layers import member
from annotator.ui import commands
from annotator.ui.workbench import Selection, Workbench
from annotator.view.camera import Pixel
from annotator.view.picking import Sight


@dataclass(frozen=True, eq=False)
class Gesture:
    sight: Sight
    path: list[Pixel]
    """One pixel for a click."""
    shift: bool
    control: bool

    @property
    def dragged(self) -> bool:
        return len(self.path) > 1

    def row(self, place: int = 0) -> int | None:
        return self.sight.row_at(self.path[place])

    def object(self, place: int = 0) -> int:
        """The object under a pixel of the path; 0 for none."""
        row = self.row(place)
        return 0 if row is None else int(self.sight.picture.material.state.labels.instance[row])


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    icon: str
    key: str
    hint: str
    use: Callable[[Workbench, Gesture], None]
    trail: Literal["brush", "lasso", "box", "line"] | None
    """How a drag is drawn. Without a trail, dragging orbits."""


def _brushed(bench: Workbench, gesture: Gesture) -> np.ndarray:
    return gesture.sight.under_stroke(gesture.path, bench.options.brush, bench.options.through)


def _paint(bench: Workbench, gesture: Gesture) -> None:
    row, entry = gesture.row(), bench.label_class
    rows = _brushed(bench, gesture) if gesture.dragged else np.array([] if row is None else [row], np.intp)
    if not len(rows):
        return
    if gesture.control and row is not None:
        bench.set_options(class_id=int(bench.session.state.labels.semantic[row]) or entry.id)
        return
    corrected = bench.session.state.document.fixed_class[rows[0]] not in (FREE, entry.id)
    new_object = entry.has_instances and (gesture.shift or bench.options.tool == "new_object")
    if bench.edit(lambda session: session.paint(rows, entry, new_object)) and corrected and not gesture.dragged:
        bench.say(
            "You corrected this part, so a click does not spread here. Right-click to change its class or release it"
        )


def _erase(bench: Workbench, gesture: Gesture) -> None:
    if len(rows := _brushed(bench, gesture)):
        bench.edit(lambda session: session.erase(rows))


def _select_object(bench: Workbench, gesture: Gesture) -> None:
    target, chosen = gesture.object(), bench.targets.objects
    if not (gesture.shift or gesture.control):
        bench.select(Selection((target,) if target else ()))
    elif target:
        bench.select(Selection(tuple(i for i in chosen if i != target) if target in chosen else (*chosen, target)))


def _select_points(find: Callable[[Workbench, Gesture], np.ndarray]) -> Callable[[Workbench, Gesture], None]:
    def select(bench: Workbench, gesture: Gesture) -> None:
        rows = find(bench, gesture)
        before = bench.target_rows if bench.selection else bench.selection.rows
        if gesture.shift or gesture.control:
            rows = np.union1d(before, rows) if gesture.shift else np.setdiff1d(before, rows)
        bench.select(Selection(rows=rows))

    return select


def _lassoed(bench: Workbench, gesture: Gesture) -> np.ndarray:
    return (
        gesture.sight.inside_polygon(gesture.path, bench.options.through) if gesture.dragged else np.zeros(0, np.intp)
    )


def _boxed(bench: Workbench, gesture: Gesture) -> np.ndarray:
    (left, top), (right, bottom) = gesture.path[0], gesture.path[-1]
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return gesture.sight.inside_polygon(corners, bench.options.through) if gesture.dragged else np.zeros(0, np.intp)


def _supervoxels(bench: Workbench, gesture: Gesture) -> np.ndarray:
    sight, row = gesture.sight, gesture.row()
    features = sight.picture.material.features
    if features is None:
        bench.say("Supervoxels are not ready yet")
    if features is None or row is None:
        return np.zeros(0, np.intp)
    along = gesture.dragged or bench.options.through
    touched = sight.under_stroke(gesture.path, 4, bench.options.through) if along else [row]
    rows = np.flatnonzero(member(features.supervoxel, frozenset(features.supervoxel[touched].tolist())))
    return rows[sight.picture.shows(rows)]


def _merge(bench: Workbench, gesture: Gesture) -> None:
    """A line merges the objects at its ends, and those of their class that it crosses."""
    labels = bench.session.state.labels
    objects = {gesture.object(), *([gesture.object(-1)] if gesture.dragged else bench.targets.objects)} - {0}
    if gesture.dragged:
        classes = {labels.objects[target].class_id for target in objects}
        crossed = np.unique(labels.instance[gesture.sight.rows_along(gesture.path)]).tolist()
        objects |= {target for target in crossed if target and labels.objects[target].class_id in classes}
    if len(objects) > 1:
        commands.merge(bench, objects)
    else:
        bench.select(Selection(tuple(objects) if gesture.object() else ()))
        bench.say("Now click the object to merge it with" if bench.selection else "There is no object here")


def _split(bench: Workbench, gesture: Gesture) -> None:
    labels, seed, row = bench.session.state.labels, bench.options.seed, gesture.row()
    if gesture.dragged:
        crossed = labels.instance[gesture.sight.rows_along(gesture.path)]
        crossed = crossed[crossed > 0]
        wanted = [target for target in bench.targets.objects if target in crossed]
        if not len(crossed):
            return bench.say("Draw the line across an object")
        target = wanted[0] if wanted else int(np.bincount(crossed).argmax())
        side = gesture.sight.left_of(gesture.path, labels.rows_of(target))
        done = bench.edit(lambda session: session.split_off(target, side), Selection())
    elif row is None or not (target := int(labels.instance[row])):
        return bench.say("There is no object here")
    elif seed is None or labels.instance[seed] != target or seed == row:
        bench.set_options(seed=row)
        return bench.say(f"Now click the other part of {commands.name_of(bench.session, target)}")
    else:
        done = bench.edit(lambda session: session.split(target, [seed, row]), Selection())
    if done:
        bench.say(f"Split {commands.name_of(bench.session, target)} in two")


def _move(bench: Workbench, gesture: Gesture) -> None:
    """Give the selected points to the clicked object; or brush points into the selected or first touched object."""
    session, chosen = bench.session, bench.selection
    if gesture.dragged:
        target, rows = chosen.objects[0] if chosen.objects else gesture.object(), _brushed(bench, gesture)
        rows = rows[~member(session.state.labels.instance[rows], session.state.document.accepted)]
    else:
        target, rows = gesture.object(), chosen.rows
    if not target:
        bench.say("Start on the object that should get the points")
    elif not len(rows):
        bench.select(Selection((target,)))
        bench.say(f"Now brush over the points that belong to {commands.name_of(session, target)}")
    elif bench.edit(lambda s: s.move_points(rows, target), None if gesture.dragged else Selection()):
        bench.say(f"Moved {commands.count(len(rows), 'point')} to {commands.name_of(session, target)}")


_THEN = "Shift adds, Ctrl subtracts. Then press a class's key, Delete, O or G."
TOOLS = (
    Tool(
        "paint",
        "Paint",
        "brush",
        "B",
        "Click a point or drag to label it. Right-drag orbits, the wheel zooms.",
        _paint,
        "brush",
    ),
    Tool(
        "new_object",
        "New-object click",
        "map-marker-plus",
        "N",
        "Click once on each of two touching objects to keep them apart.",
        _paint,
        "brush",
    ),
    Tool("erase", "Erase", "eraser", "E", "Click or drag over clicks to remove them.", _erase, "brush"),
    Tool(
        "object",
        "Select objects",
        "cursor-default",
        "V",
        "Click an object; Shift adds. Then press a class's key, M, Delete or Enter.",
        _select_object,
        None,
    ),
    Tool(
        "brush",
        "Select by brush",
        "selection-ellipse",
        "S",
        f"Brush over points. {_THEN}",
        _select_points(_brushed),
        "brush",
    ),
    Tool("lasso", "Select by lasso", "lasso", "L", f"Draw around points. {_THEN}", _select_points(_lassoed), "lasso"),
    Tool("box", "Select by box", "selection-drag", "R", f"Drag a box. {_THEN}", _select_points(_boxed), "box"),
    Tool(
        "supervoxel",
        "Select supervoxels",
        "puzzle",
        "U",
        f"Click or drag over patches. {_THEN}",
        _select_points(_supervoxels),
        "line",
    ),
    Tool("merge", "Merge", "call-merge", "M", "Drag from one object to another, or click both.", _merge, "line"),
    Tool(
        "split", "Split", "content-cut", "X", "Click each part of an object, or draw a line through it.", _split, "line"
    ),
    Tool(
        "move",
        "Move points to an object",
        "tray-arrow-down",
        "G",
        "Drag outwards from an object to extend it, or click the object that gets the selected points.",
        _move,
        "brush",
    ),
)
TOOL = {tool.name: tool for tool in TOOLS}


def take_up(bench: Workbench, name: str) -> None:
    """Choose a tool. With several objects selected, Merge acts at once instead."""
    if name == "merge" and len(bench.selection.objects) > 1:
        commands.merge(bench, bench.selection.objects)
        return
    bench.set_options(tool=name, seed=None)
    if name in commands.PAINTING and bench.selection:
        bench.select(Selection())
