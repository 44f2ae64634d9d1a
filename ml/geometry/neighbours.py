"""Nearest neighbours, and the planes through them."""

import numpy as np
from numba import njit
from scipy.spatial import KDTree


def nearest(xyz: np.ndarray, k: int, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """(Q, k) distances and rows of the nearest points, a point itself included. Fewer if there are fewer points."""
    queries = xyz if queries is None else queries
    tree = KDTree(xyz, leafsize=24, balanced_tree=False, compact_nodes=False)
    distance, near = tree.query(queries, k=range(1, min(k, len(xyz)) + 1), workers=-1 if len(queries) > 20_000 else 1)
    return distance.astype(np.float32), near.astype(np.int32)


@njit(cache=True, nogil=True, fastmath=True)
def local_planes(xyz: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each neighbourhood: its unit normal, the share of its variance along that, and how lopsided it is.

    A lopsided neighbourhood lies at the rim of a surface.
    """
    count, k = near.shape
    normal, bend, rim = np.empty((count, 3), np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        x = y = z = xx = xy = xz = yy = yz = zz = 0.0
        for j in near[i]:
            a, b, c = xyz[j, 0] - xyz[i, 0], xyz[j, 1] - xyz[i, 1], xyz[j, 2] - xyz[i, 2]
            x, y, z = x + a, y + b, z + c
            xx, xy, xz, yy, yz, zz = xx + a * a, xy + a * b, xz + a * c, yy + b * b, yz + b * c, zz + c * c
        xx, xy, xz, yy, yz, zz = (
            xx - x * x / k,
            xy - x * y / k,
            xz - x * z / k,
            yy - y * y / k,
            yz - y * z / k,
            zz - z * z / k,
        )
        trace = xx + yy + zz + 1e-20
        normal[i, 0], normal[i, 1], normal[i, 2], bend[i] = _least_axis(
            xx / trace, xy / trace, xz / trace, yy / trace, yz / trace, zz / trace
        )
        rim[i] = np.sqrt((x * x + y * y + z * z) / k / trace)
    return normal, bend, rim


@njit(cache=True, inline="always")
def _least_axis(xx: float, xy: float, xz: float, yy: float, yz: float, zz: float) -> tuple[float, float, float, float]:
    """The least eigenvector and eigenvalue of a covariance of unit trace, by Newton's method on its polynomial."""
    minors = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    value = 0.0
    for _ in range(5):
        value += (determinant - value * (minors - value * (1 - value))) / max(minors - value * (2 - 3 * value), 1e-9)
    xx, yy, zz = xx - value, yy - value, zz - value
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    if a >= max(b, c):
        x, y, z = a, xz * yz - xy * zz, xy * yz - xz * yy
    elif b >= c:
        x, y, z = xz * yz - xy * zz, b, xy * xz - xx * yz
    else:
        x, y, z = xy * yz - xz * yy, xy * xz - xx * yz, c
    length = np.sqrt(x * x + y * y + z * z)
    if length < 1e-9:
        return 0.0, 0.0, 1.0, 0.0
    return x / length, y / length, z / length, min(max(value, 0.0), 1 / 3)
