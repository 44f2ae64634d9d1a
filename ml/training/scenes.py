"""Rooms as supervoxel graphs, with the U-Net's outputs and the truth."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from scipy.sparse import coo_array

from ml.geometry.regions import Regions
from ml.model import Model
from ml.propagation.scene import Scene
from ml.training.library import LabelledSurface, save_arrays


@dataclass(frozen=True, eq=False)
class LabelledScene:
    scene: Scene
    overlap: np.ndarray
    """(S, objects) square metres of each supervoxel on each object."""
    kind: np.ndarray
    variety: np.ndarray
    label: np.ndarray | None = None
    """As in `LabelledSurface`."""

    @classmethod
    def of(cls, room: LabelledSurface, scene: Scene, region: np.ndarray) -> "LabelledScene":
        overlap = coo_array((room.surface.area, (region, room.instance)), (len(scene), len(room.kind))).toarray()
        return cls(scene, overlap, room.kind, room.variety, room.label)


def scene_path(folder: Path, number: int) -> Path:
    return folder / "scenes" / f"{number}.safetensors"


def write_scene(path: Path, room: LabelledSurface, model: Model, dtype: torch.dtype) -> None:
    view = model.refiner.refine(model.view(room.surface, dtype))
    scene = view.scene
    truth = {f"true {name}": value for name, value in vars(LabelledScene.of(room, scene, view.region)).items()}
    arrays = vars(scene) | vars(scene.regions) | truth
    save_arrays(path, {name: value for name, value in arrays.items() if isinstance(value, np.ndarray)})


def read_scene(path: Path) -> LabelledScene:
    arrays = load_file(path)
    truth = {name.removeprefix("true "): arrays.pop(name) for name in list(arrays) if name.startswith("true ")}
    regions = Regions(**{field.name: arrays.pop(field.name) for field in fields(Regions)})
    return LabelledScene(Scene(regions, **arrays), **truth)
