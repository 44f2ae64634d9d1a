"""How the scan is shown: colouring, shading, the height slice and the clipping box."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from annotator.ui.widgets import Choice, RangeSlider, Slider, row_of
from annotator.ui.workbench import Workbench
from annotator.view.picture import SHADINGS, bases_of

_BASES = {"colour": "Scan's colour", "height": "Height", "intensity": "Intensity", "plain": "Plain grey"}


class DisplayPanel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.base = Choice({}, lambda base: bench.set_look(base=base))
        self.shading = Choice({name: name.capitalize() for name in SHADINGS}, lambda name: bench.set_look(shading=name))
        self.opacity = Slider(0, 1, 0.05, lambda value: f"{value:.0%}")
        self.opacity.moved.connect(lambda value: bench.set_look(opacity=value))
        self.point_size = Slider(0.2, 3, 0.1, lambda value: f"{value:.0%}")
        self.point_size.moved.connect(lambda value: bench.set_look(point_size=value))
        self.markers, self.surfaces = QCheckBox("Click markers"), QCheckBox("Mesh surface")
        self.markers.clicked.connect(lambda on: bench.set_look(markers=on))
        self.surfaces.clicked.connect(lambda on: bench.set_look(surfaces=on))
        self.ranges = [RangeSlider() for _ in range(3)]
        for axis, slider in enumerate(self.ranges):
            slider.moved.connect(partial(self._clip, axis))
        form = QFormLayout(self)
        form.setContentsMargins(8, 4, 12, 8)
        for title, widget, tip in (
            ("Height slice", self.ranges[2], "Show only what lies between two heights. Z hides the ceiling."),
            ("Clip x", self.ranges[0], "The clipping box, from left to right"),
            ("Clip y", self.ranges[1], "The clipping box, from front to back"),
            ("Labels", self.opacity, "How strongly labels cover the scan's colour"),
            ("Point size", self.point_size, "At 100%, points just close up into surfaces"),
            ("Colour by", self.base, "What shows beneath the labels"),
            ("Shading", self.shading, "Soft light on surfaces, or eye-dome lighting, which also outlines edges"),
        ):
            widget.setToolTip(tip)
            form.addRow(title, widget)
        form.addRow(row_of(self.markers, self.surfaces))
        bench.opened.connect(lambda: self.base.offer({base: _BASES[base] for base in bases_of(bench.session.scan)}))
        bench.changed.connect(self._show)

    def _show(self) -> None:
        look, bounds = self._bench.look, self._bench.stage.bounds
        self.base.show_value(look.base)
        self.shading.show_value(look.shading)
        self.opacity.show_value(look.opacity)
        self.point_size.show_value(look.point_size)
        self.markers.setChecked(look.markers)
        self.surfaces.setEnabled(self._bench.session.scan.triangles is not None)
        self.surfaces.setChecked(look.surfaces and self.surfaces.isEnabled())
        for slider, (least, most), ends in zip(self.ranges, bounds, look.box or bounds, strict=True):
            slider.show_value(*((end - least) / (most - least) for end in ends))

    def _clip(self, axis: int, low: float, high: float) -> None:
        bounds = self._bench.stage.bounds
        box, (least, most) = list(self._bench.look.box or bounds), bounds[axis]
        box[axis] = least + low * (most - least), most - (1 - high) * (most - least)
        self._bench.set_look(box=tuple(box))
