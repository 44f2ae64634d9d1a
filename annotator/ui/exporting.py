"""Exporting one scan or the whole folder, and screenshots."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.io.atomic import atomic_write, refuse_input
from annotator.model.errors import CorepaintError
from annotator.ui import dialogs
from annotator.ui.commands import count
from annotator.ui.export_target import Target, TargetFields
from annotator.ui.library import Launch, Library
from annotator.ui.workbench import Notice, Workbench
from annotator.ui.worker import Cancelled, Job, Worker, in_words
from annotator.view.viewport import Viewport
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
        state, remembered = self._bench.session.state, str(self._settings.value("export/format", "ply"))
        about = f"{count(len(state.labels.objects), 'object')}, of which {len(state.document.accepted)} accepted."
        if everything:
            about = f"This folder has {count(len(self._library.queue), 'scan')}. Those without labels are left out."
        target = TargetFields(self._bench.session.scan.path, everything, remembered)
        title, submit = "Export all" if everything else "Export", lambda: self._begin(target.read(), everything)
        return dialogs.Form(self._window, title, about, target.fields, "Export", submit)

    def _begin(self, target: Target, everything: bool) -> None:
        path, scans = target.path, (self._bench.session.scan.path, *self._library.queue)
        for scan in scans:
            refuse_input(path, scan)
        if everything and path.resolve() == scans[-1].parent.resolve():
            raise CorepaintError("choose a folder other than the scans' own")
        self._settings.setValue("export/format", target.format.name)
        start = partial(self._export_all if everything else self._export, target)
        if path.is_file() or (everything and path.is_dir() and any(path.iterdir())):
            text = f"{path} {'exists already' if path.is_file() else 'may hold earlier exports of these scans'}."
            dialogs.tell(self._window, "Replace what is there?", text, ("Replace", start))
        else:
            start()

    def screenshot(self, view: QWidget) -> None:
        proposal = str(Path(self._library.last_folder(), self._bench.session.scan.path.stem + ".png"))
        if not (name := QFileDialog.getSaveFileName(self._window, "Save a screenshot", proposal, "PNG (*.png)")[0]):
            return
        path, picture = Path(name if name.casefold().endswith(".png") else name + ".png"), QBuffer()
        for canvas in view.findChildren(Viewport):
            canvas.finish()
        view.grab().save(picture, "PNG")
        try:
            with atomic_write(path) as file:
                file.write(picture.data().data())
            self._bench.say(f"Saved {path.name}")
        except CorepaintError as error:
            dialogs.tell(self._window, "The screenshot was not saved", str(error))

    def _export(self, target: Target) -> None:
        session, path = self._bench.session.snapshot(), target.path

        def done(notes: list[str]) -> None:
            self._bench.notify("export", Notice(" ".join([f"Exported to {path}.", *notes]), grave=False))

        run = partial(session.export, path, target.format.name, target.split)
        self._worker.submit(Job(f"export to {path}", f"Exporting {path.name}", run, done, self._failed, "binding"))

    def _export_all(self, target: Target) -> None:
        def start() -> None:
            run = partial(export_all, list(self._library.queue), self._library.queue_launch, target)
            self._worker.submit(Job("export all", "Exporting", run, partial(self._report, target.path), self._failed))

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


def export_all(scans: list[Path], launch: Launch, target: Target, progress: Progress) -> Report:
    """Goes on past a scan that fails."""
    report, taken = Report(), set()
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
            report.notes += session.export(target.place_for(scan), target.format.name, target.split, advance)
            report.exported += 1
        except Cancelled:
            raise
        except Exception as error:
            report.failures.append(
                in_words(error) if isinstance(error, CorepaintError) else f"{scan}: {in_words(error)}"
            )
    return report
