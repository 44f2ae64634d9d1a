"""Opening scans and folders: the queue, the lock, recent files and the next scan prepared ahead."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.io import SCAN_SUFFIXES, find_scans
from annotator.io.work_format import WorkError
from annotator.io.work_places import ScanLock, find_work, folder_model, is_example
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError
from annotator.model.frame import FrameError
from annotator.session import Session
from annotator.session.folder import Standing, opening_classes
from annotator.session.method import Method
from annotator.ui import dialogs
from annotator.ui.autosave import Autosave
from annotator.ui.workbench import Notice, Workbench
from annotator.ui.worker import Job, Worker, in_words
from annotator.view.stage import Stage
from ml.card import CARD
from ml.inputs import Progress

_MOST_RECENT = 10
_WELCOME = (
    "This is an example room. Choose a class on the left and click once on each object, wall and floor: "
    "the labels spread by themselves. Then review the objects and export."
)


@dataclass(frozen=True)
class Launch:
    """How scans are opened."""

    classes: str | Path | ClassList | None = None
    model: Path | None = None
    device: str = "auto"
    units: str | None = None
    up: str | None = None

    def open(self, path: Path, fresh: bool = False) -> Session:
        """Saved labels stay as they are until the next edit, whichever model is in use."""
        model, is_new = self.model_for(path), fresh or not find_work(path)
        session = Session.open(
            path,
            self.classes,
            model=model if is_new else None,
            device=self.device,
            fresh=fresh,
            units=self.units,
            up=self.up,
        )
        if model and not is_new:
            session.use_model(model)
        return session

    def model_for(self, scan: Path) -> Path | None:
        """The chosen model, else the one learnt from the scan's folder."""
        learnt = folder_model(scan.parent)
        return self.model or (learnt if (learnt / CARD).is_file() else None)


