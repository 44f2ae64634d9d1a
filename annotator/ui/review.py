"""Review mode, and the suggested next click."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from annotator.ui import navigation, tools
from annotator.ui.computing import Computing
from annotator.ui.workbench import Selection, Workbench

_SUGGESTIONS = 12


class Review(QObject):
    """Steps through the objects that are not accepted, least confident first."""

    def __init__(self, bench: Workbench, computing: Computing) -> None:
        super().__init__(bench)
        self._bench, self._computing = bench, computing
        self._trail: list[int] = []
        """The objects looked at before this one."""
        self._accepted: frozenset[int] = frozenset()
        self._known: frozenset[int] = frozenset()
        self._tool_before = "paint"
        self._offered: list[int] = []
        """Suggestions already shown since the last edit."""
        bench.opened.connect(self._forget)
        bench.edited.connect(self._offered.clear)
        bench.edited.connect(self.follow)
        computing.labelled.connect(self.follow)

    def toggle(self) -> None:
        bench = self._bench
        if bench.reviewing is not None:
            self.leave()
        elif not bench.session.to_review():
            bench.say("Every object is accepted" if bench.session.state.labels.objects else "There are no objects yet")
        else:
            self._forget()
            self._tool_before = bench.options.tool
            bench.set_options(tool="object")
            self.forward()

    def leave(self) -> None:
        bench = self._bench
        bench.reviewing = None
        bench.set_options(tool=self._tool_before)
        bench.select(Selection())
        navigation.view_from(bench, "home")

    def forward(self) -> None:
        """To the next object; those that were skipped come round again at the end."""
        bench = self._bench
        if bench.reviewing is not None:
            self._trail.append(bench.reviewing)
        last_seen = {target: place for place, target in enumerate(self._trail)}
        if waiting := sorted(bench.session.to_review(), key=lambda target: last_seen.get(target, -1)):
            self.visit(waiting[0])
        else:
            self.leave()
            bench.say("Every object is accepted")

    def back(self) -> None:
        while self._trail:
            if (target := self._trail.pop()) in self._bench.session.state.labels.objects:
                return self.visit(target)

    def visit(self, target: int) -> None:
        bench, state = self._bench, self._bench.session.state
        self._accepted, self._known = state.document.accepted, frozenset(state.labels.objects)
        bench.reviewing = target
        bench.select(Selection())
        navigation.turn_to(bench, state.labels.rows_of(target))

    def follow(self) -> None:
        """Move on from an object that was accepted or is gone, and go back to one whose acceptance was undone."""
        bench, state = self._bench, self._bench.session.state
        if bench.reviewing is None:
            return
        before, self._accepted = self._accepted, state.document.accepted
        known, self._known = self._known, frozenset(state.labels.objects)
        returned = (before - self._accepted) & self._known or (self._known - known) & set(self._trail[-1:])
        if len(returned) == 1 and bench.reviewing not in returned:
            self.visit(min(returned))
        elif bench.reviewing not in self._known or bench.reviewing in self._accepted - before:
            self.forward()

    def suggest(self) -> None:
        session = self._bench.session
        find = partial(session.method.suggest, session.state, _SUGGESTIONS)
        self._computing.submit("suggestion", "Looking for the best place to click", find, self._go_to)

    def _go_to(self, rows: np.ndarray) -> None:
        """Pressing the key again, without clicking, moves on to the next best place."""
        bench = self._bench
        if bench.reviewing is not None:
            self.leave()
        rows = rows[bench.session.state.visible(rows)]
        if not len(rows):
            return bench.say("There is no place left where a click would clearly help")
        shown = dict(zip(rows.tolist(), bench.picture().shows(rows), strict=True))
        row = min(rows.tolist(), key=lambda row: (self._offered.count(row), not shown[row]))
        self._offered.append(row)
        if not shown[row] or navigation.storeys(bench):
            navigation.uncover(bench, row)
        tools.take_up(bench, "paint")
        place = bench.stage.cloud.points[row]
        navigation.turn_to(bench, bench.stage.cloud.grid.within(place - 0.07, place + 0.07), least_distance=3.5)
        bench.set_options(suggestion=row)
        bench.say("Choose this point's class and click in the ring, or press J for another place")

    def _forget(self) -> None:
        self._trail.clear()
        self._offered.clear()
