"""Supervoxels with what the U-Net saw in them, and how any two of them relate."""

from dataclasses import dataclass

import numpy as np
import torch
from numba import njit
from scipy.sparse import csr_array

from ml.backbone import EMBEDDING, Outputs
from ml.geometry.grid import number_by_appearance
from ml.geometry.regions import Regions
from ml.kinds import KINDS

RELATIONS = 14
NODE_INPUTS = 22 + len(KINDS)
EDGE_INPUTS = RELATIONS + 8


@dataclass(frozen=True, eq=False)
class Scene:
    regions: Regions
    kind: np.ndarray
    """(S, kinds) probabilities."""
    offset: np.ndarray
    objectness: np.ndarray
    embedding: np.ndarray
    taught: np.ndarray
    """(S, taught classes) probabilities."""

    def __len__(self) -> int:
        return len(self.regions)

    @property
    def directed(self) -> np.ndarray:
        """(2, 2E) every edge in one direction, then every edge in the other."""
        return np.r_[self.regions.edges, self.regions.edges[:, ::-1]].T.copy()

    @property
    def _table(self) -> np.ndarray:
        r = self.regions
        return np.c_[r.centre, r.normal, r.colour, r.centre + self.offset, self.embedding, np.sqrt(self.kind)].astype(
            np.float32
        )

    def graph(self, weights: np.ndarray) -> csr_array:
        """The symmetric matrix with a weight for each edge."""
        return csr_array(
            (np.tile(weights, 2).astype(np.float64), tuple(self.directed.astype(np.int32))), (len(self),) * 2
        )

    def relate(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """(..., RELATIONS) how each supervoxel in `b` lies, and looks, from its partner in `a`."""
        a, b = np.broadcast_arrays(a, b)
        return _relations(self._table, a.astype(np.int64).ravel(), b.astype(np.int64).ravel()).reshape(
            *a.shape, RELATIONS
        )

    def node_inputs(self) -> np.ndarray:
        r, height = self.regions, self.regions.centre[:, 2].clip(-0.3, 3)
        place = [height - 1, 2 * np.exp(-np.abs(height) / 0.12), np.sin(4 * height), 2 * np.abs(r.normal[:, 2]) - 1]
        pull = [2 * np.hypot(*self.offset[:, :2].T), 2 * self.offset[:, 2], self.objectness / 2 - 1]
        return np.c_[r.shape, np.transpose(place + pull), r.colour * [1.5, 4, 3], 2 * np.sqrt(self.kind)].astype(
            np.float32
        )

    def edge_inputs(self) -> np.ndarray:
        r = self.regions
        border = np.c_[r.border, r.contact > 0, np.log1p(r.contact * 10)]
        return np.c_[self.relate(*self.directed), np.tile(border, (2, 1))].astype(np.float32)


def pool(regions: Regions, region: np.ndarray, voxel: np.ndarray, outputs: Outputs) -> Scene:
    """Average the U-Net's outputs over supervoxels, given each cell's supervoxel and voxel."""
    expected = outputs.objectness.softmax(1) @ torch.arange(5.0)
    pooled = outputs.kind.softmax(1), outputs.offset, expected, outputs.embedding, outputs.taught.softmax(1)
    pair, first = number_by_appearance(voxel.astype(np.int64) << 32 | region)
    mean = csr_array(
        (np.bincount(pair) / np.bincount(region)[region[first]], (region[first], voxel[first])), dtype="f4"
    )
    return Scene(regions, *(mean @ values.numpy() for values in pooled))


@njit(cache=True, nogil=True, fastmath=True)
def _relations(table: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    out = np.empty((len(first), RELATIONS), np.float32)
    for row in range(len(first)):
        a, b = first[row], second[row]
        x, y, z = table[b, 0] - table[a, 0], table[b, 1] - table[a, 1], table[b, 2] - table[a, 2]
        apart = alike = 0.0
        for k in range(12, 12 + EMBEDDING):
            apart += (table[a, k] - table[b, k]) ** 2
        for k in range(12 + EMBEDDING, table.shape[1]):
            alike += table[a, k] * table[b, k]
        flat = np.sqrt(x * x + y * y)
        out[row, 0], out[row, 1], out[row, 2] = squash(flat, 0.3), squash(flat, 2.0), squash(abs(z), 0.3)
        out[row, 3] = min(max(z, -2.0), 2.0)
        out[row, 4] = 2 * abs(table[a, 3] * table[b, 3] + table[a, 4] * table[b, 4] + table[a, 5] * table[b, 5]) - 1
        out[row, 5] = squash(abs(table[a, 3] * x + table[a, 4] * y + table[a, 5] * z), 0.08)
        out[row, 6] = squash(abs(table[b, 3] * x + table[b, 4] * y + table[b, 5] * z), 0.08)
        out[row, 7] = squash(abs(table[a, 6] - table[b, 6]), 0.4)
        out[row, 8] = squash(abs(table[a, 7] - table[b, 7]) + abs(table[a, 8] - table[b, 8]), 0.15)
        out[row, 9] = table[b, 6] - table[a, 6]
        out[row, 10] = squash(np.sqrt((table[a, 9] - table[b, 9]) ** 2 + (table[a, 10] - table[b, 10]) ** 2), 0.4)
        out[row, 11] = squash(abs(table[a, 11] - table[b, 11]), 0.3)
        out[row, 12], out[row, 13] = squash(apart, 3.0), 3 * alike - 1.5
    return out


@njit(cache=True, inline="always")
def squash(value: float, middle: float) -> float:
    """From -2 at zero, through 0 at `middle`, toward 2."""
    return 2 * (value - middle) / (value + middle)
