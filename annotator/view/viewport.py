"""The widget that draws a picture with OpenGL: coarsely while the camera moves, sharply at rest.

A sharp frame is built out of sight, a few batches in each turn of the event loop, and shown when it is whole. New
labels are painted over it, so a click draws only the points whose colour it changes.
"""

import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkFloatArray
from vtkmodules.vtkRenderingOpenGL2 import vtkEDLShading, vtkRenderStepsPass

from annotator.view.actors import Discs, Surface
from annotator.view.camera import VIEW_ANGLE, Camera, Size
from annotator.view.detail import Batch, Outline, Strokes, batches
from annotator.view.opengl import opengl_renderer
from annotator.view.picking import Sight
from annotator.view.picture import Picture

_GL_LEQUAL = 0x0203
_SOFTWARE_BUDGET, _HARDWARE_BUDGET = (35_000, 600_000), (400_000, 3_000_000)
"""Points drawn in motion and at rest."""
_BATCH, _TURN = 30_000, 0.012  # points; and seconds after which the event loop gets its turn
_REST_MS = 180


class Viewport(QWidget):
    """It takes no input itself: a subclass gets the mouse, and calls `look_from`."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        software = re.search("llvmpipe|softpipe|software|swiftshader|basic render", opengl_renderer() or "", re.I)
        self.budget = _SOFTWARE_BUDGET if software else _HARDWARE_BUDGET
        self.camera = Camera()
        self.picture: Picture | None = None
        self.moving = False
        self._plotter = QtInteractor(self, auto_update=False, multi_samples=0)
        self._plotter.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._plotter.setAcceptDrops(False)
        self._renderer = self._plotter.renderer
        self._discs, self._surface = Discs(), Surface()
        for layer in (self._discs, self._surface):
            self._renderer.AddActor(layer.actor)
        self._eye_dome = vtkEDLShading()
        self._eye_dome.SetDelegatePass(vtkRenderStepsPass())
        self._range = (0.1, 100.0)
        self.is_drawn = False
        self._rough: tuple[Picture, int, Camera] | None = None
        """What the discs were filled with for a moving camera, how many they are, and where it was."""
        self._planned_for: object = None
        self._plan: list[Callable[[], Batch]] = []
        self._batches: list[Batch] = []
        """As much of the plan as the frame holds."""
        self._frame_size: object = None
        self._is_shown = True
        """Whether the frame is on screen."""
        self._on_screen: Camera | None = None
        self._work: Iterator[bool] = iter(())
        self._sight: Sight | None = None
        self._observer = self._renderer.AddObserver("EndEvent", self._on_drawn)
        self._rest, self._turn = (QTimer(self, singleShot=True, interval=wait) for wait in (_REST_MS, 1))
        self._rest.timeout.connect(self.settle)
        self._turn.timeout.connect(lambda: self.finish(_TURN))

    @property
    def extent(self) -> Size:
        return max(self.width(), 1), max(self.height(), 1)

    @property
    def points_drawn(self) -> int:
        return self._rough[1] if self._rough else sum(int(batch.shown.sum()) for batch in self._batches)

    def set_background(self, colour: QColor) -> None:
        self._renderer.SetBackground(colour.redF(), colour.greenF(), colour.blueF())
        self._planned_for = None
        self._redraw()

    def show_picture(self, picture: Picture) -> None:
        self.picture, self._sight = picture, self._sight and replace(self._sight, picture=picture)
        self._redraw()

    def look_from(self, camera: Camera, moving: bool = False) -> None:
        self.camera, self.moving = camera, moving
        if moving:
            self._rest.start()
        self._redraw()

    def finish(self, seconds: float = np.inf) -> None:
        """Go on with the sharp frame until it is on screen, or for so long."""
        end = time.perf_counter() + seconds
        while next(self._work, False):
            if time.perf_counter() > end:
                return self._turn.start()  # After all else that is due.

    def settle(self) -> None:
        if self.moving:
            self.look_from(self.camera)

    def sight(self) -> Sight | None:
        """The frame on screen, with its depths."""
        self.finish()
        if self._sight is None and self.picture is not None:
            window = self._plotter.GetRenderWindow()
            window.MakeCurrent()
            if not self.is_drawn:
                window.Render()
            (width, height), buffer = window.GetSize(), vtkFloatArray()
            window.GetZbufferData(0, 0, width - 1, height - 1, buffer)
            z, (near, far) = vtk_to_numpy(buffer).reshape(height, width)[::-1], self._range
            depths = near + z * (far - near) if self.camera.orthographic else near / (1 - z * (1 - near / far))
            self._sight = Sight(self.picture, self.camera, self.extent, np.where(z < 1, depths, np.inf))
        return self._sight

    def shut(self) -> None:
        """Free OpenGL's resources while the context still exists."""
        self._rest.stop()
        self.picture = self._sight = self._rough = None
        self._work, self._plan, self._batches = iter(()), [], []
        self._renderer.RemoveObserver(self._observer)
        self._plotter.GetRenderWindow().MakeCurrent()
        self._eye_dome.ReleaseGraphicsResources(self._plotter.GetRenderWindow())
        self._renderer.SetPass(None)
        self._plotter.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._plotter.setGeometry(self.rect())
        self.look_from(self.camera, moving=self.picture is not None)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def _on_drawn(self, *_: object) -> None:
        """Qt also has frames drawn of its own accord. They keep what is there, unless the size has changed."""
        size = self._plotter.GetRenderWindow().GetSize()
        if not self._renderer.GetPreserveColorBuffer():
            self._frame_size, self.is_drawn = size, self.moving
        elif size != self._frame_size and self._planned_for:
            self._planned_for = None
            self._redraw()

    def _redraw(self) -> None:
        self.is_drawn, self._work = False, iter(())
        if self.picture is None or self.isHidden():
            self._plotter.update()
        elif self.moving:
            self._fill_roughly(self.picture)
            self._set_up(clear=True, swap=True)
            self._plotter.update()
        else:
            self._work = self._sharpen(self.picture)
            self._turn.start()

    def _fill_roughly(self, picture: Picture) -> None:
        self._aim(picture)
        self._planned_for, self._on_screen, self._sight = None, self.camera, None
        before, _, camera = self._rough or (None, 0, self.camera)
        if before is not picture or not 0.5 < camera.distance / self.camera.distance < 2:
            outline = replace(Outline.of(picture, self.budget[0]), as_surface=False)
            strokes = batches(picture, outline, self.camera, None, 2 * outline.budget)[0]().whole(picture)
            self._discs.fill(*strokes)
            self._rough = picture, len(strokes[2]), self.camera

    def _sharpen(self, picture: Picture) -> Iterator[bool]:
        """Eye-dome lighting works on a whole frame, so that is one batch and cannot be touched up."""
        look, outline = picture.look, Outline.of(picture, self.budget[1])
        stage, features = picture.material.stage, picture.material.features
        widths = look.point_size, stage.reach is None and features
        shape = stage, picture.box, picture.is_shifted, picture.eye_dome, widths
        if (wanted := (self.camera, self.extent, outline, shape)) != self._planned_for:
            most = sys.maxsize if picture.eye_dome else _BATCH
            self._plan, self._batches = batches(picture, outline, self.camera, self.extent, most), []
            if len(self._plan) > 3 and self._on_screen != self.camera:
                self._fill_roughly(picture)
                self._render(clear=True, swap=True)
                yield True
            self._aim(picture)
            self._planned_for, self._sight = wanted, None
        for batch in self._batches:
            strokes = batch.touch_up(picture)
            if strokes is None or (picture.eye_dome and len(strokes[2])):
                self._batches, self._sight = [], None
                break
            if len(strokes[2]):
                self._draw(batch, strokes, clear=False)
            yield True
        for make in self._plan[len(self._batches) :]:
            batch = make()
            self._draw(batch, batch.whole(picture), clear=not self._batches)
            self._batches.append(batch)
            yield True
        if not self._is_shown:
            self._render(clear=False, swap=True)
        self.is_drawn, self._is_shown, self._on_screen = True, True, self.camera

    def _draw(self, batch: Batch, strokes: Strokes, clear: bool) -> None:
        self._discs.actor.SetVisibility(False)
        (self._discs if batch.faces is None else self._surface).fill(*strokes)
        self._render(clear, swap=False)
        self._is_shown = False

    def _render(self, clear: bool, swap: bool) -> None:
        """Draw what is on show, just once: later frames add to this one."""
        self._set_up(clear, swap)
        window = self._plotter.GetRenderWindow()
        if window.GetReadyForRendering():
            window.MakeCurrent()
            window.GetState().vtkglDepthFunc(_GL_LEQUAL)  # A disc that is drawn again replaces itself.
            window.Render()
            window.WaitForCompletion()  # Else the batches queue up, and the last turn waits for them all.
        for layer in (self._discs, self._surface):
            layer.actor.SetVisibility(False)
        self._rough = None
        self._set_up(clear=False, swap=swap)

    def _set_up(self, clear: bool, swap: bool) -> None:
        """With `swap`, the next frame goes to the screen."""
        self._renderer.SetPreserveColorBuffer(not clear)
        self._renderer.SetPreserveDepthBuffer(not clear)
        self._renderer.SetPass(self._eye_dome if clear and self.picture and self.picture.eye_dome else None)
        self._plotter.GetRenderWindow().SetSwapBuffers(swap)

    def _aim(self, picture: Picture) -> None:
        camera, lens = self.camera, self._renderer.GetActiveCamera()
        depths = camera.depth(picture.material.stage.corners(picture.material.stage.bounds))
        near, far = float(depths.min()) - 2, max(float(depths.max()), 0) + 2
        if not camera.orthographic:
            near = max(near, min(camera.distance / 20, 0.3), far / 20_000)
        retreat = max(1 - near, 0) if camera.orthographic else 0
        self._range = near, far
        lens.SetPosition(*(camera.eye + camera.axes[2] * retreat))
        lens.SetFocalPoint(*camera.focus)
        lens.SetViewUp(*camera.axes[1])
        lens.SetViewAngle(VIEW_ANGLE)
        lens.SetParallelProjection(camera.orthographic)
        lens.SetParallelScale(camera.half_height)
        lens.SetClippingRange(near + retreat, far + retreat)
        ratio = self.devicePixelRatioF()
        self._discs.size(float(camera.scale(self.extent, 1)) * ratio, 1.5 * ratio, 48 * ratio)
