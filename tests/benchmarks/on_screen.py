"""Our window, or a bare pyvistaqt one, in a process of its own. It prints its times as JSON, and needs a display."""

import json
import os
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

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
    """Starts as `corepaint SCAN` does, and takes the place of the event loop."""
    from annotator import cli
    from annotator.cli import window

    def run(args):
        from annotator.ui.app import open_window
        from annotator.ui.library import Launch

        _end(_use(*open_window(args.scan, Launch(args.classes)), job))

    window.run, sys.argv[1:] = run, [str(path), "--classes", "scannet"]
    cli.main()


def _use(app, window, job):
    from PySide6.QtCore import QPoint, Qt, QTimer
    from PySide6.QtTest import QTest

    from tests.benchmarks.timing import peak_gigabytes, seconds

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
    wait(lambda: is_idle() and canvas.is_drawn and not canvas.moving)
    figures["labelled"] = time.perf_counter() - START
    figures["stall"] = max(b - a for a, b in pairwise(ticks))
    ticks.clear()
    middle, steps = canvas.mapTo(window, canvas.rect().center()), iter(range(1, 1000))

    def click():
        QTest.mouseClick(handle, Qt.MouseButton.LeftButton, pos=middle + QPoint(9 * next(steps) - 40, 0))
        wait(lambda: is_idle() and canvas.is_drawn)

    def frame():
        QTest.mouseMove(handle, middle + QPoint(8 * next(steps), 0))
        wait(lambda: canvas.is_drawn)

    figures["click"] = _median(click, FRAMES)
    figures["click stall"] = max(b - a for a, b in pairwise(ticks))
    QTest.mousePress(handle, Qt.MouseButton.RightButton, pos=middle)
    figures["frame"] = _median(frame, FRAMES)
    QTest.mouseRelease(handle, Qt.MouseButton.RightButton, pos=middle)
    figures["sharp"] = seconds(lambda: wait(lambda: canvas.is_drawn and not canvas.moving))
    with TemporaryDirectory() as folder:
        window.bench.session.export(Path(folder, "labelled.ply"))
    return figures | {"GB": peak_gigabytes()}


def _end(figures):
    print(json.dumps(figures), flush=True)
    os._exit(0)


def _median(call, rounds):
    from tests.benchmarks.timing import in_turn

    return float(in_turn(rounds, call)[0])


if __name__ == "__main__":
    _end((bare if sys.argv[2] == "bare" else ours)(Path(sys.argv[1]), sys.argv[2]))
