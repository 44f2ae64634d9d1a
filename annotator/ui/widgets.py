"""Small widgets that the panels share."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QSlider, QToolButton, QWidget

from annotator.ui import theme


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Always plain text: file and class names come from users."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(style)
    made.setWordWrap(wrap)
    return made


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def button(text: str, run: Callable[[], object], style: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(style)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: run())
    return made


def icon_button(icon: str, tip: str, run: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    theme.set_icon(made, icon)
    made.setToolTip(tip)
    made.setAccessibleName(tip)
    made.clicked.connect(lambda: run())
    return made


def action_button(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    return made


def row_of(*parts: QWidget | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QHBoxLayout:
    """None is a stretch."""
    layout = QHBoxLayout()
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part)
    return layout


class StepButton(QToolButton):
    """A tab for a checkable action."""

    def __init__(self, action: QAction) -> None:
        super().__init__()
        self.setDefaultAction(action)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self.text()) + QSize(22, 18)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self.text()) * 2 // 3, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, lit = theme.current(), self.isChecked() or self.underMouse()
        with QPainter(self) as painter:
            painter.setPen(QColor(colours.line if not self.isEnabled() else colours.text if lit else colours.faint))
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
            if self.isChecked():
                painter.fillRect(0, self.height() - 2, self.width(), 2, QColor(colours.accent))


class Choice(QComboBox):
    """A drop-down list of values with titles."""

    def __init__(self, titles: dict[str, str], chosen: Callable[[str], object] = lambda _: None) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.offer(titles)
        self.activated.connect(lambda _: chosen(self.currentData()))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            theme.icon("chevron-down", theme.current().faint).paint(painter, self.width() - 21, 0, 16, self.height())

    def offer(self, titles: dict[str, str]) -> None:
        self.clear()
        for value, title in titles.items():
            self.addItem(title, value)

    def show_value(self, value: str) -> None:
        self.setCurrentIndex(max(self.findData(value), 0))


class Slider(QWidget):
    """A slider over evenly spaced numbers, with its value in words."""

    moved = Signal(float)

    def __init__(self, low: float, high: float, step: float, words: Callable[[float], str]) -> None:
        super().__init__()
        self._step, self._words, self._reading = step, words, label(style="faint")
        self.bar = QSlider(Qt.Orientation.Horizontal)
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.bar.setRange(round(low / step), round(high / step))
        self.bar.setPageStep(max(1, round((high - low) / step / 10)))
        self.bar.valueChanged.connect(self._report)
        self._reading.setFixedWidth(self.fontMetrics().horizontalAdvance("00.0 cm"))
        self._reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row_of(self.bar, self._reading))

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.bar):
            self.bar.setValue(round(value / self._step))
        self._reading.setText(self._words(value))

    def _report(self, position: int) -> None:
        self.moved.emit(round(position * self._step, 6))


class RangeSlider(QWidget):
    """Two handles on one track from 0 to 1."""

    moved = Signal(float, float)
    _PAD = 7

    def __init__(self) -> None:
        super().__init__()
        self._ends, self._held = [0.0, 1.0], 1

    def sizeHint(self) -> QSize:
        return QSize(120, 20)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_value(self, low: float, high: float) -> None:
        self._ends = [max(low, 0), min(high, 1)]
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = int(self._share(event) > sum(self._ends) / 2)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        low, high = self._ends
        self._ends[self._held] = (
            max(self._share(event), low + 0.005) if self._held else min(self._share(event), high - 0.005)
        )
        self.moved.emit(*self._ends)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, middle, span = theme.current(), self.height() / 2, self.width() - 2 * self._PAD
        low, high = (self._PAD + end * span for end in self._ends)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, left, width in ((colours.line, self._PAD, span), (colours.accent, low, high - low)):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(QRectF(left, middle - 2, width, 4), 2, 2)
            painter.setBrush(QColor(colours.text))
            for x in (low, high):
                painter.drawEllipse(QPointF(x, middle), 6, 6)

    def _share(self, event: QMouseEvent) -> float:
        return min(max((event.position().x() - self._PAD) / (self.width() - 2 * self._PAD), 0), 1)
