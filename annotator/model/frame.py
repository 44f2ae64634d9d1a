"""From a scan's own coordinates to the local ones that the method needs: metres, z up, near the origin."""

from dataclasses import dataclass, replace

import numpy as np

from annotator.model.errors import CorepaintError
from annotator.model.room_shape import Stance, stances_of, surfaces_of
from annotator.model.scan import Scan
from annotator.model.strays import bounds, without_strays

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
_UNIT_ODDS = {"m": 0, "cm": -1.5, "mm": -2, "ft": -2.7, "in": -2.6}
_UP_ODDS = {"z": 0, "y": -1.5, "-y": -6, "x": -9, "-z": -9, "-x": -9}
_CLEAR, _CLEAR_UNIT = 0.6, 0.9
"""The lead in score that settles an axis, and a unit."""
_STRAY_REACH = 1.0  # metres
_NUDGE = np.pi * 1e-4
"""Metres by which the origin is off any grid of the file's, so that copies in other units round the same way."""
_SOURCES = {"user": "as chosen", "assumed": "assumed; the scan's shape does not tell"}


class FrameError(CorepaintError):
    """The units or the up axis are unclear; choosing them settles it."""


@dataclass(frozen=True)
class Frame:
    units: str = "m"
    up: str = "z"
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The source coordinates of the local origin: the middle of the scan's footprint, at its lowest point."""
    units_from: str = "assumed"
    """One of "user", "saved work", "file", "geometry" and "assumed"."""
    up_from: str = "assumed"
    height_units: str | None = None
    """The unit of the source's z, where the file gives it one of its own."""

    @property
    def description(self) -> str:
        """One line for the user, such as "Units mm, y up (from the geometry)"."""
        units = f"Units {self.units}" + (f", heights {self.height_units}" if self.height_units else "")
        units_from, up_from = (_SOURCES.get(source, f"from the {source}") for source in (self.units_from, self.up_from))
        if units_from == up_from:
            return f"{units}, {self.up} up ({up_from})"
        return f"{units} ({units_from}), {self.up} up ({up_from})"

    @property
    def turn(self) -> np.ndarray:
        """(3, 3) rotation from the source's axes to the local ones."""
        return np.array(_TURNS[self.up], float)

    @property
    def metres(self) -> np.ndarray:
        """(3,) metres in a unit of each source axis."""
        return np.array([UNITS[self.units], UNITS[self.units], UNITS[self.height_units or self.units]])

    def to_local(self, xyz: np.ndarray) -> np.ndarray:
        """(..., 3) float32 metres with z up."""
        xyz = np.asarray(xyz, float)
        local = np.empty(xyz.shape, np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            for axis, source in np.argwhere(self.turn):
                local[..., axis] = (xyz[..., source] - self.origin[source]) * (self.turn * self.metres)[axis, source]
        return local

    def to_source(self, xyz: np.ndarray) -> np.ndarray:
        """The inverse of `to_local`, in float64."""
        return np.asarray(xyz, float) @ self.turn / self.metres + self.origin


def usable(scan: Scan, frame: Frame) -> np.ndarray:
    """(N,) mask of the points that have a position and are not far strays."""
    return without_strays(scan.xyz, scan.finite, _STRAY_REACH / UNITS[frame.units])


def infer_frame(scan: Scan, units: str | None = None, up: str | None = None) -> Frame:
    """The units and up axis as given, else as the file states, else as the scan's shape shows."""
    if units is not None and units not in UNITS:
        raise CorepaintError(f"unknown units {units!r}; choose from {', '.join(UNITS)}")
    if up is not None and up not in UP_AXES:
        raise CorepaintError(f"unknown up axis {up!r}; choose from {', '.join(UP_AXES)}")
    body = without_strays(scan.xyz, scan.finite)
    if not body.any():
        raise CorepaintError(f"{scan.path}: its coordinates are too large to be lengths; the file may be damaged")
    low, high = bounds(scan.xyz, body)
    _refuse_degrees(scan, low, high, units)
    stated_units = scan.units if scan.units in UNITS else None
    stated_up = scan.up or ("z" if scan.crs else None)
    frame = Frame(
        units or stated_units or "m",
        up or stated_up or "z",
        units_from="user" if units else "file" if stated_units else "assumed",
        up_from="user" if up else "file" if stated_up else "assumed",
    )
    open_units = not units and (scan.by_convention or not stated_units)
    open_up = not up and (scan.by_convention or not stated_up)
    if (open_units or open_up) and (surfaces := surfaces_of(scan.xyz, body)):
        stances = {axis: stances_of(surfaces, np.array(_TURNS[axis])) for axis in (UP_AXES if open_up else [frame.up])}
        if open_up:
            frame = _with_up(scan, frame, stances, list(UNITS) if open_units else [frame.units])
        if open_units and stances[frame.up][0].is_built:
            frame = _with_units(scan, frame, stances[frame.up])
    if frame.units_from == "assumed" and (size := (high - low).max()) > 300 and np.abs(low).max() < 1e5:
        raise FrameError(f"{scan.path}: the scan is {size:.0f} across and its units are unclear; {_choose('units')}")
    if frame.units == stated_units and scan.height_units in UNITS.keys() - {frame.units}:
        frame = replace(frame, height_units=scan.height_units)
    low, high = bounds(scan.xyz, usable(scan, frame))
    upward = frame.turn[2]
    base = np.where(upward > 0, low, np.where(upward < 0, high, low / 2 + high / 2))
    x, y, z = (base - np.full(3, _NUDGE) @ frame.turn / frame.metres).tolist()
    return replace(frame, origin=(x, y, z))


def _choose(option: str) -> str:
    return f"choose with --{option} ({', '.join(UNITS if option == 'units' else UP_AXES)})"


def _refuse_degrees(scan: Scan, low: np.ndarray, high: np.ndarray, units: str | None) -> None:
    size, furthest = high - low, np.maximum(np.abs(low), np.abs(high))[:2]
    in_range = furthest.max() <= 360 and furthest.min() <= 90
    needle = 0 < size[:2].max() < 0.1 and size[2] > 100 * size[:2].max()
    if in_range and (needle or (scan.units == "degrees" and not units)):
        raise CorepaintError(
            f"{scan.path}: x and y are in degrees of longitude and latitude; project the scan to metres first"
        )


def _with_up(scan: Scan, frame: Frame, stances: dict[str, list[Stance]], units: list[str]) -> Frame:
    """Keep the frame's axis unless the shape speaks against it."""
    odds = _UP_ODDS | {"z": _UP_ODDS["y"], frame.up: 0}
    scores = {
        axis: odds[axis]
        + max(s.upright + 0.7 * (_UNIT_ODDS[unit] + s.fit(UNITS[unit])) for s in ways for unit in units)
        for axis, ways in stances.items()
    }
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if not stances[best][0].is_built:
        return frame
    clear = scores[best] - scores[second] >= _CLEAR
    if best == frame.up:
        return replace(frame, up_from="geometry") if clear and frame.up_from == "assumed" else frame
    if not clear:
        raise FrameError(f"{scan.path}: either {best} or {second} could be up; {_choose('up')}")
    return replace(frame, up=best, up_from="geometry")


def _with_units(scan: Scan, frame: Frame, stances: list[Stance]) -> Frame:
    """Keep metres unless another unit makes much better rooms."""
    scores = {unit: _UNIT_ODDS[unit] + max(s.fit(metres) for s in stances) for unit, metres in UNITS.items()}
    if frame.units_from == "file":
        scores["ft"] = scores["in"] = -np.inf
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    clear = scores[best] - scores[second] >= _CLEAR_UNIT
    height = stances[-1].height
    if best == "m" or height < 4:
        plain = height > 1 and (clear or height < 4)
        return replace(frame, units_from="geometry") if plain and frame.units_from == "assumed" else frame
    if not clear:
        raise FrameError(
            f"{scan.path}: the scan is {height:.4g} high, which could be {best} or {second}; {_choose('units')}"
        )
    return replace(frame, units=best, units_from="geometry")
