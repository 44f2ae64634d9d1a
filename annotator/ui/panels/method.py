"""The method's settings. Objects follow while a slider moves."""

from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from annotator.ui.widgets import Choice, Slider, button, label, row_of
from annotator.ui.workbench import Workbench
from ml.inputs import Settings

_SWITCHES = {
    "projection": ("Bird's-eye projection", "Group core points as seen from above"),
    "join": ("Join fragments", "Let the model join clusters that are parts of one object"),
    "guess": ("Start from the model's guess", "The model labels what it recognises, and your clicks correct it"),
}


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
        self.switches = {name: QCheckBox(title) for name, (title, _) in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.setToolTip(_SWITCHES[name][1])
            switch.clicked.connect(partial(self._switch, name))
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
        ):
            widget.setToolTip(tip)
            form.addRow(title, widget)
        for switch in self.switches.values():
            form.addRow("", switch)
        form.addRow(row_of(self.device, None, button("Defaults", self._reset)))
        bench.changed.connect(self._show)

    def _show(self) -> None:
        settings, features = self._bench.session.settings, self._bench.session.method.features
        self.method.show_value(settings.method)
        for name, switch in self.switches.items():
            switch.setChecked(getattr(settings, name))
        for name, slider in self.sliders.items():
            slider.show_value(getattr(settings, name))
        self.device.setText(f"Runs on: {features.device.upper()}" if features else "")

    def _switch(self, name: str) -> None:
        self._change(**{name: self.switches[name].isChecked()})

    def _reset(self) -> None:
        self._change(**asdict(Settings(guess=self._bench.session.settings.guess)))

    def _slide(self, name: str, value: float) -> None:
        amend, self._dragging = self._dragging, self.sliders[name].bar.isSliderDown()
        self._change(amend=amend, **{name: round(value) if name == "core_threshold" else value})

    def _change(self, **changes: Any) -> None:
        self._bench.edit(lambda session: session.configure(**changes))
