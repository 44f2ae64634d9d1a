"""Forms about the open scan: its frame, labels and ground truth in its fields, and the model."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

import resources
from annotator.io import read_scan
from annotator.model.scan import Scan
from annotator.session import Session
from annotator.session.fields import truth_in
from annotator.ui import dialogs
from annotator.ui.library import Library
from annotator.ui.widgets import Choice
from annotator.ui.workbench import Selection, Workbench
from annotator.ui.worker import Job, Worker, in_words

_GEOMETRY = {"x", "y", "z", "nx", "ny", "nz", "red", "green", "blue", "alpha"}


def change_frame(parent: QWidget, bench: Workbench) -> dialogs.Form:
    frame = bench.session.frame
    about = f"Now: {frame.description}. Your clicks and corrections stay on their points."
    return dialogs.ask_frame(
        parent, about, frame.units, frame.up, lambda units, up: bench.apply(lambda s: s.set_frame(units, up))
    )


def load_labels(parent: QWidget, bench: Workbench) -> None:
    if not (fields := _field_choices(parent, bench.session.scan, "Classes", "Objects", "Confidence")):
        return

    def load() -> None:
        semantic, instance, confidence = (choice.currentData() or None for choice in fields.values())
        bench.apply(lambda session: session.load_labels(semantic or "", instance, confidence), Selection())

    about = (
        "They take the place of the present labels and clicks; Undo brings those back. "
        "Without a field for objects, the objects are found for you."
    )
    dialogs.Form(parent, "Load labels from a field", about, {**fields}, "Load", load)


def load_truth(parent: QWidget, bench: Workbench, source: Scan | None = None) -> None:
    """From the fields of `source`, or of the scan itself."""
    scan = source or bench.session.scan
    if not (fields := _field_choices(parent, scan, "Classes", "Objects")):
        return

    def load() -> None:
        semantic, instance = (choice.currentData() or None for choice in fields.values())
        bench.session.truth = truth_in(scan, semantic or "", instance, len(bench.session.scan))
        bench.set_step("errors")

    about = f"Fields of {scan.path.name}. They are used for errors and scores only, and never change your labels."
    dialogs.Form(parent, "Load ground truth", about, {**fields}, "Load", load)


def load_truth_file(parent: QWidget, bench: Workbench, files: Worker) -> None:
    folder = str(bench.session.scan.path.parent)
    if name := QFileDialog.getOpenFileName(parent, "A labelled copy of this scan", folder)[0]:
        files.submit(
            Job(
                "truth",
                "Reading the ground truth",
                lambda _: read_scan(Path(name)),
                lambda scan: load_truth(parent, bench, scan),
                lambda error: dialogs.tell(parent, "That cannot be opened", in_words(error)),
            )
        )


def choose_model(parent: QWidget, bench: Workbench, library: Library) -> None:
    if name := QFileDialog.getExistingDirectory(parent, "A folder with a model", library.last_folder()):
        use_model(bench, library, Path(name))


def use_model(bench: Workbench, library: Library, model: Path | None, recompute: bool = True) -> None:
    """For this scan and those opened after it. None is the folder's own model, else the bundled one."""
    library.change_model(model)
    chosen = library.launch.model_for(bench.session.scan.path) or resources.MODEL
    bench.edit(lambda session: session.use_model(chosen))
    if recompute:
        bench.edit(Session.recompute)


def _field_choices(parent: QWidget, scan: Scan, *titles: str) -> dict[str, Choice]:
    """A list of the scan's fields for each title, set to the likeliest. Only the first is required."""
    names = [name for name, values in scan.fields.items() if name.casefold() not in _GEOMETRY and values.ndim == 1]
    if not names:
        dialogs.tell(
            parent, "There is nothing to load", f"{scan.path.name} has no fields besides positions and colours."
        )
        return {}
    hints = {
        "Classes": ("sem", "label", "class", "pred"),
        "Objects": ("inst", "object_id"),
        "Confidence": ("conf", "score"),
    }
    choices: dict[str, Choice] = {}
    for title in titles:
        choices[title] = Choice({**({"": "none"} if choices else {}), **{name: name for name in names}})
        choices[title].show_value(
            next((name for hint in hints[title] for name in names if hint in name.casefold()), "")
        )
    return choices
