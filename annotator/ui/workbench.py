"""The window's state, without widgets: the open scan, what is selected and how it is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from annotator.model.classes import LabelClass
from annotator.model.errors import CorepaintError
from annotator.session import Session
from annotator.session.features import Features
from annotator.session.method import Explanation
from annotator.session.scores import Comparison
from annotator.view.camera import Camera
from annotator.view.picture import Look, Picture
from annotator.view.stage import Stage
from annotator.view.steps import STEP, Material

SURROUNDINGS = 0.5
"""How much is shown around an object under review, in metres; up to twice that around a small one."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Whole objects or loose points, never both."""

    objects: tuple[int, ...] = ()
    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))

    def __bool__(self) -> bool:
        return bool(self.objects) or len(self.rows) > 0


@dataclass(frozen=True)
class Notice:
    """A message that stays above the view until it no longer holds."""

    text: str
    buttons: tuple[tuple[str, Callable[[], object]], ...] = ()
    grave: bool = True


@dataclass(frozen=True)
class Options:
    """What the next gesture does."""

    tool: str = "paint"
    class_id: int = 0
    brush: int = 14
    """Radius in pixels."""
    through: bool = False
    seed: int | None = None
    """The row of the first click of a split."""
    suggestion: int | None = None


class Workbench(QObject):
    opened = Signal()
    """Another scan, or the same one in another frame."""
    edited = Signal()
    """The user changed the document."""
    changed = Signal()
    """Anything that shows in the picture is different."""
    options_changed = Signal()
    camera_moved = Signal(bool)
    """With whether it is still moving."""
    said = Signal(str)
    noticed = Signal(str, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._session: Session | None = None
        self._stage: Stage | None = None
        self.look, self.options, self.selection, self.camera = Look(), Options(), Selection(), Camera()
        self.extent = (1000, 800)
        """The size of one view."""
        self.steps = ["instances"]
        """One for each view."""
        self.active_view = 0
        self._step_before = "instances"
        self.reviewing: int | None = None
        self.surroundings = True
        self.explanation: Explanation | None = None
        self.comparison: Comparison | None = None

    @property
    def is_open(self) -> bool:
        return self._session is not None

    @property
    def session(self) -> Session:
        assert self._session is not None
        return self._session

    @property
    def stage(self) -> Stage:
        assert self._stage is not None
        return self._stage

    @property
    def features(self) -> Features | None:
        """Those of the scan on show, once reading them costs no time."""
        method = self.session.method
        is_ready = method.cloud is self.stage.cloud and method.features and method.features.is_prepared
        return method.features if is_ready else None

    @property
    def label_class(self) -> LabelClass:
        """The class that the brush paints."""
        classes = self.session.classes
        return next((entry for entry in classes if entry.id == self.options.class_id), classes.classes[0])

    @property
    def targets(self) -> Selection:
        """What a command acts on: the selection, else the object under review."""
        return self.selection if self.selection or self.reviewing is None else Selection((self.reviewing,))

    @property
    def target_rows(self) -> np.ndarray:
        targets = self.targets
        return self.session.state.labels.rows_of(*targets.objects) if targets.objects else targets.rows

    def show(self, session: Session, stage: Stage) -> None:
        self._session, self._stage = session, stage
        self.selection, self.reviewing, self.explanation, self.comparison = Selection(), None, None, None
        self.look = replace(self.look, box=stage.opening_box)
        self.steps = ["instances" if step == "errors" and not session.truth else step for step in self.steps]
        self.options = replace(self.options, tool="paint", seed=None, suggestion=None)
        self.camera = Camera(yaw=stage.turn + Camera.yaw, orthographic=self.camera.orthographic)
        self.camera = self.camera.framing(self.shown_points(), self.extent)
        self.camera_moved.emit(True)  # The first frame is then a quick, coarse one.
        self.opened.emit()
        self.refresh()
        self.options_changed.emit()

    def restage(self, stage: Stage) -> None:
        """Take a better measured stage of the same cloud."""
        if stage.cloud is self.stage.cloud:
            self._stage = stage
            self.refresh()

    def edit(self, action: Callable[[Session], object], then: Selection | None = None) -> bool:
        """`apply`, but a refusal is told to the user, and gives False."""
        try:
            self.apply(action, then)
        except CorepaintError as error:
            self.say(str(error).removeprefix(f"{self.session.scan.path}: "))
            return False
        return True

    def apply(self, action: Callable[[Session], object], then: Selection | None = None) -> None:
        """Run an edit, and select `then` after it."""
        before = self.session.state
        action(self.session)
        self.selection = self.selection if then is None else then
        if self.session.state is not before:
            self.edited.emit()
        self.set_options(seed=None, suggestion=None)
        self.refresh()

    def refresh(self) -> None:
        if self.is_open:
            alive = self.session.state.labels.objects
            self.selection = replace(self.selection, objects=tuple(i for i in self.selection.objects if i in alive))
            self.changed.emit()

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.refresh()

    def set_look(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        self.refresh()

    def set_options(self, **changes: Any) -> None:
        self.options = replace(self.options, **changes)
        self.options_changed.emit()

    def set_step(self, name: str) -> None:
        self.steps[self.active_view] = name
        self.refresh()

    def toggle_colour(self) -> None:
        """Between the bare scan and the step last shown."""
        shown = self.steps[self.active_view]
        self.set_step(self._step_before if shown == "colour" else "colour")
        self._step_before = "instances" if shown == "colour" else shown

    def look_from(self, camera: Camera, moving: bool = False) -> None:
        self.camera = camera
        self.camera_moved.emit(moving)

    def say(self, text: str) -> None:
        """A passing remark."""
        self.said.emit(text[:1].upper() + text[1:])

    def notify(self, key: str, notice: Notice | None) -> None:
        self.noticed.emit(key, notice)

    def picture(self, view: int = 0) -> Picture:
        session, stage, labels = self.session, self.stage, self.session.state.labels
        material = Material(stage, session.state, self.features, self.explanation, self.comparison)
        selected, focus, around = None, frozenset[int](), None
        if self.reviewing in labels.objects:
            focus = frozenset({self.reviewing, *self.selection.objects})
            rows = labels.rows_of(*focus)
            if self.surroundings and len(own := stage.cloud.points[rows[stage.cloud.usable[rows]]]):
                margin = max(SURROUNDINGS, 2 * SURROUNDINGS - float(np.ptp(own, axis=0).max()) / 2)
                around = stage.box_around(own, margin)
        if self.selection and self.selection.objects != (self.reviewing,):
            selected = np.zeros(len(session.scan), bool)
            selected[self.target_rows] = True
        return Picture(material, STEP[self.steps[view]], self.look, selected, focus, around)

    def shown_points(self) -> np.ndarray:
        """An even sample of what is on show."""
        return self.stage.cloud.points[self.picture().sample(20_000)]
