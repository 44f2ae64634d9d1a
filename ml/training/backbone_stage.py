"""Stage 1: the U-Net learns kinds, offsets (eq. 1), objectness (eq. 5) and an embedding of objects."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity, cross_entropy

from ml.backbone import Backbone, to_voxels
from ml.geometry.grid import group_mean
from ml.synthetic.weathering import weathered
from ml.training.augment import augmented
from ml.training.library import IS_STRUCTURE, LabelledSurface, read_room
from ml.training.loop import Losses

_CROPS, _CROP_AREA = 2, 22.0  # square metres of surface


@dataclass(frozen=True, eq=False)
class _Crop:
    coordinates: np.ndarray
    features: np.ndarray
    xyz: np.ndarray
    instance: np.ndarray
    kind: np.ndarray
    offset: np.ndarray
    objectness: np.ndarray
    weight: np.ndarray
    """Raises small objects against large ones."""


def _crop(room: LabelledSurface, rough: bool, rng: np.random.Generator) -> _Crop:
    """The part of a room around one of its objects."""
    whole = room.surface
    appeal = np.bincount(room.instance, whole.area, len(room.kind)).clip(0, 1.5) * np.where(
        IS_STRUCTURE[room.kind], 0.1, 1
    )
    middle = room.centres[rng.choice(len(appeal), p=appeal / appeal.sum())]
    reach = np.maximum(np.abs(whole.xyz[:, 0] - middle[0]), np.abs(whole.xyz[:, 1] - middle[1]))
    ring = (reach * 20).astype(np.int32)
    inside = np.flatnonzero(ring <= np.searchsorted(np.cumsum(np.bincount(ring, whole.area)), _CROP_AREA))
    if rough:
        part, inside = weathered(whole, inside, rng)
    else:
        part = replace(
            whole, **{name: getattr(whole, name).take(inside, axis=0) for name in ("xyz", "colour", "normal", "area")}
        )
    part = augmented(part, rng)
    voxels = to_voxels(part)
    cell = np.empty(len(voxels.xyz), int)
    cell[voxels.of_cell] = inside
    instance = room.instance[cell]
    centre = group_mean(room.instance[inside], part.xyz, part.area)
    weight = (np.bincount(instance)[instance].astype(np.float32) + 60) ** -0.5
    kind, objectness = room.kind[instance], room.objectness[cell].astype(np.int64)
    return _Crop(
        voxels.coordinates,
        voxels.features,
        voxels.xyz,
        instance,
        kind,
        centre[instance] - voxels.xyz,
        objectness,
        weight,
    )


def _pair_loss(embedding: Tensor, crop: _Crop, rng: np.random.Generator) -> Tensor:
    """Whether two nearby voxels belong to one object, told from the distance between their embeddings."""
    rows = rng.choice(len(crop.xyz), 1536, p=crop.weight / crop.weight.sum())
    xyz, instance, kind = (torch.from_numpy(a[rows]).to(embedding.device) for a in (crop.xyz, crop.instance, crop.kind))
    picked, flat = embedding[rows], torch.from_numpy(IS_STRUCTURE[crop.kind[rows]]).to(embedding.device)
    a, b = picked[:256], picked[256:]
    logit = 3 - a.square().sum(1, keepdim=True) - b.square().sum(1) + 2 * a @ b.T
    akin = kind[:256, None] == kind[256:]
    same = (instance[:256, None] == instance[256:]) | (akin & flat[256:])
    weight = torch.exp(-torch.cdist(xyz[:256], xyz[256:]) / 0.45) * (1 + 2 * (akin & ~same))
    return binary_cross_entropy_with_logits(logit, same.float(), weight, reduction="sum") / weight.sum()


def backbone_losses(
    network: Backbone,
    folder: Path,
    rooms: range,
    clean_steps: int,
    dtype: torch.dtype,
    step: int,
    rng: np.random.Generator,
) -> Losses:
    """The first `clean_steps` see rooms without weathering, and the pool of rooms widens as training goes on."""
    crops = [
        _crop(read_room(folder, int(seed)), step >= clean_steps, rng)
        for seed in rng.choice(rooms[: 150 + step // 4], _CROPS)
    ]
    apart = np.concatenate([crop.coordinates + np.array([i * 1024, 0, 0]) for i, crop in enumerate(crops)])
    outputs = network(apart, np.concatenate([crop.features for crop in crops]), dtype)
    kind, offset, objectness, weight = (
        torch.from_numpy(np.concatenate([getattr(crop, name) for crop in crops])).to(outputs.kind.device)
        for name in ("kind", "offset", "objectness", "weight")
    )
    on_objects = weight * ~torch.from_numpy(IS_STRUCTURE).to(kind.device)[kind]
    weight, on_objects = weight / weight.sum(), on_objects / on_objects.sum().clamp(min=1e-6)
    embeddings = outputs.embedding.split([len(crop.xyz) for crop in crops])
    return {
        "kind": weight @ cross_entropy(outputs.kind, kind, reduction="none"),
        "offset": 1.5 * on_objects @ (outputs.offset - offset).abs().sum(dim=1),
        "direction": 0.5 * on_objects @ (1 - cosine_similarity(outputs.offset, offset, eps=1e-3)),
        "objectness": 0.4 * on_objects @ cross_entropy(outputs.objectness, objectness, reduction="none"),
        "pairs": 2.5
        / _CROPS
        * torch.stack([_pair_loss(e, c, rng) for e, c in zip(embeddings, crops, strict=True)]).sum(),
    }
