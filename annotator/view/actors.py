"""The VTK actors that draw a scan, as round discs or as a surface."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkRenderingCore import vtkActor
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLPolyDataMapper

_VERTEX_CODE = {
    "//VTK::PositionVC::Dec": "in float width;",
    "//VTK::PositionVC::Impl": "gl_PointSize = clamp(width * pixels / gl_Position.w, least, most);",
}
_FRAGMENT_CODE = {"//VTK::Coincident::Impl": "if (length(gl_PointCoord - 0.5) > 0.5) discard;"}


class Surface:
    """An unlit mesh with a colour for each point."""

    def __init__(self) -> None:
        self.actor, self._mapper = vtkActor(), vtkOpenGLPolyDataMapper()
        self._mapper.SetColorModeToDirectScalars()
        self.actor.SetMapper(self._mapper)
        self.actor.GetProperty().SetLighting(False)
        self.actor.SetVisibility(False)

    def fill(self, points: np.ndarray, colours: np.ndarray, shape: np.ndarray) -> None:
        """`shape` is a surface's faces or the discs' widths. The actor is then on show, unless that is empty."""
        self.actor.SetVisibility(len(shape) > 0)
        if len(shape):
            data = self._data(points, shape)
            data.point_data.set_scalars(colours, "colour")
            self._mapper.SetInputData(data)

    def _data(self, points: np.ndarray, shape: np.ndarray) -> pv.PolyData:
        return pv.PolyData.from_regular_faces(points, shape)


class Discs(Surface):
    """Each point is a disc of its own width in metres, so surfaces stay closed at any distance."""

    def __init__(self) -> None:
        super().__init__()
        self._mapper.SetUseProgramPointSize(True)
        self._mapper.MapDataArrayToVertexAttribute("width", "width", vtkDataObject.FIELD_ASSOCIATION_POINTS, -1)
        shader = self.actor.GetShaderProperty()
        for hook, code in _VERTEX_CODE.items():
            shader.AddVertexShaderReplacement(hook, True, f"{hook}\n{code}", False)
        for hook, code in _FRAGMENT_CODE.items():
            shader.AddFragmentShaderReplacement(hook, True, f"{hook}\n{code}", False)

    def _data(self, points: np.ndarray, shape: np.ndarray) -> pv.PolyData:
        data = pv.PolyData(points)
        data.point_data["width"] = shape.astype(np.float32)
        data.point_data.active_scalars_name = None
        return data

    def size(self, pixels: float, least: float, most: float) -> None:
        """Pixels to a metre at a depth of one metre, and the limits of a disc's size."""
        uniforms = self.actor.GetShaderProperty().GetVertexCustomUniforms()
        for name, value in (("pixels", pixels), ("least", least), ("most", most)):
            uniforms.SetUniformf(name, float(value))
