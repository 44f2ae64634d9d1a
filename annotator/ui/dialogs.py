"""Messages and small forms. None of them blocks the event loop."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLayout, QMessageBox, QWidget

from annotator.model.errors import CorepaintError
from annotator.model.frame import UNITS, UP_AXES
from annotator.ui.widgets import Choice, label

_UNIT_NAMES = {"m": "metres", "cm": "centimetres", "mm": "millimetres", "ft": "feet", "in": "inches"}


def tell(
    parent: QWidget | None,
    title: str,
    text: str,
    offer: tuple[str, Callable[[], object]] | None = None,
    good: bool = False,
) -> QMessageBox:
    """A message, with one thing that the user may choose to do about it."""
    box = QMessageBox(QMessageBox.Icon.Information if good else QMessageBox.Icon.Warning, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{title}\n\n{text}")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel if offer else QMessageBox.StandardButton.Ok))
    if offer:
        chosen = box.addButton(offer[0], QMessageBox.ButtonRole.AcceptRole)
        box.finished.connect(lambda _: box.clickedButton() is chosen and offer[1]())
    box.open()
    return box


class Form(QDialog):
    """Named fields and a button. If `submit` raises our error, the form shows it and stays open."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        about: str,
        fields: dict[str, QWidget],
        verb: str,
        submit: Callable[[], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fields, self._submit = fields, submit
        self.about, self.complaint = label(about, "faint", wrap=True), label(style="heading", wrap=True)
        self.about.setMinimumWidth(430)
        self.complaint.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.setContentsMargins(18, 16, 18, 14)
        form.setVerticalSpacing(10)
        form.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        form.addRow(self.about)
        for name, widget in fields.items():
            form.addRow(name, widget)
        form.addRow(self.complaint)
        form.addRow(buttons)
        self.open()
        next(iter(fields.values()), buttons).setFocus()

    def accept(self) -> None:
        try:
            self._submit()
        except CorepaintError as error:
            self.complaint.setText(str(error)[:1].upper() + str(error)[1:])
            self.complaint.show()
        else:
            super().accept()


def ask_frame(parent: QWidget, about: str, units: str, up: str, submit: Callable[[str, str], object]) -> Form:
    unit_choice = Choice({name: _UNIT_NAMES.get(name, name) for name in UNITS})
    up_choice = Choice({axis: axis for axis in UP_AXES})
    unit_choice.show_value(units)
    up_choice.show_value(up)
    fields: dict[str, QWidget] = {"Units": unit_choice, "Up axis": up_choice}
    return Form(
        parent,
        "Units and up axis",
        about,
        fields,
        "Use these",
        lambda: submit(unit_choice.currentData(), up_choice.currentData()),
    )
