"""Saves after every gesture, before the next one can begin."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from annotator.io.work import WorkConflict
from annotator.model.errors import CorepaintError
from annotator.session import Session
from annotator.ui.workbench import Notice, Workbench
from annotator.ui.worker import Job, Worker


class Autosave(QObject):
    changed = Signal()

    def __init__(self, bench: Workbench, files: Worker) -> None:
        super().__init__(bench)
        self._bench, self._files = bench, files
        self._is_beside_scan = False
        self.touched = False
        """Looking at a scan writes nothing; saving starts with the first edit."""
        self.problem: str | None = None
        """Why the work is in memory only."""
        bench.edited.connect(self.save)

    def reset(self) -> None:
        self.touched, self.problem = False, None
        self._bench.notify("save", None)
        self.changed.emit()

    def follow(self) -> None:
        """Save labels that arrived for an edit. The edit itself is saved already, so the window need not wait."""
        session = self._bench.session
        if self.touched and self._is_beside_scan:
            write = partial(session.work.write_unless_overtaken, session.state, session.work.saves)
            failed = partial(self._retry, session)
            self._files.submit(
                Job("save", "Saving", lambda _: write(), lambda _: self.changed.emit(), failed, "binding")
            )
        elif self.touched:
            self.save()

    def save(self, force: bool = False) -> bool:
        """Beside the scan, else in the user's data folder. False if the work is saved nowhere."""
        session, notice = self._bench.session, None
        self.touched, self.problem = True, None
        try:
            session.save(force=force)
        except CorepaintError as refusal:
            conflict = isinstance(refusal, WorkConflict)
            button = (
                ("Save mine, keep a copy of theirs", lambda: self.save(True)) if conflict else ("Try again", self.save)
            )
            try:
                place = session.save(private=True, force=True)
                notice = Notice(f"{refusal}. Meanwhile your work is saved in {place.parent}.", (button,))
            except CorepaintError:
                self.problem = str(refusal)
                notice = Notice(f"Your latest work is not saved. {refusal}. Earlier saves are unharmed.", (button,))
        self._is_beside_scan = notice is None
        self._bench.notify("save", notice)
        self.changed.emit()
        return self.problem is None

    def _retry(self, session: Session, _: Exception) -> None:
        if session is self._bench.session:
            self.save()
