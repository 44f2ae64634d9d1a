"""Corrections that act on the selection, or on the object under review."""

from collections.abc import Iterable
from functools import partial

from annotator.model.classes import LabelClass
from annotator.session import Session
from annotator.ui.workbench import Selection, Workbench

PAINTING = ("paint", "new_object", "erase")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def name_of(session: Session, target: int) -> str:
    """Such as "chair 12"."""
    class_id = session.state.labels.objects[target].class_id
    return f"{next((entry.name for entry in session.classes if entry.id == class_id), 'object')} {target}"


def describe(session: Session, row: int) -> str:
    """What a point is."""
    labels, document = session.state.labels, session.state.document
    entry = next((entry for entry in session.classes if entry.id == labels.semantic[row]), None)
    if entry is None:
        return "unlabelled"
    target = int(labels.instance[row])
    parts = [name_of(session, target), count(labels.objects[target].size, "point")] if target else [entry.name]
    parts.append("accepted" if target in document.accepted else f"{labels.confidence[row]:.0%} sure")
    if target in document.locked.objects or entry.id in document.locked.classes:
        parts.append("locked")
    return " · ".join(parts)


def choose_class(bench: Workbench, entry: LabelClass) -> None:
    """Give the class to what is selected. With nothing selected, or while painting, load the brush with it."""
    if bench.options.tool not in PAINTING and bench.targets:
        bench.set_options(class_id=entry.id)
        relabel(bench, entry)
    else:
        bench.set_options(class_id=entry.id, tool="new_object" if bench.options.tool == "new_object" else "paint")


def select_all(bench: Workbench) -> None:
    """The objects that are not hidden."""
    state = bench.session.state
    if bench.options.tool in PAINTING:
        bench.set_options(tool="object")
    group, is_solo = state.document.solo or state.document.hidden, bool(state.document.solo)
    listed = {o.id: o.id in group.objects or o.class_id in group.classes for o in state.labels.objects.values()}
    bench.select(Selection(tuple(i for i, is_listed in listed.items() if is_listed == is_solo)))


def relabel(bench: Workbench, entry: LabelClass) -> None:
    objects, rows = bench.targets.objects, bench.targets.rows
    what = name_of(bench.session, objects[0]) if len(objects) == 1 else _amount(bench.targets)
    if bench.edit(lambda s: s.set_class(objects, entry) if objects else s.assign(rows, entry), Selection()):
        bench.say(f"Changed {what} to {entry.name}")


def delete(bench: Workbench) -> None:
    targets = bench.targets
    if bench.edit(
        lambda s: s.delete(targets.objects) if targets.objects else s.assign(targets.rows, None), Selection()
    ):
        bench.say(f"Removed the labels of {_amount(targets)}")


def merge(bench: Workbench, objects: Iterable[int]) -> None:
    """The largest object takes in the others."""
    known = bench.session.state.labels.objects
    ordered = sorted(set(objects), key=lambda target: (-known[target].size, target))
    if bench.reviewing in ordered:
        bench.reviewing = ordered[0]
    if bench.edit(lambda session: session.merge(ordered), Selection()):
        bench.say(f"Merged {len(ordered)} objects into {name_of(bench.session, ordered[0])}")


def absorb(bench: Workbench) -> None:
    session, objects, row = bench.session, bench.targets.objects, int(bench.target_rows[0])
    what = name_of(session, objects[0])
    if bench.edit(lambda s: s.absorb(objects), Selection()):
        gone = set(objects) - session.state.labels.objects.keys()
        host = describe(session, row).partition(" · ")[0]
        bench.say(f"{what} is now part of {host}" if len(objects) == 1 else f"Absorbed {count(len(gone), 'object')}")


def new_object(bench: Workbench) -> None:
    """Of the selected points' commonest class, if that has objects; else of the brush's class."""
    session, rows = bench.session, bench.target_rows
    semantic = session.state.labels.semantic[rows]
    usual = (e for e in session.classes if e.has_instances and 2 * (semantic == e.id).sum() > len(rows))
    entry = next(usual, bench.label_class)
    if bench.edit(lambda s: s.new_object(rows, entry), Selection()):
        bench.say(f"Made a new {entry.name} of {count(len(rows), 'point')}")


def accept(bench: Workbench) -> None:
    objects = bench.targets.objects
    bench.edit(lambda session: session.accept(objects), Selection())


def reopen(bench: Workbench) -> None:
    bench.edit(lambda session: session.reopen(bench.targets.objects))


def release(bench: Workbench) -> None:
    bench.edit(lambda session: session.release(bench.target_rows), Selection())


def hide(bench: Workbench) -> None:
    bench.edit(lambda session: session.hide(objects=bench.targets.objects), Selection())


def solo(bench: Workbench) -> None:
    """The selected objects, else the brush's class; a second time, everything again."""
    if bench.reviewing is not None:
        bench.surroundings = not bench.surroundings
        bench.refresh()
    elif bench.session.state.document.solo:
        bench.edit(Session.solo)
    elif bench.selection.objects:
        bench.edit(partial(Session.solo, objects=bench.selection.objects), Selection())
    else:
        bench.edit(partial(Session.solo, classes=[bench.label_class]))


def lock(bench: Workbench) -> None:
    objects = bench.targets.objects
    on = not bench.session.state.document.locked.objects.issuperset(objects)
    bench.edit(lambda session: session.lock(objects=objects, on=on))


def undo(bench: Workbench) -> None:
    name = bench.session.history.undo_name
    if name and bench.edit(Session.undo):
        bench.say(f"Undid: {name.lower()}")


def redo(bench: Workbench) -> None:
    name = bench.session.history.redo_name
    if name and bench.edit(Session.redo):
        bench.say(f"Redid: {name.lower()}")


def _amount(selection: Selection) -> str:
    return count(len(selection.objects), "object") if selection.objects else count(len(selection.rows), "point")
