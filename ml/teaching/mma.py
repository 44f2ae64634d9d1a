"""Classes for every point from a list of each scan's classes: multi-modality affinity inference (Li et al. 2023).

The networks and the augmentation follow the paper's supplement. The affinity and the losses are reconstructed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from ml.geometry.surface import Surface
from ml.teaching.pointnet import (
    FeaturePropagation,
    PointNet,
    Scale,
    farthest_points,
    interpolated,
    perceptron,
    sampled_points,
)
from ml.training.loop import Losses

_INPUTS = 7
_THRESHOLD = 0.7  # cosine below which two points have no affinity
_CONFIDENT = 0.3
WARM_UP = 0.4
"""The share of training that runs without affinity."""


@dataclass(frozen=True)
class Affinity:
    """Which affinities refine the teacher. With neither, this is the paper's baseline."""

    multi_scale: bool = True
    multi_modality: bool = True


class _Stream(NamedTuple):
    teacher: Tensor
    student: Tensor
    scales: list[Tensor]
    """The sampled points' features at each scale, the teacher's own first."""


class _NormalisedClassifier(nn.Module):
    """Each class's weights have unit length, so that frequent classes do not outgrow rare ones."""

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.head = nn.Parameter(torch.randn(classes, inputs) / inputs**0.5)

    def forward(self, features: Tensor) -> Tensor:
        return features @ normalize(self.head).T


class Mma(nn.Module):
    def __init__(self, classes: int, points: int, width: int, affinity: Affinity) -> None:
        super().__init__()
        self.points, self.affinity, self.backbone = points, affinity, PointNet(_INPUTS, width)
        self.teacher_up, self.student_up = (FeaturePropagation(width + width // 2, width) for _ in range(2))
        self.teacher = nn.Sequential(perceptron(width + _INPUTS, width), _NormalisedClassifier(width, classes))
        self.context = nn.TransformerEncoderLayer(width, max(width // 64, 1), 2 * width, dropout=0)
        self.student = _NormalisedClassifier(2 * width, classes)

    def losses(self, surface: Surface, tags: np.ndarray, warm: bool, rng: np.random.Generator) -> Losses:
        """`tags` is a mask over the classes."""
        drawn, rows = self._sample(surface, rng)
        flipped = np.diag([*rng.choice([-1, 1], 2), 1]) @ _yaw(rng.uniform(-5, 5))
        streams = [self._stream(surface, drawn, rows, flipped, True)]
        if self.affinity.multi_modality:
            streams.append(
                self._stream(surface, drawn, rows, flipped @ _yaw(rng.uniform(0, 30)) * rng.uniform(0.8, 1.2), False)
            )
        present = torch.from_numpy(tags).to(streams[0].teacher.device)
        teachers = [stream.teacher for stream in streams]
        if warm and self.affinity != Affinity(False, False):
            links = torch.stack([self._links(stream) for stream in streams]).mean(dim=0)
            teachers = [links @ teacher / links.sum(dim=1, keepdim=True) for teacher in teachers]
        scene = torch.stack([teacher.mean(dim=0) for teacher in teachers])
        target = _pseudo_labels(torch.stack(teachers).mean(dim=0).detach(), present)
        losses = {
            "tags": 4 * binary_cross_entropy_with_logits(scene, present.float().expand_as(scene)),
            "student": torch.stack([cross_entropy(s.student, target, ignore_index=-1) for s in streams]).mean(),
        }
        if self.affinity.multi_modality:
            coloured, bare = (stream.student.softmax(dim=1) for stream in streams)
            losses["consistency"] = (coloured - bare).square().sum(dim=1).mean()
        return losses

    @torch.no_grad()
    def predict(self, surface: Surface, tags: np.ndarray) -> np.ndarray:
        """Each cell's class, among the tagged ones."""
        drawn, rows = self._sample(surface, np.random.default_rng(0))
        student = self._stream(surface, drawn, rows, np.eye(3), True).student
        return np.where(
            tags, interpolated(Scale(surface.xyz[drawn[rows]], student), surface.xyz).cpu(), -np.inf
        ).argmax(axis=1)

    def _sample(self, surface: Surface, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        drawn = rng.permutation(len(surface.xyz))[: self.points]
        return drawn, farthest_points(surface.xyz[drawn], sampled_points(self.backbone.width))

    def _stream(
        self, surface: Surface, drawn: np.ndarray, rows: np.ndarray, turn: np.ndarray, coloured: bool
    ) -> _Stream:
        xyz, normal = ((values[drawn] @ turn).astype(np.float32) for values in (surface.xyz, surface.normal))
        colour = surface.colour[drawn] * np.array([1.5, 4, 3], np.float32) * coloured
        inputs = torch.from_numpy(np.c_[colour, np.abs(normal), xyz[:, 2] - 1]).to(self.student.head.device)
        scales, seeds = self.backbone(Scale(xyz, inputs), rows)
        taught, learnt = (up(seeds, scales[0]).features for up in (self.teacher_up, self.student_up))
        teacher = self.teacher(torch.cat([taught, inputs[rows]], dim=1))
        student = self.student(torch.cat([learnt, self.context(learnt)], dim=1))
        with torch.no_grad():
            others = [interpolated(scale, scales[0].xyz) for scale in scales if self.affinity.multi_scale]
        return _Stream(teacher, student, [taught.detach(), *others])

    def _links(self, stream: _Stream) -> Tensor:
        joined = normalize(torch.cat([normalize(scale - scale.mean(dim=0)) for scale in stream.scales], dim=1))
        cosine = joined @ joined.T
        return (cosine * (cosine > _THRESHOLD)).fill_diagonal_(1)


def _yaw(degrees: float) -> np.ndarray:
    return Rotation.from_euler("z", degrees, degrees=True).as_matrix()


def _pseudo_labels(logits: Tensor, present: Tensor) -> Tensor:
    """The surest part of the points that go to each tagged class; -1 for the rest."""
    belief, label = logits.masked_fill(~present, -1e4).softmax(dim=1).max(dim=1)
    target = torch.full_like(label, -1)
    for c in label.unique():
        members = torch.nonzero(label == c)[:, 0]
        target[members[belief[members].topk(1 + int(_CONFIDENT * (len(members) - 1))).indices]] = c
    return target
