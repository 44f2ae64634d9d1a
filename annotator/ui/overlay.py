"""What is drawn flat over the view: the legend, the gesture in progress, hints and the hover text."""

from functools import cache
from itertools import combinations

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from annotator.ui import theme
from annotator.ui.tools import TOOL
from annotator.ui.workbench import Workbench
from annotator.view.camera import Pixel
from annotator.view.picking import Sight
from annotator.view.picture import Picture
from annotator.view.stage import Box
from annotator.view.steps import Legend

_MOST_ENTRIES = 14
_REVIEW_HINT = "Enter accepts. A absorbs a scrap, M merges, X splits, G extends; a class's key changes its class."
_MARGIN, _MARKER = 12, 20  # pixels
_CROWD = 300  # markers
_HIGHLIGHT = QColor(255, 214, 64)


class Overlay(QWidget):
    def __init__(self, parent: QWidget, bench: Workbench, view: int) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._bench, self._view = bench, view
        self._picture: Picture | None = None
        self._boxes: list[tuple[Box, QColor]] = []
        self.title, self.legend = "", Legend()
        self.cursor_at: Pixel | None = None
        self.trail: list[Pixel] = []
        self.hover = self.remark = ""
        self.hints = True
        self.placeholder = ""
        self._covered = np.zeros(0, np.intp)
        """The rows of the markers that are behind something."""

    def describe(self, picture: Picture) -> None:
        step, stage, box = picture.step, picture.material.stage, picture.look.box
        self._picture, self.title, self._boxes = picture, step.title, []
        self.legend = step.legend(picture.material) if step.ready(picture.material) else Legend(note="Not ready yet")
        if box and box[:2] != stage.bounds[:2] and not picture.focus:
            self._boxes.append((box, QColor(theme.current().faint)))
        if self._bench.targets.objects:
            rows = self._bench.target_rows
            points = picture.places(rows[stage.cloud.usable[rows]])
            self._boxes += [(stage.box_around(points, 0.02), _HIGHLIGHT)] if len(points) else []
        self.update()

    def sort_markers(self, sight: Sight) -> None:
        """Find which markers are behind something. They are drawn small and faint."""
        rows = sight.picture.markers.rows
        self._covered = rows[~sight.in_plain_view(rows)]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._picture is None:
                painter.setPen(QColor(theme.current().faint))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)
                return
            self._draw_markers(painter, self._picture)
            self._draw_places(painter, self._picture)
            self._draw_gesture(painter)
            self._draw_legend(painter)
            if self._view == self._bench.active_view and (self.remark or self.hints):
                self._draw_remark(painter)
            if self.hover and self.cursor_at and not self.trail:
                size = self.fontMetrics().size(0, self.hover).toSizeF()
                x = min(self.cursor_at[0] + 20, self.width() - size.width() - 20)
                self._card(painter, QRectF(x, self.cursor_at[1] + 20, size.width() + 16, size.height() + 8), self.hover)

    def _draw_markers(self, painter: QPainter, picture: Picture) -> None:
        """They shrink with distance. In a crowd, the hidden ones are left out, and then the furthest."""
        markers, (width, height) = picture.markers, (self.width(), self.height())
        x, y, depth = self._bench.camera.project(picture.places(markers.rows), (width, height))
        in_view = ~np.isin(markers.rows, self._covered)
        order = np.lexsort((-depth, in_view))
        order = order[((x > -8) & (x < width + 8) & (y > -8) & (y < height + 8))[order]]
        order = order[in_view[order] | (len(order) < _CROWD)][-4 * _CROWD :]
        radius = np.where(in_view, (self._bench.camera.scale((width, height), depth) / 10).round().clip(2, 5), 2)
        columns = x, y, markers.colours, markers.new_object, in_view, radius
        for left, top, colour, *style in zip(*(column[order].tolist() for column in columns), strict=True):
            marker = _marker(tuple(colour), self.devicePixelRatioF(), *style)
            painter.drawPixmap(QPointF(left - _MARKER / 2, top - _MARKER / 2), marker)

    def _draw_places(self, painter: QPainter, picture: Picture) -> None:
        camera, size = self._bench.camera, (self.width(), self.height())
        for box, colour in self._boxes:
            painter.setPen(QPen(QColor(colour.red(), colour.green(), colour.blue(), 150), 1))
            x, y, _ = camera.project(picture.material.stage.corners(box), size)
            for a, b in combinations(range(8), 2):
                if (a ^ b).bit_count() == 1 and np.isfinite(x[a] + x[b]):
                    painter.drawLine(QPointF(x[a], y[a]), QPointF(x[b], y[b]))
        for row, radius in ((self._bench.options.suggestion, 16), (self._bench.options.seed, 7)):
            if row is not None:
                x, y, _ = camera.project(picture.places(np.array([row])), size)
                if np.isfinite(x[0]):
                    _ring(painter, QPointF(x[0], y[0]), radius, _HIGHLIGHT, 3)

    def _draw_gesture(self, painter: QPainter) -> None:
        options = self._bench.options
        trail, points = TOOL[options.tool].trail, QPolygonF([QPointF(*pixel) for pixel in self.trail])
        ink = QColor(*self._bench.label_class.colour) if options.tool in ("paint", "new_object") else _HIGHLIGHT
        wash = QColor(ink.red(), ink.green(), ink.blue(), 150 if trail == "brush" else 45)
        if len(self.trail) > 1:
            painter.setPen(QPen(ink, 2))
            painter.setBrush(wash)
            if trail == "brush":
                painter.setPen(QPen(wash, 2 * options.brush, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            if trail == "lasso":
                painter.drawPolygon(points)
            elif trail == "box":
                painter.drawRect(QRectF(points.first(), points.last()))
            else:
                painter.drawPolyline(points)
        if trail == "brush" and self.cursor_at:
            _ring(painter, QPointF(*self.cursor_at), options.brush, ink, 1.5)

    def _draw_legend(self, painter: QPainter) -> None:
        lines: list[tuple[tuple[int, int, int] | None, str]] = [(None, self.legend.note)] if self.legend.note else []
        lines += self.legend.entries[:_MOST_ENTRIES]
        if (more := len(self.legend.entries) - _MOST_ENTRIES) > 0:
            lines.append((None, f"and {more} more"))
        metrics, bold = self.fontMetrics(), QFont(self.font())
        bold.setBold(True)
        line = metrics.height() + 3
        widths = [metrics.horizontalAdvance(text) + (17 if colour else 0) for colour, text in lines]
        width = min(max([metrics.horizontalAdvance(self.title) * 5 // 4, *widths]) + 2, 280)
        card = QRectF(_MARGIN, _MARGIN, width + 22, line * (len(lines) + 1) + 14)
        self._card(painter, card)
        if len(self._bench.steps) > 1 and self._view == self._bench.active_view:
            painter.setPen(QPen(QColor(theme.current().accent), 1.5))
            painter.drawRoundedRect(card, 6, 6)
        for place, (colour, text) in enumerate([(None, self.title), *lines]):
            box = QRectF(card.left() + 11, card.top() + 7 + place * line, width + 2, line)
            if colour:
                theme.swatch(colour).paint(painter, int(box.left()) - 1, int(box.center().y()) - 7, 14, 14)
                box.setLeft(box.left() + 17)
            painter.setFont(self.font() if place else bold)
            painter.setPen(QColor(theme.current().text if colour or not place else theme.current().faint))
            painter.drawText(
                box, Qt.AlignmentFlag.AlignVCenter, metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
            )
        painter.setFont(self.font())

    def _draw_remark(self, painter: QPainter) -> None:
        tool = TOOL[self._bench.options.tool]
        text = self.remark or (_REVIEW_HINT if self._bench.reviewing and tool.name == "object" else tool.hint)
        room = self.rect().adjusted(40, 0, -40, 0)
        box = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).toRectF().adjusted(-12, -6, 12, 6)
        box.moveCenter(QPointF(self.width() / 2, self.height() - _MARGIN - box.height() / 2))
        self._card(painter, box, text, loud=bool(self.remark), quiet=not self.remark)

    def _card(self, painter: QPainter, box: QRectF, text: str = "", loud: bool = False, quiet: bool = False) -> None:
        colours = theme.current()
        fill = QColor(colours.accent if loud else colours.window)
        fill.setAlpha(225)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(box, 6, 6)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor("white" if loud else colours.faint if quiet else colours.text))
        painter.drawText(box.adjusted(6, 0, -6, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)


@cache
def _marker(colour: tuple[int, int, int], ratio: float, diamond: bool, in_view: bool, radius: float) -> QPixmap:
    """A disc for a click; a diamond for a new-object click."""
    pixmap = QPixmap(round(_MARKER * ratio), round(_MARKER * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(_MARKER / 2, _MARKER / 2)
        painter.rotate(45 * diamond)
        painter.setOpacity(1 if in_view else 0.45)
        painter.setBrush(QColor(*colour))
        for pen in (QPen(QColor(0, 0, 0, 150), 0.8 * radius), QPen(QColor("white"), 0.4 * radius)):
            painter.setPen(pen)
            (painter.drawRect if diamond else painter.drawEllipse)(QRectF(-radius, -radius, 2 * radius, 2 * radius))
    return pixmap


def _ring(painter: QPainter, centre: QPointF, radius: float, colour: QColor, width: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(0, 0, 0, 170), width + 2), QPen(colour, width)):
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)
