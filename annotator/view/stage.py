"""What is worked out once about a cloud in order to show it."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from annotator.model.layers import BLOCK, blocks
from annotator.model.neighbours import local_spacing, spacing
from annotator.model.strays import bounds
from annotator.session.cloud import Cloud
from annotator.view.camera import Camera

MOST_MEASURED = 1_500_000
"""In a larger cloud, all points are drawn at one size until it is analysed."""
_SAMPLE = 100_000

Box = tuple[tuple[float, float], ...]
"""The least and greatest x, y and z, along the walls of the room."""


@dataclass(frozen=True, eq=False)
class Stage:
    cloud: Cloud
    count: int
    """Of usable points."""
    sample: np.ndarray
    """Many of their rows, shuffled: any prefix is an even sample."""
    turn: float
    """The direction of the longer walls, in degrees from the x axis."""
    bounds: Box
    spacing: float
    ceiling: float | None
    """The height just below the ceiling, if the scan has one."""
    reach: np.ndarray | None = None
    """Each point's own spacing, so that thin and dense parts both look closed."""

    @classmethod
    def of(cls, cloud: Cloud) -> "Stage":
        points = cloud.gather(cloud.points)
        sample = np.random.default_rng(0).choice(len(points), min(len(points), _SAMPLE), replace=False)
        sample = cloud.file_rows(sample)
        some = cloud.points.take(sample, axis=0)
        turn = _wall_direction(some[:8000])
        return cls(cloud, len(points), sample, turn, _box(points, turn, 0.01), spacing(points), _ceiling(some))

    def measured(self) -> "Stage":
        if self.count > MOST_MEASURED:
            return self
        reach = local_spacing(self.cloud.gather(self.cloud.points)).clip(0.7 * self.spacing, 3 * self.spacing)
        return replace(self, reach=self.cloud.scatter(reach, np.float32))

    @property
    def opening_box(self) -> Box:
        """All of the scan but its ceiling."""
        x, y, (low, high) = self.bounds
        return x, y, (low, high if self.ceiling is None else self.ceiling)

    def opened(self, low: float, high: float) -> tuple[float, float]:
        """The heights of a storey without its ceiling."""
        some = self.cloud.points[self.sample]
        some = some[(some[:, 2] >= low) & (some[:, 2] <= high)]
        return low, (len(some) and _ceiling(some)) or high

    def inside(self, box: Box, points: np.ndarray, margin: float = 0) -> np.ndarray:
        """Mask of those of the scan's `points` that are in a box, or within `margin` of it."""
        mask = np.ones(len(points), bool)
        for axis, (low, high) in enumerate(box):
            if low > self.bounds[axis][0] or high < self.bounds[axis][1]:
                x, y, _ = _axes(self.turn)[axis]
                along = points[:, 2] if axis == 2 else points[:, 0] * x + points[:, 1] * y
                mask &= (along >= low - margin) & (along <= high + margin)
        return mask

    def box_around(self, points: np.ndarray, margin: float) -> Box:
        return _box(points, self.turn, margin)

    def corners(self, box: Box) -> np.ndarray:
        return np.array(list(product(*box)), np.float32) @ _axes(self.turn)


def clear_view(camera: Camera, targets: np.ndarray, others: np.ndarray) -> Camera:
    """`camera`, turned as little as needed for `others` to hide few of `targets`."""
    targets, others = targets[:: max(1, len(targets) // 300)], others[:: max(1, len(others) // 15_000)]
    centre = targets.mean(axis=0)
    cell = max(0.08, float(np.ptp(targets, axis=0).max()) / 20)

    def cost(view: Camera) -> float:
        ours, theirs = ((points - centre) @ view.axes.T for points in (targets, others))
        keys = [np.floor(seen[:, :2] / cell + 32).clip(0, 63).astype(int) @ [64, 1] for seen in (ours, theirs)]
        front = np.full(64 * 64, -np.inf)
        np.maximum.at(front, keys[1], theirs[:, 2])
        seen = front[keys[0]] < ours[:, 2] + 0.12
        turn = 1 - float(view.axes[2] @ camera.axes[2])
        return 0.04 * turn - float(np.log(0.5 + len(np.unique(keys[0][seen]))))

    views = (
        replace(camera, yaw=(camera.yaw + yaw) % 360, pitch=pitch) for yaw in range(0, 360, 45) for pitch in (30, 55)
    )
    return min(views, key=cost)


def _axes(turn: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float32)


def _box(points: np.ndarray, turn: float, margin: float) -> Box:
    if not len(points):
        return ((0.0, 0.0),) * 3
    ends = np.array([bounds(points[rows] @ _axes(turn).T) for rows in blocks(len(points), BLOCK)])
    return tuple(
        zip((ends[:, 0].min(axis=0) - margin).tolist(), (ends[:, 1].max(axis=0) + margin).tolist(), strict=True)
    )


def _wall_direction(points: np.ndarray) -> float:
    """Seen along a wall, its points pile up."""

    def piling(turn: int) -> int:
        cells = np.floor(_axes(turn)[:2] @ points.T / 0.08)
        return sum(int(np.square(np.unique(along, return_counts=True)[1]).sum()) for along in cells)

    turn = max(range(-45, 45), key=piling)
    length, width = (_axes(turn)[:2] @ points.T).std(axis=1)
    return turn + 90 * bool(width > 1.2 * length)


def _ceiling(points: np.ndarray) -> float | None:
    """A ceiling is a thin layer, well above the floor and near the top, that covers much of the plan."""
    floor, top = np.percentile(points[:, 2], [0.5, 99.8])
    plan = np.floor(points[:, :2] / 0.25).astype(np.int64) @ [1 << 24, 1]
    area = len(np.unique(plan))
    for height in np.arange(max(floor + 2.0, top - 1.2), top + 0.1, 0.1):
        if len(np.unique(plan[np.abs(points[:, 2] - height) < 0.1])) > 0.45 * area:
            return float(height) - 0.15
    return None
