"""What a model's folder says about it. Reading this loads no weights and no torch."""

import json
from pathlib import Path
from typing import Any

from ml.inputs import MethodError

VERSION = 1
CARD, WEIGHTS = "model.json", "weights.safetensors"


def damaged(folder: Path, error: Exception) -> MethodError:
    return MethodError(f"{folder}: the model is damaged: {str(error).splitlines()[0].rstrip(':')}")


def read_card(folder: Path) -> dict[str, Any]:
    if not (folder / CARD).is_file() or not (folder / WEIGHTS).is_file():
        raise MethodError(f"{folder}: not a model: it needs {CARD} and {WEIGHTS}")
    try:
        card = json.loads((folder / CARD).read_bytes())
        if card["version"] != VERSION:
            raise MethodError(f"{folder}: the model has format version {card['version']}; this release reads {VERSION}")
        return {**card, "architecture": dict(card["architecture"])}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise damaged(folder, error) from error
