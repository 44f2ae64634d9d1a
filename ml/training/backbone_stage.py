"""The U-Nets learn kinds, classes (eq. 2), offsets (eq. 1), objectness (eq. 5) and an embedding of objects."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity, cross_entropy

from ml.backbone import Backbone, ObjectnessNetwork, batched
from ml.training.crops import Crop
from ml.training.library import IS_STRUCTURE
from ml.training.loop import Losses


def quickest_type(device: torch.device, backend: str = "torch") -> torch.dtype:
    """bfloat16 where the hardware has it: the weights and the losses stay in float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native and backend == "torch" else torch.float32


def _column(crops: list[Crop], name: str, device: torch.device) -> Tensor:
    return torch.from_numpy(np.concatenate([getattr(crop, name) for crop in crops])).to(device)


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return weight @ values / weight.sum().clamp(min=1e-6)


def _pair_loss(embedding: Tensor, crop: Crop, rng: np.random.Generator) -> Tensor:
    """Whether two nearby voxels belong to one object, told from the distance between their embeddings."""
    rows = rng.choice(len(crop.kind), 1536, p=crop.weight / crop.weight.sum())
    xyz, instance, kind, label, trusted, flat = (
        torch.from_numpy(values[rows]).to(embedding.device)
        for values in (crop.voxels.xyz, crop.instance, crop.kind, crop.label, crop.trusted, IS_STRUCTURE[crop.kind])
    )
    picked = embedding[rows]
    a, b = picked[:256], picked[256:]
    logit = 3 - a.square().sum(1, keepdim=True) - b.square().sum(1) + 2 * a @ b.T
    akin = kind[:256, None] == kind[256:]
    same = (instance[:256, None] == instance[256:]) | (akin & flat[256:])
    told = (label[:256, None] != label[256:]) | (trusted | flat)[:256, None] & (trusted | flat)[256:]
    weight = torch.exp(-torch.cdist(xyz[:256], xyz[256:]) / 0.45) * (1 + 2 * (akin & ~same))
    weight *= told & (label[:256, None] >= 0) & (label[256:] >= 0)
    return _mean(binary_cross_entropy_with_logits(logit, same.float(), reduction="none").ravel(), weight.ravel())


def backbone_losses(network: Backbone, crops: list[Crop], dtype: torch.dtype, rng: np.random.Generator) -> Losses:
    outputs = network(*batched([crop.voxels for crop in crops]), dtype)
    kind, label, trusted, offset, objectness, weight = (
        _column(crops, name, network.device) for name in ("kind", "label", "trusted", "offset", "objectness", "weight")
    )
    on_objects = weight * (trusted & ~torch.from_numpy(IS_STRUCTURE).to(kind.device)[kind])
    weight = weight * (label >= 0)
    embeddings = outputs.embedding.split([len(crop.kind) for crop in crops])
    losses = {
        "kind": _mean(cross_entropy(outputs.kind, kind, reduction="none"), weight),
        "offset": 1.5 * _mean((outputs.offset - offset).abs().sum(dim=1), on_objects),
        "direction": 0.5 * _mean(1 - cosine_similarity(outputs.offset, offset, eps=1e-3), on_objects),
        "pairs": 2.5 * torch.stack([_pair_loss(e, c, rng) for e, c in zip(embeddings, crops, strict=True)]).mean(),
    }
    if not network.architecture.separate_objectness:
        losses["objectness"] = 0.4 * _mean(cross_entropy(outputs.objectness, objectness, reduction="none"), on_objects)
    if network.taught_head:
        losses["class"] = 0.5 * _mean(cross_entropy(outputs.taught, label.clamp(min=0), reduction="none"), weight)
    return losses


def objectness_losses(network: ObjectnessNetwork, crops: list[Crop], dtype: torch.dtype) -> Losses:
    logits = network(*batched([crop.voxels for crop in crops]), dtype)
    return {"objectness": cross_entropy(logits, _column(crops, "objectness", network.device))}
