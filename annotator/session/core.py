"""One open scan."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import resources
from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from annotator.io.export import export
from annotator.io.work import WorkFile
from annotator.io.work_folder import SharedClasses, read_shared, write_shared
from annotator.model import class_changes
from annotator.model.classes import ClassList
from annotator.model.document import State
from annotator.model.edits import without_lost_objects
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame, infer_frame
from annotator.model.history import History
from annotator.model.labels import LabelledObject, Labels
from annotator.model.layers import drop_spare_memory
from annotator.model.result import Result
from annotator.model.scan import Scan
from annotator.session import fields, opening
from annotator.session.cloud import Cloud
from annotator.session.editing import Editing
from annotator.session.method import Method, settings_of, taught_classes
from annotator.session.scores import Comparison, Truth
from ml.inputs import Progress, Settings, silent


class Session(Editing):
    """A scan, what the user did to it, and the labels that follow. See docs/api.md.

    Edits are cheap. The method runs when `result` asks for it; a window runs `method.predict` in another thread
    instead, and hands the labels to `adopt`.
    """

    def __init__(self, method: Method, state: State, work: WorkFile, shared: SharedClasses | None) -> None:
        self.scan: Scan = method.cloud.scan
        self.state = state
        self.history = History()
        self.work = work
        self.truth: Truth | None = None
        self.notes: list[str] = []
        """What the user should know about how the scan was opened."""
        self.shares_classes = shared is not None
        """Saving also saves changes of the class list for the whole folder."""
        self._shared = shared
        self._method = method

    @classmethod
    def open(
        cls,
        path: str | Path,
        classes: str | Path | ClassList | None = None,
        *,
        clicks: str | Path | None = None,
        semantic_field: str | None = None,
        model: str | Path | None = None,
        device: str = "auto",
        settings: Settings | None = None,
        units: str | None = None,
        up: str | None = None,
        fresh: bool = False,
    ) -> "Session":
        """Open a scan with its saved work, else with the click list beside it. Nothing is written.

        `clicks`, `semantic_field` and `fresh` pass over the saved work; a later `save` keeps a copy of it.
        """
        scan = read_scan(Path(path))
        work, shared = WorkFile(scan), read_shared(scan.path.parent)
        own_labels = clicks is not None or semantic_field is not None
        taught = None if model is None else taught_classes(Path(model))
        saved = None if fresh or own_labels else work
        cloud, state, restored = opening.first_state(scan, saved, shared, units, up, taught)
        notes: list[str] = []
        if classes is not None:
            chosen = classes if isinstance(classes, ClassList) else read_classes(classes)
            state = class_changes.switched(state, chosen)
        if semantic_field is not None:
            state = fields.loaded(scan, state.document, semantic_field, None, None)
        if clicks is not None:
            state = opening.with_clicks(cloud, state, Path(clicks))
        if not restored and not own_labels:
            state = opening.with_default_labels(cloud, state, notes)
        if settings is not None:
            state = _configured(state, settings)
        if taught and not own_labels:
            state = _with_prediction(state)
        if model is not None and not state.document.done:
            state = replace(state, stale=True)
        session = cls(Method(cloud, Path(model or resources.MODEL), device), state, work, shared)
        session.notes = notes
        if shared and classes is not None:
            session._shared = session._class_list()
        return session

    @property
    def method(self) -> Method:
        """The method for the present units and up axis, which undo can change."""
        document, method = self.state.document, self._method
        if (document.units, document.up) != (method.cloud.frame.units, method.cloud.frame.up):
            cloud = Cloud(self.scan, infer_frame(self.scan, document.units, document.up))
            self._method = Method(cloud, method.model, method.device)
        return self._method

    @property
    def frame(self) -> Frame:
        return self.method.cloud.frame

    @property
    def settings(self) -> Settings:
        return settings_of(self.state.document)

    @property
    def has_labels(self) -> bool:
        """Whether anything was clicked, loaded or corrected."""
        return bool(class_changes.used_classes(self.state))

    def snapshot(self) -> "Session":
        """This session as it is now, without its history, for another thread to export."""
        return Session(self.method, self.state, self.work, self._shared)

    def labels(self, progress: Progress = silent) -> Labels:
        """The labels for everything done so far."""
        if self.state.stale:
            self.adopt(self.state, self.method.predict(self.state, progress))
        return self.state.labels

    def result(self, progress: Progress = silent) -> Result:
        """`labels`, with supervoxels and normals."""
        return result_of(self.labels(progress), self.method)

    def adopt(self, state: State, labels: Labels) -> bool:
        """Take labels that were computed for `state`, unless the session has moved on."""
        if state is not self.state:
            return False
        self.state = without_lost_objects(State(state.document, labels, stale=False))
        return True

    def objects(self) -> list[LabelledObject]:
        return list(self.labels().objects.values())

    def to_review(self) -> list[int]:
        """The objects on show that are not yet accepted, least confident first."""
        waiting = (o for o in self.state.labels.objects.values() if o.id not in self.state.document.accepted)
        return [entry.id for entry in sorted(waiting, key=lambda entry: (entry.confidence, entry.id))]

    def suggest(self, count: int = 1) -> np.ndarray:
        """Rows where the next click should help most, best first."""
        return self.method.suggest(self.state, count)

    def configure(self, *, amend: bool = False, **changes: Any) -> None:
        """Change fields of `settings`. With `amend`, the change joins the last one in the history."""
        self._edit("Change settings", _configured(self.state, replace(self.settings, **changes)), amend)

    def set_frame(self, units: str | None = None, up: str | None = None) -> None:
        """Correct the units or the up axis. Clicks and corrections stay on their points."""
        frame = infer_frame(self.scan, units or self.frame.units, up or self.frame.up)
        if (frame.units, frame.up) != (self.frame.units, self.frame.up):
            document = replace(self.state.document, units=frame.units, up=frame.up)
            self._edit("Change units or up axis", State(document, self.state.labels, stale=True))

    def use_model(self, model: str | Path) -> None:
        """Use another model from the next click or `recompute` on. A trained one labels a blank scan at once."""
        self._method = Method(self.method.cloud, Path(model), self.method.device)
        if taught_classes(Path(model)):
            self._edit("Predict", _with_prediction(self.state))

    def reuse(self, prepared: Method) -> None:
        """Take over an analysis that was made ahead of time, if it is of these very points."""
        ours, theirs = self.method.cloud, prepared.cloud
        if (
            (prepared.model, prepared.device) == (self.method.model, self.method.device)
            and (ours.frame.units, ours.frame.up) == (theirs.frame.units, theirs.frame.up)
            and np.array_equal(ours.scan.xyz, theirs.scan.xyz, equal_nan=True)
            and np.array_equal(ours.scan.rgb, theirs.scan.rgb)  # type: ignore[arg-type]
        ):
            self._method = prepared

    def share_classes(self) -> None:
        """From now on, saving makes this scan's class list that of its whole folder."""
        self.shares_classes, self._shared = True, read_shared(self.scan.path.parent)

    def recompute(self) -> None:
        """Run the method again. Corrections and accepted objects stay."""
        self._edit("Recompute", replace(self.state, stale=True))

    def load_labels(self, semantic: str, instance: str | None = None, confidence: str | None = None) -> None:
        """Start again from labels in the scan's fields. Ids that the class list lacks become new classes."""
        document = fields.with_unnamed_classes(self.scan, self.state.document, semantic)
        self._edit("Load labels", fields.loaded(self.scan, document, semantic, instance, confidence))

    def load_truth(self, semantic: str, instance: str | None = None, path: str | Path | None = None) -> None:
        """Score against fields of this scan, or of another file with the same points in the same order."""
        source = self.scan if path is None else read_scan(Path(path))
        self.truth = fields.truth_in(source, semantic, instance, len(self.scan))

    def compare(self) -> Comparison:
        """Scores and each point's verdict against the ground truth."""
        if self.truth is None:
            raise CorepaintError(f"{self.scan.path}: no ground truth is loaded")
        return self.truth.compare(self.labels(), self.classes)

    def save(self, *, private: bool = False, force: bool = False) -> Path:
        """Save beside the scan, or in the user's data folder if `private`. Returns the file.

        If another program has saved since, this refuses, unless `force`, which keeps a copy of that work.
        """
        if self.shares_classes and not private and self._class_list() != self._shared:
            write_shared(self.scan.path.parent, self._class_list())
            self._shared = self._class_list()
        return self.work.write(self.state, private, force)

    def export(
        self, path: str | Path, format: str | None = None, split: str = "train", progress: Progress = silent
    ) -> list[str]:
        """Write the labelled scan, or add it to the `split` of a dataset. Returns notes for the user."""
        result = self.result(progress)
        drop_spare_memory()  # A building's export needs it more.
        return export(Path(path), self.scan, self.frame, self.classes, result, format, split)

    def _class_list(self) -> SharedClasses:
        return SharedClasses(self.classes, self.state.document.former)


