"""A background thread that runs one job at a time and reports to the GUI thread."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from PySide6.QtCore import QObject, Qt, Signal

from annotator.model.errors import CorepaintError, one_line
from ml.inputs import MethodError, Progress


class Cancelled(Exception):
    """Raised inside a job by its progress callback."""


@dataclass(eq=False)
class Job:
    key: str
    """A new job replaces a waiting one with the same key, and cancels a running one."""
    title: str
    run: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    urgency: Literal["idle", "normal", "binding"] = "normal"
    """An idle job gives way to any other and starts again later. A binding one is finished even on closing."""
    cancelled: bool = False


def in_words(error: BaseException) -> str:
    """What to tell the user about an exception."""
    if isinstance(error, CorepaintError | MethodError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the computer ran out of memory"
    logging.getLogger("corepaint").error("Unexpected error", exc_info=error)
    return f"something unexpected went wrong ({type(error).__name__}: {one_line(error)})"


class Worker(QObject):
    changed = Signal()
    """`status` may be different."""
    _call = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: list[Job] = []
        self._unfinished: list[Job] = []
        """Submitted and not yet reported; only the GUI thread touches it."""
        self._progress: tuple[Job | None, float, str] = (None, 0.0, "")
        self._wake = threading.Condition()
        self._stopping = False
        self._call.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._serve, name="corepaint-worker", daemon=True)
        self._thread.start()

    @property
    def status(self) -> tuple[float, str] | None:
        """The share done and a few words, while the user is waiting for something."""
        awaited = [job for job in self._unfinished if job.urgency != "idle"]
        job, share, step = self._progress
        return None if not awaited else (share, step) if job in awaited else (0.0, awaited[0].title)

    def has(self, key: str | None = None) -> bool:
        return any(key in (None, job.key) for job in self._unfinished)

    def submit(self, job: Job) -> None:
        self.cancel(job.key)
        with self._wake:
            self._waiting.append(job)
            self._wake.notify()
        self._unfinished.append(job)
        self.changed.emit()

    def cancel(self, *keys: str) -> None:
        """Cancel these jobs, or all but the binding ones. They never report."""
        for job in self._unfinished:
            job.cancelled = job.key in keys if keys else job.urgency != "binding"
        self._unfinished = [job for job in self._unfinished if not job.cancelled]
        self.changed.emit()

    def stop(self) -> None:
        self.cancel()
        with self._wake:
            self._stopping = True
            self._wake.notify()

    def wait(self, seconds: float | None = None) -> bool:
        """After `stop`: whether the thread ended in time. Binding jobs get all the time that they need."""
        self._thread.join(None if self._unfinished else seconds)
        return not self._thread.is_alive()

    def _serve(self) -> None:
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        """A call of its own, so that nothing of a finished job, such as a building's old labels, is held on to."""
        if not (job := self._next()):
            return False
        try:
            self._report(job, 0.0, job.title)
            report = partial(job.done, job.run(partial(self._report, job)))
        except Cancelled:
            with self._wake:
                self._waiting.append(job)
            return True
        except Exception as error:
            report = partial(job.failed, error)
        self._call.emit(partial(self._finish, job, report))
        return True

    def _next(self) -> Job | None:
        with self._wake:
            while True:
                self._waiting = sorted((j for j in self._waiting if not j.cancelled), key=lambda j: j.urgency == "idle")
                if self._waiting:
                    return self._waiting.pop(0)
                if self._stopping:
                    return None
                self._wake.wait()

    def _report(self, job: Job, share: float, step: str) -> None:
        pressed = job.urgency == "idle" and any(j.urgency != "idle" and not j.cancelled for j in tuple(self._waiting))
        if job.cancelled or pressed:
            raise Cancelled
        self._progress = job, share, step
        self._call.emit(self.changed.emit)

    def _deliver(self, call: Callable[[], None]) -> None:
        if not self._stopping:
            call()

    def _finish(self, job: Job, report: Callable[[], object]) -> None:
        self._progress = None, 0.0, ""
        if not job.cancelled:
            self._unfinished.remove(job)
            report()
            self.changed.emit()
