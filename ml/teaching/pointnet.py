"""PointNet++ (Qi et al. 2017): four set abstractions and two feature propagations."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from ml.geometry.neighbours import nearest

_RADII = (0.2, 0.4, 0.8, 1.2)
_NEIGHBOURS = (64, 32, 16, 16)
FULL_WIDTH = 256
"""At this width the network has its published size. A narrower one also keeps fewer points and neighbours."""


@dataclass(frozen=True, eq=False)
class Scale:
    xyz: np.ndarray
    features: Tensor


def sampled_points(width: int) -> int:
    """How many points the first set abstraction keeps."""
    return 2048 if width >= FULL_WIDTH else 1024


def perceptron(*widths: int) -> nn.Sequential:
    layers = ((nn.Linear(a, b), nn.LayerNorm(b), nn.ReLU()) for a, b in pairwise(widths))
    return nn.Sequential(*(part for layer in layers for part in layer))


def interpolated(coarse: Scale, xyz: np.ndarray) -> Tensor:
    """Features at `xyz`, from the three nearest points by inverse distance."""
    distance, near = nearest(coarse.xyz, 3, xyz)
    weight = torch.from_numpy(1 / (distance + 1e-6)).to(coarse.features.device)
    return (_rows(coarse.features, near) * (weight / weight.sum(dim=1, keepdim=True))[..., None]).sum(dim=1)


def _rows(features: Tensor, near: np.ndarray) -> Tensor:
    return features.index_select(0, torch.from_numpy(near.ravel()).to(features.device)).view(*near.shape, -1)


@njit(cache=True, nogil=True, fastmath=True)
def farthest_points(xyz: np.ndarray, count: int) -> np.ndarray:
    """Rows in an order in which each lies farthest from those before it, so that every prefix is well spread."""
    x, y, z = xyz[:, 0].copy(), xyz[:, 1].copy(), xyz[:, 2].copy()
    rows, least = np.zeros(min(count, len(x)), np.int64), np.full(len(x), 1e9, np.float32)
    for i in range(1, len(rows)):
        a, b, c = xyz[rows[i - 1]]
        for j in range(len(x)):
            least[j] = min(least[j], (x[j] - a) ** 2 + (y[j] - b) ** 2 + (z[j] - c) ** 2)
        rows[i] = np.argmax(least)
    return rows


class FeaturePropagation(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.mix = perceptron(inputs, width, width)

    def forward(self, coarse: Scale, fine: Scale) -> Scale:
        return Scale(fine.xyz, self.mix(torch.cat([interpolated(coarse, fine.xyz), fine.features], dim=1)))


class PointNet(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width, half = width, width // 2
        self.abstractions = nn.ModuleList(
            [perceptron(3 + inputs, half // 2, half // 2, half)]
            + [perceptron(3 + before, half, half, width) for before in (half, width, width)]
        )
        self.propagations = nn.ModuleList(FeaturePropagation(2 * width, width) for _ in range(2))

    def forward(self, cloud: Scale, rows: np.ndarray) -> tuple[list[Scale], Scale]:
        """Each abstraction's output, and the features of the second's points. `rows` are from `farthest_points`."""
        scales, last = [], cloud
        for level, (abstraction, radius) in enumerate(zip(self.abstractions, _RADII, strict=True)):
            xyz = cloud.xyz[rows[: max(len(rows) >> level, 1)]]
            distance, near = nearest(last.xyz, _NEIGHBOURS[level] if self.width >= FULL_WIDTH else 12, xyz)
            near = np.where(distance < radius, near, near[:, :1])
            step = torch.from_numpy((last.xyz[near] - xyz[:, None]) / radius).to(last.features.device)
            last = Scale(xyz, abstraction(torch.cat([step, _rows(last.features, near)], dim=2)).amax(dim=1))
            scales.append(last)
        for propagation, fine in zip(self.propagations, scales[2:0:-1], strict=True):
            last = propagation(last, fine)
        return scales, last
