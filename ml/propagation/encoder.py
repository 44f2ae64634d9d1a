"""The graph network that judges, once a scan, which supervoxels belong together."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from ml.kinds import KINDS
from ml.propagation.scene import EDGE_INPUTS, NODE_INPUTS, Scene

WIDTH = 48
_MESSAGE = 32


class Encoding(NamedTuple):
    node: Tensor
    """(S, WIDTH)"""
    affinity: Tensor
    """(E,) logit that an edge joins parts of one object."""
    kind: Tensor
    """(S, kinds) logits."""


class _Exchange(nn.Module):
    """Edges learn from their ends; nodes hear from all neighbours, and from those that seem to be of their object."""

    def __init__(self) -> None:
        super().__init__()
        self.ends, self.edge = nn.Linear(WIDTH, 2 * _MESSAGE), nn.Linear(_MESSAGE, _MESSAGE)
        self.gate_head = nn.Linear(_MESSAGE, 1)
        self.update = nn.Sequential(nn.Linear(2 * WIDTH + _MESSAGE, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))

    def forward(self, node: Tensor, edge: Tensor, a: Tensor, b: Tensor, share: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        plain = layer_norm(node, (WIDTH,))
        own, other = self.ends(plain).chunk(2, dim=1)
        edge = (self.edge(edge) + own.index_select(0, a) + other.index_select(0, b)).relu()
        gate = self.gate_head(edge)
        trust = gate.sigmoid() * share
        heard = node.new_zeros(len(node), _MESSAGE).index_add(0, a, edge * share)
        kin = torch.zeros_like(node).index_add(0, a, plain.index_select(0, b) * trust)
        return node + self.update(torch.cat([plain, heard, kin], dim=1)), edge, gate[:, 0]


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.node = nn.Sequential(nn.Linear(NODE_INPUTS, 64), nn.ReLU(), nn.Linear(64, WIDTH))
        self.edge = nn.Linear(EDGE_INPUTS, _MESSAGE)
        self.rounds = nn.ModuleList(_Exchange() for _ in range(4))
        self.kind_head = nn.Linear(WIDTH, len(KINDS))

    def forward(self, scene: Scene) -> Encoding:
        a, b = torch.from_numpy(scene.directed)
        share = torch.from_numpy(scene.regions.contact).repeat(2).sqrt() + 0.1
        share = (share / torch.zeros(len(scene)).index_add(0, a, share)[a])[:, None]
        node, first = self.node(torch.from_numpy(scene.node_inputs())), self.edge(torch.from_numpy(scene.edge_inputs()))
        edge = first.relu()
        for exchange in self.rounds:
            node, edge, gate = exchange(node, edge, a, b, share)
            edge = edge + first
        node = layer_norm(node, (WIDTH,))
        return Encoding(node, gate.view(2, -1).mean(dim=0), self.kind_head(node))
