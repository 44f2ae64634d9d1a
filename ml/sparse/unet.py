"""A residual U-Net over sparse voxels."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, relu

from ml.sparse.backends import Lattice


def _weight(rows: int, columns: int, gain: float = 1) -> nn.Parameter:
    """Arithmetic on the meta device, where models are loaded, would import torch's compiler: that takes a second."""
    weight = torch.empty(rows, columns)
    return nn.Parameter(weight if weight.is_meta else weight.normal_() * gain / rows**0.5)


def _normalised(features: Tensor) -> Tensor:
    """Voxel by voxel, so that a voxel's output does not depend on what else is in the batch."""
    return layer_norm(features, features.shape[1:])


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _weight(27 * width, width, 2), _weight(27 * width, width, 0.5)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, features: Tensor, lattice: Lattice, level: int) -> Tensor:
        inner = lattice.submanifold(_normalised(features), self.first, level) + self.bias.to(features.dtype)
        return features + lattice.submanifold(relu(inner), self.second, level)


class UNet(nn.Module):
    """One level for each width. It computes in the type of its input, whatever that of its weights."""

    def __init__(self, inputs: int, widths: Sequence[int], blocks: int = 1) -> None:
        super().__init__()
        self.depth, self.blocks = len(widths), blocks
        self.stem = _weight(27 * inputs, widths[0], 2)
        self.encoders = nn.ModuleList(_Block(width) for width in widths[1:] for _ in range(blocks))
        self.decoders = nn.ModuleList(_Block(width) for width in widths[:-1] for _ in range(blocks))
        self.downs = nn.ParameterList(_weight(8 * a, b, 2) for a, b in pairwise(widths))
        self.ups = nn.ParameterList(_weight(b, 8 * a) for a, b in pairwise(widths))

    def forward(self, features: Tensor, lattice: Lattice) -> Tensor:
        features, skipped = relu(lattice.submanifold(features, self.stem, 0)), []
        for i in range(self.depth - 1):
            skipped.append(features)
            features = lattice.down(_normalised(features), self.downs[i], i)
            for j in range(self.blocks):
                features = self.encoders[i * self.blocks + j](features, lattice, i + 1)
        for i in reversed(range(self.depth - 1)):
            features = skipped[i] + lattice.up(_normalised(features), self.ups[i], i)
            for j in range(self.blocks):
                features = self.decoders[i * self.blocks + j](features, lattice, i)
        return _normalised(features)