class Library(QObject):
    changed = Signal()
    """The queue or the recent files are different."""

    def __init__(
        self,
        window: QWidget,
        bench: Workbench,
        autosave: Autosave,
        files: Worker,
        method: Worker,
        settings: QSettings,
        launch: Launch,
    ) -> None:
        super().__init__(window)
        self._window, self._bench, self._autosave, self._settings = window, bench, autosave, settings
        self._files, self._method = files, method
        self.launch = launch
        self.queue: dict[Path, Standing] = {}
        """The scans of the open folder; empty for a single scan."""
        self._lock: ScanLock | None = None
        self._next_lock: ScanLock | None = None
        self._prepared: Method | None = None
        autosave.changed.connect(self._note_saved)

    @property
    def current(self) -> Path | None:
        return self._bench.session.scan.path if self._bench.is_open else None

    @property
    def recent(self) -> list[Path]:
        stored: Any = self._settings.value("recent", [], list)
        return [Path(entry) for entry in stored]

    @property
    def queue_launch(self) -> Launch:
        """How the folder's other scans are opened: with the class list that is on screen."""
        return replace(self.launch, classes=self._bench.session.classes) if self.current in self.queue else self.launch

    def choose_scan(self) -> None:
        kinds = f"Scans ({' '.join(f'*{suffix}' for suffix in SCAN_SUFFIXES)});;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Open a scan", self.last_folder(), kinds)[0]:
            self.open(Path(name))

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of scans", self.last_folder()):
            self.open(Path(name))

    def last_folder(self) -> str:
        return str(next((path if path.is_dir() else path.parent for path in self.recent), Path.cwd()))

    def open(self, path: Path) -> None:
        """A scan or a folder."""
        self.when_saved(partial(self._open, path.absolute()))

    def when_saved(self, go_on: Callable[[], object]) -> None:
        """Go on at once, unless that would drop work which could not be saved."""
        if self._autosave.problem is None or self._autosave.save():
            go_on()
        else:
            text = f"{self._autosave.problem}\n\nFree some space or export the scan first."
            dialogs.tell(self._window, "Your latest work is not saved", text, ("Discard it", go_on))

    def step(self, direction: int) -> None:
        paths = list(self.queue)
        place = paths.index(self.current) if self.current in self.queue else -1
        self.open(paths[(place + direction) % len(paths)])

    def save_and_next(self) -> None:
        self._bench.edit(Session.mark_done)
        if upcoming := self._upcoming():
            self.open(upcoming)
        else:
            self._bench.say("No other scan of this folder is waiting")

    def close(self) -> None:
        for lock in (self._lock, self._next_lock):
            if lock:
                lock.release()
        self._lock = self._next_lock = None

    def change_model(self, model: Path | None) -> None:
        """For the scans that are opened from now on."""
        self.launch, self._prepared = replace(self.launch, model=model), None
        self._prepare_next()

    def abandon_opening(self) -> None:
        self._files.cancel("open")
        if self._next_lock:
            self._next_lock.release()
            self._next_lock = None

    def _open(self, path: Path) -> None:
        self.abandon_opening()
        if path.is_dir() and path not in self.queue:
            survey = partial(_survey, path, self.launch)
            self._files.submit(Job("open", f"Reading {path.name}", survey, self._show_queue, self._refuse))
        elif path in self.queue:
            self._load(path, self.queue_launch, self.queue)
        else:
            self._load(path, self.launch, {})

    def _show_queue(self, found: tuple[dict[Path, Standing], Launch]) -> None:
        self.queue, launch = found
        self.changed.emit()
        first = next((path for path, entry in self.queue.items() if entry.is_waiting), next(iter(self.queue)))
        if self.current in self.queue:
            self._bench.session.share_classes()
            self._remember(first.parent)
            self._prepare_next()
        else:
            self._load(first, launch, self.queue)

    def _load(self, path: Path, launch: Launch, queue: dict[Path, Standing], fresh: bool = False) -> None:
        if self.current and path.resolve() == self.current.resolve():
            return

        def failed(error: Exception) -> None:
            self.abandon_opening()
            if path in self.queue:
                self.queue[path] = replace(self.queue[path], troubled=True)
                self.changed.emit()
            if isinstance(error, FrameError):
                dialogs.ask_frame(
                    self._window,
                    str(error),
                    "m",
                    "z",
                    lambda units, up: self._load(path, replace(launch, units=units, up=up), queue, fresh),
                )
            elif isinstance(error, WorkError) and find_work(path) and not fresh:
                text = f"{error}\n\nIf you start afresh, a copy of that file is kept beside it."
                offer = "Start afresh", partial(self._load, path, launch, queue, True)
                dialogs.tell(self._window, "The saved work cannot be opened", text, offer)
            else:
                self._refuse(error)

        try:
            self._next_lock = ScanLock(path)
        except CorepaintError as error:
            return failed(error)
        read = partial(_read, path, launch, fresh, bool(queue), self._prepared)
        self._files.submit(Job("open", f"Opening {path.name}", read, partial(self._show, queue), failed))

    def _show(self, queue: dict[Path, Standing], opened: tuple[Session, Stage]) -> None:
        session, stage = opened
        if self._lock:
            self._lock.release()
        self._lock, self._next_lock, self._prepared, self.queue = self._next_lock, None, None, queue
        self._autosave.reset()
        self._bench.show(session, stage)
        path = session.scan.path
        if path in queue:
            queue[path] = replace(Standing.of(path), troubled=False)
        welcome = [_WELCOME] if is_example(path) and not len(session.state.document.clicked) else []
        self._bench.notify(
            "opening", Notice(" ".join(notes), grave=False) if (notes := welcome + session.notes) else None
        )
        if not is_example(path):
            self._remember(path.parent if queue else path)
        self.changed.emit()
        self._prepare_next()

    def _refuse(self, error: Exception) -> None:
        dialogs.tell(self._window, "That cannot be opened", in_words(error))

    def _remember(self, path: Path) -> None:
        self._settings.setValue("recent", [str(entry) for entry in dict.fromkeys([path, *self.recent])][:_MOST_RECENT])

    def _upcoming(self) -> Path | None:
        """The next scan that is not done, coming round to the start of the queue."""
        paths = list(self.queue)
        place = paths.index(self.current) if self.current in self.queue else 0
        return next((path for path in paths[place + 1 :] + paths[:place] if self.queue[path].is_waiting), None)

    def _prepare_next(self) -> None:
        self._method.cancel("prepare")
        if upcoming := self._upcoming():
            prepare = partial(_prepare, upcoming, self.queue_launch)
            # A scan that fails here is reported when the user opens it.
            self._method.submit(
                Job("prepare", "", prepare, partial(setattr, self, "_prepared"), lambda _: None, "idle")
            )

    def _note_saved(self) -> None:
        if self.current in self.queue and self._autosave.touched:
            self.queue[self.current] = Standing.of(self.current)
            self.changed.emit()


def _survey(folder: Path, launch: Launch, progress: Progress) -> tuple[dict[Path, Standing], Launch]:
    queue, paths = {}, find_scans(folder)
    if not paths:
        raise CorepaintError(f"{folder}: there are no scans in this folder")
    for place, path in enumerate(paths):
        progress(place / len(paths), f"Reading {folder.name}")
        queue[path] = Standing.of(path)
    return queue, replace(launch, classes=launch.classes or opening_classes(folder, queue.values()))


def _read(
    path: Path, launch: Launch, fresh: bool, in_folder: bool, prepared: Method | None, progress: Progress
) -> tuple[Session, Stage]:
    session = launch.open(path, fresh)
    progress(0.7, f"Opening {path.name}")
    if in_folder:
        session.share_classes()
    if prepared:
        session.reuse(prepared)
    _ = session.method.cloud.grid, session.state.labels.objects  # The window's thread would wait for them.
    return session, Stage.of(session.method.cloud)


def _prepare(path: Path, launch: Launch, progress: Progress) -> Method:
    method = launch.open(path).method
    method.analyse(progress).prepare()
    return method
