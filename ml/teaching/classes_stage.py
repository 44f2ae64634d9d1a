"""From clicks or tags to a class for every cell."""

from functools import partial

import numpy as np
import torch

from ml.geometry.tiling import Tile
from ml.inputs import Clicks, silent
from ml.propagation.spreading import spread
from ml.survey import Survey
from ml.teaching.lessons import supervoxel_labels
from ml.teaching.mma import WARM_UP, Affinity, Mma
from ml.teaching.notebook import Page
from ml.teaching.school import School
from ml.teaching.self_training import CLASSIFIERS, SupervoxelClassifier, by_supervoxel
from ml.teaching.timetable import Period
from ml.training.loop import Losses

STAGE = "classes"
_SURE = 0.7


def from_clicks(school: School, pages: list[str], period: Period) -> None:
    if school.plan.clicks != "spread":
        return _self_train(school, pages, period)
    for name in period.each(school.lacking(STAGE, pages), least=3):
        page = school.notebook.page(name)
        rows, count = np.flatnonzero(page.label), len(page.label)
        survey = Survey([Tile(np.arange(count), count)], [school.analyse(page, school.start)])
        [found] = spread(survey, Clicks(rows, page.label[rows], 0 * rows), school.classes, False, silent)
        _write(school, name, page, found.label * (found.confidence >= _SURE))


def _self_train(school: School, pages: list[str], period: Period) -> None:
    """Round 0 is the clicks, spread within their supervoxels. Each round trains on the labels of the one before."""
    torch.manual_seed(0)
    network = CLASSIFIERS[school.plan.clicks](school.model.backbone, len(school.classes)).to(school.device)

    def labels(page: Page, name: str, after: int) -> np.ndarray:
        made = (f"round {n}" for n in range(after, 0, -1) if school.notebook.has(f"round {n}", name))
        stage = next(made, None)
        return school.notebook.read(stage, name)["label"] if stage else school.places(supervoxel_labels(page))

    def losses(classifier: SupervoxelClassifier, after: int, step: int, rng: np.random.Generator) -> Losses:
        page = school.notebook.page(name := pages[rng.integers(len(pages))])
        room = by_supervoxel(page.surface, page.region, labels(page, name, after))
        return classifier.losses(school.crop(room, rng, school.plan.batch), school.dtype)

    for n in range(network.rounds):
        part, stage = period.part(n / network.rounds, (n + 1) / network.rounds), f"round {n + 1}"
        school.fit(stage, network, partial(losses, network, n), school.plan.passes * len(pages), part.part(0, 0.8))
        for name in part.part(0.8, 1).each(school.lacking(stage, pages), least=3):
            page = school.notebook.page(name)
            label = network.predict(page.surface, page.region, labels(page, name, 0), school.dtype)
            _write(school, name, page, np.where(page.label > 0, page.label, school.ids(label)[page.region]))
            school.notebook.write(stage, name, {"label": label})


def from_tags(school: School, pages: list[str], period: Period, affinity: Affinity) -> None:
    torch.manual_seed(0)
    plan, steps = school.plan, 2 * school.plan.passes * len(pages)
    network = Mma(len(school.classes), plan.tag_points, plan.tag_width, affinity).to(school.device)

    def tags(page: Page) -> np.ndarray:
        return np.isin([c.id for c in school.classes], page.tags)

    def losses(warm: bool, step: int, rng: np.random.Generator) -> Losses:
        page = school.notebook.page(pages[rng.integers(len(pages))])
        return network.losses(page.surface, tags(page), warm, rng)

    school.fit("warm-up", network, partial(losses, False), int(WARM_UP * steps), period.part(0, 0.9 * WARM_UP))
    school.fit("affinity", network, partial(losses, True), int((1 - WARM_UP) * steps), period.part(0.9 * WARM_UP, 0.9))
    for name in period.part(0.9, 1).each(school.lacking(STAGE, pages), least=3):
        page = school.notebook.page(name)
        _write(school, name, page, school.ids(network.predict(page.surface, tags(page))))


def _write(school: School, name: str, page: Page, label: np.ndarray) -> None:
    school.keep(STAGE, page.name, page.surface, label, np.zeros_like(label))
    school.notebook.write(STAGE, name, {"label": label})
