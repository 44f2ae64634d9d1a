"""Adding, editing, removing, loading and saving classes."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QFileDialog, QLineEdit, QWidget

from annotator.io import find_scans
from annotator.io.atomic import refuse_input
from annotator.io.class_lists import read_classes, write_classes
from annotator.model.class_changes import unused_class_id, used_classes
from annotator.model.classes import LabelClass, default_colour
from annotator.model.errors import CorepaintError
from annotator.session import Session
from annotator.session.folder import Standing
from annotator.ui import dialogs, theme
from annotator.ui.commands import count
from annotator.ui.widgets import Choice, button
from annotator.ui.workbench import Workbench

_LISTS = "Class lists (*.csv *.json *.txt)"


def edit_class(parent: QWidget, bench: Workbench, entry: LabelClass | None) -> dialogs.Form:
    """With None, add a class."""
    session = bench.session
    colour = entry.colour if entry else default_colour(unused_class_id(session.classes, session.state.document.former))
    name, has_instances = QLineEdit(entry.name if entry else ""), QCheckBox("Split into separate objects")
    has_instances.setChecked(entry.has_instances if entry else True)

    def choose_colour() -> None:
        nonlocal colour
        if (chosen := QColorDialog.getColor(QColor(*colour), swatch)).isValid():
            colour = chosen.red(), chosen.green(), chosen.blue()
            swatch.setIcon(theme.swatch(colour))

    def change(session: Session) -> None:
        if entry:
            session.edit_class(entry, name=name.text().strip(), colour=colour, has_instances=has_instances.isChecked())
        else:
            bench.set_options(class_id=session.add_class(name.text(), colour, has_instances.isChecked()).id)

    swatch = button("Choose…", choose_colour)
    swatch.setIcon(theme.swatch(colour))
    about = "Chairs are separate objects; a floor is not."
    if session.shares_classes:
        about += " The change holds for every scan of this folder."
    fields = {"Name": name, "Colour": swatch, "": has_instances}
    title, verb = ("Edit class", "Save") if entry else ("Add a class", "Add")
    return dialogs.Form(parent, title, about, fields, verb, partial(bench.apply, change))


def remove_class(parent: QWidget, bench: Workbench, entry: LabelClass) -> dialogs.Form:
    session = bench.session
    former, here = session.state.document.former, entry.id in used_classes(session.state)
    others = set(find_scans(session.scan.path.parent)) - {session.scan.path} if session.shares_classes else set()
    elsewhere = sum(Standing.of(other).uses(entry.id, session.classes, former) for other in others)
    users = [*(["this scan"] if here else []), *([count(elsewhere, "other scan")] if elsewhere else [])]
    about = f"“{entry.name}” is used in {' and '.join(users)}." if users else f"“{entry.name}” is not used here."
    if session.shares_classes:
        about += " It is removed from every scan of this folder."
    heir = Choice({"": "unlabelled", **{str(other.id): other.name for other in session.classes if other != entry}})
    remove = partial(
        bench.apply, lambda s: s.remove_class(entry, int(heir.currentData()) if heir.currentData() else None)
    )
    return dialogs.Form(parent, "Remove class", about, {"Its points become": heir}, "Remove", remove)


def use_list(parent: QWidget, bench: Workbench, preset: str | None = None) -> None:
    """A preset, or a file that the user chooses."""
    source = preset or Path(QFileDialog.getOpenFileName(parent, "Load a class list", "", _LISTS)[0])
    if source == Path():
        return
    try:
        classes = read_classes(source)
    except CorepaintError as error:
        dialogs.tell(parent, "That class list cannot be read", str(error))
        return
    if bench.edit(lambda session: session.use_classes(classes)) and (kept := len(bench.session.classes) - len(classes)):
        bench.say(f"Kept {kept} more at the end of the list, because this scan uses {'it' if kept == 1 else 'them'}")


def save_list(parent: QWidget, bench: Workbench) -> None:
    if name := QFileDialog.getSaveFileName(parent, "Save the class list", "classes.csv", _LISTS)[0]:
        try:
            refuse_input(Path(name), bench.session.scan.path)
            write_classes(Path(name), bench.session.classes)
        except CorepaintError as error:
            dialogs.tell(parent, "The class list was not saved", str(error))
