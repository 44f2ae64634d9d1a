"""The widget that draws a picture with OpenGL: coarsely while the camera moves, sharply at rest."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QOffscreenSurface, QOpenGLContext, QResizeEvent, QSurfaceFormat
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkFloatArray
from vtkmodules.vtkRenderingOpenGL2 import vtkEDLShading, vtkRenderStepsPass

from annotator.view.actors import Discs, Surface
from annotator.view.camera import VIEW_ANGLE, Camera, Size
from annotator.view.picking import Sight
from annotator.view.picture import Picture

_GL_RENDERER = 0x1F01
_SOFTWARE_BUDGET, _HARDWARE_BUDGET = (35_000, 600_000), (1_000_000, 3_000_000)
"""Points drawn in motion and at rest."""
_REST_MS = 180


@cache
def opengl_renderer() -> str | None:
    """The name of the OpenGL 3.2 renderer, or None if there is none."""
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(3, 2)
    context, surface = QOpenGLContext(), QOffscreenSurface()
    context.setFormat(wanted)
    surface.setFormat(wanted)
    surface.create()
    if not (context.create() and context.makeCurrent(surface)) or context.format().version() < (3, 2):
        return None
    name = str(context.functions().glGetString(_GL_RENDERER))
    context.doneCurrent()
    return name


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
        self._coarse, self._fine, self._surface = Discs(), Discs(), Surface()
        for layer in (self._coarse, self._fine, self._surface):
            self._renderer.AddActor(layer.actor)
        self._eye_dome = vtkEDLShading()
        self._eye_dome.SetDelegatePass(vtkRenderStepsPass())
        self._rows = np.zeros(0, np.intp)
        self._filled: set[str] = set()
        self._range = (0.1, 100.0)
        self.is_drawn = False
        self._sight: Sight | None = None
        self._observer = self._renderer.AddObserver("EndEvent", self._on_drawn)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self.settle)

    @property
    def extent(self) -> Size:
        return max(self.width(), 1), max(self.height(), 1)

    @property
    def points_drawn(self) -> int:
        return sum(layer.points for layer in (self._coarse, self._fine, self._surface) if layer.actor.GetVisibility())

    def set_background(self, colour: QColor) -> None:
        self._renderer.SetBackground(colour.redF(), colour.greenF(), colour.blueF())
        self._redraw()

    def show_picture(self, picture: Picture) -> None:
        """A frame is drawn only if it would differ, since in software that is the slowest part of a click."""
        order, before = picture.material.stage.order, self.picture
        if before is None or before.material.stage.order is not order or (before.shown != picture.shown).any():
            self._rows = order[picture.shown[order]]
        self.picture = picture
        self._filled.clear()
        if self._choose_layer(picture) or before is None or before.eye_dome != picture.eye_dome:
            self._redraw()
        elif self._sight:
            self._sight = replace(self._sight, picture=picture)

    def look_from(self, camera: Camera, moving: bool = False) -> None:
        self.camera, self.moving = camera, moving
        if len(self._rows) > self.budget[1]:
            self._filled.discard("fine")
        if moving:
            self._rest.start()
        self._redraw()

    def settle(self) -> None:
        if self.moving:
            self.look_from(self.camera)

    def sight(self) -> Sight | None:
        """The frame on screen, with its depths."""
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
        self.picture = self._sight = None
        self._renderer.RemoveObserver(self._observer)
        self._plotter.GetRenderWindow().MakeCurrent()
        self._eye_dome.ReleaseGraphicsResources(self._plotter.GetRenderWindow())
        self._renderer.SetPass(None)
        self._plotter.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._plotter.setGeometry(self.rect())
        self.look_from(self.camera, moving=self.picture is not None)

    def _on_drawn(self, *_: object) -> None:
        self.is_drawn = True

    def _redraw(self) -> None:
        self.is_drawn, self._sight = False, None
        if self.picture is not None:
            self._aim(self.picture)
            self._choose_layer(self.picture)
            self._renderer.SetPass(self._eye_dome if self.picture.eye_dome else None)
        self._plotter.update()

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
        for layer in (self._coarse, self._fine):
            layer.size(float(camera.scale(self.extent, 1)) * ratio, 1.5 * ratio, 48 * ratio)

    def _choose_layer(self, picture: Picture) -> bool:
        """Returns whether that changes the frame."""
        faces, name, changed = picture.triangles, "fine", False
        if self.moving and len(self._rows) > 1.5 * self.budget[0]:
            name = "coarse"
        elif faces is not None and len(self._rows) <= self.budget[1]:
            name = "surface"
        layers = {"coarse": self._coarse, "fine": self._fine, "surface": self._surface}
        if name not in self._filled:
            self._filled.add(name)
            if name == "surface" and faces is not None:
                rows = np.flatnonzero(picture.shown)
                faces = (np.cumsum(picture.shown) - 1)[faces[picture.shown[faces].all(axis=1)]]
                changed = self._surface.fill(picture.points[rows], picture.colours(rows), faces)
            else:
                rows, share = self._sample(picture, name == "coarse")
                widths = picture.reach(rows) / np.sqrt(share)
                changed = layers[name].fill(picture.points.take(rows, axis=0), picture.colours(rows), widths)
        return any([changed, *(layer.show(key == name) for key, layer in layers.items())])

    def _sample(self, picture: Picture, coarse: bool) -> tuple[np.ndarray, float]:
        """The rows to draw, and which share of the points around them they are. At rest, all are in view."""
        rows, budget = self._rows, self.budget[0 if coarse else 1]
        if len(rows) <= budget:
            return np.sort(rows), 1.0
        if coarse:
            return rows[:budget], budget / len(rows)
        (width, height), chosen, count, end = self.extent, [], 0, 0
        while end < len(rows) and count < budget:
            chunk = rows[end : end + budget // 4]
            x, y, _ = self.camera.project(picture.points.take(chunk, axis=0), self.extent)
            chosen.append(chunk[(x > -20) & (x < width + 20) & (y > -20) & (y < height + 20)])
            count, end = count + len(chosen[-1]), end + len(chunk)
        return np.sort(np.concatenate(chosen)), end / len(rows)
