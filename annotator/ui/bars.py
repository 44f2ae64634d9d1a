"""The strips around the view: notices, the review bar and the status bar."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar, QVBoxLayout, QWidget

from annotator.ui import commands
from annotator.ui.autosave import Autosave
from annotator.ui.widgets import button, icon_button, label, row_of
from annotator.ui.workbench import Notice, Workbench
from annotator.ui.worker import Worker

_MARGINS = (12, 5, 6, 5)
_PROGRESS_MS = 250


class Notices(QWidget):
    """One strip for each thing that the user should know."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.shown: dict[str, tuple[str, QFrame]] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        bench.noticed.connect(self.post)
        bench.opened.connect(lambda: self.post("export", None))

    def post(self, key: str, notice: Notice | None) -> None:
        if key in self.shown:
            if notice and notice.text == self.shown[key][0]:
                return
            _, old = self.shown.pop(key)
            old.hide()
            old.deleteLater()
        if notice:
            strip, text = QFrame(), label(notice.text, wrap=True)
            strip.setObjectName("warning" if notice.grave else "notice")
            text.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
            dismiss = icon_button("close", "Dismiss", lambda: self.post(key, None))
            strip.setLayout(row_of(text, *(button(*offer) for offer in notice.buttons), dismiss, margins=_MARGINS))
            self._layout.addWidget(strip)
            strip.show()
            self.shown[key] = notice.text, strip


class ReviewBar(QFrame):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._bench = bench
        self.subject, self.progress = label(style="heading"), label()
        self.progress.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        buttons = []
        for name, text in (("solo", "Surroundings"), ("back", "Back"), ("skip", "Skip"), ("accept", "Accept  ⏎")):
            buttons.append(button(text, actions[name].trigger, "primary" if name == "accept" else ""))
            buttons[-1].setToolTip(actions[name].toolTip())
        leave = icon_button("close", "Leave review (Esc)", actions["review"].trigger)
        layout = row_of(self.subject, self.progress, *buttons, leave, margins=_MARGINS)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        bench.changed.connect(self._show)

    def _show(self) -> None:
        session, target = self._bench.session, self._bench.reviewing
        objects = session.state.labels.objects
        self.setVisible(target is not None)
        if target in objects:
            self.subject.setText(commands.name_of(session, target)[-40:])
            entry, left = objects[target], len(objects) - len(session.state.document.accepted)
            self.progress.setText(
                f"  {commands.count(entry.size, 'point')} · {entry.confidence:.0%} sure · {left} to go"
            )


class StatusBar(QStatusBar):
    def __init__(
        self,
        bench: Workbench,
        autosave: Autosave,
        workers: list[Worker],
        cancel: Callable[[], None],
        change_frame: QAction,
    ) -> None:
        super().__init__(sizeGripEnabled=False)
        self._bench, self._autosave, self._workers = bench, autosave, workers
        self.hover, self.job, self.clicks, self.saved = label(), label(), label(), label()
        self.hover.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False, maximum=100)
        self.bar.setFixedWidth(110)
        self.cancel = icon_button("close-circle-outline", "Cancel", cancel)
        self.scan_frame = icon_button("axis-arrow", "Change the units or the up axis", change_frame.trigger)
        self.scan_frame.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.addWidget(self.hover, 1)
        for widget in (self.job, self.bar, self.cancel, self.clicks, self.scan_frame, self.saved):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.fontMetrics().height() + 14)
        self.scan_frame.hide()
        self._tick = QTimer(self, singleShot=True, interval=_PROGRESS_MS)
        self._tick.timeout.connect(self._show_job)
        self._show_job()
        bench.changed.connect(self._show)
        autosave.changed.connect(self._show_saved)
        for worker in workers:
            worker.changed.connect(self._follow_jobs)

    def _show(self) -> None:
        session = self._bench.session
        clicks, points = len(session.state.document.clicked), len(session.scan)
        self.clicks.setText(f"{commands.count(clicks, 'click')}, {100 * clicks / points:.3g}% of {points:,} points")
        self.scan_frame.setText(session.frame.description)
        self.scan_frame.show()

    def _show_saved(self) -> None:
        self.saved.setText("Not saved" if self._autosave.problem else "Saved" if self._autosave.touched else "")

    def _follow_jobs(self) -> None:
        """A change of the bar redraws the whole window, so a job that is soon over is never shown."""
        if not any(worker.status for worker in self._workers):
            self._tick.stop()
            self._show_job()
        elif not self._tick.isActive():
            self._tick.start()

    def _show_job(self) -> None:
        status = next((worker.status for worker in self._workers if worker.status), None)
        for widget in (self.job, self.bar, self.cancel):
            widget.setVisible(status is not None)
        if status:
            self.bar.setValue(round(100 * status[0]))
            self.job.setText(status[1] + "…")
