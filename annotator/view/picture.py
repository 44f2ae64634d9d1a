"""From a step and the user's display choices to positions, colours and markers. No OpenGL is needed."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from annotator.model.layers import member, part_of
from annotator.model.scan import Scan
from annotator.view.stage import Box
from annotator.view.steps import Material, Step, class_colours, ramp

BASES = ("colour", "intensity", "plain", "height")
SHADINGS = ("soft", "eye-dome", "none")

_HEIGHT = ((72, 84, 150), (62, 150, 170), (120, 195, 130), (235, 220, 130), (250, 245, 235))
_LIGHTS = np.array([[0.28, 0.42, 0.86], [0.85, -0.35, 0.39]], np.float32)
_BRIGHTNESS = np.array([0.46, 0.17], np.float32)
_LUMINANCE = np.array([0.3, 0.59, 0.11], np.float32)
_SELECTED = np.array([255, 244, 150], np.float32)
_MARKER_CELL = 0.12
_CELL_KEY = np.array([1 << 42, 1 << 21, 1])
_NEIGHBOURS = np.array(list(product((-1, 0, 1), repeat=3))) @ _CELL_KEY


@dataclass(frozen=True)
class Look:
    """The user's display choices. None of them changes a label."""

    base: str = "colour"
    opacity: float = 0.75
    point_size: float = 1.0
    shading: str = "soft"
    surfaces: bool = True
    markers: bool = True
    box: Box | None = None


@dataclass(frozen=True, eq=False)
class Markers:
    rows: np.ndarray
    colours: np.ndarray
    new_object: np.ndarray


def intensity_of(scan: Scan) -> np.ndarray | None:
    names = (
        name for name in scan.fields if any(word in name.casefold() for word in ("intensity", "remission", "reflect"))
    )
    return next((scan.fields[name] for name in names if scan.fields[name].ndim == 1), None)


def bases_of(scan: Scan) -> list[str]:
    """The base colourings that this scan allows, best first."""
    lacking = {"colour": scan.rgb is None, "intensity": intensity_of(scan) is None}
    return [base for base in BASES if not lacking.get(base)]


