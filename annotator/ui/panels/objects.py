"""The object list, linked both ways with the view."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QVBoxLayout, QWidget

from annotator.model.document import Document
from annotator.model.labels import LabelledObject
from annotator.ui import navigation, theme
from annotator.ui.commands import PAINTING, count
from annotator.ui.table import Column, Table, switch
from annotator.ui.widgets import label, row_of
from annotator.ui.workbench import Selection, Workbench
from annotator.view.steps import id_colours


class ObjectPanel(QWidget):
    menu_wanted = Signal(QPoint)

    def __init__(self, bench: Workbench, visit: Callable[[int], None]) -> None:
        super().__init__()
        self._bench, self._visit = bench, visit
        self._names: dict[int, str] = {}
        columns = [
            Column("Id", 68, lambda o: str(o.id), _swatch, lambda o: o.id),
            Column("Class", 0, self._class, order=lambda o: self._class(o).casefold()),
            Column("Points", 60, lambda o: f"{o.size:,}", order=lambda o: o.size, numeric=True),
            Column(
                "Sure",
                48,
                lambda o: f"{o.confidence:.0%}",
                order=lambda o: o.confidence,
                numeric=True,
                tip="Confidence",
            ),
            switch(
                lambda o: o.id in self._document.accepted,
                self._accept,
                "check-circle",
                "circle-outline",
                "Reviewed and accepted",
            ),
            switch(lambda o: o.id in self._document.hidden.objects, self._hide, "eye-off", "eye-outline", "Hide"),
            switch(
                lambda o: o.id in self._document.locked.objects, self._lock, "lock", "lock-open-variant-outline", "Lock"
            ),
        ]
        self.table = Table(columns, lambda entry: entry.id, sort_by=0)
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.picked.connect(self._pick)
        self.table.opened.connect(lambda entry: navigation.turn_to(bench, bench.session.state.labels.rows_of(entry.id)))
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(
            lambda at: self.menu_wanted.emit(self.table.viewport().mapToGlobal(at))
        )
        self.summary, self.scores = label(style="faint"), label(style="heading", wrap=True)
        self.scores.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 6, 4)
        layout.addWidget(self.table)
        for line in (self.summary, self.scores):
            layout.addLayout(row_of(line, margins=(6, 0, 0, 0)))
        bench.changed.connect(self._show)

    @property
    def _document(self) -> Document:
        return self._bench.session.state.document

    def _show(self) -> None:
        bench, objects = self._bench, self._bench.session.state.labels.objects
        self._names = {entry.id: entry.name for entry in bench.session.classes}
        self.table.fill(list(objects.values()), set(bench.targets.objects))
        accepted = f"{count(len(objects), 'object')}, {len(self._document.accepted)} accepted"
        self.summary.setText(accepted if objects else "Objects appear as you click")
        scores = bench.comparison.scores if bench.comparison else {}
        self.scores.setText("   ".join(f"{name} {value:.1f}" for name, value in scores.items() if value == value))
        self.scores.setVisible(bool(scores))

    def _pick(self, rows: list[LabelledObject]) -> None:
        if self._bench.reviewing is not None and len(rows) == 1:
            return self._visit(rows[0].id)
        if rows and self._bench.options.tool in PAINTING:
            self._bench.set_options(tool="object")
        self._bench.select(Selection(tuple(entry.id for entry in rows)))

    def _class(self, entry: LabelledObject) -> str:
        return self._names.get(entry.class_id, "")

    def _accept(self, entry: LabelledObject, on: bool) -> None:
        self._bench.edit(lambda session: session.accept(entry.id) if on else session.reopen(entry.id))

    def _hide(self, entry: LabelledObject, on: bool) -> None:
        self._bench.edit(lambda session: session.hide(objects=entry.id, on=on))

    def _lock(self, entry: LabelledObject, on: bool) -> None:
        self._bench.edit(lambda session: session.lock(objects=entry.id, on=on))


def _swatch(entry: LabelledObject) -> QIcon:
    return theme.swatch(tuple(id_colours(entry.id).tolist()))
