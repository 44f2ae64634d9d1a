"""The shortcut sheet and the about box."""

from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from annotator.ui import dialogs
from annotator.ui.widgets import label

if TYPE_CHECKING:
    from annotator.ui.actions import Menu

_MOUSE = [
    ("Left", "Use the tool"),
    ("Right-drag, Alt-drag", "Orbit around the point"),
    ("Middle-drag, Shift+right-drag", "Pan"),
    ("Wheel", "Zoom to the cursor"),
    ("Ctrl+wheel", "Brush size"),
    ("Shift+click", "Paint a new object"),
    ("Ctrl+click", "Take the point's class"),
    ("Right-click", "Menu of corrections"),
]
_CLASS_KEYS = [("1 … 0", "Classes 1 to 10"), ("Shift+1 … 0", "Classes 11 to 20"), ("Alt+1 … 0", "Classes 21 to 30")]
_COLUMNS = (("Mouse", "Classes", "Tools"), ("Edit", "Review", "File"), ("Steps", "View", "Help"))


def key_text(keys: str) -> str:
    """The first of `keys`, as this system writes it."""
    return QKeySequence(keys.split()[0]).toString(QKeySequence.SequenceFormat.NativeText)


def shortcut_sheet(parent: QWidget, menus: Mapping[str, "Menu"]) -> QDialog:
    groups = {"Mouse": _MOUSE}
    for title, menu in menus.items():
        groups[title.replace("&", "")] = [(key_text(c.keys), c.text.rstrip("…")) for c in menu if c and c.keys]
    groups["Classes"] += _CLASS_KEYS
    sheet = QDialog(parent)
    sheet.setWindowTitle("Keys and mouse")
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(sheet)
    grid.setContentsMargins(22, 18, 22, 4)
    grid.setVerticalSpacing(4)
    for column, titles in enumerate(_COLUMNS):
        line = 0
        grid.setColumnMinimumWidth(3 * column + 2, 18 * (column < len(_COLUMNS) - 1))
        for title in titles:
            grid.addWidget(label(title, "heading"), line, 3 * column)
            for place, (keys, text) in enumerate(groups[title], line + 1):
                grid.addWidget(label(text), place, 3 * column)
                grid.addWidget(label(keys, "faint"), place, 3 * column + 1, Qt.AlignmentFlag.AlignRight)
            line += len(groups[title]) + 2
    sheet.show()
    return sheet


def about(parent: QWidget) -> None:
    try:
        title = f"Corepaint {version('corepaint')}"
    except PackageNotFoundError:
        title = "Corepaint"
    dialogs.tell(parent, title, "Label 3D scans with a few clicks: classes and instances for every point.", good=True)
