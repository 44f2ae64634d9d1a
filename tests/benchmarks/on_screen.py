"""Our window, or a bare pyvistaqt one, in a process of its own. It prints its times as JSON, and needs a display."""

import json
import os
import sys
import time
from itertools import pairwise
from pathlib import Path

START = time.perf_counter()
FRAMES = 8


def bare(path, _):
    import pyvista
    from PySide6.QtWidgets import QApplication
    from pyvistaqt import QtInteractor

    app = QApplication([])
    plotter = QtInteractor(auto_update=False, multi_samples=0)
    plotter.resize(900, 750)
    plotter.add_mesh(pyvista.read(path), scalars="RGB", rgb=True, style="points")
    drawn = []
    plotter.renderer.AddObserver("EndEvent", lambda *_: drawn.append(True))
    plotter.show()

    def frame():
        drawn.clear()
        plotter.camera.azimuth += 3
        plotter.update()
        while not drawn:
            app.processEvents()
        app.processEvents()

    frame()
    return {"shown": time.perf_counter() - START, "frame": _median(frame, 3)}


def ours(path, job):
    from PySide6.QtCore import QPoint, Qt, QTimer
    from PySide6.QtTest import QTest

    from annotator.ui.app import open_window
    from annotator.ui.library import Launch

    app, window = open_window(path, Launch("scannet"))
    canvas, handle = window.canvases[0], window.windowHandle()

    def wait(condition):
        while not condition():
            app.processEvents()
            time.sleep(0.001)

    def is_idle():
        return not window.files.has() and not window.worker.has()

    wait(lambda: canvas.picture and canvas.is_drawn)
    figures, ticks = {"shown": time.perf_counter() - START}, []
    if job == "shown":
        return figures
    timer = QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    wait(is_idle)
    figures["labelled"] = time.perf_counter() - START
    figures["stall"] = max(b - a for a, b in pairwise(ticks))
    middle, steps = canvas.mapTo(window, canvas.rect().center()), iter(range(1, 1000))

    def click():
        QTest.mouseClick(handle, Qt.MouseButton.LeftButton, pos=middle + QPoint(9 * next(steps) - 40, 0))
        wait(lambda: is_idle() and canvas.is_drawn)

    def frame():
        QTest.mouseMove(handle, middle + QPoint(8 * next(steps), 0))
        wait(lambda: canvas.is_drawn)

    figures["click"] = _median(click, FRAMES)
    QTest.mousePress(handle, Qt.MouseButton.RightButton, pos=middle)
    return figures | {"frame": _median(frame, FRAMES)}


def _median(call, rounds):
    from tests.benchmarks.timing import in_turn

    return float(in_turn(rounds, call)[0])


if __name__ == "__main__":
    print(json.dumps((bare if sys.argv[2] == "bare" else ours)(Path(sys.argv[1]), sys.argv[2])), flush=True)
    os._exit(0)
