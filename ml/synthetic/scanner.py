"""See a room as a scanner does: from a few places, with holes, noise, smoothing and uneven light."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from ml.geometry.grid import group_mean, voxelise
from ml.kinds import STRUCTURE
from ml.synthetic.dice import Dice
from ml.synthetic.noise import smooth_noise
from ml.synthetic.raster import render, sense
from ml.synthetic.shapes import Piece, join
from ml.synthetic.shell import Shell


@dataclass(frozen=True)
class Scanner:
    tripod: bool
    """All-round views from a few stations; otherwise a depth camera carried through the room."""
    spacing: float
    """Of the fused points, in metres."""
    thoroughness: float = 1
    """Scales the number of views."""
    noise: float = 1
    """Scales drift, depth noise and warping."""
    kept: float = 1
    """The share of points left after random thinning."""
    colour: bool = True

    @staticmethod
    def random(dice: Dice) -> "Scanner":
        spacing = dice(0.005, 0.015) if dice.chance(0.02) else dice.pick([dice(0.018, 0.026)] * 4 + [dice(0.026, 0.04)])
        kept = dice(0.35, 0.9) if spacing < 0.026 and dice.chance(0.55) else 1
        return Scanner(dice.chance(0.15), spacing, dice(0.7, 1.3), dice(0.3, 1.5), kept, dice.chance(0.95))


def scan(
    dice: Dice, shell: Shell, pieces: list[Piece], scanner: Scanner
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """Points, their colours and the pieces that they lie on."""
    mesh = join(p.mesh for p in pieces)
    corners, paint = mesh.corners.astype(np.float32), mesh.paint.astype(np.float32)
    counts = [len(p.mesh.corners) for p in pieces]
    starts = np.r_[0, np.cumsum(counts)]
    spheres = np.array([[*p.mesh.bounds.mean(axis=0), np.linalg.norm(p.mesh.size) / 2] for p in pieces], np.float32)
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normal /= np.linalg.norm(normal, axis=1, keepdims=True) + np.float32(1e-12)
    shaded = paint[:, :3] * (1 - dice(0, 0.4) * (1 - np.abs(normal @ _unit(dice.rng.normal([0, 0, 1.5])))))[:, None]
    shaded = shaded.astype(np.float32)

    detail = max(1, 0.02 / scanner.spacing)
    rows, columns, focal, reach = (
        (int(230 * detail),) * 2 + (112 * detail, 8.0)
        if scanner.tripod
        else (int(96 * detail), int(128 * detail), 108 * detail, dice(2.6, 3.6))
    )
    views, exposure_spread = [], dice(0.03, 0.25)
    for eye, axes in _poses(dice, shell, pieces, scanner):
        depth, hit = render(corners, starts, spheres, eye, axes, focal, reach, rows, columns)
        luck = dice.rng.random((rows // 8 + 1, columns // 8 + 1)).repeat(8, axis=0).repeat(8, axis=1) ** 2
        slip = dice.rng.normal(0, 0.3 if scanner.tripod else 1.0 * detail, 2).round().astype(np.int64)
        points, triangle, coloured = sense(depth, hit, paint, normal, eye, axes, focal, luck, slip, not scanner.tripod)
        drift = dice.rng.normal(0, 0.003 * scanner.noise, 3).astype(np.float32)
        exposure = np.exp(dice.rng.normal(0, exposure_spread) + dice.rng.normal(0, 0.025, 3)).astype(np.float32)
        views.append((points + drift, triangle, shaded[coloured] * exposure))
    points, triangle, colour = (np.concatenate(column) for column in zip(*views, strict=True))

    cell, first = voxelise(points, scanner.spacing)
    xyz, colour, triangle = group_mean(cell, points), group_mean(cell, colour), triangle[first]
    patch = voxelise(xyz, 0.08)[0]
    seen = np.bincount(patch, np.bincount(cell))[patch] >= (1 if scanner.tripod else 4)
    outside = np.maximum(-xyz[:, :2], xyz[:, :2] - [shell.width, shell.depth]).max(axis=1)
    seen &= (outside < dice(0.25, 1.6)) & (smooth_noise(dice.rng, xyz, 0.9) < dice(2, 4))
    xyz, colour, triangle = xyz[seen], colour[seen], triangle[seen]

    xyz = _warped(dice, xyz, scanner.noise)
    colour = _lit(dice, xyz, colour, paint[triangle, 3])
    near = KDTree(xyz, balanced_tree=False).query(xyz, k=7, distance_upper_bound=3 * scanner.spacing)[1]
    near = np.where(near < len(xyz), near, near[:, :1])
    smoothing = dice(0, 0.5) if scanner.tripod else dice(0.5, 1)
    for _ in range(dice.count(1, 3)):
        xyz += smoothing * 0.7 * (xyz[near].mean(axis=1) - xyz)
    colour += smoothing * (colour[near].mean(axis=1) - colour)
    xyz += dice.rng.normal(0, 0.0012 * scanner.noise, xyz.shape)
    bent = 1 - np.abs(np.einsum("nj,nkj->nk", normal[triangle], normal[triangle[near]])).mean(axis=1)
    kept = dice.rng.random(len(xyz)) < scanner.kept * (1 + dice(0, 4) * bent)  # meshes keep more points where they bend
    rgb = (colour[kept].clip(0, 1) * 255).astype(np.uint8) if scanner.colour else None
    return xyz[kept].astype(np.float32), rgb, np.repeat(np.arange(len(pieces)), counts)[triangle[kept]]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _poses(dice: Dice, shell: Shell, pieces: list[Piece], scanner: Scanner) -> list[tuple[np.ndarray, np.ndarray]]:
    places = dice.rng.uniform([0.25, 0.25, 1.1], [shell.width - 0.25, shell.depth - 0.25, 1.75], (400, 3))
    tall = shell.solid[shell.solid[:, 1, 2] > 0.6]
    blocked = (
        ((places[:, None, :2] > tall[:, 0, :2] - 0.1) & (places[:, None, :2] < tall[:, 1, :2] + 0.1))
        .all(axis=2)
        .sum(axis=1)
    )
    places = places[blocked == blocked.min()]
    area = shell.width * shell.depth
    if scanner.tripod:
        sides = [*((i * np.pi / 2, 0.0) for i in range(4)), (0.0, 1.57), (0.0, -1.57)]
        return [_pose(eye, *side) for eye in places[: 2 + int(area / 9 * scanner.thoroughness)] for side in sides]
    sights = [p.mesh.bounds.mean(axis=0) for p in pieces if p.kind not in STRUCTURE and p.mesh.size.max() > 0.45]
    highest, ignored, poses = dice(-0.3, 0.45), dice(0, 7) if dice.chance(0.25) else None, []
    for _ in range(int((45 + 2.6 * area) * scanner.thoroughness)):
        eye, yaw, pitch = dice.pick(places), dice(0, 2 * np.pi), dice(-1.05, highest)
        if sights and dice.chance(0.4):
            sight = dice.pick(sights)
            tries = places[dice.rng.integers(len(places), size=4)]
            eye = tries[np.abs(np.linalg.norm(tries - sight, axis=1) - 1.6).argmin()]
            x, y, z = sight - eye
            yaw, pitch = np.arctan2(y, x) + dice(-0.3, 0.3), np.arctan2(z, np.hypot(x, y)) + dice(-0.2, 0.1)
        if ignored is None or np.cos(yaw - ignored) < 0.5:
            poses.append(_pose(eye, yaw, pitch))
    return poses


def _pose(eye: np.ndarray, yaw: float, pitch: float) -> tuple[np.ndarray, np.ndarray]:
    forward = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.sin(yaw), -np.cos(yaw), 0])
    return eye.astype(np.float32), np.array([right, np.cross(forward, right), forward], np.float32)


def _warped(dice: Dice, xyz: np.ndarray, strength: float) -> np.ndarray:
    return xyz + strength * (
        0.009 * smooth_noise(dice.rng, xyz, 3.5, 3) + 0.0022 * smooth_noise(dice.rng, xyz, 0.35, 3, 12)
    )


def _lit(dice: Dice, xyz: np.ndarray, colour: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """Patterns, pools of light, patches of sun, and shade in corners and under furniture."""
    grain = smooth_noise(dice.rng, xyz, dice(0.06, 0.2), waves=12) + smooth_noise(
        dice.rng, xyz, dice(0.2, 0.5), waves=12
    )
    colour = colour * np.exp(
        pattern[:, None] * 0.35 * (grain[:, None] + 0.5 * smooth_noise(dice.rng, xyz, 0.25, 3, 12))
    )
    index = ((xyz - xyz.min(axis=0)) / 0.07).astype(int)
    where = tuple(index.T)
    filled = np.zeros(index.max(axis=0) + 1, np.float32)
    filled[where] = 1
    crowding = gaussian_filter(filled, 2, mode="constant")[where]
    below = np.cumsum(np.pad(filled, ((0, 0), (0, 0), (0, 12))), axis=2)
    overhead = below[:, :, 12:] - below[:, :, 1:-11]
    shadow = gaussian_filter(((overhead > 0) & (overhead < 6)).astype(np.float32), (1.2, 1.2, 0))[where]
    light = dice(0.05, 0.28) * smooth_noise(dice.rng, xyz, 3.5) + dice(0.02, 0.12) * smooth_noise(
        dice.rng, xyz, 0.7, waves=12
    )
    light += dice(-0.2, 0.2) - dice(0.3, 2) * (crowding - 0.22).clip(0) - dice(0.1, 0.7) * shadow
    if dice.chance(0.3):
        light += dice(0.3, 0.9) * (
            (smooth_noise(dice.rng, xyz, 2) + 0.4 * smooth_noise(dice.rng, xyz, 0.3) - 1.7) * 5
        ).clip(0, 1)
    tint = np.array([1, 0, -1.3]) * (dice(-0.05, 0.15) + 0.04 * smooth_noise(dice.rng, xyz, 3)[:, None])
    return colour * np.exp(light[:, None] + tint) + dice.rng.normal(0, dice(0.002, 0.015), colour.shape)
