"""A whole run, stage by stage. Each stage skips what the work folder already holds."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ml.inputs import Category, LabelledScan, MethodError, Watcher
from ml.model import Model
from ml.teaching import classes_stage, objects_stage
from ml.teaching.clicks_stage import train_on_clicks
from ml.teaching.lessons import classes_seen_once
from ml.teaching.mma import Affinity
from ml.teaching.notebook import Notebook
from ml.teaching.objects_stage import FIRST, SECOND
from ml.teaching.plan import Plan
from ml.teaching.school import School, pupil
from ml.teaching.timetable import Period, Timetable
from ml.threads import one_blas_thread

FEWEST_SCANS = 3
_EVEN_TRUST_UNET, _EVEN_TRUST_GRAPH = 36, 8
"""With this many fully labelled rooms, a network ends halfway between its starting and its trained weights."""
_PARTLY_LABELLED = 0.1

Reader = Callable[[], LabelledScan | None]
"""Reads one scan when its turn comes. None is a scan with nothing to learn from."""


def open_school(
    start: Model, classes: Iterable[Category], plan: Plan, work: Path, watcher: Watcher, backend: str = "torch"
) -> School:
    ordered = sorted(classes, key=lambda c: c.id)
    model = pupil(start, plan, ordered).place(start.backbone.device, backend)
    return School(plan, ordered, start, model, Notebook(work), watcher)


def read_scans(school: School, readers: Sequence[Reader], period: Period) -> list[str]:
    """Returns the pages. The scans are taken in a shuffled order, in case there is no time for all."""
    numbers = [str(n) for n in np.random.default_rng(0).permutation(len(readers))]
    for number in period.each(school.lacking("scans", numbers), least=len(readers) if len(readers) < 8 else 8):
        if scan := readers[int(number)]():
            school.notebook.add(int(number), scan, school.model.architecture.cell)
        else:
            school.notebook.write("scans", number, {"tiles": np.array(0)})
    pages, unread = school.notebook.pages(), len(school.lacking("scans", numbers))
    if unread:
        school.watcher.remark(f"There was no time to read {unread} of {len(readers)} scans; allow more minutes.")
    if len(pages) < FEWEST_SCANS:
        raise MethodError(f"training needs at least {FEWEST_SCANS} labelled scans, and found {len(pages)}")
    return pages


@one_blas_thread
def teach(school: School, readers: Sequence[Reader], seconds: float) -> Model:
    plan, notebook, model = school.plan, school.notebook, school.model
    whole = Period("Reading the scans", seconds, (0, 1), school.watcher)
    pages = read_scans(school, readers, Period(whole.title, 0.2 * seconds, (0, 0.04), school.watcher))
    facts = {name: notebook.facts(name) for name in pages}
    clicked, tagged = ([name for name in pages if facts[name] == (False, has_points)] for has_points in (True, False))
    weights: dict[str, float] = {
        "Reading the scans": 4,
        "Spreading the clicks": bool(clicked) * (8 if plan.clicks == "spread" else 40),
        "Learning from the tags": bool(tagged) * 100,
        "Finding objects": 10,
        "Learning shapes": 18,
        "Learning objectness": bool(model.objectness) * 15,
        "Finding objects again": 6,
        "Learning shapes again": 18,
        "Learning the classes": 6 * (not plan.architecture),
        "Learning from simulated clicks": 15 if plan.architecture else 45,
    }
    timetable = Timetable(weights, whole.seconds, school.watcher)
    if clicked:
        classes_stage.from_clicks(school, clicked, timetable.begin("Spreading the clicks"))
    if tagged:
        classes_stage.from_tags(school, tagged, timetable.begin("Learning from the tags"), Affinity())
    ready = [name for name in pages if facts[name][0] or notebook.has(classes_stage.STAGE, name)]
    objects_stage.find_first_objects(school, ready, timetable.begin("Finding objects"))
    _remark_on_lessons(school, len(pages))
    objects_stage.train_main(school, FIRST, timetable.begin("Learning shapes"))
    if model.objectness:
        objects_stage.train_objectness(school, timetable.begin("Learning objectness"))
    objects_stage.find_second_objects(school, timetable.begin("Finding objects again"))
    objects_stage.train_main(school, SECOND, timetable.begin("Learning shapes again"))
    evidence = sum(1 if facts[name][0] else _PARTLY_LABELLED for name in objects_stage.lesson_pages(school))
    if not plan.architecture:
        _temper(model.backbone, school.start.backbone, evidence / (evidence + _EVEN_TRUST_UNET))
        objects_stage.train_class_head(school, timetable.begin("Learning the classes"))
    train_on_clicks(school, timetable.begin("Learning from simulated clicks"))
    _temper(model.graph_networks(), school.start.graph_networks(), evidence / (evidence + _EVEN_TRUST_GRAPH))
    return model


@torch.no_grad()
def _temper(network: nn.Module, start: nn.Module, trust: float) -> None:
    """A few rooms are soon learnt by heart. Weights part of the way back to the start keep what it knew."""
    before = start.state_dict()
    for name, value in network.state_dict().items():
        if "taught_head" not in name:
            value.lerp_(before[name].to(value.device), 1 - trust)


def _remark_on_lessons(school: School, rooms: int) -> None:
    pages = objects_stage.lesson_pages(school)
    if len(pages) < rooms:
        school.watcher.remark(f"There was time for {len(pages)} of {rooms} rooms; allow more minutes.")
    lessons = (school.notebook.room(FIRST, name) for name in pages)
    sizes = [(room.label, np.bincount(room.instance, room.surface.area)) for room in lessons if room.label is not None]
    if rare := classes_seen_once(sizes, school.classes):
        school.watcher.remark(f"Only one example of: {', '.join(rare)}. Label more, or these will be learnt poorly.")
