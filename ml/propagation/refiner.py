"""Borders at the level of cells: a small network moves cells to the neighbouring supervoxel of their own object."""

from dataclasses import replace

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from ml.backbone import EMBEDDING
from ml.geometry.grid import number
from ml.propagation.scene import squash
from ml.propagation.view import View

CHOICES = 3
_ROUNDS, _CHUNK = 2, 2048
_INPUTS = 24
_KIND = 3 + EMBEDDING
_FAR_NEIGHBOURS = 3  # whose own neighbours a cell sees too


class Refiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.choice = nn.Sequential(nn.Linear(_INPUTS, 32), nn.ReLU())
        self.rivals, self.head = nn.Linear(32, 32, bias=False), nn.Linear(32, 1)
        self.own = nn.Linear(32, 32)

    def forward(self, inputs: Tensor, offered: Tensor) -> Tensor:
        """(B, CHOICES) logits."""
        seen = self.choice(inputs) * offered[..., None].float()
        hidden = (self.own(seen) + self.rivals(seen.amax(dim=1))[:, None]).relu()
        return self.head(hidden)[..., 0].masked_fill(~offered, -30)

    @torch.no_grad()
    def refine(self, view: View) -> View:
        region, borders = view.region, Borders(view)
        for _ in range(_ROUNDS):
            rows, moved = borders.cells(region), region.copy()
            for part in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
                choice, inputs = borders.choices(region, part)
                best = self(torch.from_numpy(inputs), torch.from_numpy(choice >= 0)).numpy().argmax(axis=1)
                moved[part] = choice[np.arange(len(part)), best]
            region = moved
        return replace(view, region=number(region)[0])