@dataclass(frozen=True, eq=False)
class Picture:
    material: Material
    step: Step
    look: Look = field(default_factory=Look)
    selected: np.ndarray | None = None
    """Mask of the points to light up."""
    focus: frozenset[int] = frozenset()
    """The objects under review; all else fades."""
    around: Box | None = None
    """What is shown beside them, in place of the look's box."""

    @property
    def is_shifted(self) -> bool:
        return self.step.name == "shifted" and self.material.features is not None

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where rows are drawn."""
        points, features = self.material.stage.cloud.points.take(rows, axis=0), self.material.features
        if self.is_shifted and features:
            points += features.offset.take(rows, axis=0) * (self.material.state.labels.instance[rows] > 0)[:, None]
        return points

    def shows(self, rows: np.ndarray) -> np.ndarray:
        """Mask of the `rows` that are drawn, and so can be picked."""
        stage, state = self.material.stage, self.material.state
        shown = state.visible(rows) & (self.around is not None or not self.focus)
        if self.box != stage.bounds:
            shown &= stage.inside(self.box, stage.cloud.points.take(rows, axis=0))
        if self.focus:
            shown |= self._in_focus(rows)
        return shown if stage.cloud.is_whole else shown & stage.cloud.usable[rows]

    @cached_property
    def box(self) -> Box:
        """It holds all that is shown."""
        stage = self.material.stage
        if self.focus and self.around is None:
            rows = self.material.state.labels.rows_of(*self.focus)
            return stage.box_around(stage.cloud.points[rows[stage.cloud.usable[rows]]], 0.01)
        return self.around or self.look.box or stage.bounds

    @cached_property
    def cubes(self) -> np.ndarray:
        """Those of the cloud's grid that may hold shown points."""
        grid = self.material.stage.cloud.grid
        cubes = np.flatnonzero(grid.counts)
        return cubes[self.material.stage.inside(self.box, grid.centres[cubes], 0.71 * grid.side)]

    @property
    def leeway(self) -> float:
        """How far a point can be drawn from the middle of its cube."""
        features = self.material.features
        return 0.87 * self.material.stage.cloud.grid.side + (
            features.longest_offset if self.is_shifted and features else 0
        )

    def sample(self, most: int, centre: np.ndarray | None = None, reach: float = 0) -> np.ndarray:
        """An even sample of the shown rows; given a `centre`, of those within at least `reach` of it."""
        grid, cubes = self.material.stage.cloud.grid, self.cubes
        if centre is not None:
            cubes = cubes[np.linalg.norm(grid.centres[cubes] - centre, axis=1) < reach + self.leeway]
        counts, tried = grid.counts[cubes], most
        while True:  # Little may be shown.
            share = min(tried / max(counts.sum(), 1), 1)
            rows = grid.rows_of(cubes, np.diff((counts.cumsum() * share).astype(np.intp), prepend=0).clip(max=counts))
            if len(rows := rows[self.shows(rows)]) > most / 20 or share == 1:
                return rows
            tried *= 16

    def unlike(self, other: "Picture", rows: np.ndarray) -> np.ndarray:
        """The places among `rows`, which are in rising order, where the two pictures may differ."""
        if self._setting != other._setting or not (self.selected is other.selected and self.step.by_ids):
            return np.arange(len(rows))
        ours, theirs, differs = self.material.state, other.material.state, np.zeros(len(rows), bool)
        for name in ("semantic", "instance"):
            if (old := getattr(theirs.labels, name)) is not (new := getattr(ours.labels, name)):
                differs |= old[rows] != new[rows]
        for state in (ours, theirs):
            differs[part_of(state.document.click, rows).rows] = True
        return np.flatnonzero(differs)

    @property
    def _setting(self) -> tuple[object, ...]:
        material, document = self.material, self.material.state.document
        shown = self.focus, self.around, document.hidden, document.solo
        return material.stage, material.features, self.step, self.look, document.classes, shown

    def _in_focus(self, rows: np.ndarray) -> np.ndarray:
        return member(self.material.state.labels.instance[rows], self.focus)

    @property
    def triangles(self) -> np.ndarray | None:
        """The faces, if the scan is to be drawn as a surface."""
        faces = self.material.stage.cloud.scan.triangles
        return (
            faces if faces is not None and len(faces) and self.look.surfaces and self.step.name != "shifted" else None
        )

    @property
    def eye_dome(self) -> bool:
        return self.look.shading == "eye-dome"

    def reach(self, rows: np.ndarray) -> np.ndarray:
        """The width at which to draw each row, in metres."""
        stage, features = self.material.stage, self.material.features
        if stage.reach is not None:
            reach = stage.reach[rows]
        elif features is not None:
            reach = features.spacing[rows].astype(np.float32).clip(0.7 * stage.spacing, max(3 * stage.spacing, 0.05))
        else:
            reach = np.full(len(rows), 1.35 * stage.spacing, np.float32)
        return reach * np.float32(1.9 * self.look.point_size)

    def colours(self, rows: np.ndarray) -> np.ndarray:
        """(len(rows), 3) uint8."""
        material, colours = self.material, self._base(rows).astype(np.float32)
        # A scan's own colours already hold its light and shade, so they get less of ours than labels do.
        relief = np.full(len(rows), 0.45 if self._base_name == "colour" else 1, np.float32)
        if self.step.name != "colour" and self.step.ready(material):
            tint, share = self.step.tint(material, rows)
            share = share.astype(np.float32)
            if self.step.greys:
                colours[:] = (60 + 0.45 * (colours @ _LUMINANCE))[:, None]
            relief = np.maximum(share * min(2 * self.look.opacity, 1), relief)
            if self.focus:
                share *= np.where(self._in_focus(rows), 1, 0.3)
            colours += (tint - colours) * (share * np.float32(self.look.opacity))[:, None]
        if self.look.markers:
            painted = np.flatnonzero(material.state.document.click[rows] != 0)
            painted = painted[~np.isin(rows[painted], self.markers.rows)]
            colours[painted] = class_colours(material, material.state.document.click[rows[painted]])[0]
        if self.focus:
            faded = ~self._in_focus(rows)
            colours[faded] = 0.4 * colours[faded] + (25 + 0.22 * (colours[faded] @ _LUMINANCE))[:, None]
        if self.selected is not None:
            lit = self.selected[rows]
            colours[lit] += 0.6 * (_SELECTED - colours[lit])
        if self.look.shading != "none" and material.features is not None:
            light = 0.56 + np.abs(material.features.facing.take(rows, axis=0) @ (_LIGHTS.T / 127)) @ _BRIGHTNESS
            colours *= (1 + (light - 0.95) * relief)[:, None]
        if self.eye_dome:
            colours *= 1.2  # Eye-dome lighting only darkens.
        return colours.clip(0, 255).astype(np.uint8)

    @cached_property
    def markers(self) -> Markers:
        """One for each lone click; a few for each stroke."""
        document = self.material.state.document
        wanted = self.step.name == "clicks" or self.look.markers
        rows = document.clicked[self.shows(document.clicked) & wanted]
        cell = np.floor(self.places(rows) / _MARKER_CELL).astype(np.int64) @ _CELL_KEY
        cells, place, counts = np.unique(cell, return_inverse=True, return_counts=True)
        # Clicks in or beside a crowded cell are part of a stroke, which its colour shows well enough.
        in_stroke = np.isin(cells, cells[counts > 4, None] + _NEIGHBOURS)[place]
        coarse = np.floor(self.places(rows[in_stroke]) / 0.7).astype(np.int64) @ _CELL_KEY
        rows = np.concatenate([rows[~in_stroke], rows[in_stroke][np.unique(coarse, return_index=True)[1]]])
        return Markers(rows, class_colours(self.material, document.click[rows])[0], document.mark[rows] > 0)

    @property
    def _base_name(self) -> str:
        allowed = bases_of(self.material.stage.cloud.scan)
        base = self.look.base if self.look.base in allowed else allowed[0]
        is_unlit = self.material.features is None and self.look.shading == "soft"
        return "height" if base == "plain" and is_unlit else base  # Grey shows no shape until the normals are known.

    def _base(self, rows: np.ndarray) -> np.ndarray:
        stage = self.material.stage
        scan, base = stage.cloud.scan, self._base_name
        if base == "colour" and scan.rgb is not None:
            return scan.rgb.take(rows, axis=0)
        if base == "plain":
            return np.full((len(rows), 3), 200, np.uint8)
        intensity = intensity_of(scan) if base == "intensity" else None
        values = stage.cloud.points[:, 2] if intensity is None else intensity
        low, high = np.percentile(np.nan_to_num(values[stage.sample[:20_000]].astype(float)), [1, 99])
        share = np.nan_to_num((values[rows] - low) / max(high - low, 1e-9))
        return ramp(share, _HEIGHT if intensity is None else ((45, 45, 50), (250, 250, 245)))
