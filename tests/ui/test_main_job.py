import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit

import resources
from annotator import Session
from annotator.io import read_scan
from annotator.io.export import FORMATS
from annotator.view.steps import STEPS
from ml import pipeline

ROOT = Path(__file__).parents[2]
KEYS = {"wall": "1", "floor": "2", "chair": "5", "table": "7"}


def label_room(user, room):
    for place, name in room.clicks():
        user.press(KEYS[name])
        user.click(place)
    return user.labels


@pytest.fixture
def held_analysis(room_file, monkeypatch):
    """The analysis reports progress, but does not end until the event is set."""
    analyse, go = pipeline.analyse, threading.Event()

    def held(*arguments):
        while not go.wait(0.02):
            arguments[-1](0.5, "Working")
        return analyse(*arguments)

    monkeypatch.setattr(pipeline, "analyse", held)
    return go


def test_open_paint_inspect_undo_export(user, room, room_file):
    assert list(room_file.parent.iterdir()) == [room_file]
    labels = label_room(user, room)
    for place, name in room.clicks():
        row = user.clicks[np.linalg.norm(room.xyz[user.clicks] - place, axis=1).argmin()]
        assert np.linalg.norm(room.xyz[row] - place) < 0.15
        assert labels.semantic[row] == user.session.classes.named(name).id
    assert user.window.status.clicks.text() == f"5 clicks, {500 / len(room.xyz):.3g}% of {len(room.xyz):,} points"
    assert len(user.window.objects.table.rows) == len(labels.objects) >= 2

    pictures = set()
    for key, step in enumerate(STEPS[:-1], 1):
        user.press(f"F{key}")
        pictures.add(user.seen()[:, 220:].tobytes())
        assert user.canvas.overlay.title == step.title
        assert user.canvas.overlay.legend.entries or user.canvas.overlay.legend.note not in ("", "Not ready yet")
    assert len(pictures) >= 8  # In so tidy a room, clusters, samples, cores and objects may coincide.

    user.press("Ctrl+Z")
    assert len(user.clicks) == 4
    user.press("Ctrl+Shift+Z", "Ctrl+E")
    user.push("Export")
    exported = room_file.parent / "labelled" / "room.ply"
    assert str(exported) in user.wait().notice("export")
    np.testing.assert_array_equal(read_scan(exported).fields["scalar_instance"], labels.instance)
    np.testing.assert_array_equal(Session.open(room_file).state.labels.instance, labels.instance)


def test_every_format_can_be_exported_and_the_scan_is_safe(editor, room_file, tmp_path):
    editor.press("Ctrl+E")
    editor.dialog.findChild(QLineEdit).setText(str(room_file))
    editor.push("Export")
    assert "never overwritten" in editor.dialog.complaint.text()
    editor.push("Cancel")
    for name in FORMATS:
        editor.choose("export")
        formats = editor.dialog.fields["Format"]
        formats.show_value(name)
        formats.activated.emit(formats.currentIndex())
        path = Path(editor.dialog.findChild(QLineEdit).text())
        assert not path.exists()
        editor.push("Export")
        assert str(path) in editor.wait().notice("export") and path.exists()


def test_painting_needs_no_analysis_and_cancelling_resumes(held_analysis, arrive, room, room_file):
    user = arrive()
    user.window.library.open(room_file)
    user.until(lambda: user.window.status.job.text() == "Working…")
    user.click(room.floor)
    assert len(Session.open(room_file).state.document.clicked) == 1
    user.drag_on(user.window.status.cancel, [QPoint(8, 8)])
    assert "cancelled" in user.wait().notice("method") and not user.labels.semantic.any()
    held_analysis.set()
    user.push("Resume", user.window.notices)
    assert user.labels.semantic.any() and not user.notice("method")


def test_closing_in_mid_job_ends_the_threads(held_analysis, arrive, room_file):
    user = arrive()
    user.window.library.open(room_file)
    user.until(lambda: user.window.status.bar.value() == 50)
    user.press("Ctrl+Q")
    assert user.window.wait(60) and not user.window.isVisible()


def test_a_failing_job_is_explained_and_tried_again(user, room, monkeypatch):
    def fail(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "propagate_tiles", fail)
        user.click(room.floor)
        assert "ran out of memory" in user.wait().notice("method")
    user.push("Try again", user.window.notices)
    assert user.labels.semantic.any()


