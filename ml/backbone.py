"""The network that looks at a scan once: kinds, offsets, objectness and an embedding for each voxel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ml.geometry.grid import group_mean, voxelise
from ml.geometry.surface import CELL, Surface, orientation
from ml.kinds import KINDS
from ml.sparse.backends import lattice_of
from ml.sparse.unet import UNet

EMBEDDING = 12
OBJECTNESS_LEVELS = 5
HIDDEN = 96
_INPUTS = 16


@dataclass(frozen=True)
class Architecture:
    """The defaults are those of the bundled model."""

    voxel: float = 0.05
    widths: tuple[int, ...] = (32, 64, 96, 96, 96)
    blocks: int = 1
    separate_objectness: bool = False
    """Whether objectness has a U-Net of its own, as in the AOIA paper."""
    taught: tuple[str, ...] = ()
    """The names of the user's classes that the model was trained on."""

    @property
    def cell(self) -> float:
        return min(CELL, self.voxel)


PAPER = Architecture(0.02, (16, 32, 48, 64, 80, 96, 112), 2, separate_objectness=True)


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
    taught: Tensor
    """(V, taught classes) logits."""
    hidden: Tensor
    """(V, HIDDEN) the features that all but a separate objectness come from."""


def to_voxels(surface: Surface, architecture: Architecture) -> Voxels:
    size = architecture.voxel
    of_cell, first = voxelise(surface.xyz, size)
    coordinates = np.floor(surface.xyz[first].astype(np.float64) / size).astype(np.int64)
    colour = surface.colour * np.array([1.5, 5, 4], np.float32)
    means = group_mean(of_cell, np.c_[surface.xyz, orientation(surface.normal), colour])
    xyz, height = means[:, :3], means[:, 2].clip(-0.3, 3)
    within = (xyz / size - coordinates - 0.5) * 2
    flags = np.broadcast_to([1, surface.has_colour], (len(xyz), 2))
    features = np.c_[means[:, 3:], within, height - 1, np.exp(-np.abs(height) / 0.25) * 2, flags].astype(np.float32)
    return Voxels(coordinates - (coordinates.min(axis=0) & -(1 << len(architecture.widths))), features, xyz, of_cell)


def batched(parts: list[Voxels]) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates and features of several scenes, laid too far apart to see each other."""
    step = 1024 * (1 + max(int(part.coordinates[:, 0].max()) + 256 for part in parts) // 1024)
    coordinates = np.concatenate([part.coordinates + np.array([i * step, 0, 0]) for i, part in enumerate(parts)])
    return coordinates, np.concatenate([part.features for part in parts])


class _Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.backend = architecture, "torch"
        self.unet = UNet(_INPUTS, architecture.widths, architecture.blocks)

    @property
    def device(self) -> torch.device:
        return self.unet.stem.device

    def _features(self, coordinates: np.ndarray, features: np.ndarray, dtype: torch.dtype) -> Tensor:
        lattice = lattice_of(coordinates, self.unet.depth, self.device, self.backend)
        return self.unet(torch.from_numpy(features).to(self.device, dtype), lattice)


class ObjectnessNetwork(_Network):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.head = nn.Linear(architecture.widths[0], OBJECTNESS_LEVELS)

    def forward(self, coordinates: np.ndarray, features: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return self.head(self._features(coordinates, features, dtype).float())


class Backbone(_Network):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.sizes = [len(KINDS), 3, OBJECTNESS_LEVELS, EMBEDDING]
        self.hidden, self.head = nn.Linear(architecture.widths[0], HIDDEN), nn.Linear(HIDDEN, sum(self.sizes))
        self.taught_head = nn.Linear(HIDDEN, len(architecture.taught)) if architecture.taught else None

    def forward(self, coordinates: np.ndarray, features: np.ndarray, dtype: torch.dtype = torch.float32) -> Outputs:
        shared = self._features(coordinates, features, dtype)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            hidden = self.hidden(shared).relu()
            outputs, taught = self.head(hidden), self.taught_head(hidden) if self.taught_head else hidden[:, :0]
        kind, offset, objectness, embedding = outputs.float().split(self.sizes, dim=1)
        return Outputs(kind, offset * 0.5, objectness, embedding, taught.float(), hidden)
