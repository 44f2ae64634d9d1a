"""From a scan's own coordinates to the local ones that the method needs: metres, z up, near the origin."""

from dataclasses import dataclass

import numpy as np

from annotator.model.scan import Scan

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
"""Metres in each unit."""
UP_AXES = ("z", "y", "x", "-z", "-y", "-x")

_TURNS = {
    "z": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "x": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "-z": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "-y": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "-x": [[0, 1, 0], [0, 0, -1], [-1, 0, 0]],
}


@dataclass(frozen=True)
class Frame:
    units: str = "m"
    up: str = "z"
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The source coordinates of the local origin."""
    units_from: str = "geometry"
    """ "user", "file" or "geometry"."""
    up_from: str = "geometry"

    @property
    def description(self) -> str:
        return f"{self.units} (from the {self.units_from}), {self.up} up (from the {self.up_from})"

    def to_local(self, xyz: np.ndarray) -> np.ndarray:
        return ((np.asarray(xyz, float) - self.origin) @ np.transpose(_TURNS[self.up]) * UNITS[self.units]).astype("f4")

    def to_source(self, xyz: np.ndarray) -> np.ndarray:
        return np.asarray(xyz, float) / UNITS[self.units] @ _TURNS[self.up] + self.origin


def infer_frame(scan: Scan, units: str | None = None, up: str | None = None) -> Frame:
    x, y, z = np.median(scan.xyz[scan.finite], axis=0).tolist()
    return Frame(units or "m", up or "z", (x, y, z), "user" if units else "geometry", "user" if up else "geometry")


def usable(scan: Scan, frame: Frame) -> np.ndarray:
    return scan.finite
