"""The judge learns which of AOIA's clusters are one object, and then how good an instance is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from scipy.sparse import coo_array
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ml.analysis import Analysis, analyse_surface
from ml.geometry.grid import number
from ml.inputs import Settings
from ml.instances.evidence import pair_inputs, single_inputs
from ml.instances.fragments import Fragments
from ml.instances.judge import Judge, surest_merges
from ml.instances.objects import find_clusters, foreground
from ml.kinds import KINDS
from ml.model import Model
from ml.training.augment import roughened
from ml.training.library import read_room, save_arrays
from ml.training.loop import Losses
from ml.training.scenes import LabelledScene
from ml.training.users import Task, choose_classes, corrected, first_clicks

_SITUATIONS = ("given", "given", "clicked", "corrected")
_IN_RUNS = ("cabinet", "desk", "counter", "curtain", "window", "bookshelf", "table", "sofa")
_RUN_IS_ONE = 0.7
_BATCH = 512
Table = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
"""Inputs, targets and weights."""


@dataclass(frozen=True, eq=False)
class Example:
    fragments: Fragments
    overlap: np.ndarray
    """(P, objects) square metres of each fragment on each object."""
    label: np.ndarray
    """(objects,) true classes."""
    kind: np.ndarray
    size: np.ndarray
    clicks: np.ndarray
    guessed: bool


def _path(folder: Path, seed: int) -> Path:
    return folder / "fragments" / f"{seed}.safetensors"


def _belief(analysis: Analysis, task: Task, seeded: np.ndarray) -> np.ndarray:
    scores = analysis.model.spreader(analysis.scene, analysis.encoding, analysis.paths, task.prompt(seeded))
    return scores.probabilities().numpy()


@torch.no_grad()
def write_examples(folder: Path, seeds: Iterable[int], model: Model) -> None:
    """Run the method up to AOIA on each room, from true classes and from simulated clicks."""
    for seed in seeds:
        if _path(folder, seed).exists():
            continue
        rng = np.random.default_rng([seed, 3])
        arrays: dict[str, np.ndarray] = {}
        room = roughened(read_room(folder, seed), rng)
        surface = room.surface
        analysis = analyse_surface(surface, np.arange(len(surface.xyz)), np.eye(3), model, dtype=torch.bfloat16)
        region = analysis.cells.region
        scene = LabelledScene.of(room, analysis.scene, region)
        overlap = scene.overlap
        for n, situation in enumerate(_SITUATIONS):
            task = choose_classes(scene, rng)
            label, confidence = task.label[room.instance], np.ones(len(surface.xyz), np.float32)
            seeded = np.zeros((len(overlap), 1), bool)
            if situation != "given":
                seeded = first_clicks(scene, task, rng)
                belief = _belief(analysis, task, seeded)
                if situation == "corrected":
                    seeded = corrected(scene, task.truth(scene), seeded, belief.argmax(axis=1), len(room.kind), rng)
                    belief = _belief(analysis, task, seeded)
                label, confidence = belief.argmax(axis=1)[region], belief.max(axis=1)[region]
            things = task.has_instances & ~task.structure
            points, row = foreground(analysis, np.where(np.r_[things, False][label], label, -1), confidence)
            if not len(points.xyz):
                continue
            points = replace(points, offset=points.offset * np.float32(rng.uniform(0.8, 1)))  # real offsets fall short
            settings = Settings(
                radius=rng.uniform(0.04, 0.07),
                core_threshold=int(rng.choice([1, 2, 2, 3])),
                projection=rng.random() < 0.15,  # without it there are more fragments to learn from
            )
            found = find_clusters(analysis, points, task.membership, settings)
            inside, count = row >= 0, len(found.fragments)
            shared = coo_array(
                (surface.area[inside], (found.cluster[row[inside]], room.instance[inside])), (count, len(room.kind))
            )
            first = np.unique(points.supervoxel, return_index=True)[1]
            clicks = np.bincount(found.cluster[first], seeded[points.supervoxel[first]].any(axis=1), count)
            example = Example(
                found.fragments,
                shared.toarray(),
                task.label,
                room.kind,
                overlap.sum(axis=0),
                clicks,
                situation != "given",
            )
            arrays |= {f"{n}/fragments/{name}": value for name, value in vars(found.fragments).items()}
            arrays |= {f"{n}/{name}": np.array(value) for name, value in vars(example).items() if name != "fragments"}
        save_arrays(_path(folder, seed), arrays)


def read_examples(folder: Path, seeds: Iterable[int]) -> list[Example]:
    def under(arrays: dict, prefix: str) -> dict:
        return {
            key.removeprefix(prefix): value for key, value in arrays.items() if key.rpartition("/")[0] + "/" == prefix
        }

    files = (load_file(_path(folder, seed)) for seed in seeds)
    return [
        Example(Fragments(**under(arrays, f"{n}/fragments/")), **under(arrays, f"{n}/"))
        for arrays in files
        for n in range(len(_SITUATIONS))
        if f"{n}/size" in arrays
    ]


def as_people_count(example: Example, rng: np.random.Generator) -> Example:
    """People count touching chairs one by one, but mostly call a run of cabinets, desks or curtains one object."""
    right = example.overlap * (example.label == example.fragments.label[:, None])
    component = example.fragments.component[right.argmax(axis=0)]
    in_runs = np.isin(np.array(KINDS)[example.kind], _IN_RUNS) & right.any(axis=0)
    in_runs &= (rng.random(component.max() + 1) < _RUN_IS_ONE)[component]
    group, first = number(np.where(in_runs, component, -1 - np.arange(len(component))))
    overlap, size = _summed(group, example.overlap.T).T, _summed(group, example.size)
    return replace(example, overlap=overlap, size=size, label=example.label[first], kind=example.kind[first])


def _summed(group: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (group == np.arange(group.max() + 1)[:, None]) @ rows


def pair_table(examples: list[Example], rng: np.random.Generator) -> Table:
    """The pairs met while joining each example's fragments rightly, in a random order."""
    rows = []
    for example in examples:
        fragments, overlap = example.fragments, example.overlap
        while True:
            a, b = fragments.candidates()
            share = overlap / overlap.sum(axis=1, keepdims=True)
            right = overlap * (example.label == fragments.label[:, None])
            owner = np.where(right.sum(axis=1) > 0.3 * fragments.area, right.argmax(axis=1), overlap.argmax(axis=1))
            same = owner[a] == owner[b]
            weight = (
                np.minimum(fragments.area[a], 0.5) ** 0.5
                * np.sqrt(share.max(axis=1)[a])
                * np.where(fragments.names[a, KINDS.index("other")], 0.3, 1)
            )
            rows.append((pair_inputs(fragments, a, b), same, weight))
            if not same.any():
                break
            touching = fragments.contact_between(a, b)[:, 0] > 0
            group = surest_merges(fragments, a, b, same * (rng.uniform(0.1, 1, len(a)) + 0.7 * touching))
            fragments, overlap = fragments.merged(group), _summed(group, overlap)
    return _table(rows)


