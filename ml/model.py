"""A model on disk: a folder with `model.json` and `weights.safetensors`."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from ml.backbone import Backbone
from ml.inputs import MethodError
from ml.instances.judge import Judge
from ml.propagation.encoder import Encoder
from ml.propagation.spreader import Spreader

VERSION = 1


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.encoder, self.spreader, self.judge = Backbone(), Encoder(), Spreader(), Judge()


def save_model(model: Model, folder: Path, recipe: dict[str, int]) -> None:
    """Weights are stored in half precision."""
    folder.mkdir(parents=True, exist_ok=True)
    save_file({name: value.half().cpu() for name, value in model.state_dict().items()}, folder / "weights.safetensors")
    card = {"format": "corepaint-model", "version": VERSION, "recipe": recipe}
    (folder / "model.json").write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")


def load_model(folder: Path) -> Model:
    try:
        version = json.loads((folder / "model.json").read_bytes())["version"]
        if version != VERSION:
            raise MethodError(f"{folder}: the model has format version {version}, and this release reads {VERSION}")
        weights = {name: value.float() for name, value in load_file(folder / "weights.safetensors").items()}
        model = Model()
        model.load_state_dict(weights)
    except FileNotFoundError as error:
        raise MethodError(f"{folder}: not a model: it needs model.json and weights.safetensors") from error
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise MethodError(f"{folder}: the model is damaged: {str(error).splitlines()[0]}") from error
    if not all(value.isfinite().all() for value in weights.values()):
        raise MethodError(f"{folder}: the model is damaged: some weights are not numbers")
    return model.requires_grad_(False)


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA or MPS where present, else the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(device for device, there in present.items() if there))
    if not present.get(name):
        raise MethodError(f"device {name} is not available on this computer; use auto or cpu")
    return torch.device(name)
