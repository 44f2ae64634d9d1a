"""Generated rooms as supervoxel graphs, with the U-Net's outputs and the truth."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from scipy.sparse import coo_array

from ml.backbone import Backbone, to_voxels
from ml.geometry.regions import Regions, describe
from ml.geometry.supervoxels import supervoxels
from ml.propagation.scene import Scene, pool
from ml.training.augment import roughened
from ml.training.library import read_room, save_arrays


@dataclass(frozen=True, eq=False)
class LabelledScene:
    scene: Scene
    overlap: np.ndarray
    """(S, objects) square metres of each supervoxel on each object."""
    kind: np.ndarray
    variety: np.ndarray


def scene_path(folder: Path, seed: int) -> Path:
    return folder / "scenes" / f"{seed}.safetensors"


@torch.no_grad()
def write_scenes(folder: Path, seeds: Iterable[int], backbone: Backbone, dtype: torch.dtype) -> None:
    for seed in seeds:
        if scene_path(folder, seed).exists():
            continue
        room = roughened(read_room(folder, seed), np.random.default_rng(seed))
        surface = room.surface
        region, voxels = supervoxels(surface), to_voxels(surface)
        scene = pool(
            describe(surface, region), region, voxels.of_cell, backbone(voxels.coordinates, voxels.features, dtype)
        )
        overlap = coo_array((surface.area, (region, room.instance)), (len(scene), len(room.kind))).toarray()
        arrays = {name: value for name, value in vars(scene).items() if name != "regions"} | vars(scene.regions)
        save_arrays(
            scene_path(folder, seed), arrays | {"overlap": overlap, "true kind": room.kind, "variety": room.variety}
        )


def read_scene(folder: Path, seed: int) -> LabelledScene:
    arrays = load_file(scene_path(folder, seed))
    truth = [arrays.pop(name) for name in ("overlap", "true kind", "variety")]
    regions = Regions(**{field.name: arrays.pop(field.name) for field in fields(Regions)})
    return LabelledScene(Scene(regions, **arrays), *truth)
