"""The networks together, and their folder on disk: `model.json` and `weights.safetensors`."""

import json
import logging
import threading
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from ml.backbone import Architecture, Backbone, ObjectnessNetwork, Outputs, Voxels, to_voxels
from ml.card import CARD, VERSION, WEIGHTS, damaged, read_card
from ml.geometry.supervoxels import supervoxels
from ml.geometry.surface import Surface
from ml.inputs import MethodError
from ml.instances.judge import Judge
from ml.propagation.encoder import Encoder
from ml.propagation.refiner import Refiner
from ml.propagation.spreader import Spreader
from ml.propagation.view import View

_log = logging.getLogger(__name__)
_GPU = threading.Lock()  # A building's blocks take turns: they would not all fit, and MPS is not made for threads.


class Model(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone, self.encoder, self.spreader, self.judge = Backbone(architecture), Encoder(), Spreader(), Judge()
        self.refiner = Refiner()
        self.objectness = ObjectnessNetwork(architecture) if architecture.separate_objectness else None

    def graph_networks(self) -> nn.Module:
        return nn.ModuleDict({"encoder": self.encoder, "spreader": self.spreader})

    def place(self, device: torch.device, backend: str = "torch") -> "Model":
        """Move the U-Nets. The networks over supervoxels and fragments are small, and stay on the CPU."""
        for network in filter(None, (self.backbone, self.objectness)):
            network.to(device).backend = backend
        return self

    def view(self, surface: Surface, dtype: torch.dtype = torch.float32) -> View:
        """With borders that are not yet refined."""
        voxels = to_voxels(surface, self.architecture)
        with nullcontext() if self.backbone.device.type == "cpu" else _GPU:
            outputs = self._look(voxels, dtype)
        return View(surface, supervoxels(surface), voxels, outputs)

    @torch.no_grad()
    def _look(self, voxels: Voxels, dtype: torch.dtype = torch.float32) -> Outputs:
        """The U-Nets' outputs, on the CPU. They move there for good if the GPU's memory runs out."""
        try:
            outputs = self.backbone(voxels.coordinates, voxels.features, dtype)
            if self.objectness:
                outputs = outputs._replace(objectness=self.objectness(voxels.coordinates, voxels.features, dtype))
        except torch.OutOfMemoryError:
            if self.backbone.device.type == "cpu":
                raise
            _log.warning("The GPU ran out of memory, so the CPU takes over.")
            return self.place(torch.device("cpu"), self.backbone.backend)._look(voxels)
        return Outputs(*(tensor.cpu() for tensor in outputs))


def model_files(model: Model, **facts: Any) -> dict[str, bytes]:
    """The content of a model's folder, with the weights in half precision. `facts` go into its card."""
    card = {"format": "corepaint-model", "version": VERSION, "architecture": asdict(model.architecture), **facts}
    return {
        WEIGHTS: save({name: value.half().cpu() for name, value in model.state_dict().items()}),
        CARD: (json.dumps(card, indent=2) + "\n").encode(),
    }


def load_model(folder: Path) -> Model:
    shape = read_card(folder)["architecture"]
    try:
        weights = {name: value.float() for name, value in load_file(folder / WEIGHTS).items()}
        architecture = Architecture(**shape | {"widths": tuple(shape["widths"]), "taught": tuple(shape["taught"])})
        if not 0.005 <= architecture.voxel <= 0.5 or architecture.blocks > 16:
            raise ValueError("its architecture is out of range")
        with torch.device("meta"):
            model = Model(architecture)
        model.load_state_dict(weights, assign=True)
        if not all(value.sum().isfinite() for value in weights.values()):
            raise ValueError("some weights are not numbers")
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise damaged(folder, error) from error
    return model.requires_grad_(False)


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA or MPS where present, else the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(device for device, there in present.items() if there))
    if not present.get(name):
        raise MethodError(f"device {name} is not available on this computer; use auto or cpu")
    return torch.device(name)
