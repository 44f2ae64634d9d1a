"""The method's settings. Objects follow while a slider moves."""

from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from annotator.ui.widgets import Choice, Slider, button, label, row_of
from annotator.ui.workbench import Workbench
from ml.inputs import Settings


def _centimetres(metres: float) -> str:
    return f"{100 * metres:.3g} cm"


class MethodPanel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._dragging = False
        """One drag of a slider is one step of the history."""
        self.method = Choice({"aoia": "AOIA", "bfs": "BFS only"}, lambda name: self._change(method=name))
        self.sliders = {
            "epsilon": Slider(0.01, 0.4, 0.005, _centimetres),
            "radius": Slider(0.01, 0.4, 0.005, _centimetres),
            "core_threshold": Slider(0, 4, 1, lambda level: f"{level:.0f}"),
        }
        for name, slider in self.sliders.items():
            slider.moved.connect(partial(self._slide, name))
            slider.bar.sliderReleased.connect(partial(setattr, self, "_dragging", False))
        self.projection = QCheckBox("Bird's-eye projection")
        self.projection.clicked.connect(lambda on: self._change(projection=on))
        self.device = label(style="faint")
        form = QFormLayout(self)
        form.setContentsMargins(8, 4, 12, 8)
        for title, widget, tip in (
            (
                "Grouping",
                self.method,
                "AOIA groups core points and lets them absorb the rest; BFS joins all that touch",
            ),
            ("Epsilon", self.sliders["epsilon"], "How far a core's influence on boundary points reaches"),
            ("Radius", self.sliders["radius"], "Points nearer than this are grouped"),
            ("Core threshold", self.sliders["core_threshold"], "The least objectness of a core point"),
            ("", self.projection, "Group core points as seen from above"),
        ):
            widget.setToolTip(tip)
            form.addRow(title, widget)
        form.addRow(row_of(self.device, None, button("Defaults", lambda: self._change(**asdict(Settings())))))
        bench.changed.connect(self._show)

    def _show(self) -> None:
        settings, features = self._bench.session.settings, self._bench.session.method.features
        self.method.show_value(settings.method)
        self.projection.setChecked(settings.projection)
        for name, slider in self.sliders.items():
            slider.show_value(getattr(settings, name))
        self.device.setText(f"Runs on: {features.device.upper()}" if features else "")

    def _slide(self, name: str, value: float) -> None:
        amend, self._dragging = self._dragging, self.sliders[name].bar.isSliderDown()
        self._change(amend=amend, **{name: round(value) if name == "core_threshold" else value})

    def _change(self, **changes: Any) -> None:
        self._bench.edit(lambda session: session.configure(**changes))
