"""Clusters as the joining network sees them. AOIA errs toward too many, as offsets scatter on large objects."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array, csr_array

from ml.geometry.grid import group_best, group_mean
from ml.geometry.surface import orientation
from ml.instances.aoia import Foreground
from ml.kinds import KINDS
from ml.propagation.scene import Scene

_REACH = 0.8  # metres between boxes, beyond which two fragments are not compared
_XYZ, _CENTRE, _CENTRE_SQUARED, _COLOUR, _FACING = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 18)
_OBJECTNESS, _CONFIDENCE, _KIND, _EMBEDDING = 18, 19, slice(20, 20 + len(KINDS)), slice(20 + len(KINDS), None)
_LOOKS = 14
PAIR_INPUTS = 3 * _LOOKS + 24 + 2 * len(KINDS)
SINGLE_INPUTS = _LOOKS + 9 + 2 * len(KINDS)


@dataclass(frozen=True, eq=False)
class Fragments:
    label: np.ndarray
    names: np.ndarray
    """(P, kinds) the kinds that the class's name stands for."""
    component: np.ndarray
    area: np.ndarray
    mean: np.ndarray
    """(P, D) means over the area; the slices above name the columns."""
    low: np.ndarray
    high: np.ndarray
    contact: np.ndarray
    """(3, P, P + 1) shared border, that times the affinity, and the same for bridges. The last column is background."""

    def __len__(self) -> int:
        return len(self.area)

    def merged(self, group: np.ndarray) -> "Fragments":
        count = int(group.max()) + 1
        largest = group_best(group, self.area, count)
        columns = coo_array(
            (np.ones(len(self) + 1, np.float32), (np.r_[group, count], np.arange(len(self) + 1)))
        ).tocsr()
        contact = np.stack([(columns @ (columns[:-1, :-1] @ table).T).T for table in self.contact])
        low, high = _bounds(group, self.low, self.high)
        kept = {name: getattr(self, name)[largest] for name in ("label", "names", "component")}
        return replace(
            self,
            **kept,
            area=np.bincount(group, self.area),
            mean=group_mean(group, self.mean, self.area),
            low=low,
            high=high,
            contact=contact,
        )

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of one class that lie near each other, the smaller first."""
        a, b = np.nonzero(np.triu(self.label[:, None] == self.label, 1))
        near = (np.maximum(self.low[a] - self.high[b], self.low[b] - self.high[a]) < _REACH).all(axis=1)
        a, b = a[near], b[near]
        swap = self.area[a] > self.area[b]
        return np.where(swap, b, a), np.where(swap, a, b)

    def pair_inputs(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        area = self.area[a] + self.area[b]
        p, q = self.mean[a], self.mean[b]
        both = q + (p - q) * (self.area[a] / area)[:, None]
        own = _looks(self.area, self.mean, self.low, self.high)
        united = _looks(area, both, np.minimum(self.low[a], self.low[b]), np.maximum(self.high[a], self.high[b]))
        gap = np.maximum(self.low[a] - self.high[b], self.low[b] - self.high[a])
        covered = (-gap).clip(0) / (self.high[a] - self.low[a] + 0.02)
        border, bond, bridge = self.contact[:, a, b]
        rim = self.contact[0].sum(axis=1) - self.contact[0].diagonal()
        step = p - q
        ends = np.abs(self.high[a] - self.high[b]), np.abs(self.low[a] - self.low[b])
        relations = [
            _log(np.linalg.norm(gap.clip(0), axis=1), 0.02), _log(gap[:, 2].clip(0), 0.02), 2 * covered[:, 0] * covered[:, 1], 2 * covered[:, 2],
            2.0 * (self.component[a] == self.component[b]), _log(border, 0.05), 3 * bond / (border + 0.01), _log(bridge, 0.1),
            3 * border / (rim[a] + 0.05), 2 * border / np.sqrt(self.area[a]).clip(0.1) / 3,
            *_flat_and_up(step[:, _XYZ]), *_flat_and_up(step[:, _CENTRE]), *_flat_and_up(p[:, _CENTRE] - q[:, _XYZ]),
            _log((step[:, _EMBEDDING] ** 2).sum(axis=1), 0.3), 2 * np.abs(step[:, _COLOUR]) @ [1, 2, 2], 2 * np.linalg.norm(step[:, _FACING], axis=1),
            2 * np.sqrt(p[:, _KIND] * q[:, _KIND]).sum(axis=1), _log(ends[0][:, 2], 0.05), _log(ends[1][:, 2], 0.05),
            _log((ends[0] + ends[1])[:, :2].min(axis=1), 0.05), 2 * np.sum(p[:, _KIND] * self.names[a], axis=1),
        ]  # fmt: skip
        return np.c_[
            own[a], own[b], united, np.transpose(relations), np.sqrt(both[:, _KIND]), self._name_inputs(a)
        ].astype(np.float32)

    def single_inputs(self, clicks: np.ndarray, guessed: bool) -> np.ndarray:
        """`clicks` counts each fragment's clicks; `guessed` says that the classes were propagated from them."""
        rows = np.arange(len(self))
        others = self.contact[:2] * (rows[:, None] != np.arange(len(self) + 1))
        border, bond = others.sum(axis=2)
        akin = (others[0, :, :-1] * (self.label[:, None] == self.label)).sum(axis=1)
        facts = [
            np.full(len(self), guessed), 2.0 * (clicks > 0), np.log1p(clicks.clip(max=4)), 3 * self.mean[:, _CONFIDENCE] - 2,
            _log(1 - self.mean[:, _CONFIDENCE], 0.02), 4 * bond / (border + 0.05), bond / np.sqrt(self.area).clip(0.1), akin / np.sqrt(self.area).clip(0.1),
            2 * np.sum(self.mean[:, _KIND] * self.names, axis=1),
        ]  # fmt: skip
        looks = _looks(self.area, self.mean, self.low, self.high)
        return np.c_[
            looks, np.transpose(facts).clip(-4, 4), np.sqrt(self.mean[:, _KIND]), self._name_inputs(rows)
        ].astype(np.float32)

    def _name_inputs(self, rows: np.ndarray) -> np.ndarray:
        return 2 * self.names[rows] / np.sqrt(self.names[rows].sum(axis=1, keepdims=True).clip(1))