def quality_table(examples: list[Example], judge: Judge) -> Table:
    """Each instance that the judge's joining gives, with its best IoU with an object of its class."""
    rows = []
    for example in examples:
        group, instances = judge.join(example.fragments)
        shared = _summed(group, example.overlap) * (example.label == instances.label[:, None])
        iou = (shared / (instances.area[:, None] + example.size - shared)).max(axis=1).clip(0, 1)
        inputs = single_inputs(instances, np.bincount(group, example.clicks), bool(example.guessed))
        rows.append((inputs, iou, np.minimum(instances.area, 0.2) ** 0.5))
    return _table(rows)


def _table(rows: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Table:
    inputs, target, weight = (torch.from_numpy(np.concatenate(column)).float() for column in zip(*rows, strict=True))
    return inputs, target, weight


def table_losses(network: nn.Module, table: Table, step: int, rng: np.random.Generator) -> Losses:
    """Noise on the inputs keeps the network from leaning on any one of them, which real scans would punish."""
    rows = torch.from_numpy(rng.integers(len(table[0]), size=_BATCH))
    inputs, target, weight = (column[rows] for column in table)
    logit = network(inputs + 0.2 * torch.randn_like(inputs))
    return {"error": binary_cross_entropy_with_logits(logit, target, weight, reduction="sum") / weight.sum()}
