"""The heavy work, done once a scan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from ml.backbone import Outputs, to_voxels
from ml.geometry.grid import group_mean, number
from ml.geometry.regions import describe
from ml.geometry.supervoxels import supervoxels
from ml.geometry.surface import Surface
from ml.inputs import Progress, silent
from ml.model import Model
from ml.propagation.encoder import Encoding
from ml.propagation.paths import Paths, find_paths
from ml.propagation.scene import Scene, pool


@dataclass(frozen=True, eq=False)
class Patches:
    """The parts into which voxels cut supervoxels: the unit that instances are made of."""

    of_point: np.ndarray
    xyz: np.ndarray
    point_area: np.ndarray
    """Square metres that each of a patch's points stands for."""
    supervoxel: np.ndarray
    offset: np.ndarray
    objectness: np.ndarray


@dataclass(frozen=True, eq=False)
class Analysis:
    """What does not depend on clicks. The properties have a row for each point, in the frame of the points given."""

    model: Model
    device: str
    rotation: np.ndarray
    """From the frame of the points given to the standard pose, which all fields below are in."""
    cell: np.ndarray
    """Each point's cell of the surface."""
    surface: Surface
    region: np.ndarray
    """Each cell's supervoxel."""
    patches: Patches
    scene: Scene
    encoding: Encoding
    paths: Paths

    @cached_property
    def supervoxel(self) -> np.ndarray:
        """(N,) ids from 0."""
        return self.region[self.cell]

    @cached_property
    def normal(self) -> np.ndarray:
        """(N, 3) unit vectors of either sign."""
        return (self.surface.normal @ self.rotation.T).take(self.cell, axis=0)

    @cached_property
    def offset(self) -> np.ndarray:
        """(N, 3) the predicted vector to the centre of the point's object."""
        return (self.patches.offset @ self.rotation.T).take(self.patches.of_point, axis=0)

    @cached_property
    def objectness(self) -> np.ndarray:
        """(N,) the predicted level, from 0 at an object's rim to 4 at its core."""
        return self.patches.objectness[self.patches.of_point]


@torch.no_grad()
def analyse_surface(
    surface: Surface, cell: np.ndarray, rotation: np.ndarray, model: Model, progress: Progress = silent
) -> Analysis:
    progress(0.3, "Finding supervoxels")
    region = supervoxels(surface)
    regions = describe(surface, region)
    progress(0.5, "Predicting offsets and objectness")
    voxels = to_voxels(surface)
    outputs = Outputs(*(tensor.cpu() for tensor in model.backbone(voxels.coordinates, voxels.features)))
    progress(0.9, "Linking supervoxels")
    scene = pool(regions, region, voxels.of_cell, outputs)
    encoding = model.encoder(scene)
    patch, first = number(voxels.of_cell.astype(np.int64) << 32 | region)
    of_point, voxel = patch[cell], voxels.of_cell[first]
    point_area = (np.bincount(patch, surface.area) / np.bincount(of_point)).astype(np.float32)
    median_level = (outputs.objectness.softmax(dim=1).cumsum(dim=1) < 0.5).sum(dim=1).numpy().astype(np.int32)
    patches = Patches(
        of_point,
        group_mean(patch, surface.xyz),
        point_area,
        region[first],
        outputs.offset.numpy()[voxel],
        median_level[voxel],
    )
    device = model.backbone.head.weight.device.type
    return Analysis(
        model,
        device,
        rotation,
        cell,
        surface,
        region,
        patches,
        scene,
        encoding,
        find_paths(scene, encoding.affinity.numpy()),
    )
