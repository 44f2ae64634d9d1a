"""The stages that make the bundled model, in order. Each skips what the work folder already holds."""

import logging
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ml.model import Model, choose_device, save_model
from ml.synthetic.catalogue import Catalogue
from ml.training.backbone_stage import backbone_losses
from ml.training.instance_stage import (
    as_people_count,
    pair_table,
    quality_table,
    read_examples,
    table_losses,
    write_examples,
)
from ml.training.library import write_rooms
from ml.training.loop import fit
from ml.training.propagation_stage import propagation_losses
from ml.training.scenes import write_scenes

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    rooms: int = 900
    backbone_steps: int = 6000
    propagation_steps: int = 9000
    judge_steps: int = 3000

    @property
    def early_rooms(self) -> int:
        """These are seen through the U-Net at two thirds of its training, when it errs more, as on real scans."""
        return max(1, self.rooms * 4 // 9)

    @property
    def judge_rooms(self) -> range:
        return range(self.rooms * 2 // 3, self.rooms)

    def propagation_rooms(self, step: int) -> range:
        if step < self.propagation_steps // 2 or step % 5 == 0:
            return range(self.early_rooms)
        return range(self.early_rooms, self.rooms)


def train(recipe: Recipe, catalogue: Catalogue, work: Path, output: Path, device: str = "auto") -> None:
    _log.info("generating %d rooms", recipe.rooms)
    write_rooms(work, range(recipe.rooms), catalogue)
    torch.manual_seed(0)
    model = Model()
    backbone = model.backbone.to(choose_device(device))
    losses = partial(
        backbone_losses, backbone, work, range(recipe.rooms), recipe.backbone_steps * 8 // 15, torch.bfloat16
    )
    for until, rooms in ((recipe.backbone_steps * 2 // 3, recipe.early_rooms), (recipe.backbone_steps, recipe.rooms)):
        fit(backbone, losses, recipe.backbone_steps, 0.004, work / "backbone.safetensors", until)
        write_scenes(work, range(rooms), backbone, torch.bfloat16)
    train_propagation(recipe, model, work)
    write_examples(work, recipe.judge_rooms, model)
    train_judge(recipe, model, work)
    save_model(model, output, asdict(recipe))


def train_propagation(recipe: Recipe, model: Model, work: Path, until: int | None = None) -> None:
    networks = nn.ModuleDict({"encoder": model.encoder, "spreader": model.spreader})
    losses = partial(propagation_losses, model.encoder, model.spreader, work, recipe.propagation_rooms)
    fit(networks, losses, recipe.propagation_steps, 0.005, work / "propagation.safetensors", until)


def train_judge(recipe: Recipe, model: Model, work: Path) -> None:
    rng, judge = np.random.default_rng(0), model.judge
    examples = [as_people_count(example, rng) for example in read_examples(work, recipe.judge_rooms)]
    losses = partial(table_losses, judge.together, pair_table(examples, rng))
    fit(judge.together, losses, recipe.judge_steps, 0.003, work / "together.safetensors")
    losses = partial(table_losses, judge.quality, quality_table(examples, judge))
    fit(judge.quality, losses, recipe.judge_steps // 2, 0.003, work / "quality.safetensors")
