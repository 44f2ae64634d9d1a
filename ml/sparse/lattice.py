"""Which voxels neighbour which, at each scale of a U-Net."""

from dataclasses import dataclass

import numpy as np
import torch
from numba import njit

from ml.geometry.grid import STRIDES, number


@dataclass(frozen=True, eq=False)
class Level:
    neighbours: torch.Tensor
    """(V, 27) rows of the voxels around each, z changing fastest; V where there is none."""
    slot: torch.Tensor
    """(V,) eight times the row of the voxel's parent in the next level, plus its corner of that parent."""

    def __len__(self) -> int:
        return len(self.slot)


def pyramid(coordinates: np.ndarray, depth: int, device: torch.device | str = "cpu") -> list[Level]:
    """The levels above distinct, non-negative integer coordinates."""
    levels = []
    for _ in range(depth):
        keys = (coordinates + 1) @ STRIDES
        parent, first = number((coordinates >> 1) @ STRIDES)
        slot = parent * 8 + (coordinates & 1) @ [4, 2, 1]
        table = _neighbour_table(keys, np.argsort(keys, kind="stable"))
        levels.append(Level(torch.from_numpy(table).to(device), torch.from_numpy(slot).to(device)))
        coordinates = coordinates[first] >> 1
    return levels


@njit(cache=True, nogil=True)
def _neighbour_table(keys: np.ndarray, order: np.ndarray) -> np.ndarray:
    """One merge of the sorted keys with themselves for each of the nine columns around a voxel."""
    count, ordered = len(keys), keys[order]
    table = np.full((count, 27), count, np.int32)
    for column in range(9):
        shift, start = (column // 3 - 1) * STRIDES[0] + (column % 3 - 1) * STRIDES[1] - 1, 0
        for i in range(count):
            lowest = ordered[i] + shift
            while start < count and ordered[start] < lowest:
                start += 1
            for j in range(start, min(start + 3, count)):
                if ordered[j] - lowest < 3:
                    table[order[i], column * 3 + ordered[j] - lowest] = order[j]
    return table
