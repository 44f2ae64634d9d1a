"""The heavy work, done once for each tile of a scan."""

from dataclasses import dataclass

import numpy as np
import torch

from ml.geometry.grid import distinct_points, group_mean, number
from ml.geometry.level import upright
from ml.geometry.surface import Surface, thin
from ml.inputs import Progress, silent
from ml.model import Model
from ml.propagation.borders import Cells
from ml.propagation.encoder import Encoding
from ml.propagation.paths import Paths, find_paths
from ml.propagation.scene import Scene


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
    """What does not depend on clicks."""

    model: Model
    rotation: np.ndarray
    """From the frame of the points given to the standard pose, which all fields below are in."""
    cell: np.ndarray
    """Each point's cell of the surface."""
    cells: Cells
    patches: Patches
    scene: Scene
    encoding: Encoding
    paths: Paths

    def supervoxel(self, points: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.cells.region.take(self.cell[points])


def standard_surface(xyz: np.ndarray, rgb: np.ndarray | None, size: float) -> tuple[Surface, np.ndarray, np.ndarray]:
    """The surface in the standard pose, each point's cell and the rotation. Repeated points count once."""
    point, first = distinct_points(xyz)
    if len(first) < len(xyz):
        xyz, rgb = xyz[first], None if rgb is None else rgb[first]
    placed, rotation = upright(xyz)
    surface, cell = thin(placed, rgb, size)
    return surface, cell[point], rotation


@torch.no_grad()
def analyse_surface(
    surface: Surface,
    cell: np.ndarray,
    rotation: np.ndarray,
    model: Model,
    progress: Progress = silent,
    dtype: torch.dtype = torch.float32,
) -> Analysis:
    progress(0.3, "Predicting offsets and objectness")
    view = model.view(surface, dtype)
    progress(0.7, "Refining the supervoxels")
    view = model.refiner.refine(view)
    region, voxels, outputs, scene = view.region, view.voxels, view.outputs, view.scene
    encoding = model.encoder(scene)
    patch, first = number(voxels.of_cell.astype(np.int64) << 32 | region)
    of_point, voxel = patch[cell], voxels.of_cell[first]
    point_area = (np.bincount(patch, surface.area) / np.bincount(of_point)).astype(np.float32)
    median_level = (outputs.objectness.softmax(dim=1).cumsum(dim=1) < 0.5).sum(dim=1).numpy().astype(np.int32)
    offset, objectness = outputs.offset.numpy()[voxel], median_level[voxel]
    patches = Patches(of_point, group_mean(patch, surface.xyz), point_area, region[first], offset, objectness)
    cells = Cells(surface.xyz, surface.normal.astype(np.float16), surface.colour.astype(np.float16), region)
    paths = find_paths(scene, encoding.affinity.numpy())
    return Analysis(model, rotation, cell, cells, patches, scene, encoding, paths)
