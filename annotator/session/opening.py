"""Working out the state in which a scan opens."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotator.io.class_lists import read_classes
from annotator.io.click_lists import CLICKS_SUFFIX, read_clicks
from annotator.io.work import WorkFile, summary_of
from annotator.io.work_folder import SharedClasses
from annotator.io.work_format import WorkError
from annotator.model import class_changes
from annotator.model.classes import ClassList, LabelClass, name_key
from annotator.model.document import Document, FormerClass, State
from annotator.model.errors import CorepaintError
from annotator.model.frame import infer_frame
from annotator.model.labels import Labels
from annotator.model.layers import with_values
from annotator.model.neighbours import snap
from annotator.model.scan import Scan
from annotator.session import fields
from annotator.session.cloud import Cloud

DEFAULT_CLASSES = "scannet"
CLICK_REACH = 0.3
"""A click further than this from every point is a mistake, in metres."""


def first_state(
    scan: Scan,
    work: WorkFile | None,
    shared: SharedClasses | None,
    units: str | None,
    up: str | None,
    taught: ClassList | None,
) -> tuple[Cloud, State, bool]:
    """The saved work if there is any, else a blank state; and whether it is the saved work.

    Without `work`, the saved labels are passed over, but their class list and frame still hold.
    """
    state, summary = work.read() if work else None, None
    with suppress(WorkError):
        summary = summary_of(scan.path)
    frame = infer_frame(scan, units or (summary.units if summary else None), up or (summary.up if summary else None))
    if summary and not units:
        frame = replace(frame, units_from="saved work")
    if summary and not up:
        frame = replace(frame, up_from="saved work")
    cloud = Cloud(scan, frame)
    units, up, restored = cloud.frame.units, cloud.frame.up, state is not None
    if state is None:
        classes = shared.classes if shared else summary.classes if summary else scan.classes
        classes = classes or taught or read_classes(DEFAULT_CLASSES)
        state = State(Document.blank(len(scan), classes, units, up), Labels.blank(len(scan)), stale=True)
    elif (units, up) != (state.document.units, state.document.up):
        state = State(replace(state.document, units=units, up=up), state.labels, stale=True)
    if shared:
        state = class_changes.adopted(state, shared.classes, shared.former)
    return cloud, state, restored


def with_default_labels(cloud: Cloud, state: State, notes: list[str]) -> State:
    """For a scan without saved work: the click list beside it, else the labels that it was exported with."""
    scan, document = cloud.scan, state.document
    beside = scan.path.with_name(scan.path.stem + CLICKS_SUFFIX)
    if beside.is_file():
        return with_clicks(cloud, state, beside)
    if not fields.is_labelled_export(scan):
        return state
    if scan.classes is not None:
        exported = fields.reopened(scan, replace(document, classes=scan.classes))
        return class_changes.adopted(exported, document.classes, document.former)
    completed = fields.with_unnamed_classes(scan, document, "semantic")
    if completed is not document:
        notes.append(f"{scan.path.name} has classes that the class list lacks; they are named by their ids.")
    return fields.reopened(scan, completed)


def with_clicks(cloud: Cloud, state: State, path: Path) -> State:
    """Add a click list. Where two rows snap to one point, the later one counts."""
    document = state.document
    listed = read_clicks(path, _WithFormerNames(document.classes.classes, document.former))
    clicks = [click for click in listed if any(entry.id == click.class_id for entry in document.classes)]
    if not clicks:
        return state
    rows = snap(cloud.grid, cloud.frame.to_local(np.array([click.xyz for click in clicks])), CLICK_REACH)
    if (rows < 0).any():
        line = clicks[np.argmax(rows < 0)].line
        raise CorepaintError(f"{path}, line {line}: this click is far from any point of {cloud.scan.path.name}")
    marks = (document.mark.max() + 1 + np.arange(len(rows))) * [click.new_object for click in clicks]
    click = with_values(document.click, rows, [click.class_id for click in clicks])
    return State(replace(document, click=click, mark=with_values(document.mark, rows, marks)), state.labels, stale=True)


@dataclass(frozen=True)
class _WithFormerNames(ClassList):
    """Lets a click list outlive the renaming or removal of a class."""

    former: tuple[FormerClass, ...] = ()

    def named(self, name: str) -> LabelClass:
        try:
            return super().named(name)
        except CorepaintError:
            for old in reversed(self.former):
                if name_key(old.name) == name_key(name):
                    return LabelClass(old.now or old.id, old.name, (0, 0, 0))
            raise
