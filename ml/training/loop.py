"""The one training loop: seeded by step, so that a resumed run equals an unbroken one."""

import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ml.training.library import save_arrays

Losses = dict[str, Tensor]
_CHECKPOINT_EVERY = 200
_log = logging.getLogger(__name__)


def fit(
    network: nn.Module,
    losses: Callable[[int, np.random.Generator], Losses],
    steps: int,
    rate: float,
    checkpoint: Path,
    until: int | None = None,
) -> None:
    """Minimise the sum of `losses`: matrices with Muon, the rest with Adam, at a rate that falls to zero.

    Starts from `checkpoint` if it exists, and pauses after step `until`.
    """
    named = dict(network.named_parameters())
    matrices = {name: p for name, p in named.items() if p.ndim == 2 and min(p.shape) >= 16 and "head" not in name}
    optimisers = [
        torch.optim.Muon(
            matrices.values(), rate, weight_decay=0.02, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW([p for name, p in named.items() if name not in matrices], rate, (0.9, 0.98), weight_decay=0),
    ]
    state_of = {name: optimisers[name not in matrices].state[p] for name, p in named.items()}
    done = 0
    if checkpoint.exists():
        saved = load_file(checkpoint)
        done = int(saved.pop("done"))
        network.load_state_dict({name: saved.pop(name) for name in network.state_dict()})
        for key, value in saved.items():
            name, part = key.split("/")
            state_of[name][part] = value.squeeze() if part == "step" else value.to(named[name].device)
    recent = defaultdict(list)
    for step in range(done, until or steps):
        torch.manual_seed(step)
        parts = losses(step, np.random.default_rng([0, step]))
        network.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps))
            optimiser.step()
        for name, loss in parts.items():
            recent[name].append(loss.item())
        if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 in (steps, until):
            tensors = network.state_dict() | {
                f"{n}/{part}": v for n, state in state_of.items() for part, v in state.items()
            }
            save_arrays(checkpoint, {k: v.cpu().numpy() for k, v in tensors.items()} | {"done": np.array(step + 1)})
            _log.info(
                "%s %d/%d %s",
                checkpoint.stem,
                step + 1,
                steps,
                {k: round(float(np.mean(v)), 3) for k, v in recent.items()},
            )
            recent.clear()
