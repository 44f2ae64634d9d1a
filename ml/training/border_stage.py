"""The refiner learns which supervoxel a cell at the border between two objects belongs to."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file

from ml.geometry.grid import majority
from ml.model import Model
from ml.propagation.refiner import Borders, Refiner
from ml.training.augment import roughened
from ml.training.library import IS_STRUCTURE, read_room, save_arrays
from ml.training.loop import Losses

_CELLS_A_ROOM, _BATCH = 8000, 1024


def border_table(folder: Path, seeds: Iterable[int], model: Model) -> dict[str, torch.Tensor]:
    """For cells that have a right and a wrong choice: the inputs, and masks of the offered and the right choices."""
    rooms = []
    for seed in seeds:
        if not (path := folder / "borders" / f"{seed}.safetensors").exists():
            rng = np.random.default_rng([seed, 4])
            room = roughened(read_room(folder, seed), rng)
            view, kind = model.view(room.surface, torch.bfloat16), room.kind[room.instance]
            borders = Borders(view)
            rows = borders.cells(view.region)
            choice, inputs = borders.choices(view.region, rows)
            owner, offered = np.where(IS_STRUCTURE[kind], kind, room.instance + len(IS_STRUCTURE)), choice >= 0
            right = offered & (majority(view.region, owner, room.surface.area)[choice] == owner[rows, None])
            kept = rng.permutation(np.flatnonzero(right.any(axis=1) & (offered & ~right).any(axis=1)))[:_CELLS_A_ROOM]
            save_arrays(path, {"inputs": inputs[kept], "offered": offered[kept], "right": right[kept]})
        rooms.append(load_file(path))
    return {name: torch.from_numpy(np.concatenate([arrays[name] for arrays in rooms])) for name in rooms[0]}


def border_losses(refiner: Refiner, table: dict[str, torch.Tensor], step: int, rng: np.random.Generator) -> Losses:
    rows = torch.from_numpy(rng.integers(len(table["inputs"]), size=_BATCH))
    inputs = table["inputs"][rows]
    belief = refiner(inputs + 0.15 * torch.randn_like(inputs), table["offered"][rows]).log_softmax(dim=1)
    return {"error": -belief.masked_fill(~table["right"][rows], -50).logsumexp(dim=1).mean()}
