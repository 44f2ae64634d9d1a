"""The network that looks at a scan once: kinds, offsets, objectness and an embedding for each voxel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ml.geometry.grid import group_mean, voxelise
from ml.geometry.surface import Surface, orientation
from ml.kinds import KINDS
from ml.sparse.lattice import pyramid
from ml.sparse.unet import UNet

VOXEL = 0.05
EMBEDDING = 12
OBJECTNESS_LEVELS = 5
_WIDTHS = (32, 64, 96, 96, 96)


@dataclass(frozen=True, eq=False)
class Voxels:
    coordinates: np.ndarray
    """(V, 3) non-negative integers."""
    features: np.ndarray
    xyz: np.ndarray
    of_cell: np.ndarray


class Outputs(NamedTuple):
    kind: Tensor
    """(V, kinds) logits."""
    offset: Tensor
    """(V, 3) metres to the centre of the voxel's object."""
    objectness: Tensor
    """(V, 5) logits."""
    embedding: Tensor
    """(V, EMBEDDING); near for voxels of one object."""


def to_voxels(surface: Surface) -> Voxels:
    of_cell, first = voxelise(surface.xyz, VOXEL)
    coordinates = np.floor(surface.xyz[first].astype(np.float64) / VOXEL).astype(np.int64)
    means = group_mean(
        of_cell, np.c_[surface.xyz, orientation(surface.normal), surface.colour * np.float32([1.5, 5, 4])]
    )
    xyz, height = means[:, :3], means[:, 2].clip(-0.3, 3)
    within = (xyz / VOXEL - coordinates - 0.5) * 2
    flags = np.broadcast_to([1, surface.has_colour], (len(xyz), 2))
    features = np.c_[means[:, 3:], within, height - 1, np.exp(-np.abs(height) / 0.25) * 2, flags].astype(np.float32)
    return Voxels(coordinates - (coordinates.min(axis=0) & -(1 << len(_WIDTHS))), features, xyz, of_cell)


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(16, _WIDTHS)
        self.sizes = [len(KINDS), 3, OBJECTNESS_LEVELS, EMBEDDING]
        self.hidden, self.head = nn.Linear(_WIDTHS[0], 96), nn.Linear(96, sum(self.sizes))

    def forward(self, coordinates: np.ndarray, features: np.ndarray, dtype: torch.dtype = torch.float32) -> Outputs:
        device = self.head.weight.device
        levels = pyramid(coordinates, self.unet.depth, device)
        shared = self.unet(torch.from_numpy(features).to(device, dtype), levels)
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            outputs = self.head(self.hidden(shared).relu())
        kind, offset, objectness, embedding = outputs.float().split(self.sizes, dim=1)
        return Outputs(kind, offset * 0.5, objectness, embedding)
