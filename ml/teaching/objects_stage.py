"""The two stages of the AOIA paper, and its objectness branch between them."""

import numpy as np

from ml.inputs import MethodError, Settings
from ml.model import Model
from ml.teaching import classes_stage
from ml.teaching.lessons import Grouping, lesson
from ml.teaching.recomposed import Sample, recomposed, samples_of
from ml.teaching.school import School
from ml.teaching.timetable import Period
from ml.training import team
from ml.training.backbone_stage import backbone_losses, objectness_losses
from ml.training.library import LabelledSurface
from ml.training.loop import Losses

FIRST, SECOND, RECOMPOSED = "first-objects", "second-objects", "recomposed"
_SHOWN = 6
_RECOMPOSED_SHARE = 0.2
"""Of the second stage's batches, where one U-Net also predicts objectness."""


def lesson_pages(school: School) -> list[str]:
    return [name for name in school.notebook.pages() if school.notebook.has(FIRST, name)]


def latest_room(school: School, name: str) -> LabelledSurface:
    return school.notebook.room(SECOND if school.notebook.has(SECOND, name) else FIRST, name)


def find_first_objects(school: School, pages: list[str], period: Period) -> None:
    by_bfs = school.plan.first_objects == "bfs"
    grouping = Grouping(Settings("bfs"), school.plan.select) if by_bfs else Grouping(Settings())
    _label(school, FIRST, school.start, grouping, period, pages, least=3)


def find_second_objects(school: School, period: Period) -> None:
    """As in the paper, projection mends the objects that a first U-Net from scratch leaves broken."""
    settings = Settings(core_threshold=1) if school.plan.first_objects == "bfs" else Settings()
    _label(school, SECOND, school.model, Grouping(settings), period, lesson_pages(school), least=0)


def train_main(school: School, stage: str, period: Period) -> None:
    pages, plan, network = lesson_pages(school), school.plan, school.model.backbone
    samples = _samples(school, stage) if stage == SECOND and not school.model.objectness else []

    def room(rng: np.random.Generator) -> LabelledSurface:
        if samples and rng.random() < _RECOMPOSED_SHARE:
            return recomposed(samples, int(rng.integers(plan.recomposed)))
        name = pages[rng.integers(len(pages))]
        return latest_room(school, name) if stage == SECOND else school.notebook.room(FIRST, name)

    def losses(step: int, rng: np.random.Generator) -> Losses:
        return backbone_losses(network, [school.crop(room(rng), rng) for _ in range(plan.batch)], school.dtype, rng)

    school.fit(stage, network, losses, plan.passes * len(pages) // plan.batch, period)


def train_class_head(school: School, period: Period) -> None:
    """The last layer alone, to suit a U-Net that has moved since."""
    pages, network = lesson_pages(school), school.model.backbone
    assert network.taught_head is not None

    def losses(step: int, rng: np.random.Generator) -> Losses:
        crops = [school.crop(latest_room(school, str(name)), rng) for name in rng.choice(pages, school.plan.batch)]
        return {"class": backbone_losses(network, crops, school.dtype, rng)["class"]}

    school.fit("class-head", network.taught_head, losses, school.plan.passes * len(pages) // 4, period, rate=5)


def train_objectness(school: School, period: Period) -> None:
    plan, network, samples = school.plan, school.model.objectness, _samples(school, FIRST)
    assert network is not None
    if not samples:
        raise MethodError("the scans hold no object to learn objectness from")

    def losses(step: int, rng: np.random.Generator) -> Losses:
        scenes = (recomposed(samples, int(seed)) for seed in rng.integers(plan.recomposed, size=plan.objectness_batch))
        return objectness_losses(network, [school.crop(scene, rng) for scene in scenes], school.dtype)

    school.fit("objectness", network, losses, plan.passes * len(lesson_pages(school)) // plan.objectness_batch, period)


def _samples(school: School, stage: str) -> list[Sample]:
    pages = lesson_pages(school)
    samples = samples_of(latest_room(school, n) if stage == SECOND else school.notebook.room(FIRST, n) for n in pages)
    for seed in range(_SHOWN if samples and team.rank() == 0 else 0):
        _keep(school, RECOMPOSED, f"scene{seed + 1}", recomposed(samples, seed))
    return samples


def _label(
    school: School, stage: str, model: Model, grouping: Grouping, period: Period, pages: list[str], least: int
) -> None:
    for name in period.each(school.lacking(stage, pages), least):
        page = school.notebook.page(name)
        label = page.label if page.complete else school.notebook.read(classes_stage.STAGE, name)["label"]
        room = lesson(page, label, school.analyse(page, model), school.classes, grouping)
        _keep(school, stage, page.name, room)
        school.notebook.write(stage, name, room.label_arrays())


def _keep(school: School, stage: str, name: str, room: LabelledSurface) -> None:
    """Only the objects that are learnt from are shown as objects."""
    assert room.label is not None and room.trusted is not None
    shown = np.cumsum(room.trusted) * room.trusted
    school.keep(stage, name, room.surface, school.ids(room.label)[room.instance], shown[room.instance])
