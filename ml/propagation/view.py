"""A surface with its supervoxels and what the U-Net saw in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.backbone import Outputs, Voxels
from ml.geometry.regions import describe
from ml.geometry.surface import Surface
from ml.propagation.scene import Scene, pool


@dataclass(frozen=True, eq=False)
class View:
    surface: Surface
    region: np.ndarray
    """Each cell's supervoxel."""
    voxels: Voxels
    outputs: Outputs

    @cached_property
    def scene(self) -> Scene:
        return pool(describe(self.surface, self.region), self.region, self.voxels.of_cell, self.outputs)
