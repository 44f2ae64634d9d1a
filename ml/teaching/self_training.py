"""Classes for every supervoxel from a few clicks, by the two methods that the AOIA paper uses."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from ml.backbone import HIDDEN, Backbone, Voxels, to_voxels
from ml.geometry.grid import group_mean, number
from ml.geometry.neighbours import nearest
from ml.geometry.surface import Surface
from ml.kinds import KINDS
from ml.training.crops import Crop
from ml.training.library import LabelledSurface
from ml.training.loop import Losses

_NEIGHBOURS = 16
_TEMPERATURE = 0.07
_SIGMA_PLACE, _SIGMA_COLOUR, _SIGMA_RELATION = 0.5, 0.4, 0.5
_MEAN_FIELD_STEPS, _PAIRWISE = 5, 2.0


def by_supervoxel(surface: Surface, region: np.ndarray, label: np.ndarray) -> LabelledSurface:
    """A room whose objects are its supervoxels. `label` has their places in the class list, or -1."""
    kind = np.full(len(label), KINDS.index("other"))
    return LabelledSurface(surface, region, np.zeros(len(region), np.int8), kind, kind, label)


class SupervoxelClassifier(nn.Module):
    """A U-Net whose features are averaged over each supervoxel."""

    rounds: int
    """How often it is trained, each time on the labels of the time before."""
    sure: float
    """The least probability of a pseudo label."""

    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__()
        self.backbone, self.head = deepcopy(backbone), nn.Linear(HIDDEN, classes)

    def pooled(self, voxels: Voxels, voxel: np.ndarray, region: np.ndarray, dtype: torch.dtype) -> Tensor:
        """The mean feature of the voxels that are paired with each `region`."""
        hidden = self.backbone(voxels.coordinates, voxels.features, dtype).hidden.float()
        rows, counts = (torch.from_numpy(a).to(hidden.device) for a in (region, np.bincount(region)))
        return hidden.new_zeros(len(counts), HIDDEN).index_add(0, rows, hidden[voxel]) / counts[:, None]

    def losses(self, crop: Crop, dtype: torch.dtype) -> Losses:
        region, first = number(crop.instance)
        features = self.pooled(crop.voxels, np.arange(len(region)), region, dtype)
        label = torch.from_numpy(crop.label[first]).to(features.device)
        known = (label >= 0).sum().clamp(min=1)
        scores = self.scores(features, group_mean(region, crop.voxels.xyz))
        return {name: cross_entropy(s, label, ignore_index=-1, reduction="sum") / known for name, s in scores.items()}

    @torch.no_grad()
    def predict(self, surface: Surface, region: np.ndarray, clicked: np.ndarray, dtype: torch.dtype) -> np.ndarray:
        """Each supervoxel's class, or -1 if unsure. Only `clicked` classes occur, and those supervoxels keep theirs."""
        voxels = to_voxels(surface, self.backbone.architecture)
        features = self.pooled(voxels, voxels.of_cell, region, dtype)
        allowed = np.isin(np.arange(self.head.out_features), clicked)[None].repeat(len(clicked), axis=0)
        allowed[clicked >= 0] = np.arange(self.head.out_features) == clicked[clicked >= 0, None]
        bias = torch.from_numpy(np.where(allowed, 0, -1e4).astype(np.float32)).to(features.device)
        belief = self.belief(features, group_mean(region, surface.xyz), group_mean(region, surface.colour), bias).cpu()
        return np.where(belief.amax(dim=1) >= self.sure, belief.argmax(dim=1), -1)

    def scores(self, features: Tensor, centre: np.ndarray) -> dict[str, Tensor]:
        raise NotImplementedError

    def belief(self, features: Tensor, centre: np.ndarray, colour: np.ndarray, bias: Tensor) -> Tensor:
        return (self.scores(features, centre)["class"] + bias).softmax(dim=1)


def _perceptron(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN))


class Xmfr(SupervoxelClassifier):
    """A point-transformer layer, with its vector attention, passes features between supervoxels."""

    rounds, sure = 2, 0.0

    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__(backbone, classes)
        self.project, self.position, self.attention = nn.Linear(HIDDEN, 3 * HIDDEN), _perceptron(3), _perceptron(HIDDEN)

    def scores(self, features: Tensor, centre: np.ndarray) -> dict[str, Tensor]:
        near = nearest(centre, _NEIGHBOURS)[1]
        position = self.position(torch.from_numpy(centre[:, None] - centre[near]).to(features.device))
        query, key, value = self.project(features).chunk(3, dim=1)
        weight = self.attention(query[:, None] - key[near] + position).softmax(dim=1)
        return {"class": self.head(features + (weight * (value[near] + position)).sum(dim=1))}


class Otoc(SupervoxelClassifier):
    """After One Thing One Click (Liu et al. 2021): a relation embedding, and mean-field propagation over a graph."""

    rounds, sure = 3, 0.9

    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__(backbone, classes)
        self.relation_head, self.prototype_head = nn.Linear(HIDDEN, 32), nn.Parameter(torch.randn(classes, 32) / 6)

    def scores(self, features: Tensor, centre: np.ndarray) -> dict[str, Tensor]:
        likeness = normalize(self.relation_head(features)) @ normalize(self.prototype_head).T
        return {"class": self.head(features), "relation": likeness / _TEMPERATURE}

    def belief(self, features: Tensor, centre: np.ndarray, colour: np.ndarray, bias: Tensor) -> Tensor:
        unary = sum(score.log_softmax(dim=1) for score in self.scores(features, centre).values()) / 2 + bias
        seen = torch.from_numpy(np.c_[centre / _SIGMA_PLACE, colour / _SIGMA_COLOUR]).to(features.device)
        place = torch.cat([seen, normalize(self.relation_head(features)) / _SIGMA_RELATION], dim=1)
        kernel = torch.exp(-torch.cdist(place, place).square() / 2).fill_diagonal_(0)
        kernel *= _PAIRWISE / kernel.sum(dim=1, keepdim=True).clamp(min=1)
        belief = unary.softmax(dim=1)
        for _ in range(_MEAN_FIELD_STEPS):
            belief = (unary + kernel @ belief).softmax(dim=1)
        return belief


CLASSIFIERS: dict[str, type[SupervoxelClassifier]] = {"xmfr": Xmfr, "otoc": Otoc}