def describe_fragments(
    points: Foreground,
    cluster: np.ndarray,
    component: np.ndarray,
    names: np.ndarray,
    scene: Scene,
    affinity: np.ndarray,
) -> Fragments:
    """`names` has a row for each class in `points.label`."""
    regions, count = scene.regions, int(cluster.max()) + 1
    area, first = np.bincount(cluster, points.area), group_best(cluster, points.area, count)
    centre = points.xyz + points.offset
    held = coo_array((points.area, (cluster, points.supervoxel)), (count, len(scene))).tocsr()
    own = group_mean(cluster, np.c_[points.xyz, centre, centre**2, points.objectness, points.confidence], points.area)
    seen = held @ np.c_[regions.colour, orientation(regions.normal), scene.kind, scene.embedding] / area[:, None]
    mean = np.c_[own[:, :9], seen[:, :9], own[:, 9:], seen[:, 9:]].astype(np.float32)
    share = csr_array(held / regions.area)
    background, bond = (1 - share.sum(axis=0)).clip(0), 1 / (1 + np.exp(-affinity.clip(-20, 20)))
    contact = []
    for weights in (regions.contact, regions.contact * bond, (regions.contact == 0) * bond):
        reach = share @ csr_array((np.tile(weights, 2), tuple(scene.directed)), (len(scene),) * 2)
        contact.append(np.c_[(reach @ share.T).toarray(), reach @ background])
    label = points.label[first]
    return Fragments(
        label,
        names[label],
        component[first],
        area,
        mean,
        *_bounds(cluster, points.xyz, points.xyz),
        np.array(contact, np.float32),
    )


def _bounds(group: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(group, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(group))[:-1]]
    return np.minimum.reduceat(low[order], starts), np.maximum.reduceat(high[order], starts)


def _log(values: np.ndarray, floor: float) -> np.ndarray:
    return np.log1p(values.clip(0) / floor) - 1.5


def _flat_and_up(step: np.ndarray) -> list[np.ndarray]:
    return [_log(np.hypot(step[:, 0], step[:, 1]), 0.05), _log(np.abs(step[:, 2]), 0.05)]


def _looks(area: np.ndarray, mean: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(P, _LOOKS) size, height and facing, and how well the predicted centres agree with the true middle."""
    size = high - low
    scatter = np.sqrt((mean[:, _CENTRE_SQUARED] - mean[:, _CENTRE] ** 2).clip(0))
    columns = [
        np.log(area + 0.005) / 1.5 + 1, _log(size[:, :2].max(axis=1), 0.15), _log(size[:, :2].min(axis=1), 0.15), _log(size[:, 2], 0.15),
        2 * low[:, 2].clip(-0.2, 2) - 1, 2 * high[:, 2].clip(0, 3) - 2, 3 * mean[:, _FACING][:, 2] - 1, 2 * np.linalg.norm(mean[:, _FACING], axis=1) - 1,
        mean[:, _OBJECTNESS] - 2, *_flat_and_up(mean[:, _CENTRE] - mean[:, _XYZ]), *_flat_and_up(scatter),
        np.log((area + 0.005) / ((size + 0.05) * np.roll(size + 0.05, 1, axis=1)).sum(axis=1)) + 1,
    ]  # fmt: skip
    return np.transpose(columns)
