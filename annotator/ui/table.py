"""A table of rows of any type, described by its columns."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QIcon, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from annotator.ui import theme

_Index = QModelIndex | QPersistentModelIndex
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


@dataclass(frozen=True)
class Column:
    title: str = ""
    width: int = 26
    """0 takes the room that is left."""
    text: Callable[[Any], str] | None = None
    icon: Callable[[Any], QIcon | None] | None = None
    order: Callable[[Any], Any] | None = None
    click: Callable[[Any], object] | None = None
    """Makes the cell a button: clicking it does not select the row."""
    tip: str = ""
    numeric: bool = False
    faint: bool = False


def switch(is_on: Callable[[Any], bool], turn: Callable[[Any, bool], object], on: str, off: str, tip: str) -> Column:
    """A column of buttons with two states."""

    def icon(row: Any) -> QIcon:
        return theme.icon(on, theme.current().accent) if is_on(row) else theme.icon(off, "#70808694")

    return Column(icon=icon, order=is_on, click=lambda row: turn(row, not is_on(row)), tip=tip)


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView, columns: Sequence[Column]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[Any] = []

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            column = self.columns[section]
            return column.title if role == _Role.DisplayRole else _style(column, role)
        return None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        column, row = self.columns[index.column()], self.rows[index.row()]
        if role == _Role.DisplayRole:
            return column.text and column.text(row)
        if role == _Role.DecorationRole:
            return column.icon and column.icon(row)
        if role == _Role.ForegroundRole:
            return QColor(theme.current().faint) if column.faint else None
        return _style(column, role)


def _style(column: Column, role: int) -> Any:
    if role == _Role.TextAlignmentRole:
        return (_Align.AlignRight if column.numeric else _Align.AlignLeft) | _Align.AlignVCenter
    return column.tip or None if role == _Role.ToolTipRole else None


class Table(QTableView):
    picked = Signal(list)
    """The user clicked rows or moved to them; all selected rows are given."""
    opened = Signal(object)
    """A row was double-clicked."""

    def __init__(
        self, columns: Sequence[Column], identity: Callable[[Any], Hashable], sort_by: int | None = None
    ) -> None:
        super().__init__()
        self._model, self._identity = _Model(self, columns), identity
        self._chosen: Collection[Hashable] = ()
        self._filling = False
        self.setModel(self._model)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(20)
        header.setHighlightSections(False)
        for place, column in enumerate(columns):
            header.setSectionResizeMode(
                place, QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            )
            header.resizeSection(place, round(column.width * max(1, self.fontMetrics().height() / 15)))
        header.setSectionsClickable(sort_by is not None)
        header.setSortIndicator(-1 if sort_by is None else sort_by, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(sort_by is not None)
        header.sortIndicatorChanged.connect(lambda: self.fill(self.rows, self._chosen))

    @property
    def rows(self) -> list[Any]:
        return self._model.rows

    def fill(self, rows: Sequence[Any], chosen: Collection[Hashable]) -> None:
        """Show `rows`, with those selected whose identity is in `chosen`."""
        header, model = self.horizontalHeader(), self._model
        if header.isSortIndicatorShown() and (order := model.columns[header.sortIndicatorSection()].order):
            rows = sorted(rows, key=order, reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder)
        self._filling = True
        if len(rows) == len(model.rows):
            model.rows = list(rows)
            self.viewport().update()
        else:
            model.beginResetModel()
            model.rows = list(rows)
            model.endResetModel()
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for place, row in enumerate(rows):
            if self._identity(row) in chosen:
                selection.select(model.index(place, 0), model.index(place, len(model.columns) - 1))
        self.selectionModel().select(selection, flags.ClearAndSelect)
        if len(chosen) == 1 and set(chosen) != set(self._chosen) and selection.indexes():
            self.selectionModel().setCurrentIndex(selection.indexes()[0], flags.NoUpdate)
            self.scrollTo(selection.indexes()[0])
        self._chosen, self._filling = chosen, False

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._filling:
            self.picked.emit([self.rows[index.row()] for index in self.selectionModel().selectedRows()])

    def keyboardSearch(self, search: str) -> None:
        """Letters are the window's shortcuts."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index, left = self.indexAt(event.position().toPoint()), event.button() == Qt.MouseButton.LeftButton
        if left and index.isValid() and (click := self._model.columns[index.column()].click):
            click(self.rows[index.row()])
        elif left and self.selectionModel().selectedRows() == [index.siblingAtColumn(0)] and not event.modifiers():
            self.picked.emit([self.rows[index.row()]])
        elif left or self.selectionMode() != QTableView.SelectionMode.SingleSelection:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A slip of the hand must not choose another row."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and not self._model.columns[index.column()].click:
            self.opened.emit(self.rows[index.row()])
        else:
            self.mousePressEvent(event)
