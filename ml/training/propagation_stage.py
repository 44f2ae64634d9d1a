"""Stage 2: the graph networks learn from simulated clicks and corrections."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ml.kinds import KINDS
from ml.propagation.encoder import Encoder
from ml.propagation.paths import find_paths
from ml.propagation.scene import Scene
from ml.propagation.spreader import Scores, Spreader
from ml.training.library import IS_STRUCTURE
from ml.training.loop import Losses
from ml.training.scenes import LabelledScene, read_scene
from ml.training.users import choose_classes, corrected, first_clicks, with_other_borders


def _misled(scene: Scene, rng: np.random.Generator) -> Scene:
    """The U-Net errs more on real rooms than on generated ones: make it err here too, a patch at a time."""
    doubt = rng.uniform(0, 0.9)

    def field(channels: int) -> np.ndarray:
        place = np.c_[scene.regions.centre * 2.5, np.abs(scene.regions.normal) * 0.7]
        waves = np.sin(place @ rng.normal(size=(6, 16)) + rng.uniform(0, 7, 16))
        return (waves @ rng.normal(size=(16, channels)) * doubt / 8**0.5).astype(np.float32)

    kind = (scene.kind + 1e-4) ** (1 - 0.3 * doubt) * np.exp(1.3 * field(len(KINDS)))
    return replace(
        scene,
        kind=kind / kind.sum(axis=1, keepdims=True),
        offset=scene.offset + 0.07 * field(3),
        embedding=scene.embedding * (1 - 0.2 * doubt) + 0.25 * field(scene.embedding.shape[1]),
    )


def _cross_entropy(logits: Tensor, target: np.ndarray) -> Tensor:
    return -(logits.log_softmax(dim=1) * torch.from_numpy(target)).sum() / float(target.sum() + 1e-6)


def _affinity_loss(room: LabelledScene, affinity: Tensor) -> Tensor:
    regions, (a, b) = room.scene.regions, room.scene.regions.edges.T
    owner = room.overlap.argmax(axis=1)
    kind = room.kind[owner]
    same = (owner[a] == owner[b]) | ((kind[a] == kind[b]) & IS_STRUCTURE[kind[a]])
    weight = torch.from_numpy(np.minimum(regions.area[a], regions.area[b]) ** 0.3)
    return (
        binary_cross_entropy_with_logits(affinity, torch.from_numpy(same).float(), weight, reduction="sum")
        / weight.sum()
    )


def propagation_losses(
    encoder: Encoder,
    spreader: Spreader,
    folder: Path,
    rooms: Callable[[int], Sequence[int]],
    step: int,
    rng: np.random.Generator,
) -> Losses:
    room = with_other_borders(read_scene(folder, int(rng.choice(rooms(step)))), rng)
    scene = _misled(room.scene, rng)
    encoding = encoder(scene)
    paths = find_paths(scene, encoding.affinity.detach().numpy())
    task = choose_classes(room, rng)
    truth, seeded = task.truth(room), first_clicks(room, task, rng)
    raised = room.overlap / np.sqrt(room.overlap.sum(axis=0) + 0.3)  # small objects count for more than their area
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
        "affinity": 1.5 * _affinity_loss(room, encoding.affinity),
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
