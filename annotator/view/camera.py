"""A turntable camera with z up. Pixels are logical ones, counted from the top left."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

VIEW_ANGLE = 35.0
_SLOPE = float(np.tan(np.radians(VIEW_ANGLE / 2)))
_LEAST_DISTANCE, _GREATEST_DISTANCE = 0.08, 1e5

Size = tuple[int, int]
Pixel = tuple[float, float]


@dataclass(frozen=True)
class Camera:
    focus: tuple[float, float, float] = (0.0, 0.0, 0.0)
    yaw: float = 25.0
    pitch: float = 52.0
    """Degrees above the horizon."""
    distance: float = 10.0
    orthographic: bool = False

    @cached_property
    def axes(self) -> np.ndarray:
        """Rows: right, up, and towards the eye."""
        yaw, pitch = np.radians([self.yaw, self.pitch])
        right = np.array([np.cos(yaw), np.sin(yaw), 0])
        back = np.array([np.cos(pitch) * np.sin(yaw), -np.cos(pitch) * np.cos(yaw), np.sin(pitch)])
        return np.array([right, np.cross(back, right), back])

    @property
    def eye(self) -> np.ndarray:
        return self.focus + self.axes[2] * self.distance

    @property
    def half_height(self) -> float:
        """Of the picture at the focus, in metres."""
        return self.distance * _SLOPE

    def scale(self, size: Size, depth: ArrayLike) -> np.ndarray:
        """Pixels to a metre at a depth."""
        return size[1] / (2 * _SLOPE) / np.asarray(self.distance if self.orthographic else depth)

    def depth(self, points: ArrayLike) -> np.ndarray:
        return (self.eye - points) @ self.axes[2]

    def project(self, points: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's x and y in pixels and its depth in metres. Points behind the eye get NaN pixels."""
        right, up, back = self.axes.astype(np.float32) @ (points - self.eye.astype(np.float32)).T
        scale = self.scale(size, np.where(back < -1e-3, -back, np.nan)).astype(np.float32)
        return size[0] / 2 + right * scale, size[1] / 2 - up * scale, -back

    def may_see(self, centres: np.ndarray, radius: float, size: Size, low: ArrayLike, high: ArrayLike) -> np.ndarray:
        """Mask of the balls that may show in a rectangle of pixels."""
        right, up, back = self.axes @ (centres - self.eye).T
        seen, unit = (back < radius) | self.orthographic, float(self.scale(size, 1))
        for along, middle, least, most in zip(
            (right, -up), np.divide(size, 2), np.asarray(low), np.asarray(high), strict=True
        ):
            for side, slope in ((-1, (least - middle) / unit), (1, (most - middle) / unit)):
                beyond = along - slope if self.orthographic else (along + slope * back) / np.hypot(1, slope)
                seen &= side * beyond < radius
        return seen

    def unproject(self, pixel: Pixel, depth: float, size: Size) -> np.ndarray:
        scale = self.scale(size, depth)
        return (
            self.eye
            + np.array([(pixel[0] - size[0] / 2) / scale, (size[1] / 2 - pixel[1]) / scale, -depth]) @ self.axes
        )

    def aimed_at(self, focus: ArrayLike) -> "Camera":
        x, y, z = np.asarray(focus, float).tolist()
        return replace(self, focus=(x, y, z))

    def orbited(self, pivot: np.ndarray, yaw: float, pitch: float) -> "Camera":
        """Turned by these angles about `pivot`, which stays where it is on screen."""
        turned = replace(self, yaw=(self.yaw + yaw) % 360, pitch=float(np.clip(self.pitch + pitch, -90, 90)))
        return turned.aimed_at(pivot + self.axes @ (self.focus - pivot) @ turned.axes)

    def panned(self, pivot: np.ndarray, shift: Pixel, size: Size) -> "Camera":
        """Moved so that `pivot` follows the cursor."""
        scale = self.scale(size, max(float(self.depth(pivot)), _LEAST_DISTANCE))
        return self.aimed_at(self.focus + np.array([-shift[0], shift[1], 0]) / scale @ self.axes)

    def zoomed(self, pivot: np.ndarray, factor: float) -> "Camera":
        """Nearer to `pivot` by `factor`; it stays where it is on screen."""
        camera, depth = self, float(self.depth(pivot))
        if not self.orthographic and depth > 0:
            camera = replace(self, distance=depth).aimed_at(self.eye - self.axes[2] * depth)
        distance = float(np.clip(camera.distance / factor, _LEAST_DISTANCE, _GREATEST_DISTANCE))
        return replace(camera, distance=distance).aimed_at(pivot + (camera.focus - pivot) * distance / camera.distance)

    def framing(self, points: np.ndarray, size: Size, margin: float = 1.08) -> "Camera":
        """Looking the same way, as near as still shows all `points`."""
        seen = points[:: max(1, len(points) // 20_000)] @ self.axes.T
        if not len(seen):
            return self
        slopes = _SLOPE / margin * np.array([size[0] / max(size[1], 1), 1])
        spread = np.zeros_like(seen[:, :2]) if self.orthographic else seen[:, 2:] * slopes
        high, low = (seen[:, :2] + spread).max(axis=0), (seen[:, :2] - spread).min(axis=0)
        middle = (seen[:, 2].min() + seen[:, 2].max()) / 2
        distance = ((high - low) / (2 * slopes)).max() - (0 if self.orthographic else middle)
        return replace(self, distance=max(float(distance), 0.5)).aimed_at(
            np.append((high + low) / 2, middle) @ self.axes
        )
