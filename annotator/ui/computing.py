"""Keeps what the window shows up to date, by running the method in the background."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from annotator.io.work import WorkFile
from annotator.model.document import State
from annotator.model.labels import Labels
from annotator.session.method import Method
from annotator.ui.preload import import_method, import_scipy
from annotator.ui.workbench import Notice, Workbench
from annotator.ui.worker import Job, Worker, in_words
from annotator.view.stage import Stage
from annotator.view.steps import STEP
from ml.inputs import Progress

_KEYS = ("stage", "analysis", "labels", "explanation", "comparison", "suggestion")


class Computing(QObject):
    labelled = Signal()
    """The session has new labels."""

    def __init__(self, bench: Workbench, worker: Worker, files: Worker) -> None:
        super().__init__(bench)
        self._bench, self._worker, self._files = bench, worker, files
        self._asked: dict[str, tuple[object, ...]] = {}
        """For each kind of job, the things that it last ran on."""
        self._halted = False
        bench.opened.connect(self._restart)
        bench.edited.connect(self._resume)
        bench.changed.connect(self._catch_up)

    def halt(self, notice: Notice | None = None) -> None:
        """Stop until the next edit, or until the user asks again."""
        self._halted = True
        self._worker.cancel(*_KEYS)
        self._bench.notify(
            "method", notice or Notice("Updating the labels was cancelled.", (("Resume", self.retry),), False)
        )

    def retry(self) -> None:
        self._resume()
        self._bench.refresh()

    def submit(self, key: str, title: str, run: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        self._worker.submit(Job(key, title, run, done, partial(self._failed, title)))

    def _restart(self) -> None:
        self._worker.cancel(*_KEYS)
        self._asked.clear()
        self._resume()
        stage, session = self._bench.stage, self._bench.session
        ready = partial(session.work.get_ready, session.state)
        self._files.submit(Job("ready", "", lambda _: ready(), lambda _: None, lambda _: None, "idle"))
        # Without this, points are simply all drawn at one size.
        self._files.submit(Job("measure", "", partial(_measure, stage), self._bench.restage, lambda _: None, "idle"))

    def _resume(self) -> None:
        if self._halted:
            self._halted = False
            self._asked.clear()
            self._bench.notify("method", None)

    def _failed(self, title: str, error: Exception) -> None:
        self.halt(Notice(f"{title} failed: {in_words(error)}. Your work is unharmed.", (("Try again", self.retry),)))

    def _is_new(self, key: str, *inputs: object) -> bool:
        old, self._asked[key] = self._asked.get(key), inputs
        return old is None or any(a is not b for a, b in zip(old, inputs, strict=True))

    def _catch_up(self) -> None:
        if self._halted and self._asked.get("analysis", ()) not in ((), (self._bench.session.method,)):
            self._resume()  # What failed was another model.
        if self._halted:
            return
        bench, session = self._bench, self._bench.session
        method, state, document = session.method, session.state, session.state.document
        if method.cloud is not bench.stage.cloud:
            if self._is_new("stage", method.cloud):
                self.submit("stage", "Turning the scan", lambda _: Stage.of(method.cloud), partial(bench.show, session))
            return
        self._worker.cancel("stage")
        self._asked.pop("stage", None)
        if self._is_new("analysis", method):
            self.submit("analysis", "Analysing the scan", partial(_analyse, method), lambda _: bench.refresh())
        if self._is_new("labels", method, state):
            self._worker.cancel("labels", "suggestion")
            if state.stale:
                predict = partial(_predict, method, session.work, state)
                self.submit("labels", "Updating the labels", predict, partial(self._adopt, state))
        if state.stale:
            return
        if not any(STEP[name].needs == "explanation" for name in bench.steps):
            bench.explanation = None
            self._asked.pop("explanation", None)
        elif self._is_new("explanation", method, state.labels.semantic, document.settings, document.classes):
            self.submit("explanation", "Clustering", partial(method.explain, state), partial(self._keep, "explanation"))
        if (truth := session.truth) and self._is_new("comparison", truth, state.labels, document.classes):
            scoring = partial(truth.compare, state.labels, document.classes)
            self.submit("comparison", "Scoring", lambda _: scoring(), partial(self._keep, "comparison"))

    def _adopt(self, state: State, labels: Labels) -> None:
        if self._bench.session.adopt(state, labels):
            self.labelled.emit()
            self._bench.refresh()

    def _keep(self, name: str, value: object) -> None:
        setattr(self._bench, name, value)
        self._bench.refresh()


def _measure(stage: Stage, _: Progress) -> Stage:
    import_scipy()
    return stage.measured()


def _analyse(method: Method, progress: Progress) -> None:
    progress(0.0, "Loading the model")
    import_method()
    method.analyse(progress).prepare()


def _predict(method: Method, work: WorkFile, state: State, progress: Progress) -> Labels:
    labels = method.predict(state, progress)
    work.prepare(labels.arrays())
    _ = labels.objects  # Counting them is slow only in a building, but there it must not hold up the window.
    return labels
