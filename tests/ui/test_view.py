import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QFileDialog, QLabel

from annotator.ui import theme
from annotator.view import viewport

RIGHT, MIDDLE = Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton


def near(first, second, pixels=8):
    return (first - second).manhattanLength() <= pixels


@pytest.mark.parametrize("orthographic", [False, True])
def test_orbit_zoom_and_pan_keep_to_the_point_under_the_cursor(user, room, orthographic):
    user.press(*["P"] * orthographic)
    at, camera = user.pixel(room.table), user.bench.camera
    user.drag(room.table, (at.x() + 30, at.y() + 20), button=RIGHT)
    assert near(user.pixel(room.table), at) and user.bench.camera.yaw != camera.yaw
    user.wheel(room.table, 3)
    assert near(user.pixel(room.table), at) and user.bench.camera.distance < 0.7 * camera.distance
    user.wait().drag(room.table, (at.x() - 60, at.y() + 40), button=MIDDLE)
    assert near(user.pixel(room.table), at + QPoint(-60, 40))
    user.click(room.table)
    assert np.linalg.norm(room.xyz[user.clicks] - room.table, axis=1).tolist() < [0.06]


def test_picking_holds_on_a_high_dpi_screen():
    environment = {**os.environ, "QT_SCALE_FACTOR": "1.5"}
    test = f"{__file__}::test_a_click_lands_on_its_point"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_click_lands_on_its_point(held_back, room):
    assert held_back.canvas.devicePixelRatioF() == float(os.environ.get("QT_SCALE_FACTOR", 1))
    for place, _ in room.clicks():
        held_back.click(place)
        assert np.linalg.norm(room.xyz[held_back.clicks] - place, axis=1).min() < 0.12


@pytest.fixture
def held_back(arrive, room, tmp_path):
    """A user whose window never runs the method."""
    user = arrive()
    user.bench.opened.connect(user.window.computing.halt)
    return user.open(room.write(tmp_path / "room.ply"))


def test_clicks_have_markers_and_a_stroke_few(user, room):
    user.press("2")
    user.click(room.floor)
    user.drag((1.2, 2, 0.75), (2, 2, 0.75))
    rows, at = user.canvas.picture.markers.rows, user.pixel(room.xyz[user.clicks[0]])
    assert user.clicks[0] in rows and len(rows) < 8 < len(user.clicks)
    assert tuple(user.seen()[at.y(), at.x()]) == user.bench.label_class.colour


def test_points_close_up_into_surfaces_from_near_by(user, room):
    user.wheel(room.table, 6)
    at, seen = user.pixel(room.table), user.seen()
    patch = seen[at.y() - 20 : at.y() + 20, at.x() - 20 : at.x() + 20]
    assert (patch[..., 2] > patch[..., 0] + 40).all()


def test_the_standard_views_follow_the_walls(user):
    for key, back in (("Ctrl+1", [0, 0, 1]), ("Ctrl+2", [0, -1, 0]), ("Ctrl+3", [1, 0, 0])):
        user.press(key)
        np.testing.assert_allclose(user.bench.camera.axes[2], back, atol=0.03)


