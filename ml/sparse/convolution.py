"""Submanifold, strided and transposed sparse convolutions in plain torch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ml.sparse.lattice import pyramid

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class TorchLattice:
    """The default `ml.sparse.backends.Lattice`. It computes in the type of the features."""

    def __init__(self, coordinates: np.ndarray, depth: int, device: torch.device | str) -> None:
        self._levels = pyramid(coordinates, depth, device)

    def submanifold(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        return _Submanifold.apply(features, weight.to(features.dtype), self._levels[level].neighbours)

    def down(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        parents, slot = len(self._levels[level + 1]), self._levels[level].slot
        children = features.new_zeros(parents * 8, features.shape[1]).index_copy_(0, slot, features)
        return children.view(parents, -1) @ weight.to(features.dtype)

    def up(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        return _Take.apply((features @ weight.to(features.dtype)).view(len(features) * 8, -1), self._levels[level].slot)


def _product(a: Tensor, b: Tensor) -> Tensor:
    """In float32, oneDNN is twice as fast as torch's usual BLAS on AMD processors."""
    if _HAS_ONEDNN and a.is_cpu and a.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(a.contiguous(), b.T, None, "none", [], "")
    return a @ b


def _windows(features: Tensor, neighbours: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Each voxel's 27 neighbours' features in one row, in chunks small enough to stay in a CPU's cache."""
    padded = torch.cat([features, features.new_zeros(1, features.shape[1])])
    chunk_bytes = 1 << (22 if features.is_cpu else 28)
    step = max(256, chunk_bytes // (27 * features.shape[1] * features.element_size()))
    for start in range(0, len(features), step):
        rows = slice(start, start + step)
        yield rows, padded.index_select(0, neighbours[rows].reshape(-1)).view(-1, 27 * features.shape[1])


class _Submanifold(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, neighbours: Tensor) -> Tensor:
        ctx.save_for_backward(features, weight, neighbours)
        output = features.new_empty(len(features), weight.shape[1])
        for rows, window in _windows(features, neighbours):
            output[rows] = _product(window, weight)
        return output

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        """Neighbourhood is symmetric, so one gather of the output's gradient serves both gradients."""
        features, weight, neighbours = ctx.saved_tensors
        width = features.shape[1]
        mirrored = weight.view(27, width, -1).flip(0).transpose(0, 1).reshape(width, -1).T
        by_feature = torch.empty_like(features)
        by_weight = features.new_zeros(width, len(mirrored), dtype=torch.promote_types(features.dtype, torch.float32))
        for rows, window in _windows(gradients[0], neighbours):
            if ctx.needs_input_grad[0]:
                by_feature[rows] = _product(window, mirrored)
            by_weight += _product(features[rows].T, window)
        return (
            by_feature,
            by_weight.view(width, 27, -1).transpose(0, 1).flip(0).reshape(weight.shape).to(weight.dtype),
            None,
        )


class _Take(torch.autograd.Function):
    """Select rows that are known to be distinct, so that the gradient is a copy and not a slower sum."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, rows: Tensor) -> Tensor:
        ctx.save_for_backward(rows)
        ctx.shape = values.shape
        return values.index_select(0, rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0].new_zeros(ctx.shape).index_copy_(0, ctx.saved_tensors[0], gradients[0]), None
