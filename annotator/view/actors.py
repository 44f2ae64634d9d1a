"""The VTK actors that draw a scan: round discs, a surface and click markers."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkRenderingCore import vtkActor
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLPolyDataMapper

_VERTEX = "//VTK::PositionVC::Impl"
_DECLARE = "//VTK::PositionVC::Dec"
_FRAGMENT = "//VTK::Coincident::Impl"

DISC = "if (length(gl_PointCoord - 0.5) > 0.5) discard;"
"""A point is a disc of its own width in metres."""
MARKER = """
vec2 away = abs(gl_PointCoord - 0.5);
float radius = widthOut > 0.5 ? away.x + away.y : length(away);
if (radius > 0.5) discard;
vec3 ring = mix(vec3(1.0), vec3(0.08), smoothstep(0.38, 0.46, radius));
gl_FragData[0] = vec4(mix(gl_FragData[0].rgb, ring, smoothstep(0.23, 0.31, radius)), 1.0);
"""
"""A ringed dot of fixed size; a diamond where its width is 1."""


class Layer:
    """One actor with its data."""

    def __init__(self, fragment: str | None) -> None:
        self.actor, self._mapper = vtkActor(), vtkOpenGLPolyDataMapper()
        self._data = pv.PolyData()
        self._mapper.SetInputData(self._data)
        self._mapper.SetColorModeToDirectScalars()
        self.actor.SetMapper(self._mapper)
        self.actor.GetProperty().SetLighting(False)
        self.actor.SetVisibility(False)
        if fragment is None:
            return
        self._mapper.SetUseProgramPointSize(True)
        self._mapper.MapDataArrayToVertexAttribute("width", "width", vtkDataObject.FIELD_ASSOCIATION_POINTS, -1)
        shader = self.actor.GetShaderProperty()
        shader.AddVertexShaderReplacement(_DECLARE, True, f"{_DECLARE}\nin float width; out float widthOut;", False)
        size = "widthOut = width; gl_PointSize = clamp(width * pixels / gl_Position.w, least, most);"
        shader.AddVertexShaderReplacement(_VERTEX, True, f"{_VERTEX}\n{size}", False)
        shader.AddFragmentShaderReplacement(_DECLARE, True, f"{_DECLARE}\nin float widthOut;", False)
        shader.AddFragmentShaderReplacement(_FRAGMENT, True, f"{_FRAGMENT}\n{fragment}", False)
        self.size(1, 1, 1)

    def __len__(self) -> int:
        return int(self._data.n_points)

    def fill(
        self, points: np.ndarray, colours: np.ndarray, widths: np.ndarray | None = None, faces: np.ndarray | None = None
    ) -> None:
        self._data = pv.PolyData()
        if len(points) and (faces is None or len(faces)):
            self._data = pv.PolyData(points) if faces is None else pv.PolyData.from_regular_faces(points, faces)
            self._data.point_data.set_scalars(colours, "colour")
            if widths is not None:
                self._data.point_data["width"] = widths.astype(np.float32)
        self._mapper.SetInputData(self._data)

    def size(self, pixels: float, least: float, most: float) -> None:
        """Pixels to a metre at a depth of one metre, and the limits of a point's size."""
        uniforms = self.actor.GetShaderProperty().GetVertexCustomUniforms()
        for name, value in (("pixels", pixels), ("least", least), ("most", most)):
            uniforms.SetUniformf(name, float(value))

    def show(self, on: bool) -> None:
        self.actor.SetVisibility(on and len(self) > 0)
