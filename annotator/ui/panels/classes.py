"""The class palette."""

from collections import Counter
from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton, QVBoxLayout, QWidget

from annotator.model.classes import LabelClass
from annotator.ui import commands, theme
from annotator.ui.table import Column, Table, switch
from annotator.ui.widgets import action_button, row_of
from annotator.ui.workbench import Workbench

KEYED = 30
"""How many classes have a key."""


def key_of(place: int) -> str:
    """1 to 0 for the first ten classes, then the same with Shift, then with Alt."""
    return f"{('', 'Shift+', 'Alt+')[place // 10]}{(place + 1) % 10}" if place < KEYED else ""


class ClassPanel(QWidget):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction], lists: QMenu) -> None:
        super().__init__()
        self._bench = bench
        self._objects: Counter[int] = Counter()
        columns = [
            Column(width=35, text=self._key, numeric=True, faint=True, tip="The class's key; ⇧ is Shift and ⌥ is Alt"),
            Column(width=0, text=lambda entry: entry.name, icon=lambda entry: theme.swatch(entry.colour)),
            Column(width=46, text=self._amount, numeric=True, faint=True, tip="Objects of this class"),
            switch(
                self._is_hidden,
                self._hide,
                "eye-off",
                "eye-outline",
                "Hide this class. I shows the chosen class alone.",
            ),
            switch(
                self._is_locked, self._lock, "lock", "lock-open-variant-outline", "Lock this class against all changes"
            ),
        ]
        self.table = Table(columns, lambda entry: entry.id)
        self.table.horizontalHeader().hide()
        self.table.picked.connect(lambda rows: commands.choose_class(bench, rows[0]) if rows else self._show())
        self.table.opened.connect(lambda _: actions["edit_class"].trigger())
        more = QToolButton()
        more.setText("Lists")
        more.setToolTip("Presets, and loading or saving a class list")
        more.setMenu(lists)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        buttons = [action_button(actions[name]) for name in ("add_class", "edit_class", "remove_class")]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 0, 0, 4)
        layout.setSpacing(3)
        layout.addWidget(self.table)
        layout.addLayout(row_of(*buttons, None, more))
        bench.changed.connect(self._show)
        bench.options_changed.connect(self._show)

    def _show(self) -> None:
        if self._bench.is_open:
            session = self._bench.session
            self._objects = Counter(entry.class_id for entry in session.state.labels.objects.values())
            self.table.fill(list(session.classes), {self._bench.label_class.id})

    def _key(self, entry: LabelClass) -> str:
        return key_of(self.table.rows.index(entry)).replace("Shift+", "⇧").replace("Alt+", "⌥")

    def _amount(self, entry: LabelClass) -> str:
        return str(self._objects[entry.id] or ("•" if entry.id in self._bench.session.state.labels.class_sizes else ""))

    def _is_hidden(self, entry: LabelClass) -> bool:
        document = self._bench.session.state.document
        return entry.id not in document.solo.classes if document.solo.classes else entry.id in document.hidden.classes

    def _is_locked(self, entry: LabelClass) -> bool:
        return entry.id in self._bench.session.state.document.locked.classes

    def _hide(self, entry: LabelClass, on: bool) -> None:
        self._bench.edit(lambda session: session.hide(classes=[entry], on=on))

    def _lock(self, entry: LabelClass, on: bool) -> None:
        self._bench.edit(lambda session: session.lock(classes=[entry], on=on))
