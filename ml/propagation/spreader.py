"""The network that runs after each click. It scores every supervoxel for every clicked class.

All classes share its weights, so it takes any number of them, by any name.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from ml.kinds import KINDS
from ml.propagation.encoder import WIDTH, Encoding
from ml.propagation.paths import NEARNESS, Paths, nearness
from ml.propagation.scene import RELATIONS, Scene

_STATE, _HIDDEN = 32, 48
_SHORTLIST = 4
_EVIDENCE = 8


@dataclass(frozen=True, eq=False)
class Prompt:
    """What the user has said, by supervoxel and class."""

    seeded: np.ndarray
    """(S, C) mask of the supervoxels that hold a click of a class."""
    membership: np.ndarray
    """(C, kinds) as from `ml.kinds.membership`."""
    has_instances: np.ndarray
    taught: np.ndarray
    """(C,) each class's place among those that the model was taught, or -1."""


class Scores(NamedTuple):
    rough: Tensor
    """(S, C) logits that choose the shortlist."""
    shortlist: Tensor
    """(S, K) the classes worth a closer look."""
    rounds: list[Tensor]
    """(S, K) logits after each round; the last are the answer."""

    def probabilities(self, stage: int = -1) -> Tensor:
        """(S, C)"""
        return torch.zeros_like(self.rough).scatter(1, self.shortlist, self.rounds[stage].softmax(dim=1))


class _Links(NamedTuple):
    """What each shortlisted (supervoxel, class) pair hears from."""

    kin: csr_array
    touching: csr_array
    source: Tensor
    """The click at the end of the pair's cheapest path."""
    sources: int
    area: Tensor


class _Product(torch.autograd.Function):
    """A fixed sparse matrix times a tensor. SciPy's product is several times faster than torch's."""

    @staticmethod
    def forward(ctx: Any, matrix: csr_array, values: Tensor) -> Tensor:
        ctx.matrix = matrix
        return torch.from_numpy(matrix @ values.detach().numpy())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(ctx.matrix.T @ gradients[0].numpy())


class _Round(nn.Module):
    """A class hears from neighbouring supervoxels, from its click's whole territory, and from its rivals."""

    def __init__(self) -> None:
        super().__init__()
        self.score_head = nn.Linear(_STATE, 1)
        self.own, self.rivals = nn.Linear(2 * _STATE + 4, _HIDDEN), nn.Linear(_STATE, _HIDDEN, bias=False)
        self.territory, self.out = nn.Linear(_STATE + 1, _HIDDEN, bias=False), nn.Linear(_HIDDEN, _STATE)

    def forward(self, state: Tensor, links: _Links) -> tuple[Tensor, Tensor]:
        plain = layer_norm(state, (_STATE,))
        score, pairs = self.score_head(plain)[..., 0], plain.flatten(0, 1)
        belief = score.detach().softmax(dim=1)
        own = belief.numpy().ravel()
        near = links.kin @ own
        votes = torch.from_numpy(3 * np.c_[own, near, links.kin @ (links.kin @ near), links.touching @ own])
        claimed = (belief * links.area[:, None]).view(-1, 1)
        size = claimed.new_zeros(links.sources, 1).index_add(0, links.source, claimed) + 0.003
        held = pairs.new_zeros(links.sources, _STATE).index_add(0, links.source, pairs * claimed) / size
        heard = self.own(torch.cat([pairs, _Product.apply(links.kin, pairs), votes], dim=1))
        heard = heard + self.territory(torch.cat([held, size.log() / 2], dim=1)).index_select(0, links.source)
        heard = heard.view(*score.shape, _HIDDEN) + self.rivals((belief[..., None] * plain).sum(dim=1))[:, None]
        return state + self.out(heard.relu()), score


