"""Light and dark colours, the style sheet and icons."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

import qtawesome
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    raised: str
    line: str
    text: str
    faint: str
    accent: str
    chosen: str
    canvas: str
    warning: str


DARK = Theme(
    "#23262d", "#1c1f25", "#323742", "#3a404c", "#e6e8ec", "#949bab", "#3d8bfd", "#27446f", "#14161a", "#5c3b16"
)
LIGHT = Theme(
    "#f1f2f5", "#ffffff", "#e1e4ea", "#cfd3db", "#1d2129", "#667085", "#1f6fe5", "#cfe1fd", "#dde0e6", "#ffe2b5"
)

_SHEET = Template("""
QMainWindow::separator { background: $window; width: 5px; height: 5px; }
QToolBar { border: none; border-bottom: 1px solid $line; padding: 4px 6px; spacing: 2px; background: $window; }
QToolBar::separator { background: $line; width: 1px; margin: 6px 7px; }
QToolButton { border: none; border-radius: 5px; padding: 5px; background: transparent; }
QToolButton:hover { background: $raised; }
QToolButton:checked, QToolButton:pressed { background: $chosen; }
QToolButton::menu-indicator { image: none; }
QPushButton { border: none; border-radius: 5px; padding: 6px 13px; background: $raised; }
QPushButton:hover { background: $line; }
QPushButton:default, QPushButton#primary { background: $accent; color: white; }
QPushButton:disabled, QPushButton#primary:disabled { background: $raised; color: $faint; }
QLabel#dock { font-weight: bold; color: $faint; padding: 10px 6px 7px; }
QTableView { border: none; border-radius: 6px; background: $panel; outline: none; }
QTableView::item { padding: 0 3px; border: none; }
QTableView::item:selected { background: $chosen; color: $text; }
QHeaderView { background: transparent; }
QHeaderView::section { background: $panel; color: $faint; padding: 4px 5px; }
QHeaderView::section { border: none; border-bottom: 1px solid $line; }
QLineEdit { border: 1px solid $line; border-radius: 5px; padding: 4px; background: $panel; }
QLineEdit:focus { border-color: $accent; }
QComboBox { border: none; border-radius: 5px; padding: 4px 8px; background: $raised; }
QComboBox::drop-down { border: none; }
QComboBox QAbstractItemView { background: $panel; selection-background-color: $chosen; selection-color: $text; }
QCheckBox::indicator { width: 7px; height: 7px; border: 3px solid $line; border-radius: 4px; background: $line; }
QCheckBox::indicator:checked { border-color: $accent; background: white; }
QMenu { background: $window; border: 1px solid $line; padding: 4px; }
QMenu::item { padding: 5px 18px 5px 8px; border-radius: 4px; }
QMenu::item:selected { background: $chosen; }
QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { padding: 6px 14px; color: $faint; background: transparent; border-top: 2px solid transparent; }
QTabBar::tab:selected { color: $text; border-top-color: $accent; }
QScrollBar { background: transparent; width: 9px; height: 9px; }
QScrollBar::handle { background: $line; border-radius: 3px; margin: 1px; min-height: 24px; min-width: 7px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QSlider::groove:horizontal { height: 4px; border-radius: 2px; background: $line; }
QSlider::sub-page:horizontal { border-radius: 2px; background: $accent; }
QSlider::handle:horizontal { width: 12px; margin: -4px 0; border-radius: 6px; background: $text; }
QSlider::sub-page:horizontal:disabled, QSlider::handle:horizontal:disabled { background: $line; }
QDialogButtonBox QPushButton { icon-size: 0; }
QProgressBar { border: none; border-radius: 3px; background: $line; max-height: 6px; }
QProgressBar::chunk { border-radius: 3px; background: $accent; }
QStatusBar { border-top: 1px solid $line; }
QStatusBar::item { border: none; }
QStatusBar QLabel, QStatusBar QToolButton { color: $faint; padding: 1px 7px; }
QLabel#faint { color: $faint; }
QLabel#heading { font-weight: bold; }
QFrame#notice { background: $chosen; }
QFrame#warning { background: $warning; }
QToolTip { color: $text; background: $raised; border: 1px solid $line; padding: 4px; }
""")

_current = DARK


def current() -> Theme:
    return _current


@cache
def _began_light() -> bool:
    """For desktops that announce no colour scheme. It is read before a theme replaces the palette."""
    return QGuiApplication.palette().window().color().lightness() > 128


def apply(window: QWidget, choice: str) -> None:
    """`choice` is "light", "dark" or "system"."""
    global _current
    scheme = QGuiApplication.styleHints().colorScheme()
    light = _began_light() if scheme == Qt.ColorScheme.Unknown else scheme == Qt.ColorScheme.Light
    theme = _current = {"light": LIGHT, "dark": DARK}.get(choice, LIGHT if light else DARK)
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.raised), QColor(theme.window))
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.panel, (role.Base, role.AlternateBase)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
        (theme.faint, (role.PlaceholderText,)),
        ("white", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint).darker(115))
    QApplication.setPalette(palette)
    window.setStyleSheet(_SHEET.substitute(asdict(theme)))
    holders: list[QAction | QAbstractButton] = [*window.findChildren(QAction), *window.findChildren(QAbstractButton)]
    for holder in holders:
        if holder.property("glyph"):
            set_icon(holder, holder.property("glyph"))


def set_icon(holder: QAction | QAbstractButton, name: str) -> None:
    """Give an icon that follows later changes of theme."""
    holder.setProperty("glyph", name)
    holder.setIcon(icon(name, _current.text))


@cache
def icon(name: str, colour: str) -> QIcon:
    """A Material Design icon."""
    drawn = QIcon(qtawesome.icon(f"mdi6.{name}", color=colour).pixmap(60, 60))
    drawn.addPixmap(drawn.pixmap(60, 60), QIcon.Mode.Selected)
    drawn.addPixmap(
        qtawesome.icon(f"mdi6.{name}", color=QColor(128, 132, 142, 120)).pixmap(60, 60), QIcon.Mode.Disabled
    )
    return drawn


@cache
def swatch(colour: tuple[int, int, int]) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(*colour))
        painter.drawRoundedRect(QRectF(5, 5, 38, 38), 10, 10)
    drawn = QIcon(pixmap)
    drawn.addPixmap(pixmap, QIcon.Mode.Selected)
    return drawn
