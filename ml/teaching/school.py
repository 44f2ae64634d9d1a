"""What the stages of a run share: the plan, the classes, the networks and the work folder."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from ml.analysis import Analysis, analyse_surface
from ml.geometry.surface import Surface, plain_colour
from ml.inputs import Category, LabelledScan, Watcher
from ml.kinds import membership, places_in
from ml.model import Model
from ml.teaching.notebook import Notebook, Page
from ml.teaching.plan import Plan
from ml.teaching.timetable import Period
from ml.training import team
from ml.training.backbone_stage import quickest_type
from ml.training.crops import Crop, crop
from ml.training.library import LabelledSurface
from ml.training.loop import LossFunction, Schedule, fit

_SMALLEST_AREA = 4.0


def pupil(start: Model, plan: Plan, classes: list[Category]) -> Model:
    """A model with a head for the user's classes, which begins with whatever `start` knows of them."""
    names = tuple(c.name for c in classes)
    torch.manual_seed(0)
    model = Model(replace(plan.architecture or start.architecture, taught=names)).requires_grad_(False)
    passed_over = ("backbone.", "objectness.") if plan.architecture else ("backbone.taught_head.",)
    model.load_state_dict({k: v for k, v in start.state_dict().items() if not k.startswith(passed_over)}, strict=False)
    if not plan.architecture:
        head, old = model.backbone.taught_head, start.backbone.taught_head
        assert head is not None
        named = torch.from_numpy(membership(names))
        named /= named.sum(dim=1, keepdim=True).clamp(min=1)
        place = places_in(start.architecture.taught, names)
        for part in ("weight", "bias"):
            getattr(head, part).copy_(named @ getattr(model.backbone.head, part)[: named.shape[1]])
            if old:
                getattr(head, part)[place >= 0] = getattr(old, part).cpu()[place[place >= 0]]
    return model


@dataclass(eq=False)
class School:
    plan: Plan
    classes: list[Category]
    """In the order of their ids."""
    start: Model
    model: Model
    notebook: Notebook
    watcher: Watcher

    @property
    def device(self) -> torch.device:
        return self.model.backbone.device

    @property
    def dtype(self) -> torch.dtype:
        return quickest_type(self.device, self.model.backbone.backend)

    def places(self, ids: np.ndarray) -> np.ndarray:
        """From class ids to places in the class list; 0 becomes -1."""
        return np.searchsorted([0, *(c.id for c in self.classes)], ids) - 1

    def ids(self, places: np.ndarray) -> np.ndarray:
        return np.array([*(c.id for c in self.classes), 0], np.int32)[places]

    def lacking(self, stage: str, pages: list[str]) -> list[str]:
        """Those that `stage` has yet to label. All members of a team see the same list."""
        missing = [page for page in pages if not self.notebook.has(stage, page)]
        team.agreed(0)
        return missing

    def analyse(self, page: Page, model: Model) -> Analysis:
        return analyse_surface(page.surface, np.arange(len(page.label)), np.eye(3), model, dtype=self.dtype)

    def crop(self, room: LabelledSurface, rng: np.random.Generator, times: int = 1) -> Crop:
        return crop(room, times * self.plan.area, False, self.model.architecture, rng)

    def fit(
        self, stage: str, network: nn.Module, losses: LossFunction, steps: int, period: Period, rate: float = 1
    ) -> None:
        """`rate` is a multiple of the plan's."""
        schedule = Schedule(max(steps // team.size(), 1), rate * self.plan.rate, period.seconds, self.plan.muon)
        checkpoint = self.notebook.folder / f"{stage}.safetensors"
        fit(network, losses, schedule, checkpoint, report=period.report, shrink=self._shrink)

    def keep(self, stage: str, name: str, surface: Surface, label: np.ndarray, instance: np.ndarray) -> None:
        if self.watcher.keep:
            rgb = plain_colour(surface.colour) if surface.has_colour else None
            self.watcher.keep(stage, LabelledScan(name, surface.xyz, rgb, label, instance, True))

    def _shrink(self) -> bool:
        if self.plan.area <= _SMALLEST_AREA:
            return False
        self.plan = replace(self.plan, area=self.plan.area / 2)
        self.watcher.remark(f"The GPU ran out of memory; going on with tiles of {self.plan.area:.0f} square metres.")
        return True
