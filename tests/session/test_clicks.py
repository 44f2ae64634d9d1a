import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

from annotator import CorepaintError, Session
from ml.inputs import Settings


def test_without_clicks_nothing_is_labelled(room, room_file):
    result = Session.open(room_file).result()
    assert not result.semantic.any() and not result.instance.any()
    assert result.normal.shape == room.xyz.shape and result.supervoxel.min() >= 0


def test_clicks_spread_and_keep_their_class(room, clicked):
    result = clicked.result()
    for place, name in room.clicks():
        assert result.semantic[clicked.nearest(place)] == clicked.classes.named(name).id
    assert (result.semantic == room.label).mean() > 0.5
    assert {entry.class_id for entry in clicked.objects()} == {5, 7}
    assert not result.instance[result.semantic <= 2].any()


def test_the_same_clicks_give_the_same_labels(room, room_file, clicked, same_labels):
    room.write_clicks(room_file)
    same_labels(Session.open(room_file).result(), clicked.result())


def test_undo_and_redo_give_back_the_very_labels(room, clicked, same_labels):
    before = clicked.result()
    clicked.click((0.7, 1.02, 0.8), "sofa")
    after = clicked.result()
    assert 6 in after.semantic
    assert clicked.undo()
    same_labels(clicked.result(), before)
    assert clicked.redo() and not clicked.redo()
    same_labels(clicked.result(), after)


def test_a_repeated_click_is_no_step(room, clicked):
    clicked.click(room.floor, "floor")
    assert not clicked.state.stale
    assert sum(iter(clicked.undo, False)) == len(room.clicks())


def test_objects_keep_their_ids_when_another_appears(room, clicked):
    table = clicked.result().instance[clicked.nearest(room.table)]
    clicked.click((0, 0.5, 1.8), "cabinet")
    assert clicked.result().instance[clicked.nearest(room.table)] == table > 0


def test_new_object_clicks_get_their_own_marks(room, room_file):
    room_file.with_suffix(".clicks.csv").write_text("x,y,z,class,new_object\n.7,.8,.45,chair,1\n2.6,.4,0,floor,\n")
    session = Session.open(room_file)
    session.click(room.chairs[1], "chair", new_object=True)
    marks = session.state.document.mark[[session.nearest(place) for place in (*room.chairs, room.floor)]]
    assert 0 < marks[0] != marks[1] > 0 and marks[2] == 0


def test_erasing_removes_clicks_only(room, clicked):
    clicked.erase(room.label == 7)
    assert len(clicked.state.document.clicked) == 4
    assert 7 not in clicked.result().semantic


@pytest.mark.parametrize(
    ("place", "name", "words"),
    [((9, 9, 9), "chair", "far from any point"), ((np.nan, 0, 0), "chair", "far"), ((1, 1, 0), "chiar", "unknown")],
)
def test_a_bad_click_is_refused(room_file, place, name, words):
    session = Session.open(room_file)
    with pytest.raises(CorepaintError, match=f"room.ply: .*{words}"):
        session.click(place, name)
    assert not session.undo()


def test_a_far_click_in_a_list_names_its_line(room_file):
    room_file.with_suffix(".clicks.csv").write_text("x,y,z,class\n1,1,0,floor\n1,1,7,chair\n")
    with pytest.raises(CorepaintError, match=r"room.clicks.csv, line 3: .*far from any point"):
        Session.open(room_file)


def test_rows_without_a_position_and_strays_stay_unlabelled(room, room_file):
    xyz = room.xyz.copy()
    xyz[0], xyz[1] = np.nan, 5000
    room.write(room_file, xyz=xyz)
    room.write_clicks(room_file)
    result = Session.open(room_file).result()
    assert result.semantic[:2].tolist() == [0, 0] and result.supervoxel[:2].tolist() == [-1, -1]
    assert result.semantic[2:].mean() > 0


def test_changing_the_frame_keeps_clicks_and_can_be_undone(room, clicked, same_labels):
    before, rows = clicked.result(), clicked.state.document.clicked
    clicked.set_frame(up="y")
    assert clicked.frame.up == "y" and clicked.state.stale
    np.testing.assert_array_equal(clicked.state.document.clicked, rows)
    clicked.undo()
    assert clicked.frame.up == "z"
    same_labels(clicked.result(), before)


def test_one_drag_of_a_setting_is_one_step(clicked):
    for place, radius in enumerate((0.21, 0.22, 0.23)):
        clicked.configure(radius=radius, amend=place > 0)
    assert clicked.settings.radius == 0.23
    clicked.undo()
    assert clicked.settings == Settings() and not clicked.state.stale
    with pytest.raises(CorepaintError, match="positive"):
        clicked.configure(radius=0)


def test_labels_for_an_older_state_are_dropped(room, clicked):
    clicked.click(room.chairs[0], "sofa")
    asked = clicked.state
    clicked.undo()
    assert not clicked.adopt(asked, clicked.method.predict(asked))
    assert 6 not in clicked.result().semantic


def test_suggestions_pass_over_clicked_and_accepted_points(clicked):
    clicked.accept([entry.id for entry in clicked.objects()])
    rows = clicked.suggest(3)
    assert not clicked.result().instance[rows].any() and not clicked.state.document.click[rows].any()


def test_opening_and_clicking_load_neither_torch_nor_qt(room_file):
    code = (
        "import sys, annotator; assert 'annotator.session' not in sys.modules; s = annotator.Session.open(sys.argv[1]);"
        "s.click((1, 1, 0), 'floor'); s.save(); print({'torch', 'numba', 'PySide6', 'pyvista'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, room_file], text=True).strip() == "set()"


def test_a_dropped_session_frees_its_scan_without_the_garbage_collector(room, tmp_path):
    """The commands rarely collect, and a folder may hold many buildings."""
    session = Session.open(room.write(tmp_path / "room.ply"))
    gc.disable()
    try:
        session.click(room.floor, "floor")
        session.export(tmp_path / "out.ply")
        held = [weakref.ref(part) for part in (session.scan, session.labels(), session.method._analysis.analyses[0])]
        del session
        assert [part() for part in held] == [None] * 3
    finally:
        gc.enable()
