import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
AROUND_TABLE = [(0.9, 1.55, 0.75), (2.3, 1.55, 0.75), (2.3, 2.45, 0.75), (0.9, 2.45, 0.75)]


def from_above(user):
    user.press("Ctrl+1", "P")


def table_top(room):
    return (room.object == 3) & (room.xyz[:, 2] > 0.74)


def test_the_brush_paints_visible_points_unless_it_reaches_through(user, room):
    from_above(user)
    stroke = (1.3, 2, 0.75), (1.6, 2.1, 0.75), (1.9, 2, 0.75)
    user.press("7")
    user.drag(*stroke)
    assert len(user.clicks) > 50 and table_top(room)[user.clicks].all()
    user.press("Ctrl+Z", "T")
    assert not len(user.clicks)
    user.drag(*stroke)
    assert set(room.label[user.clicks]) == {2, 7}


def test_the_brush_does_not_spill_over_an_edge(user, room):
    from_above(user)
    user.drag((1.3, 1.72, 0.75), (1.9, 1.72, 0.75))
    assert set(room.label[user.clicks]) == {7}


def test_the_eraser_takes_clicks_away(user, room):
    user.click(room.table)
    user.click(room.floor)
    user.press("E")
    user.click(room.table)
    assert room.label[user.clicks].tolist() == [2]


def test_new_object_clicks_and_the_pipette(user, room):
    user.press("5")
    user.click(room.chairs[0], keys=SHIFT)
    user.press("N")
    user.click(room.chairs[1])
    assert sorted(user.session.state.document.mark[user.clicks]) == [1, 2]
    user.wait().press("Shift+2")
    assert user.bench.label_class.name == "counter"
    user.click(room.chairs[0], keys=CONTROL)
    assert user.bench.label_class.name == "chair" and len(user.clicks) == 2


def test_the_list_and_the_view_are_linked(editor, room):
    table = editor.window.objects.table
    editor.press("V")
    editor.click(room.table)
    editor.click(room.chairs[0], keys=SHIFT)
    assert sorted(table.rows[index.row()].id for index in table.selectionModel().selectedRows()) == [1, 3]
    table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.AscendingOrder)
    assert [entry.id for entry in table.rows] == [2, 1, 3]
    editor.cell(table, 0, 1)
    np.testing.assert_array_equal(editor.canvas.picture.selected, room.object == 2)
    editor.hover(room.table)
    editor.until(lambda: editor.window.status.hover.text().startswith("table 3"))


@pytest.mark.parametrize("way", ["drag", "clicks", "selection"])
def test_merge(editor, room, way):
    editor.press("V" if way == "selection" else "M")
    if way == "drag":
        editor.drag(*room.chairs)
    else:
        editor.click(room.chairs[1])
        editor.click(room.chairs[0], keys=SHIFT)
    if way == "selection":
        editor.press("M")
    np.testing.assert_array_equal(editor.labels.instance, np.where(room.object == 2, 1, room.object))


def test_split_by_two_clicks_and_by_a_line(editor, room):
    editor.bench.edit(lambda session: session.merge([1, 2]))
    editor.press("X")
    editor.click(room.chairs[0])
    editor.click(room.chairs[1])
    np.testing.assert_array_equal(editor.labels.instance, room.object)
    from_above(editor)
    editor.drag((1.3, 1.5, 0.75), (1.3, 2.1, 0.75))
    cut = editor.labels.instance == 4
    assert cut[(room.object == 3) & (room.xyz[:, 0] < 1.27)].all() and room.xyz[cut, 0].max() < 1.33


def test_one_key_absorbs_a_scrap(editor, room):
    editor.bench.edit(lambda session: session.split_off(3, room.xyz[:, 0] < 1.3))
    editor.press("V")
    editor.click((1.15, 2, 0.75))
    editor.press("A")
    np.testing.assert_array_equal(editor.labels.instance, room.object)


def test_change_class_and_delete(editor, room):
    editor.press("V")
    editor.click(room.table)
    editor.press("4")
    editor.click(room.chairs[0])
    editor.press("Del")
    assert {entry.id: entry.class_id for entry in editor.labels.objects.values()} == {2: 5, 3: 4}
    assert not editor.labels.semantic[room.object == 1].any()


def test_the_context_menu_changes_a_class(editor, room):
    editor.click(room.table, button=Qt.MouseButton.RightButton)
    menu = next(menu for menu in editor.window.findChildren(QMenu) if menu.isVisible())
    next(action for action in menu.findChild(QMenu).actions() if action.text() == "desk").trigger()
    menu.close()
    assert editor.labels.objects[3].class_id == 14


