"""The one training loop: seeded by step, so that a resumed run equals an unbroken one."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ml.inputs import MethodError
from ml.training import team
from ml.training.library import save_arrays

Losses = dict[str, Tensor]
LossFunction = Callable[[int, np.random.Generator], Losses]
Report = Callable[[float, dict[str, float]], None]
"""Called with the share done and the mean of each loss since the last call."""
_REPORT_EVERY, _CHECKPOINT_EVERY = 3, 30  # seconds
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """Training ends after `steps` or `seconds`, whichever comes first, and its rate has then fallen to zero."""

    steps: int
    rate: float
    seconds: float = math.inf
    muon: bool = True
    """Whether matrices are fitted by Muon. All else is fitted by Adam."""


class _Step(nn.Module):
    """DistributedDataParallel needs the whole step to be one call of a module."""

    def __init__(self, network: nn.Module, losses: LossFunction) -> None:
        super().__init__()
        self.network, self.forward = network, losses


class _Optimiser:
    def __init__(self, network: nn.Module, muon: bool) -> None:
        self.network, self.named = network, dict(network.named_parameters())
        matrices = {
            n: p for n, p in self.named.items() if muon and p.ndim == 2 and min(p.shape) >= 16 and "head" not in n
        }
        rest = [p for name, p in self.named.items() if name not in matrices]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0)]
        if matrices:
            self.parts.append(
                torch.optim.Muon(
                    matrices.values(), weight_decay=0.02, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
                )
            )
        self.state = {name: self.parts[name in matrices].state[p] for name, p in self.named.items()}

    def step(self, rate: float) -> None:
        if nn.utils.clip_grad_norm_(self.named.values(), 2.0).isfinite():
            for part in self.parts:
                part.param_groups[0]["lr"] = rate
                part.step()

    def save(self, path: Path, done: int, share: float) -> None:
        moments = {f"{name}/{part}": value for name, state in self.state.items() for part, value in state.items()}
        arrays = {key: value.cpu().numpy() for key, value in (self.network.state_dict() | moments).items()}
        save_arrays(path, arrays | {"done": np.array(done), "share": np.array(share)})

    def restore(self, path: Path) -> tuple[int, float]:
        saved = load_file(path)
        done, share = int(saved.pop("done")), float(saved.pop("share"))
        self.network.load_state_dict({name: saved.pop(name) for name in self.network.state_dict()})
        for key, value in saved.items():
            name, part = key.split("/")
            self.state[name][part] = value.squeeze() if part == "step" else value.to(self.named[name].device)
        return done, share


def fit(
    network: nn.Module,
    losses: LossFunction,
    schedule: Schedule,
    checkpoint: Path,
    until: int | None = None,
    report: Report | None = None,
    shrink: Callable[[], bool] = lambda: False,
) -> None:
    """Minimise the sum of `losses`. Starts from `checkpoint` if it exists, and pauses after step `until`.

    When the GPU's memory runs out, `shrink` may make the batches smaller, and says whether it has.
    """
    optimiser = _Optimiser(network.requires_grad_(), schedule.muon)
    step, before = optimiser.restore(checkpoint) if checkpoint.exists() else (0, 0.0)
    run: nn.Module = _Step(network, losses)
    if team.size() > 1:
        run = DistributedDataParallel(run, find_unused_parameters=True)
    share, start = before, time.monotonic()
    reported = saved = start
    recent: list[dict[str, float]] = []
    while share < 1 and (until is None or step < until):
        torch.manual_seed(step)
        network.zero_grad()
        try:
            parts = run(step, np.random.default_rng([team.rank(), step]))
            torch.stack([loss.cpu() for loss in parts.values()]).sum().backward()
        except torch.OutOfMemoryError:
            if not shrink():
                raise MethodError("the GPU has too little free memory; use --device cpu") from None
            continue
        optimiser.step(schedule.rate * min(max((step + 1) / 50, 20 * share), 1, (1 - share) / 0.7))
        recent.append({name: loss.item() for name, loss in parts.items()})
        step, now = step + 1, time.monotonic()
        spent = (now - start) / max(schedule.seconds, 1e-9)
        share = team.agreed(min(max(step / schedule.steps, before + (1 - before) * spent), 1))
        if now - reported > (_REPORT_EVERY if report else _CHECKPOINT_EVERY) or share == 1:
            names = dict.fromkeys(name for seen in recent for name in seen)
            means = {name: round(float(np.mean([seen[name] for seen in recent if name in seen])), 3) for name in names}
            if report:
                report(share, means)
            else:
                _log.info("%s %d/%d %s", checkpoint.stem, step, schedule.steps, means)
            recent, reported = [], now
        if team.rank() == 0 and (now - saved > _CHECKPOINT_EVERY or share == 1 or step == until):
            optimiser.save(checkpoint, step, share)
            saved = now
    network.requires_grad_(False)
