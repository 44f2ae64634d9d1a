"""What a network needs from a sparse-convolution library, and the libraries that offer it."""

from importlib.util import find_spec
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ml.inputs import MethodError
from ml.sparse.convolution import TorchLattice


class Lattice(Protocol):
    """Occupied voxels at each scale. Level 0 has them in the order given; kernels run with z changing fastest."""

    def submanifold(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        """A 3 x 3 x 3 convolution at the occupied voxels only. `weight` is (27 * in, out)."""

    def down(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        """A 2 x 2 x 2 convolution of stride 2, from `level` to the next. `weight` is (8 * in, out)."""

    def up(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        """The transpose of `down`, back to `level`. `weight` is (in, 8 * out)."""


def check_backend(backend: str) -> None:
    if backend == "minkowski" and not find_spec("MinkowskiEngine"):
        raise MethodError("MinkowskiEngine is not installed; build it as docs/training.md says, or use --backend torch")


def lattice_of(coordinates: np.ndarray, depth: int, device: torch.device | str, backend: str = "torch") -> Lattice:
    """`coordinates` are distinct, non-negative integers."""
    if backend == "minkowski":
        from ml.sparse.minkowski import MinkowskiLattice

        return MinkowskiLattice(coordinates, depth, device)
    return TorchLattice(coordinates, depth, device)