class Spreader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rough = nn.Sequential(nn.Linear(NEARNESS + _EVIDENCE, 16), nn.ReLU(), nn.Linear(16, 1))
        self.pair = nn.Linear(NEARNESS + _EVIDENCE + 2 * RELATIONS, 64)
        self.node, self.seed = nn.Linear(WIDTH, 64, bias=False), nn.Linear(WIDTH, 64, bias=False)
        self.name = nn.Linear(len(KINDS) + 3, 64, bias=False)
        self.enter = nn.Linear(64, _STATE)
        self.rounds = nn.ModuleList(_Round() for _ in range(3))
        self.score_head = nn.Linear(_STATE, 1)

    def forward(self, scene: Scene, encoding: Encoding, paths: Paths, prompt: Prompt) -> Scores:
        distances, reached, alike = nearness(paths, prompt.seeded)
        cheap = np.dstack([distances, _evidence(scene, encoding, prompt)])
        rough = 2 * self.rough(torch.from_numpy(cheap))[..., 0]
        shortlist = rough.topk(min(_SHORTLIST, rough.shape[1]), dim=1).indices
        here, listed = np.arange(len(scene))[:, None], shortlist.numpy()
        reached, alike = reached[here, listed], alike[here, listed]
        pair = np.dstack([cheap[here, listed], scene.relate(here, reached), scene.relate(here, alike)])
        named, counts = prompt.membership.sum(axis=1, keepdims=True), prompt.seeded.sum(axis=0)
        about = np.c_[
            2 * prompt.membership / named.clip(1) ** 0.5,
            named > 0,
            prompt.has_instances,
            np.log(counts.clip(max=30)) / 2,
        ]
        seed_region, seed_class = np.nonzero(prompt.seeded)
        source = torch.from_numpy((np.cumsum(prompt.seeded).reshape(prompt.seeded.shape) - 1)[reached, listed].ravel())
        seeds = self.seed(encoding.node[seed_region]) + self.name(torch.from_numpy(about[seed_class]).float())
        hidden = self.pair(torch.from_numpy(pair)) + self.node(encoding.node)[:, None]
        state = self.enter((hidden + seeds.index_select(0, source).view_as(hidden)).relu())
        kin, touching = (_between_pairs(average, listed, len(counts)) for average in paths.averages)
        links, rounds = _Links(kin, touching, source, len(seeds), torch.from_numpy(scene.regions.area)), []
        for step in self.rounds:
            state, score = step(state, links)
            rounds.append(score)
        return Scores(rough, shortlist, [*rounds, 2 * self.score_head(layer_norm(state, (_STATE,)))[..., 0]])


def _between_pairs(average: csr_array, listed: np.ndarray, classes: int) -> csr_array:
    """Lift a matrix over supervoxels to one over their shortlisted classes, linking only equal classes."""
    return csr_array(_lifted(average.data, average.indices, average.indptr, listed, classes), (listed.size,) * 2)


@njit(cache=True, nogil=True)
def _lifted(
    data: np.ndarray, indices: np.ndarray, starts: np.ndarray, listed: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, width = listed.shape
    pair = np.full((count, classes), -1, np.int32)
    for row in range(count * width):
        pair[row // width, listed[row // width, row % width]] = row
    values, columns = np.empty(len(data) * width, np.float32), np.empty(len(data) * width, np.int32)
    ends, filled = np.zeros(count * width + 1, np.int32), 0
    for row in range(count * width):
        for entry in range(starts[row // width], starts[row // width + 1]):
            columns[filled], values[filled] = pair[indices[entry], listed[row // width, row % width]], data[entry]
            filled += columns[filled] >= 0
        ends[row + 1] = filled
    return values[:filled], columns[:filled], ends


def _evidence(scene: Scene, encoding: Encoding, prompt: Prompt) -> np.ndarray:
    """(S, C, _EVIDENCE) what the class's name, and the look of its clicked supervoxels, say about each supervoxel."""
    kind, seeded = encoding.kind.detach().softmax(dim=1).numpy(), prompt.seeded.astype(np.float32)
    by_name, known = kind @ prompt.membership.T, prompt.membership.any(axis=1)
    only_taught = (prompt.taught >= 0) & ~known
    by_name[:, only_taught], known = scene.taught[:, prompt.taught[only_taught]], known | only_taught
    votes = seeded.T @ kind
    by_look = np.sqrt(kind) @ np.sqrt(votes / votes.sum(axis=1, keepdims=True)).T
    by_vote = kind @ (votes / (votes.sum(axis=0) + 0.3)).T
    columns = [
        (np.log(by_name + 0.003) / 2 + 1.5) * known, 2 * by_name, 2 * by_look,
        np.log(by_vote + 0.003) / 2 + 1.5, 2 * by_vote,
        np.broadcast_to(2 * (seeded * by_name).sum(axis=0) / seeded.sum(axis=0), seeded.shape),
        3 * seeded, 3 * (seeded.sum(axis=1, keepdims=True) > seeded),
    ]  # fmt: skip
    return np.stack(columns, axis=2, dtype=np.float32)
