"""One view of the scan, and its mouse: the left button uses the tool, the others move the camera."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from annotator.ui import commands
from annotator.ui.overlay import Overlay
from annotator.ui.tools import TOOL, Gesture
from annotator.ui.workbench import Selection, Workbench
from annotator.view.camera import Camera, Pixel
from annotator.view.viewport import Viewport

_Button, _Key = Qt.MouseButton, Qt.KeyboardModifier
_DRAG_PIXELS = 5
_DEGREES_A_PIXEL = 0.35
_REMARK_MS = 5000
BRUSH_RANGE = (2, 120)


@dataclass
class _Drag:
    button: Qt.MouseButton
    kind: str
    """"tool", "orbit" or "pan"."""
    pivot: np.ndarray
    path: list[Pixel]
    moved: bool = False


def resize_brush(bench: Workbench, factor: float) -> None:
    old = bench.options.brush
    new = max(round(old * factor), old + 1) if factor > 1 else min(round(old * factor), old - 1)
    bench.set_options(brush=int(np.clip(new, *BRUSH_RANGE)))


class Canvas(Viewport):
    hovered = Signal(str)
    menu_wanted = Signal(QPoint)

    def __init__(self, parent: QWidget, bench: Workbench, view: int) -> None:
        super().__init__(parent)
        self._bench, self._view, self.camera = bench, view, bench.camera
        self._drag: _Drag | None = None
        self._zoom_anchor: tuple[Pixel, np.ndarray] | None = None
        self.overlay = Overlay(self, bench, view)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 240)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._hover_timer = QTimer(self, singleShot=True, interval=40)
        self._hover_timer.timeout.connect(self._hover)
        self._remark_timer = QTimer(self, singleShot=True, interval=_REMARK_MS)
        self._remark_timer.timeout.connect(self.remark)
        bench.camera_moved.connect(self._follow_camera)
        bench.options_changed.connect(self._show_tool)
        bench.said.connect(self.remark)

    def refresh(self) -> None:
        picture = self._bench.picture(self._view)
        self.show_picture(picture)
        self.overlay.describe(picture)
        self._hover_timer.start()

    def look_from(self, camera: Camera, moving: bool = False) -> None:
        super().look_from(camera, moving)
        self.overlay.hover = ""
        self.overlay.update()
        self._hover_timer.start()

    def remark(self, text: str = "") -> None:
        self.overlay.remark = text
        self.overlay.update()
        if text:
            self._remark_timer.start()

    def abandon_gesture(self) -> bool:
        """Drop the gesture in progress; False if there is none."""
        drag, self._drag, self.overlay.trail = self._drag, None, []
        self.overlay.update()
        return drag is not None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.overlay.setGeometry(self.rect())
        if not self._view:
            self._bench.extent = self.extent

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture is None or self._drag:
            return
        bench, pixel, button, keys = self._bench, _pixel(event), event.button(), event.modifiers()
        if bench.active_view != self._view:
            bench.active_view = self._view
            bench.refresh()
        place, trail = self._place(pixel), TOOL[bench.options.tool].trail
        kind = "pan" if button == _Button.MiddleButton or keys & _Key.ShiftModifier else "orbit"
        beside = trail == "brush" and place is None and bench.options.tool == "paint"
        if button == _Button.LeftButton and not keys & _Key.AltModifier and trail and not beside:
            kind = "tool"
        self._drag = _Drag(button, kind, np.array(self.camera.focus) if place is None else place, [pixel])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel, drag = _pixel(event), self._drag
        self.overlay.cursor_at = pixel if drag is None or drag.kind == "tool" else None
        self.overlay.update()
        if drag is None:
            return self._hover_timer.start()
        shift = pixel[0] - drag.path[-1][0], pixel[1] - drag.path[-1][1]
        if not drag.moved and np.hypot(*shift) < _DRAG_PIXELS:
            return
        drag.moved = True
        drag.path.append(pixel)
        if drag.kind == "tool":
            self.overlay.trail = drag.path
        elif drag.kind == "pan":
            self._bench.look_from(self.camera.panned(drag.pivot, shift, self.extent), moving=True)
        else:
            turned = self.camera.orbited(drag.pivot, -shift[0] * _DEGREES_A_PIXEL, shift[1] * _DEGREES_A_PIXEL)
            self._bench.look_from(turned, moving=True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, keys = self._drag, event.modifiers()
        if drag is None or event.button() != drag.button:
            return
        self.abandon_gesture()
        self.settle()
        if (drag.moved and drag.kind != "tool") or keys & _Key.AltModifier or not (sight := self.sight()):
            return
        gesture = Gesture(sight, drag.path, bool(keys & _Key.ShiftModifier), bool(keys & _Key.ControlModifier))
        if drag.button == _Button.LeftButton:
            TOOL[self._bench.options.tool].use(self._bench, gesture)
        elif drag.button == _Button.RightButton:
            self._select_for_menu(gesture)
            self.menu_wanted.emit(event.globalPosition().toPoint())

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        if event.modifiers() & _Key.ControlModifier and notches:
            resize_brush(self._bench, 1.15**notches)
        elif notches:
            self._zoom(_pixel(event), 1.2**notches)

    def leaveEvent(self, event: QEvent) -> None:
        self.overlay.cursor_at = None
        self._hover_timer.start()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._zoom(_pixel(event), 1 + event.value())
            return True
        return super().event(event)

    def _zoom(self, pixel: Pixel, factor: float) -> None:
        """Towards what is under the cursor. It stays there, so one look-up serves a whole turn of the wheel."""
        if self.picture is None or (self._drag and self._drag.kind == "tool"):
            return
        if not (self.moving and self._zoom_anchor and self._zoom_anchor[0] == pixel):
            place = self._place(pixel)
            self._zoom_anchor = (
                pixel,
                self.camera.unproject(pixel, self.camera.distance, self.extent) if place is None else place,
            )
        self._bench.look_from(self.camera.zoomed(self._zoom_anchor[1], factor), moving=True)

    def _place(self, pixel: Pixel) -> np.ndarray | None:
        sight = self.sight()
        return sight.place_at(pixel) if sight else None

    def _select_for_menu(self, gesture: Gesture) -> None:
        """The menu is about the selection if the click is on it, else about what was clicked."""
        bench, row = self._bench, gesture.row()
        if row is None or row in bench.target_rows:
            return
        state = bench.session.state
        if gesture.object():
            bench.select(Selection((gesture.object(),)))
        elif (fixed := state.document.fixed_class[row]) >= 0:
            bench.select(
                Selection(rows=np.flatnonzero((state.document.fixed_class == fixed) & (state.labels.instance == 0)))
            )
        else:
            bench.select(Selection())

    def _hover(self) -> None:
        if self.picture and not self.is_drawn and self.isVisible():
            return self._hover_timer.start()
        pixel = self.overlay.cursor_at
        sight = self.sight() if self.isVisible() and not self.moving and not self._drag else None
        if sight:
            self.overlay.sort_markers(sight)
        row = sight.row_at(pixel) if sight and pixel else None
        self.overlay.hover = text = "" if row is None else commands.describe(self._bench.session, row)
        if row is not None:
            text += "   at " + ", ".join(f"{part:.3f}" for part in self._bench.session.scan.xyz[row])
            self.overlay.hover = self.overlay.hover.removeprefix("unlabelled")
        self.hovered.emit(text)
        self.overlay.update()

    def _follow_camera(self, moving: bool) -> None:
        if not moving:  # The camera jumped, so the resting cursor points at nothing in particular.
            self.overlay.cursor_at = None
        self.look_from(self._bench.camera, moving)

    def _show_tool(self) -> None:
        self.setCursor(
            Qt.CursorShape.CrossCursor if TOOL[self._bench.options.tool].trail else Qt.CursorShape.ArrowCursor
        )
        self.overlay.update()


def _pixel(event: QMouseEvent | QWheelEvent | QNativeGestureEvent) -> Pixel:
    return event.position().x(), event.position().y()