def result_of(labels: Labels, method: Method) -> Result:
    return _LazyResult(labels, method)


class _LazyResult(Result):
    """Saved labels need no model, so the analysis runs only if supervoxels or normals are asked for."""

    _method: Method

    def __init__(self, labels: Labels, method: Method) -> None:
        arrays = (np.ascontiguousarray(array) for array in labels.arrays().values())  # A uniform one has no memory.
        vars(self).update(Labels(*arrays).arrays(), _method=method)

    @cached_property
    def supervoxel(self) -> np.ndarray:
        return self._method.analyse().supervoxel

    @cached_property
    def normal(self) -> np.ndarray:
        return self._method.analyse().normal()


def _with_prediction(state: State) -> State:
    """A scan without labels starts from the model's guess."""
    if state.document.done or class_changes.used_classes(state):
        return state
    return _configured(state, replace(settings_of(state.document), guess=True))


def _configured(state: State, settings: Settings) -> State:
    valid = settings.epsilon > 0 and settings.radius > 0 and settings.core_threshold in range(5)
    if not valid or settings.method not in ("aoia", "bfs"):
        raise CorepaintError("epsilon and radius must be positive, the core threshold 0 to 4, the method aoia or bfs")
    if settings == settings_of(state.document):
        return state
    defaults = asdict(Settings())
    changed = {name: np.asarray(value).item() for name, value in asdict(settings).items() if value != defaults[name]}
    return State(replace(state.document, settings=changed), state.labels, stale=True)
