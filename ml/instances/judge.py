"""Two small networks: one joins fragments of an object, the other says how right an instance is likely to be."""

import numpy as np
import torch
from torch import nn

from ml.geometry.grid import number
from ml.instances.evidence import PAIR_INPUTS, SINGLE_INPUTS, pair_inputs, single_inputs
from ml.instances.fragments import Fragments

_ROUNDS = 12


def _perceptron(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1), nn.Flatten(0)
    )


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.together = _perceptron(PAIR_INPUTS, 96)
        self.quality = _perceptron(SINGLE_INPUTS, 48)

    @torch.no_grad()
    def join(self, fragments: Fragments) -> tuple[np.ndarray, Fragments]:
        """Each fragment's instance, and the instances. Clicks play no part, so their number cannot matter."""
        instance = np.arange(len(fragments))
        for _ in range(_ROUNDS):
            a, b = fragments.candidates()
            logit = self.together(torch.from_numpy(pair_inputs(fragments, a, b))).numpy()
            if not (logit > 0).any():
                break
            group = surest_merges(fragments, a, b, logit)
            instance, fragments = group[instance], fragments.merged(group)
        return instance, fragments

    @torch.no_grad()
    def confidence(self, instances: Fragments, clicks: np.ndarray, guessed: bool) -> np.ndarray:
        """The expected overlap (IoU) of each instance with a true object of its class."""
        return self.quality(torch.from_numpy(single_inputs(instances, clicks, guessed))).sigmoid().numpy()


def surest_merges(fragments: Fragments, small: np.ndarray, large: np.ndarray, logit: np.ndarray) -> np.ndarray:
    """One round: each fragment joins its surest partner, unless either has meanwhile changed by much."""
    into, gained, offered = np.arange(len(fragments)), np.zeros(len(fragments)), np.zeros(len(fragments), bool)
    for pair in np.argsort(-logit, kind="stable")[: np.count_nonzero(logit > 0)]:
        a, b = small[pair], large[pair]
        if not offered[a] and not gained[a] and into[b] == b and gained[b] < 0.3 * fragments.area[b]:
            into[a] = b
            gained[b] += fragments.area[a]
        offered[a] = True
    return number(into)[0]