@pytest.mark.parametrize(("key", "path"), [("L", AROUND_TABLE), ("R", AROUND_TABLE[::2])])
def test_lasso_and_box(editor, room, key, path):
    from_above(editor)
    editor.press(key)
    editor.drag(*path)
    rows = editor.bench.selection.rows
    assert (
        np.isin(np.flatnonzero(table_top(room)), rows).all() and room.xyz[rows, 2][room.object[rows] == 3].min() > 0.5
    )
    editor.press("T")
    editor.drag(*path)
    assert np.isin(np.flatnonzero(room.object == 3), editor.bench.selection.rows).all()
    editor.drag(*path, keys=CONTROL)
    assert not editor.bench.selection


def test_brushed_points_move_to_an_object_or_become_one(editor, room):
    editor.press("S")
    editor.click(room.table)
    rows = editor.bench.selection.rows
    editor.press("G")
    editor.click(room.chairs[0])
    assert len(rows) and set(editor.labels.instance[rows]) == {1} and set(editor.labels.semantic[rows]) == {5}
    editor.press("S")
    editor.click(room.table)
    editor.press("O")
    assert set(editor.labels.instance[rows]) == {4}


def test_dragging_from_an_object_extends_it(editor, room):
    editor.press("G")
    editor.drag(room.chairs[1], (2.4, 0.5, 0), room.floor)
    assert editor.labels.instance[editor.session.nearest(room.floor)] == 2


def test_a_supervoxel_is_selected_whole(editor, room):
    editor.press("U")
    editor.click(room.floor)
    rows, supervoxel = editor.bench.selection.rows, editor.session.result().supervoxel
    np.testing.assert_array_equal(rows, np.flatnonzero(supervoxel == supervoxel[rows[0]]))
    editor.press("1")
    assert set(editor.labels.semantic[rows]) == {1}


def test_hide_solo_and_lock(editor, room):
    editor.cell(editor.window.classes.table, 0, 3)
    editor.cell(editor.window.objects.table, 2, 5)
    np.testing.assert_array_equal(editor.shown, (room.label != 1) & (room.object != 3))
    editor.press("Shift+H", "5", "I")
    np.testing.assert_array_equal(editor.shown, room.label == 5)
    editor.press("I")
    editor.cell(editor.window.classes.table, 1, 4)
    editor.click(room.floor)
    assert not len(editor.clicks) and "locked" in editor.canvas.overlay.remark


def test_review_steps_through_objects_framed_and_isolated(editor, room):
    bench = editor.bench
    editor.press("Ctrl+R")
    assert bench.reviewing == 1 and editor.window.review_bar.isVisible()
    assert not editor.shown[room.object == 3].any()
    assert np.linalg.norm(editor.session.frame.to_source(np.array(bench.camera.focus)) - room.chairs[0]) < 0.4
    editor.press("I")
    np.testing.assert_array_equal(editor.shown, room.object == 1)
    editor.press("Right", "Return")
    assert bench.reviewing == 3 and editor.session.state.document.accepted == {2}
    editor.press("Ctrl+Z")
    assert bench.reviewing == 2
    editor.press("Space", "4")
    current = bench.reviewing
    assert editor.labels.objects[current].class_id == 4
    editor.press("Del", "Return")
    assert bench.reviewing is None and len(editor.session.state.document.accepted) == 2


def test_all_objects_are_accepted_at_once(editor):
    editor.press("Ctrl+A", "Return")
    assert editor.session.state.document.accepted == {1, 2, 3}


def test_a_key_goes_to_the_suggested_click(user, room):
    user.click(room.floor)
    user.wait().press("J")
    row = user.wait().bench.options.suggestion
    assert row == user.session.suggest()[0]
    assert (user.pixel(room.xyz[row]) - user.canvas.rect().center()).manhattanLength() < 60


def test_labels_and_truth_load_from_fields(user, room):
    user.choose("load_labels")
    user.push("Load")
    np.testing.assert_array_equal(user.labels.instance, room.object)
    user.choose("load_truth")
    user.push("Load")
    assert "mIoU 100.0" in user.wait().window.objects.scores.text() and user.canvas.overlay.title == "Errors"
    user.press("M")
    user.drag(*room.chairs)
    assert "AP50 100" not in user.wait().window.objects.scores.text()
