"""Learning from the user's scans. It runs in a process of its own, so it cannot take unsaved work down."""

import os
import re
import sys
from pathlib import Path

from PySide6.QtCore import QPointF, QProcess, QProcessEnvironment, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QProgressBar, QVBoxLayout, QWidget

import resources
from annotator.io.work_places import folder_model
from annotator.session.training import discard
from annotator.ui import dialogs, theme
from annotator.ui.autosave import Autosave
from annotator.ui.library import Library
from annotator.ui.scan_forms import use_model
from annotator.ui.widgets import button, label, row_of
from annotator.ui.workbench import Workbench

_PROGRESS = re.compile(r" *(\d+)% (.*?)(?:: loss (\S+))?")
_ABOUT = (
    "Corepaint learns from the scans of {folder} that you have clicked or marked as done; it needs at least three. "
    "You can go on labelling meanwhile. From then on, new scans of this folder open with a prediction."
)


class LossPlot(QWidget):
    """One curve for each stage, over the share of the run. Each has its own scale, since their losses differ."""

    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[str, list[tuple[float, float]]] = {}
        self.setMinimumSize(460, 150)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, width, height = QPainter(self), self.width() - 16, self.height() - 34
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), QColor(theme.current().canvas))
        painter.drawText(8, 17, "Loss of each stage")
        painter.setPen(QPen(QColor(theme.current().accent), 2))
        for curve in self.curves.values():
            top = max(max(loss for _, loss in curve), 1e-9)
            points = [QPointF(8 + width * share, 26 + height * (1 - loss / top)) for share, loss in curve + curve[-1:]]
            painter.drawPolyline(QPolygonF(points))


class Learning(QDialog):
    def __init__(self, window: QWidget, bench: Workbench, library: Library, autosave: Autosave) -> None:
        super().__init__(window)
        self.setWindowTitle("Learning from my scans")
        self._window, self._bench, self._library, self._autosave = window, bench, library, autosave
        self._folder = Path()
        self._process = QProcess(self)
        self._process.readyReadStandardOutput.connect(self._read_progress)
        self._process.readyReadStandardError.connect(self._read_remarks)
        self._process.finished.connect(self._end)
        self.stage, self.remarks = label(style="heading"), label(style="faint", wrap=True)
        self.bar, self.plot, self.stop_button = QProgressBar(), LossPlot(), button("Cancel", self._stop_and_hide)
        self.bar.setTextVisible(False)
        column = QVBoxLayout(self)
        for part in (self.stage, self.bar, self.plot, self.remarks):
            column.addWidget(part)
        column.addLayout(row_of(None, self.stop_button))

    @property
    def is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def ask(self) -> None:
        """Or, while it runs, show how far it is."""
        if self.is_running:
            return self.show()
        folder = self._bench.session.scan.path.parent
        minutes, keep = QDoubleSpinBox(minimum=0.1, maximum=10_000, value=10, decimals=1), QCheckBox()
        keep.setToolTip("Writes them to the folder corepaint-stages, whose parts open like any folder of scans")
        fields: dict[str, QWidget] = {"Minutes": minutes, "Keep each stage's labels": keep}
        about = _ABOUT.format(folder=folder.name)
        dialogs.Form(
            self._window,
            "Learn from my scans",
            about,
            fields,
            "Learn",
            lambda: self._start(folder, minutes.value(), keep.isChecked()),
        )

    def stop(self) -> None:
        if self.is_running:
            self._process.blockSignals(True)
            self._process.kill()
            self._process.waitForFinished()
            self._process.blockSignals(False)
            discard(folder_model(self._folder))

    def _start(self, folder: Path, minutes: float, keep_stages: bool) -> None:
        if self._autosave.touched:
            self._autosave.save()
        self._folder, launch = folder, self._library.launch
        words = ["-P", "-m", "annotator", "train", str(folder), "-o", str(folder_model(folder)), f"--minutes={minutes}"]
        given = {"device": launch.device, "units": launch.units, "up": launch.up, "classes": launch.classes}
        words += [f"--{name}={value}" for name, value in given.items() if isinstance(value, str | Path)]
        words += ["--stages", str(folder / "corepaint-stages")] * keep_stages
        environment = QProcessEnvironment.systemEnvironment()
        search = [str(resources.FOLDER.parent), environment.value("PYTHONPATH")]
        environment.insert("PYTHONPATH", os.pathsep.join(filter(None, search)))
        environment.insert("PYTHONIOENCODING", "utf-8")
        environment.insert("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) - 1, 1)))  # One core stays for clicks.
        self._process.setProcessEnvironment(environment)
        self._process.start(sys.executable, words)
        self.plot.curves.clear()
        self.stage.setText("Starting")
        self.remarks.clear()
        self.bar.setValue(0)
        self.stop_button.setText("Cancel")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.show()

    def _stop_and_hide(self) -> None:
        self.stop()
        self.hide()

    def _read_progress(self) -> None:
        while self._process.canReadLine():
            if found := _PROGRESS.fullmatch(bytes(self._process.readLine().data()).decode(errors="replace").rstrip()):
                self.bar.setValue(int(found[1]))
                self.stage.setText(found[2])
                if found[3]:
                    self.plot.curves.setdefault(found[2], []).append((int(found[1]) / 100, float(found[3])))
                    self.plot.update()

    def _read_remarks(self) -> None:
        text = self.remarks.text() + bytes(self._process.readAllStandardError().data()).decode(errors="replace")
        self.remarks.setText("\n".join(text.replace("corepaint: ", "").split("\n")[-8:]))

    def _end(self, code: int, status: QProcess.ExitStatus) -> None:
        self.stop_button.setText("Close")
        self.show()
        if code or status != QProcess.ExitStatus.NormalExit:
            discard(folder_model(self._folder))
            return self.stage.setText("Learning stopped. Your scans and work are unharmed.")
        self.bar.setValue(100)
        self.stage.setText("Done. This folder now uses what was learnt.")
        if self._bench.session.scan.path.parent == self._folder:
            use_model(self._bench, self._library, None, recompute=False)
