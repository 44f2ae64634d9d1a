"""What the display can draw with."""

from functools import cache

from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QSurfaceFormat

_GL_RENDERER = 0x1F01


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
