"""A depth camera in software."""

import numpy as np
from numba import njit

_NEAR = 0.15


@njit(cache=True, nogil=True, fastmath=True)
def render(
    corners: np.ndarray,
    starts: np.ndarray,
    spheres: np.ndarray,
    eye: np.ndarray,
    axes: np.ndarray,
    focal: float,
    reach: float,
    rows: int,
    columns: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's depth and triangle (-1 for none).

    Triangles `starts[i]:starts[i + 1]` lie inside sphere i (x, y, z, radius). The rows of `axes` point right, down
    and forward. Pixels are tested against the three planes through the eye and a triangle's edges, which needs no
    clipping of triangles that pass behind the camera.
    """
    depth = np.full((rows, columns), reach, np.float32)
    hit = np.full((rows, columns), -1, np.int32)
    p = np.empty((3, 3), np.float32)
    edge = np.empty((3, 3), np.float32)
    half_x, half_y = columns / 2 / focal, rows / 2 / focal
    for part in range(len(spheres)):
        for j in range(3):
            p[0, j] = _along(spheres[part], eye, axes[j])
        radius, z = spheres[part, 3], p[0, 2]
        if (
            z < -radius
            or z > reach + radius
            or abs(p[0, 0]) > half_x * z + 1.5 * radius
            or abs(p[0, 1]) > half_y * z + 1.5 * radius
        ):
            continue
        for t in range(starts[part], starts[part + 1]):
            for i in range(3):
                dx, dy, dz = corners[t, i, 0] - eye[0], corners[t, i, 1] - eye[1], corners[t, i, 2] - eye[2]
                for j in range(3):
                    p[i, j] = dx * axes[j, 0] + dy * axes[j, 1] + dz * axes[j, 2]
            if max(p[0, 2], p[1, 2], p[2, 2]) < _NEAR:
                continue
            left, right = _extent(p, 0, focal, columns)
            top, bottom = _extent(p, 1, focal, rows)
            if left >= right or top >= bottom:
                continue
            for i in range(3):
                a, b = (i + 1) % 3, (i + 2) % 3
                edge[i, 0] = p[a, 1] * p[b, 2] - p[a, 2] * p[b, 1]
                edge[i, 1] = p[a, 2] * p[b, 0] - p[a, 0] * p[b, 2]
                edge[i, 2] = p[a, 0] * p[b, 1] - p[a, 1] * p[b, 0]
            volume = edge[0, 0] * p[0, 0] + edge[0, 1] * p[0, 1] + edge[0, 2] * p[0, 2]
            if abs(volume) < 1e-9:
                continue
            for row in range(top, bottom):
                y = (row - rows / 2) / focal
                for column in range(left, right):
                    x = (column - columns / 2) / focal
                    u = (edge[0, 0] * x + edge[0, 1] * y + edge[0, 2]) * volume
                    v = (edge[1, 0] * x + edge[1, 1] * y + edge[1, 2]) * volume
                    w = (edge[2, 0] * x + edge[2, 1] * y + edge[2, 2]) * volume
                    if min(u, v, w) >= 0 and u + v + w > 0:
                        z = volume * volume / (u + v + w)
                        if _NEAR < z < depth[row, column]:
                            depth[row, column], hit[row, column] = z, t
    return depth, hit


@njit(cache=True, inline="always")
def _along(point: np.ndarray, eye: np.ndarray, axis: np.ndarray) -> float:
    return (point[0] - eye[0]) * axis[0] + (point[1] - eye[1]) * axis[1] + (point[2] - eye[2]) * axis[2]


@njit(cache=True, inline="always")
def _extent(p: np.ndarray, axis: int, focal: float, pixels: int) -> tuple[int, int]:
    """The pixels along one image axis that the triangle's part beyond the near plane can cover."""
    low, high = 1e6, -1e6
    for i in range(3):
        j = (i + 1) % 3
        if p[i, 2] >= _NEAR:
            low, high = min(low, p[i, axis] / p[i, 2]), max(high, p[i, axis] / p[i, 2])
        if (p[i, 2] >= _NEAR) != (p[j, 2] >= _NEAR):
            crossing = (p[i, axis] + (p[j, axis] - p[i, axis]) * (_NEAR - p[i, 2]) / (p[j, 2] - p[i, 2])) / _NEAR
            low, high = min(low, crossing), max(high, crossing)
    return max(0, int(np.ceil(low * focal + pixels / 2))), min(pixels, int(np.floor(high * focal + pixels / 2)) + 1)


@njit(cache=True, nogil=True, fastmath=True)
def sense(
    depth: np.ndarray,
    hit: np.ndarray,
    paint: np.ndarray,
    normal: np.ndarray,
    eye: np.ndarray,
    axes: np.ndarray,
    focal: float,
    luck: np.ndarray,
    slip: np.ndarray,
    shy: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points that a sensor returns from a rendered view, their triangles, and the triangles that colour them.

    A pixel is lost where `luck` is below its surface's miss rate, at grazing angles and, for a `shy` sensor, beside
    a jump in depth. Colour is read `slip` pixels away, as from a camera that is not quite in register.
    """
    rows, columns = depth.shape
    points = np.empty((rows * columns, 3), np.float32)
    triangle, coloured = np.empty(rows * columns, np.int32), np.empty(rows * columns, np.int32)
    count = 0
    for row in range(rows - 1):
        for column in range(columns - 1):
            t, z = hit[row, column], depth[row, column]
            if t < 0 or luck[row, column] < paint[t, 4]:
                continue
            if shy and depth[row, column + 1] - z > 0.15 and depth[row, max(column - 1, 0)] - z > 0.15:
                continue
            x, y, facing = (column - columns / 2) / focal, (row - rows / 2) / focal, 0.0
            for j in range(3):
                ray = x * axes[0, j] + y * axes[1, j] + axes[2, j]
                points[count, j] = eye[j] + z * ray
                facing += ray * normal[t, j]
            if abs(facing) > (0.2 if shy else 0.05):
                other = hit[min(max(row + slip[0], 0), rows - 1), min(max(column + slip[1], 0), columns - 1)]
                triangle[count], coloured[count] = t, other if other >= 0 else t
                count += 1
    return points[:count], triangle[:count], coloured[:count]
