"""The steps of the method as one labelled sheet, drawn with numpy so that no display or OpenGL is needed."""

from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from annotator.session import Session
from annotator.view.camera import Camera, Size
from annotator.view.picture import Look, Picture
from annotator.view.stage import Stage
from annotator.view.steps import STEPS, Legend, Material

COLUMNS = 4
_PAPER, _PANEL, _INK, _FAINT = (24, 26, 31), (33, 36, 42), (232, 234, 238), (160, 166, 178)
_MOST_POINTS = 1_000_000


def draw_sheet(
    session: Session, width: int = 2400, yaw: float = Camera.yaw, pitch: float = Camera.pitch
) -> Image.Image:
    session.labels()
    method, state = session.method, session.state
    stage = Stage.of(method.cloud).measured()
    comparison = session.compare() if session.truth else None
    material = Material(stage, state, method.analyse(), method.explain(state), comparison)
    look = Look(opacity=0.9, markers=False, box=stage.opening_box)
    pictures = [Picture(material, step, look) for step in STEPS if step.ready(material)]

    unit = width // COLUMNS / 600
    gap, head, foot = round(6 * unit), round(62 * unit), round(66 * unit)
    tile = width // COLUMNS, round(560 * unit)
    size = tile[0] - 2 * gap, tile[1] - head - foot
    camera = Camera(yaw=stage.turn + yaw, pitch=pitch).framing(
        stage.cloud.points[shown if len(shown := pictures[0].sample(20_000)) else stage.sample], size
    )
    sheet = Image.new("RGB", (width, tile[1] * -(-(len(pictures) + 1) // COLUMNS)), _PAPER)
    pen = ImageDraw.Draw(sheet)
    large, small = (_font(round(points * unit)) for points in (22, 15))

    def caption(place: int, title: str, about: str) -> tuple[int, int]:
        left, top = place % COLUMNS * tile[0] + gap, place // COLUMNS * tile[1]
        pen.rectangle((left, top + gap, left + size[0] - 1, top + tile[1] - gap), _PANEL)
        pen.text((left + 2 * gap, top + 2.5 * gap), title, _INK, large)
        pen.text((left + 2 * gap, top + 7.2 * gap), about, _FAINT, small)
        return left, top + head

    for place, picture in enumerate(pictures):
        left, top = caption(place, f"{place + 1}  {picture.step.title}", picture.step.about)
        sheet.paste(draw_picture(picture, camera, size), (left, top))
        _draw_legend(pen, picture.step.legend(material), (left + 2 * gap, top + size[1]), size[0] - 4 * gap, small)
    facts = (
        f"{len(session.scan):,} points\n{len(state.document.clicked):,} clicked\n"
        f"{len(state.labels.objects):,} objects, {len(state.document.accepted):,} accepted"
    )
    left, top = caption(len(pictures), session.scan.path.name, session.frame.description)
    pen.multiline_text((left + 2 * gap, top + 4 * gap), facts, _INK, large, spacing=2 * gap)
    return sheet


def draw_picture(picture: Picture, camera: Camera, size: Size) -> Image.Image:
    """Each point is a small square in a depth buffer of twice the size."""
    rows, (width, height) = picture.sample(_MOST_POINTS), (2 * size[0], 2 * size[1])
    thinning = np.sqrt(
        max(picture.shows(picture.material.stage.sample).mean() * picture.material.stage.count / max(len(rows), 1), 1)
    )
    x, y, depth = camera.project(picture.places(rows), (width, height))
    side = (
        np.nan_to_num(0.85 * thinning * picture.reach(rows) * camera.scale((width, height), depth)).round().clip(2, 10)
    )
    rank = np.empty(len(rows), np.int64)
    rank[nearest := np.argsort(depth)] = np.arange(len(rows))
    left, top = (np.nan_to_num(along - side / 2, nan=-99).round().astype(np.int64) for along in (x, y))
    front = np.full(height * width, len(rows))
    for down in range(int(side.max(initial=0))):
        for across in range(int(side.max())):
            on = np.flatnonzero(side > max(down, across))
            column, row = left[on] + across, top[on] + down
            within = (column >= 0) & (column < width) & (row >= 0) & (row < height)
            np.minimum.at(front, (row * width + column)[within], rank[on][within])
    colours = np.vstack([picture.colours(rows)[nearest], np.array(_PANEL, np.uint8)])
    image = Image.fromarray(colours[front].reshape(height, width, 3))
    if picture.step.name == "clicks":
        markers, pen, radius = picture.markers, ImageDraw.Draw(image), width / 110
        x, y, _ = camera.project(picture.places(markers.rows), (width, height))
        for centre, colour in zip(np.nan_to_num(np.c_[x, y], nan=-99).tolist(), markers.colours.tolist(), strict=True):
            pen.circle(centre, radius, tuple(colour), "white", max(1, round(radius / 4)))
    return image.resize(size, Image.Resampling.LANCZOS)


def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("matplotlib") / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"), size)


def _draw_legend(
    pen: ImageDraw.ImageDraw, legend: Legend, corner: tuple[int, int], width: int, font: ImageFont.FreeTypeFont
) -> None:
    """Entries flow over three lines; those that do not fit are left out."""
    em, x, line = font.size, 0.0, 0
    for colour, text in [*([(None, legend.note)] if legend.note else []), *legend.entries]:
        length = font.getlength(text) + (em if colour else 0)
        if x and x + length > width:
            x, line = 0, line + 1
        if line > 2:
            return
        left, top = corner[0] + x, corner[1] + line * 1.25 * em
        if colour:
            pen.rounded_rectangle((left, top + 0.25 * em, left + 0.7 * em, top + 0.95 * em), em / 6, colour)
        pen.text((left + (em if colour else 0), top), text, _FAINT, font)
        x += length + 0.8 * em
