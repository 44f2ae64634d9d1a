"""The scans of the open folder, each with its state."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QVBoxLayout, QWidget

from annotator.session.folder import Standing
from annotator.ui import theme
from annotator.ui.library import Library
from annotator.ui.table import Column, Table
from annotator.ui.widgets import button, label, row_of

_ICONS = {
    "new": ("circle-outline", "#8a91a0"),
    "clicks": ("circle-small", "#8a91a0"),
    "started": ("circle-half-full", "#e0a030"),
    "done": ("check-circle", "#35b06a"),
    "problem": ("alert-circle", "#e5484d"),
}


class QueuePanel(QWidget):
    def __init__(self, library: Library, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._library = library
        columns = [
            Column(width=0, text=lambda entry: entry.path.name, icon=_icon),
            Column(
                width=74, text=_progress, numeric=True, faint=True, tip="Its state, or how many objects are accepted"
            ),
        ]
        self.table = Table(columns, lambda entry: entry.path)
        self.table.horizontalHeader().hide()
        self.table.picked.connect(lambda rows: library.open(rows[0].path) if rows else None)
        self.summary = label(style="faint")
        onward = button("Save and next", actions["save_and_next"].trigger, "primary")
        onward.setToolTip(actions["save_and_next"].toolTip())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 0, 0, 6)
        layout.addWidget(self.table)
        layout.addLayout(row_of(self.summary, None, onward, margins=(4, 0, 0, 0)))
        library.changed.connect(self._show)

    def _show(self) -> None:
        queue = list(self._library.queue.values())
        self.table.fill(queue, {self._library.current})
        self.summary.setText(f"{sum(entry.state == 'done' for entry in queue)} of {len(queue)} done")


def _icon(entry: Standing) -> QIcon:
    return theme.icon(*_ICONS[entry.state])


def _progress(entry: Standing) -> str:
    if entry.summary and entry.state == "started" and entry.summary.objects:
        return f"{entry.summary.accepted} of {entry.summary.objects}"
    return entry.state