def test_a_ceiling_is_hidden_at_first_and_the_slice_and_box_clip(arrive, room, tmp_path):
    floor = room.label == 2
    parts = {name: np.concatenate([values, values[floor]]) for name, values in vars(room).items()}
    parts["xyz"][len(floor) :, 2] += 2.4
    user = arrive().open(replace(room, **parts).write(tmp_path / "closed.ply"))
    assert user.shown[: len(floor)][room.label != 1].all()
    assert not user.shown[len(floor) :].any()
    user.press("Z")
    assert user.shown.all()
    for axis in (2, 0):
        slider = user.window.display.ranges[axis]
        user.drag_on(slider, [QPoint(slider.width() - 8, 8), QPoint(slider.width() // 2, 8)])
    np.testing.assert_allclose(parts["xyz"][user.shown].max(axis=0), [1.7, 3, 1.2], atol=0.12)


def test_a_building_is_shown_and_painted_storey_by_storey(arrive, room, tmp_path):
    parts = {name: np.concatenate([values] * 3) for name, values in vars(room).items()}
    storey = np.repeat([0, 1, 2], len(room.xyz))
    parts["xyz"][:, 2] += 3 * storey
    user = arrive().open(replace(room, **parts).write(tmp_path / "house.ply"))
    for key, wanted in (("Ctrl+Down", 2), ("Ctrl+Down", 1), ("Ctrl+Down", 0), ("Ctrl+Up", 1)):
        user.press(key)
        np.testing.assert_array_equal(user.wait().shown, storey == wanted)
    user.click(np.add(room.table, [0, 0, 3]))
    assert storey[user.clicks].tolist() == [1] and parts["object"][user.clicks].tolist() == [3]
    user.press("Ctrl+Up", "Ctrl+Up")
    assert user.wait().shown.all()


def test_every_display_choice_changes_the_picture(arrive, room, room_file):
    user = arrive().open(room.write(room_file, colour=False, intensity=room.xyz[:, 0].astype("<f4")))
    pictures = [user.seen()]
    for base in ("plain", "height"):
        user.window.display.base.show_value(base)
        user.window.display.base.activated.emit(0)
        pictures.append(user.seen())
    for keys in (["D"], ["-", "-", "-"], ["P"]):
        user.press(*keys)
        pictures.append(user.seen())
    assert len({picture.tobytes() for picture in pictures}) == 6


def test_labels_blend_over_colour_and_one_key_toggles_them(editor, room):
    def colour():
        at = editor.pixel(room.table)
        return editor.seen()[at.y(), at.x()]

    blended = colour()
    editor.press("Q")
    bare = colour()
    editor.press("Q")
    assert bare.argmax() == 2 and np.abs(blended - bare).max() > 25 and (colour() == blended).all()
    editor.bench.set_look(opacity=0)
    assert (colour() == bare).all()


def test_a_mesh_is_drawn_and_picked_as_a_surface(arrive, room, room_file):
    corners = [np.linalg.norm(room.xyz - place, axis=1).argmin() for place in ((0, 0, 2.4), (3.4, 3, 2.4), (3.4, 0, 0))]
    user = arrive().open(room.write(room_file, faces=[corners]))
    middle = room.xyz[corners].mean(axis=0)
    at = user.pixel(middle)
    place = user.canvas.sight().place_at((at.x(), at.y()))
    np.testing.assert_allclose(user.session.frame.to_source(place), middle, atol=0.08)
    user.drag_on(user.window.display.surfaces, [QPoint(6, 8)])
    assert user.wait().canvas.points_drawn == len(room.xyz) and user.canvas.picture.triangles is None


def test_a_large_cloud_is_thinned_to_draw_but_painted_whole(user, room):
    user.press("Ctrl+1", "T")
    stroke = (1.3, 2, 0.75), (1.9, 2, 0.75)
    user.drag(*stroke)
    whole = user.clicks
    user.canvas.budget = (500, 4000)
    user.wait().press("Ctrl+Z")
    user.drag(*stroke)
    np.testing.assert_array_equal(user.clicks, whole)
    user.wait().wheel(room.table, 1)
    assert user.canvas.points_drawn == 500
    user.until(lambda: 4000 <= user.canvas.points_drawn <= 5000)


@pytest.mark.parametrize("as_mesh", [False, True])
def test_new_labels_painted_over_a_frame_look_as_a_fresh_frame_does(arrive, room, room_file, monkeypatch, as_mesh):
    monkeypatch.setattr(viewport, "_BATCH", 2000)
    floor = np.arange(58 * 51).reshape(58, 51)
    faces = np.dstack([floor[:-1, :-1], floor[1:, :-1], floor[:-1, 1:]]).reshape(-1, 3)
    user = arrive().open(room.write(room_file, faces=faces if as_mesh else ()))
    bare = user.seen()
    for key, place in (("2", room.floor), ("7", room.table), ("5", (2.9, 0.5, 0))):
        user.press(key)
        user.click(place)
        user.wait()
    user.canvas.overlay.hide()
    painted = user.seen()
    user.window.set_theme("system")
    assert (painted != bare).any(axis=2).mean() > 0.05 > 50 * (painted != user.seen()).any(axis=2).mean()


def test_two_steps_side_by_side_share_a_camera(editor, room, tmp_path, monkeypatch):
    editor.press("Y", "F9")
    first, second = editor.window.canvases
    assert (first.overlay.title, second.overlay.title) == ("Objects", "Objectness")
    editor.wait().drag(room.table, (50, 200), button=RIGHT, canvas=second)
    assert first.camera == second.camera == editor.bench.camera
    editor.press("Home")
    editor.click(room.table, canvas=second)
    assert room.object[editor.clicks].tolist() == [3]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "shot"), ""))
    editor.press("Ctrl+Shift+S")
    shot = Image.open(tmp_path / "shot.png")
    assert shot.width == editor.window.views.width() and len(shot.getcolors(10**6)) > 200
    editor.press("Y")
    assert second.isHidden()


def test_the_theme_follows_the_system(user, monkeypatch):
    hints = QGuiApplication.styleHints()
    for scheme, expected in ((Qt.ColorScheme.Dark, theme.DARK), (Qt.ColorScheme.Light, theme.LIGHT)):
        monkeypatch.setattr(type(hints), "colorScheme", lambda _, scheme=scheme: scheme)
        hints.colorSchemeChanged.emit(scheme)
        assert "#{:02x}{:02x}{:02x}".format(*user.seen()[2, -2]) == expected.canvas
    user.choose("theme_dark")
    assert theme.current() is theme.DARK


def test_no_key_is_used_twice_and_the_sheet_lists_them_all(user):
    commands = [command for menu in user.window.menus.values() for command in menu if command and command.keys]
    keys = [QKeySequence(key).toString() for command in commands for key in command.keys.split()]
    assert all(keys) and len(set(keys)) == len(keys)
    user.press("?")
    assert {command.text.rstrip("…") for command in commands} <= {
        line.text() for line in user.dialog.findChildren(QLabel)
    }
