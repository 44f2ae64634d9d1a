"""Makes the pictures in this folder from the example scan and its click list. From the project's root:

xvfb-run -a -s "-screen 0 2400x1500x24" python docs/images/make.py
"""

import os
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QApplication

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))

import resources  # noqa: E402
from annotator.ui import navigation  # noqa: E402
from annotator.ui.window import Window  # noqa: E402
from annotator.view.sheet import draw_sheet  # noqa: E402

YAW, PITCH, SLICE = 14, 58, 1.85
"""The view of the whole room: degrees from its walls, degrees above the horizon, and metres of height shown."""


def settle(window: Window) -> None:
    """Sleeping lets the background threads run, which QTest.qWait does not."""
    quiet = 0
    while quiet < 50:
        QApplication.processEvents()
        time.sleep(0.02)
        quiet = 0 if window.files.has() or window.worker.has() else quiet + 1


def save(window: Window, name: str, width: int) -> None:
    settle(window)
    picture = Image.fromqpixmap(window.grab()).convert("RGB")
    picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.save(HERE / name, optimize=True)


def overview(window: Window) -> None:
    settle(window)
    bench = window.bench
    x, y, (floor, _) = bench.stage.bounds
    bench.set_look(box=(x, y, (floor, floor + SLICE)))
    labels, camera = bench.session.state.labels, replace(bench.camera, yaw=bench.stage.turn + YAW, pitch=PITCH)
    furnished = bench.stage.cloud.points[bench.picture().shows(np.arange(len(labels.instance))) & (labels.instance > 0)]
    bench.look_from(camera.framing(furnished, bench.extent, margin=1.08))


def make(scratch: Path) -> None:
    os.environ.update(COREPAINT_HOME=str(scratch / "home"), QT_SCALE_FACTOR="1.5")
    for name in ("example", "example 2", "example 3", "example 4"):
        shutil.copy(resources.EXAMPLE, scratch / f"{name}.ply")
    for name in ("example", "example 2"):
        shutil.copy(ROOT / "tests" / "data" / "example-clicks.csv", scratch / f"{name}.clicks.csv")
    QApplication([]).setStyle("Fusion")
    window = Window()
    window.set_theme("dark")
    window.toggle_hints()
    window.resize(1440, 860)
    window.reset_layout()
    window.show()
    bench = window.bench
    window.library.open(scratch / "example.ply")
    overview(window)
    bench.set_options(class_id=bench.session.classes.named("chair").id)
    save(window, "window.png", 1920)
    draw_sheet(bench.session, 1600, YAW, PITCH).save(HERE / "steps.png", optimize=True)

    window.toggle_hints()
    window.review.toggle()
    chairs = [entry for entry in bench.session.objects() if entry.class_id == bench.label_class.id]
    settle(window)
    window.review.visit(max(chairs, key=lambda entry: entry.size).id)
    save(window, "review.png", 1280)
    window.review.leave()

    window.library.open(scratch)
    settle(window)
    window.library.save_and_next()
    settle(window)
    window.library.open(scratch / "example 2.ply")
    window.set_theme("light")
    settle(window)
    navigation.toggle_side_by_side(bench)
    bench.set_step("objectness")
    window.docks["Method"].raise_()
    overview(window)
    save(window, "folder.png", 1280)
    window.close()
    window.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
