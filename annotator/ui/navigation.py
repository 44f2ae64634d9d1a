"""Commands that move the camera or change how much is shown."""

from dataclasses import replace

import numpy as np

from annotator.ui.workbench import Workbench
from annotator.view.camera import Camera
from annotator.view.stage import clear_view

VIEWS = {"top": (0, 90), "front": (0, 0), "side": (90, 0), "home": (Camera.yaw, Camera.pitch)}
"""Yaw from the walls, and pitch."""


def view_from(bench: Workbench, name: str) -> None:
    yaw, pitch = VIEWS[name]
    bench.look_from(
        replace(bench.camera, yaw=bench.stage.turn + yaw, pitch=pitch).framing(bench.shown_points(), bench.extent)
    )


def frame(bench: Workbench) -> None:
    """Fill the view with the selection, else with all that is shown."""
    if bench.targets:
        turn_to(bench, bench.target_rows)
    else:
        bench.look_from(bench.camera.framing(bench.shown_points(), bench.extent))


def turn_to(bench: Workbench, rows: np.ndarray, least_distance: float = 3.0) -> None:
    """Frame these rows from a side where little is in the way."""
    cloud = bench.stage.cloud
    rows = rows[cloud.usable[rows]]
    if not len(rows):
        return
    points = cloud.points[rows[:: len(rows) // 50_000 + 1]]
    near = bench.picture().sample(30_000, points.mean(axis=0), least_distance + float(np.ptp(points, axis=0).max()))
    others = cloud.points[near[~np.isin(near, rows)]]
    camera = clear_view(bench.camera, points, others).framing(points, bench.extent, margin=1.6)
    bench.look_from(replace(camera, distance=max(camera.distance, least_distance)))


def toggle_orthographic(bench: Workbench) -> None:
    bench.look_from(replace(bench.camera, orthographic=not bench.camera.orthographic))
    bench.options_changed.emit()


def is_sliced(bench: Workbench) -> bool:
    return bench.look.box is not None and bench.look.box[2][1] < bench.stage.bounds[2][1]


def toggle_ceiling(bench: Workbench) -> None:
    """Cut below the ceiling; in a scan without one, take off the top quarter."""
    (x, y, (low, _)), (bottom, top) = bench.look.box or bench.stage.bounds, bench.stage.bounds[2]
    cut = bench.stage.ceiling if bench.stage.ceiling is not None else bottom + 0.75 * (top - bottom)
    bench.set_look(box=(x, y, (low if low < cut else bottom, top if is_sliced(bench) else cut)))


def storeys(bench: Workbench) -> list[tuple[float, float]]:
    """Empty for a single storey, and until the scan is analysed."""
    features = bench.features
    return features.storeys if features and len(features.storeys) > 1 else []


def change_storey(bench: Workbench, step: int) -> None:
    """From one storey to the next. With several on show, up leads to the lowest and down to the highest."""
    spans, (low, high) = storeys(bench), (bench.look.box or bench.stage.bounds)[2]
    shown = [i for i, (bottom, top) in enumerate(spans) if low < top and bottom < high]
    wanted = shown[0] + step if len(shown) == 1 else 0 if step > 0 else len(spans) - 1
    if not 0 <= wanted < len(spans):
        bench.set_look(box=bench.stage.opening_box)
        return bench.say("All storeys")
    bench.set_look(box=(*(bench.look.box or bench.stage.bounds)[:2], bench.stage.opened(*spans[wanted])))
    bench.say(f"Storey {wanted + 1} of {len(spans)}")
    x, y, z = bench.camera.focus
    rise = spans[wanted][0] - spans[shown[0]][0] if len(shown) == 1 else spans[wanted][0] + 1 - z
    bench.look_from(bench.camera.aimed_at((x, y, z + rise)))


def uncover(bench: Workbench, row: int) -> None:
    """Open the clipping box and the slice to show a point; in a building, with its own storey only."""
    (x, y, everything), height = bench.stage.bounds, bench.stage.cloud.points[row, 2]
    span = next((span for span in storeys(bench) if height <= span[1]), everything)
    opened = bench.stage.opened(*span)
    bench.set_look(box=(x, y, opened if height <= opened[1] else span))


def clip(bench: Workbench) -> None:
    """Fit the clipping box to the selection; with none, open it again."""
    cloud, rows = bench.stage.cloud, bench.target_rows
    rows = rows[cloud.usable[rows]]
    bench.set_look(box=bench.stage.box_around(cloud.points[rows], 0.15) if len(rows) else bench.stage.opening_box)


def toggle_side_by_side(bench: Workbench) -> None:
    first = bench.steps[0]
    bench.steps = [first] if len(bench.steps) > 1 else [first, "instances" if first == "colour" else "colour"]
    bench.active_view = len(bench.steps) - 1
    width = bench.extent[0] // 2 if len(bench.steps) > 1 else bench.extent[0] * 2
    bench.refresh()
    bench.look_from(bench.camera.framing(bench.shown_points(), (width, bench.extent[1])))
