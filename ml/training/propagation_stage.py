"""The graph networks learn from simulated clicks and corrections."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ml.kinds import KINDS
from ml.model import Model
from ml.propagation.paths import find_paths
from ml.propagation.spreader import Scores
from ml.training.library import IS_STRUCTURE
from ml.training.loop import Losses
from ml.training.scenes import LabelledScene
from ml.training.users import Task, corrected, first_clicks


def _cross_entropy(logits: Tensor, target: np.ndarray) -> Tensor:
    return -(logits.log_softmax(dim=1) * torch.from_numpy(target)).sum() / float(target.sum() + 1e-6)


def _affinity_loss(room: LabelledScene, known: np.ndarray, affinity: Tensor) -> Tensor:
    regions, (a, b) = room.scene.regions, room.scene.regions.edges.T
    owner = room.overlap.argmax(axis=1)
    kind = room.kind[owner]
    same = (owner[a] == owner[b]) | ((kind[a] == kind[b]) & IS_STRUCTURE[kind[a]])
    weight = torch.from_numpy(np.minimum(regions.area[a], regions.area[b]) ** 0.3 * (known[owner[a]] & known[owner[b]]))
    return binary_cross_entropy_with_logits(
        affinity, torch.from_numpy(same).float(), weight, reduction="sum"
    ) / weight.sum().clamp(min=1e-6)


def propagation_losses(model: Model, room: LabelledScene, task: Task, step: int, rng: np.random.Generator) -> Losses:
    scene, spreader = room.scene, model.spreader
    known = np.ones(len(room.kind), bool) if room.label is None else room.label >= 0
    encoding = model.encoder(scene)
    paths = find_paths(scene, encoding.affinity.detach().numpy())
    truth, seeded = task.truth(room), first_clicks(room, task, rng)
    raised = known * room.overlap / np.sqrt(room.overlap.sum(axis=0) + 0.3)  # small objects count for more
    target = task.truth(replace(room, overlap=raised))

    def clicked_loss(scores: Scores) -> Tensor:
        belief, wanted = scores.probabilities(), torch.from_numpy(truth)
        hit = (belief * wanted).sum(dim=0)
        union = wanted.sum(dim=1) @ belief + wanted.sum(dim=0) - hit
        listed = np.take_along_axis(target, scores.shortlist.numpy(), axis=1)
        *early, last = (_cross_entropy(score, listed) for score in scores.rounds)
        guesses = torch.stack([_cross_entropy(scores.rough, target), *early]).sum()
        return last + 0.1 * guesses + 0.7 * (1 - (hit + 0.05) / (union + 0.05)).mean()

    scores = spreader(scene, encoding, paths, task.prompt(seeded))
    losses = {
        "affinity": 1.5 * _affinity_loss(room, known, encoding.affinity),
        "kind": 0.3 * _cross_entropy(encoding.kind, raised @ np.eye(len(KINDS), dtype=np.float32)[room.kind]),
        "first": clicked_loss(scores),
    }
    if step % 2:
        for last in [False] * rng.integers(2) + [True]:
            count = 1 + int(rng.uniform(0.1, 1.1) * (task.label >= 0).sum())
            seeded = corrected(room, truth, seeded, scores.probabilities().argmax(dim=1).numpy(), count, rng)
            with torch.set_grad_enabled(last):
                scores = spreader(scene, encoding, paths, task.prompt(seeded))
        losses["corrected"] = 1.5 * clicked_loss(scores)
    return losses
