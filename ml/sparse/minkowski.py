"""The optional MinkowskiEngine back end."""

from typing import Any

import MinkowskiEngine as engine
import numpy as np
import torch
from MinkowskiEngineBackend._C import ConvolutionMode
from torch import Tensor

_SAME = engine.KernelGenerator(3, 1, dimension=3)
_DOWN = engine.KernelGenerator(2, 2, dimension=3)
_UP = engine.KernelGenerator(2, 2, is_transpose=True, dimension=3)


class MinkowskiLattice:
    """The engine's kernels run with the first axis changing fastest, so it is given the axes in reverse."""

    def __init__(self, coordinates: np.ndarray, depth: int, device: torch.device | str) -> None:
        in_one_batch = torch.from_numpy(np.pad(coordinates[:, ::-1], ((0, 0), (1, 0))).astype(np.int32)).to(device)
        grid = engine.SparseTensor(torch.zeros(len(coordinates), 1, device=device), in_one_batch)
        self._manager, self._keys = grid.coordinate_manager, [grid.coordinate_map_key]
        for _ in range(depth - 1):
            self._keys.append(self._manager.stride(self._keys[-1], 2))

    def submanifold(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        return self._convolve(features, weight.view(27, features.shape[1], -1), _SAME, level, level)

    def down(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        return self._convolve(features, weight.view(8, features.shape[1], -1), _DOWN, level, level + 1)

    def up(self, features: Tensor, weight: Tensor, level: int) -> Tensor:
        kernel = weight.view(len(weight), 8, -1).transpose(0, 1).contiguous()
        return self._convolve(features, kernel, _UP, level + 1, level)

    def _convolve(self, features: Tensor, kernel: Tensor, shape: Any, source: int, target: int) -> Tensor:
        function = engine.MinkowskiConvolutionTransposeFunction if shape is _UP else engine.MinkowskiConvolutionFunction
        keys = self._keys[source], self._keys[target]
        return function.apply(features, kernel, shape, ConvolutionMode.DEFAULT, *keys, self._manager)