class Borders:
    """What the refiner is told about a view."""

    def __init__(self, view: View) -> None:
        surface, outputs, scene, r = view.surface, view.outputs, view.scene, view.scene.regions
        centre, tint = torch.from_numpy(view.voxels.xyz) + outputs.offset, np.array([1, 3, 2], np.float32)
        self._near, self._tables = (
            surface.near,
            (
                np.c_[surface.xyz, surface.normal, surface.colour * tint, surface.bend],
                view.voxels.of_cell,
                torch.cat([centre, outputs.embedding, outputs.kind.softmax(1).sqrt()], dim=1).numpy(),
                np.c_[r.centre, r.normal, r.colour * tint, r.shape[:, 4], r.shape[:, 10]].astype(np.float32),
                np.c_[r.centre + scene.offset, scene.embedding, np.sqrt(scene.kind)].astype(np.float32),
            ),
        )

    def cells(self, region: np.ndarray) -> np.ndarray:
        """Those with a neighbour in another supervoxel."""
        return np.flatnonzero((region.take(self._near.T) != region).any(axis=0))

    def choices(self, region: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (B, CHOICES) supervoxels that each of `rows` could be in, its own first, or -1; and the inputs."""
        return _choices(rows, region, self._near, *self._tables)


@njit(cache=True, nogil=True, fastmath=True)
def _choices(
    rows: np.ndarray,
    region: np.ndarray,
    near: np.ndarray,
    cells: np.ndarray,
    voxel: np.ndarray,
    seen: np.ndarray,
    whole: np.ndarray,
    pooled: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`cells` and `whole` start with place, normal and colour; `seen` and `pooled` are centre, embedding and kind."""
    choice, inputs = np.full((len(rows), CHOICES), -1, np.int32), np.zeros((len(rows), CHOICES, _INPUTS), np.float32)
    local = np.empty((CHOICES, 11), np.float32)
    for row, i in enumerate(rows):
        _survey(i, cells, near, region, voxel, seen, choice[row], local)
        for c, s in enumerate(choice[row]):
            if s < 0:
                continue
            out, v, n = inputs[row, c], voxel[i], max(local[c, 0], 1)
            x, y, z = local[c, 4] / n, local[c, 5] / n, local[c, 6] / n
            # How the cell fits that part of the supervoxel which lies around it
            out[0], out[1], out[2], out[3] = c == 0, local[c, 0] / 10, local[c, 1] / 3, 3 * local[c, 2] / n - 2
            out[4], out[5] = squash(local[c, 3] / n, 0.008), squash(np.sqrt(x * x + y * y + z * z), 0.04)
            out[6], out[7] = 30 * z, squash(abs(x * whole[s, 3] + y * whole[s, 4] + z * whole[s, 5]), 0.008)
            out[8], out[9] = squash(abs(local[c, 7]) / n, 0.1), squash((abs(local[c, 8]) + abs(local[c, 9])) / n, 0.1)
            out[10] = squash(local[c, 10] / n, 0.5)
            # How it fits the whole supervoxel
            out[11], out[12] = 3 * abs(_dot(cells, i, whole, s)) - 2, squash(abs(_off_plane(cells, i, whole, s)), 0.015)
            out[13] = squash(_apart(cells, i, whole, s, 0, 3), 0.04)
            out[14] = squash(_apart(cells, i, whole, s, 6, 7), 0.04)
            out[15] = squash(_apart(cells, i, whole, s, 7, 9), 0.02)
            out[16] = squash(_apart(seen, v, pooled, s, 0, 3), 0.04)
            out[17] = squash(_apart(seen, v, pooled, s, 3, _KIND), 1)
            out[18] = squash(_apart(seen, v, pooled, s, _KIND, seen.shape[1]), 0.2)
            # What each is like: rough, large, bent, level, a wall or a floor
            out[19], out[20], out[21] = whole[s, 9], whole[s, 10], squash(cells[i, 9], 0.02)
            out[22], out[23] = 2 * abs(whole[s, 5]) - 1, 2 * (pooled[s, _KIND] + pooled[s, _KIND + 1]) - 1
    return choice, inputs


@njit(cache=True, inline="always")
def _survey(
    i: int,
    cells: np.ndarray,
    near: np.ndarray,
    region: np.ndarray,
    voxel: np.ndarray,
    seen: np.ndarray,
    choice: np.ndarray,
    local: np.ndarray,
) -> None:
    """Fill `choice` with the supervoxels beside cell `i`, and `local` with sums over their cells around it."""
    choice[0], local[:] = region[i], 0
    for hop in range(_FAR_NEIGHBOURS + 1):
        for j in near[near[i, -hop] if hop < near.shape[1] else i, 1:]:
            c = 0
            while c < CHOICES and choice[c] >= 0 and choice[c] != region[j]:
                c += 1
            if c < CHOICES and j != i and (hop == 0 or choice[c] >= 0):
                choice[c] = region[j]
                local[c, 0] += 1
                local[c, 1] += hop == 0
                local[c, 2] += abs(_dot(cells, i, cells, j))
                local[c, 3] += abs(_off_plane(cells, i, cells, j))
                for axis in range(3):
                    local[c, 4 + axis] += cells[j, axis] - cells[i, axis]
                    local[c, 7 + axis] += cells[j, 6 + axis] - cells[i, 6 + axis]
                local[c, 10] += _apart(seen, voxel[i], seen, voxel[j], 3, _KIND)


@njit(cache=True, inline="always")
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    return a[i, 3] * b[j, 3] + a[i, 4] * b[j, 4] + a[i, 5] * b[j, 5]


@njit(cache=True, inline="always")
def _off_plane(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    return (a[i, 0] - b[j, 0]) * b[j, 3] + (a[i, 1] - b[j, 1]) * b[j, 4] + (a[i, 2] - b[j, 2]) * b[j, 5]


@njit(cache=True, inline="always")
def _apart(a: np.ndarray, i: int, b: np.ndarray, j: int, start: int, end: int) -> float:
    total = np.float32(0)
    for k in range(start, end):
        step = a[i, np.uintp(k)] - b[j, np.uintp(k)]
        total += step * step
    return float(total)
