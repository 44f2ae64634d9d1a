"""The graph networks learn where this user's objects begin and end, from clicks simulated on the user's rooms."""

from dataclasses import replace

import numpy as np

from ml.kinds import membership, places_in
from ml.teaching.objects_stage import latest_room, lesson_pages
from ml.teaching.school import School
from ml.teaching.timetable import Period
from ml.training import team
from ml.training.augment import augmented
from ml.training.loop import Losses
from ml.training.propagation_stage import propagation_losses
from ml.training.scenes import LabelledScene, read_scene, scene_path, write_scene
from ml.training.users import Task, misled

_VIEWS, _ENOUGH = 8, 1500
_SMALLEST = 0.08  # square metres of an object that a user clicks


def train_on_clicks(school: School, period: Period) -> None:
    """Rooms are seen through the U-Net that has not learnt them by heart, so that it errs as on a new scan."""
    pages, folder, start = lesson_pages(school), school.notebook.folder, school.start
    paths = [scene_path(folder, n) for n in range(max(min(_VIEWS * len(pages), _ENOUGH), len(pages)))]
    missing = [n for n, path in enumerate(paths) if not path.exists()]
    team.agreed(0)
    for n in period.part(0, 0.25).each(missing, least=1):
        room = latest_room(school, pages[n % len(pages)])
        room = replace(room, surface=augmented(room.surface, np.random.default_rng(n), colourless=0.1))
        write_scene(paths[n], room, start, school.dtype)
    written = [path for path in paths if path.exists()]
    names = [c.name for c in school.classes]
    named, taught = membership(names), places_in(start.architecture.taught, names)
    has_instances = np.array([c.has_instances for c in school.classes])

    def task(room: LabelledScene, rng: np.random.Generator) -> Task:
        assert room.label is not None
        area = room.overlap.sum(axis=0) * (room.label >= 0)
        wanted = area >= min(_SMALLEST, area.max())
        used, label = np.unique(room.label[wanted], return_inverse=True)
        labels = np.full(len(area), -1)
        labels[wanted] = label
        known = rng.random(len(used)) < rng.choice([1, 1, 1, 0.5])
        things = has_instances[used]
        return Task(labels, named[used] * known[:, None], things, ~things, np.where(known, taught[used], -1))

    def losses(step: int, rng: np.random.Generator) -> Losses:
        room = read_scene(written[rng.integers(len(written))])
        return propagation_losses(school.model, misled(room, rng), task(room, rng), step, rng)

    school.fit("clicks", school.model.graph_networks(), losses, school.plan.passes * len(pages), period.part(0.25, 1))
