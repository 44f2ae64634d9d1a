"""A user at the window: real mouse and key events, aimed at places in the scan."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from annotator.ui.window import Window

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 120_000
"""Milliseconds; the first analysis of a fresh checkout also compiles its loops."""


class User:
    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, Window()
        self.bench, self.canvas = self.window.bench, self.window.canvases[0]
        self.window.resize(1240, 640)
        with qtbot.waitExposed(self.window):
            self.window.show()

    @property
    def session(self):
        return self.bench.session

    @property
    def labels(self):
        return self.wait().session.state.labels

    @property
    def clicks(self):
        return self.session.state.document.clicked

    @property
    def shown(self):
        return self.canvas.picture.shows(np.arange(len(self.session.scan)))

    def open(self, path):
        self.window.library.open(path)
        return self.wait()

    def wait(self):
        self.until(lambda: not self.window.files.has() and not self.window.worker.has())
        self.canvas.settle()
        self.canvas.finish()
        return self

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def pixel(self, place, canvas=None):
        """Of a place in source coordinates; a pair is a pixel already."""
        if len(place) == 2:
            return QPoint(round(place[0]), round(place[1]))
        local = self.session.frame.to_local(np.array([place]))
        x, y, _ = self.bench.camera.project(local, (canvas or self.canvas).extent)
        return QPoint(round(float(x[0])), round(float(y[0])))

    def drag(self, *places, button=LEFT, keys=PLAIN, canvas=None):
        QApplication.processEvents()
        self.drag_on(canvas or self.canvas, [self.pixel(place, canvas) for place in places], button, keys)

    def drag_on(self, widget, pixels, button=LEFT, keys=PLAIN):
        handle, path = self.window.windowHandle(), [widget.mapTo(self.window, pixel) for pixel in pixels]
        QTest.mouseMove(handle, path[0])
        QTest.mousePress(handle, button, keys, path[0])
        for pixel in path[1:]:
            QTest.mouseMove(handle, pixel)
        QTest.mouseRelease(handle, button, keys, path[-1])

    click = drag

    def hover(self, place):
        QTest.mouseMove(self.window.windowHandle(), self.canvas.mapTo(self.window, self.pixel(place)))

    def wheel(self, place, notches):
        at, turn = QPointF(self.pixel(place)), QPoint(0, 120 * notches)
        event = QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(self.canvas, event)

    def press(self, *keys):
        for key in keys:
            self.window.activateWindow()
            self.until(self.window.isActiveWindow)
            QTest.keySequence(self.window.windowHandle(), QKeySequence(key))

    def choose(self, name):
        """A menu entry."""
        assert self.window.controls.actions[name].isEnabled()
        self.window.controls.actions[name].trigger()

    def cell(self, table, row, column, keys=PLAIN):
        index = table.model().index(row, column)
        table.scrollTo(index)
        self.drag_on(table.viewport(), [table.visualRect(index).center()], keys=keys)

    @property
    def dialog(self):
        """The newest open dialog."""
        self.until(lambda: any(dialog.isVisible() for dialog in self.window.findChildren(QDialog)))
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()][-1]

    def push(self, text, within=None):
        buttons = (within or self.dialog).findChildren(QAbstractButton)
        QTest.mouseClick(next(b for b in buttons if b.text().replace("&", "") == text and b.isVisible()), LEFT)

    def notice(self, key):
        return self.window.notices.shown.get(key, [""])[0]

    def seen(self, canvas=None):
        """The view's pixels."""
        image = (canvas or self.wait().canvas).grab().toImage()
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
        return pixels[:, : image.width(), 2::-1].astype(int)

    def leave(self):
        self.window.autosave.problem = None
        self.window.close()
        assert self.window.wait(PATIENCE / 1000)


@pytest.fixture
def arrive(qtbot):
    """Makes users, and checks that their windows leave no thread behind."""
    users = []
    QApplication.setStyle("Fusion")
    yield lambda: users.append(User(qtbot)) or users[-1]
    for user in users:
        user.leave()
        user.window.deleteLater()
    QApplication.processEvents()
    assert not [thread for thread in threading.enumerate() if thread.name == "corepaint-worker"]


@pytest.fixture
def user(arrive, room_file):
    """At the unlabelled room."""
    return arrive().open(room_file)


@pytest.fixture
def editor(arrive, labelled, room_file):
    """At the room with its true labels: chairs 1 and 2, and table 3."""
    labelled.save()
    return arrive().open(room_file)
