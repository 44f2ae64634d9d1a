"""Exporting one scan or the whole folder, and screenshots."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QSettings
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from annotator.io.atomic import atomic_write
from annotator.io.export import FORMATS
from annotator.io.work_places import is_example
from annotator.model.errors import CorepaintError
from annotator.ui import dialogs
from annotator.ui.commands import count
from annotator.ui.library import Launch, Library
from annotator.ui.widgets import Choice, button, label, row_of
from annotator.ui.workbench import Notice, Workbench
from annotator.ui.worker import Cancelled, Job, Worker, in_words
from ml.inputs import Progress

_MOST_LISTED = 12


@dataclass
class Report:
    """What became of the scans of a folder."""

    exported: int = 0
    unlabelled: int = 0
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Exporting:
    def __init__(
        self, window: QWidget, bench: Workbench, library: Library, worker: Worker, settings: QSettings
    ) -> None:
        self._window, self._bench, self._library, self._worker, self._settings = (
            window,
            bench,
            library,
            worker,
            settings,
        )

    def ask(self, everything: bool = False) -> dialogs.Form:
        scan = self._bench.session.scan.path
        home = Path.home() if is_example(scan) else scan.parent
        remembered: Any = self._settings.value("export/format", "ply")
        destination, caveat = QLineEdit(), label(style="faint", wrap=True)

        def is_folder() -> bool:
            return everything or FORMATS[formats.currentData()].suffix is None

        def propose(name: str) -> None:
            """Exports go to a folder of their own, so that they are never taken for scans of the queue."""
            folder, suffix = home / "labelled", FORMATS[name].suffix
            if not destination.isModified():
                destination.setText(
                    str(folder / name if suffix is None else folder if everything else folder / (scan.stem + suffix))
                )
            elif suffix and not everything and Path(destination.text()).suffix:
                destination.setText(str(Path(destination.text()).with_suffix(suffix)))
                destination.setModified(True)
            caveat.setText(f"Cannot hold: {FORMATS[name].cannot_hold}" if FORMATS[name].cannot_hold else "")

        def browse() -> None:
            if is_folder():
                name = QFileDialog.getExistingDirectory(form, "Export into", str(home))
            else:
                unasked = QFileDialog.Option.DontConfirmOverwrite
                name = QFileDialog.getSaveFileName(form, "Export as", destination.text(), options=unasked)[0]
            if name:
                destination.setText(name)
                destination.setModified(True)

        def submit() -> None:
            name, path = formats.currentData(), home / Path(destination.text().strip()).expanduser()
            if not destination.text().strip():
                raise CorepaintError("say where to export to")
            if not is_folder() and not path.suffix:
                path = path.with_suffix(FORMATS[name].suffix or "")
            self._refuse_scans(path, everything)
            self._settings.setValue("export/format", name)
            start = partial(self._export_all if everything else self._export, path, name)
            if path.is_file() or (everything and path.is_dir() and any(path.iterdir())):
                text = f"{path} {'exists already' if path.is_file() else 'may hold earlier exports of these scans'}."
                dialogs.tell(self._window, "Replace what is there?", text, ("Replace", start))
            else:
                start()

        formats, place = Choice({name: entry.description for name, entry in FORMATS.items()}, propose), QWidget()
        formats.setMaxVisibleItems(len(FORMATS))
        formats.show_value(remembered)
        place.setLayout(row_of(destination, button("Browse…", browse)))
        propose(formats.currentData())
        state = self._bench.session.state
        about = f"{count(len(state.labels.objects), 'object')}, of which {len(state.document.accepted)} accepted."
        if everything:
            about = f"Every scan of the {len(self._library.queue)} in this folder that has labels."
        fields = {"Format": formats, "To": place, "": caveat}
        form = dialogs.Form(self._window, "Export all" if everything else "Export", about, fields, "Export", submit)
        return form

    def screenshot(self, view: QWidget) -> None:
        proposal = str(Path(self._library.last_folder(), self._bench.session.scan.path.stem + ".png"))
        if not (name := QFileDialog.getSaveFileName(self._window, "Save a screenshot", proposal, "PNG (*.png)")[0]):
            return
        path, picture = Path(name if name.casefold().endswith(".png") else name + ".png"), QBuffer()
        view.grab().save(picture, "PNG")
        try:
            with atomic_write(path) as file:
                file.write(picture.data().data())
            self._bench.say(f"Saved {path.name}")
        except CorepaintError as error:
            dialogs.tell(self._window, "The screenshot was not saved", str(error))

    def _refuse_scans(self, path: Path, everything: bool) -> None:
        scans = {scan.resolve() for scan in (self._bench.session.scan.path, *self._library.queue)}
        if path.resolve() in scans:
            raise CorepaintError("that file is a scan, and scans are never overwritten")
        if everything and any(path.resolve() == scan.parent for scan in scans):
            raise CorepaintError("choose a folder other than the scans' own")

    def _export(self, path: Path, name: str) -> None:
        session = self._bench.session.snapshot()

        def done(notes: list[str]) -> None:
            self._bench.notify("export", Notice(" ".join([f"Exported to {path}.", *notes]), grave=False))

        run = partial(session.export, path, name)
        self._worker.submit(Job(f"export {path}", f"Exporting {path.name}", run, done, self._failed, "binding"))

    def _export_all(self, folder: Path, name: str) -> None:
        def start() -> None:
            run = partial(export_all, list(self._library.queue), self._library.queue_launch, folder, name)
            self._worker.submit(Job("export all", "Exporting", run, partial(self._report, folder), self._failed))

        self._library.when_saved(start)

    def _report(self, folder: Path, report: Report) -> None:
        lines = [f"{count(report.exported, 'scan')} went to {folder}."]
        if report.unlabelled:
            lines.append(f"{count(report.unlabelled, 'scan')} had no labels.")
        remarks = [*report.failures, *dict.fromkeys(report.notes)]
        lines += ["", *remarks[:_MOST_LISTED]] if remarks else []
        title = f"{count(len(report.failures), 'scan')} could not be exported" if report.failures else "Export finished"
        box = dialogs.tell(self._window, title, "\n".join(lines), good=not report.failures)
        if len(remarks) > _MOST_LISTED:
            box.setDetailedText("\n".join(remarks))

    def _failed(self, error: Exception) -> None:
        dialogs.tell(self._window, "The export failed", in_words(error))


def export_all(scans: list[Path], launch: Launch, folder: Path, name: str, progress: Progress) -> Report:
    """Goes on past a scan that fails."""
    report, suffix, taken = Report(), FORMATS[name].suffix, set()
    for place, scan in enumerate(scans):

        def advance(share: float = 0, step: str = "", place: int = place) -> None:
            progress(place / len(scans), f"Exporting scan {place + 1} of {len(scans)}")

        advance()
        try:
            session = launch.open(scan)
            if not session.has_labels:
                report.unlabelled += 1
                continue
            if scan.stem.casefold() in taken:
                raise CorepaintError(f"{scan}: another scan has the same name, so one export would replace the other")
            taken.add(scan.stem.casefold())
            report.notes += session.export(folder if suffix is None else folder / (scan.stem + suffix), name, advance)
            report.exported += 1
        except Cancelled:
            raise
        except Exception as error:
            report.failures.append(
                in_words(error) if isinstance(error, CorepaintError) else f"{scan}: {in_words(error)}"
            )
    return report