def test_a_missing_model_is_explained_and_the_bundled_one_comes_back(user, room, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    user.click(room.floor)
    user.choose("model")
    assert str(tmp_path) in user.wait().notice("method")
    user.choose("bundled_model")
    assert user.labels.semantic.any() and not user.notice("method") and not user.session.state.stale


def test_the_example_opens_with_a_hint_and_its_folder_stays_clean(arrive, user_home):
    user = arrive()
    user.bench.opened.connect(user.window.computing.halt)
    user.choose("example")
    assert "example room" in user.wait().notice("opening")
    user.choose("save")
    assert len(list(user_home.rglob("*.corepaint"))) == 1 and not list(resources.FOLDER.glob("*.corepaint"))


@pytest.mark.parametrize("content", [None, b"", b"ply\nformat ascii 1.0\nelement vertex 9\n"])
def test_a_bad_file_gets_a_dialog_and_the_scan_stays(user, room_file, tmp_path, content):
    path = tmp_path / "<b>bad.ply" if os.name == "posix" else tmp_path / "bad.ply"
    if content is not None:
        path.write_bytes(content)
    user.open(path)
    assert str(path) in user.dialog.text() and user.dialog.textFormat() == Qt.TextFormat.PlainText
    assert user.session.scan.path == room_file


def test_open_dialog_drop_and_recent_files(arrive, room, room_file, monkeypatch):
    user, other = arrive(), room.write(room_file.with_name("other.ply"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(room_file), ""))
    user.press("Ctrl+O")
    assert user.wait().window.windowTitle().startswith("room.ply")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(other)])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(400, 300), Qt.DropAction.CopyAction, data, *keys))
    assert user.wait().session.scan.path == other
    user.window.docks["Objects"].hide()
    user.leave()

    again = arrive()
    assert again.window.docks["Objects"].isHidden() and again.window.library.recent == [other, room_file]
    again.window.recent_menu.actions()[1].trigger()
    assert again.wait().session.scan.path == room_file


def test_settings_change_live_and_one_drag_is_one_step(editor):
    editor.window.docks["Method"].raise_()
    bar, radius = editor.window.method.sliders["radius"].bar, editor.session.settings.radius
    editor.until(lambda: not bar.visibleRegion().isEmpty())
    start = 6 + round((bar.width() - 12) * (bar.value() - bar.minimum()) / (bar.maximum() - bar.minimum()))
    editor.drag_on(bar, [QPoint(start + shift, bar.height() // 2) for shift in (0, 15, 30, 45)])
    assert editor.wait().session.settings.radius > radius and not editor.session.state.stale
    editor.press("Ctrl+Z")
    assert editor.session.settings.radius == radius and not editor.session.history.undo_name
    was = editor.session.settings.projection
    editor.drag_on(editor.window.method.switches["projection"], [QPoint(6, 8)])
    assert editor.session.settings.projection != was


def test_the_frame_can_be_changed_and_is_asked_for_when_unclear(user, room, tmp_path):
    height = np.ptp(user.bench.stage.bounds[2])
    user.choose("scan_frame")
    user.dialog.fields["Up axis"].show_value("y")
    user.push("Use these")
    assert np.ptp(user.wait().bench.stage.bounds[2]) > height + 0.4 and "y up" in user.window.status.scan_frame.text()
    user.press("Ctrl+Z")
    assert np.ptp(user.wait().bench.stage.bounds[2]) == height

    user.open(room.write(tmp_path / "mist.ply", xyz=np.random.default_rng(0).uniform(0, 2000, room.xyz.shape)))
    user.dialog.fields["Units"].show_value("mm")
    user.push("Use these")
    assert user.wait().session.frame.units == "mm"


@pytest.mark.parametrize(("platform", "words"), [("offscreen", "OpenGL"), ("absent", "display")])
def test_a_system_that_cannot_draw_is_told_so(room_file, platform, words):
    environment = {**os.environ, "QT_QPA_PLATFORM": platform}
    done = subprocess.run(
        [sys.executable, ROOT / "main.py", room_file], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and words in done.stderr and "Traceback" not in done.stderr
