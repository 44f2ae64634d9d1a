"""The stages that make the bundled model, in order. Each skips what the work folder already holds."""

import logging
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ml.backbone import Architecture
from ml.model import Model, choose_device, model_files
from ml.synthetic.catalogue import Catalogue
from ml.threads import one_blas_thread
from ml.training.augment import roughened
from ml.training.backbone_stage import backbone_losses
from ml.training.border_stage import border_losses, border_table
from ml.training.crops import crop
from ml.training.instance_stage import (
    as_people_count,
    pair_table,
    quality_table,
    read_examples,
    table_losses,
    write_examples,
)
from ml.training.library import read_room, write_rooms
from ml.training.loop import Losses, Schedule, fit
from ml.training.propagation_stage import propagation_losses
from ml.training.scenes import read_scene, scene_path, write_scene
from ml.training.users import choose_classes, misled, with_other_borders

_CROPS, _CROP_AREA = 2, 22.0  # square metres of surface
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    rooms: int = 900
    backbone_steps: int = 6000
    propagation_steps: int = 12_000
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


@one_blas_thread
def train(recipe: Recipe, catalogue: Catalogue, work: Path, output: Path, device: str = "auto") -> None:
    _log.info("generating %d rooms", recipe.rooms)
    write_rooms(work, range(recipe.rooms), catalogue)
    torch.manual_seed(0)
    model = Model(Architecture()).place(choose_device(device))
    train_backbone(recipe, model, work, recipe.backbone_steps * 2 // 3)
    train_refiner(recipe, model, work)
    write_scenes(work, range(recipe.early_rooms), model)
    train_backbone(recipe, model, work, recipe.backbone_steps)
    write_scenes(work, range(recipe.rooms), model)
    train_propagation(recipe, model, work)
    write_examples(work, recipe.judge_rooms, model)
    train_judge(recipe, model, work)
    output.mkdir(parents=True, exist_ok=True)
    for name, content in model_files(model, recipe=asdict(recipe)).items():
        (output / name).write_bytes(content)


def train_backbone(recipe: Recipe, model: Model, work: Path, until: int) -> None:
    """Early steps see rooms without weathering, and the pool of rooms widens as training goes on."""

    def losses(step: int, rng: np.random.Generator) -> Losses:
        rough = step >= recipe.backbone_steps * 8 // 15
        rooms = (read_room(work, int(seed)) for seed in rng.choice(min(recipe.rooms, 150 + step // 4), _CROPS))
        crops = [crop(room, _CROP_AREA, rough, model.architecture, rng) for room in rooms]
        return backbone_losses(model.backbone, crops, torch.bfloat16, rng)

    fit(model.backbone, losses, Schedule(recipe.backbone_steps, 0.004), work / "backbone.safetensors", until)


def write_scenes(work: Path, seeds: range, model: Model) -> None:
    for seed in seeds:
        if not scene_path(work, seed).exists():
            room = roughened(read_room(work, seed), np.random.default_rng(seed))
            write_scene(scene_path(work, seed), room, model, torch.bfloat16)


def train_propagation(recipe: Recipe, model: Model, work: Path) -> None:
    def losses(step: int, rng: np.random.Generator) -> Losses:
        room = with_other_borders(read_scene(scene_path(work, int(rng.choice(recipe.propagation_rooms(step))))), rng)
        return propagation_losses(model, misled(room, rng), choose_classes(room, rng), step, rng)

    fit(model.graph_networks(), losses, Schedule(recipe.propagation_steps, 0.005), work / "propagation.safetensors")


def train_refiner(recipe: Recipe, model: Model, work: Path) -> None:
    table = border_table(work, recipe.judge_rooms[::4], model)
    schedule = Schedule(recipe.judge_steps // 2, 0.005)
    fit(model.refiner, partial(border_losses, model.refiner, table), schedule, work / "refiner.safetensors")


def train_judge(recipe: Recipe, model: Model, work: Path) -> None:
    rng, judge = np.random.default_rng(0), model.judge
    examples = [as_people_count(example, rng) for example in read_examples(work, recipe.judge_rooms)]
    losses = partial(table_losses, judge.together, pair_table(examples, rng))
    fit(judge.together, losses, Schedule(recipe.judge_steps, 0.003), work / "together.safetensors")
    losses = partial(table_losses, judge.quality, quality_table(examples, judge))
    fit(judge.quality, losses, Schedule(recipe.judge_steps // 2, 0.003), work / "quality.safetensors")
