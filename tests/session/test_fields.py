import numpy as np
import pytest

from annotator import CorepaintError, Session
from annotator.session.scores import Verdict


def test_classes_from_a_field_are_taken_as_they_are(room, room_file):
    label = np.where(room.xyz[:, 0] > 3, -100, room.label).astype("<i4")
    result = Session.open(room.write(room_file, guess=label), semantic_field="guess").result()
    np.testing.assert_array_equal(result.semantic, label.clip(0))
    assert len({np.bincount(result.instance[room.object == i]).argmax() for i in (1, 2, 3)} - {0}) == 3


@pytest.mark.parametrize("objects", [None, "object_id"])
def test_a_click_on_loaded_labels_changes_only_its_patch(room, room_file, objects):
    session = Session.open(room_file)
    session.load_labels("label", objects)
    row = session.click(room.table, "desk")
    result = session.result()
    patch = (result.supervoxel == result.supervoxel[row]) & (room.label == 7)
    np.testing.assert_array_equal(result.semantic, np.where(patch, 14, room.label))


def test_objects_counted_from_zero_or_within_each_class_are_kept_apart(room, room_file):
    session = Session.open(room.write(room_file, things=np.int32([-1, 0, 1, 0])[room.object]))
    session.load_labels("label", "things")
    assert sorted(entry.size for entry in session.objects()) == sorted(np.bincount(room.object)[1:])


@pytest.mark.parametrize(
    ("field", "words"), [("lable", "no field 'lable'"), ("x", "whole-number"), ("red", "unknown class")]
)
def test_an_unfit_field_is_refused(room_file, field, words):
    with pytest.raises(CorepaintError, match=f"room.ply: .*{words}"):
        Session.open(room_file, semantic_field=field)


def test_an_exported_scan_reopens_with_the_same_labels(room, clicked, tmp_path, same_labels):
    clicked.new_object(room.object == 2, clicked.add_class("stool"))
    clicked.export(tmp_path / "out.ply")
    again = Session.open(tmp_path / "out.ply")
    same_labels(again.result(), clicked.result())
    assert again.classes == clicked.classes
    again.recompute()
    np.testing.assert_array_equal(again.result().semantic, clicked.result().semantic)
    placed = clicked.result().instance > 0
    np.testing.assert_array_equal(again.result().instance[placed], clicked.result().instance[placed])


def test_scores_and_errors_follow_the_labels(room, labelled):
    labelled.load_truth("label", "object_id")
    assert labelled.compare().scores == pytest.approx({"mIoU": 100, "AP": 100, "AP50": 100, "AP25": 100})
    labelled.merge([1, 2])
    labelled.set_class(3, "desk")
    comparison = labelled.compare()
    assert comparison.scores["mIoU"] == pytest.approx(75)
    expected = np.array([Verdict.RIGHT, Verdict.RIGHT, Verdict.WRONG_OBJECT, Verdict.WRONG_CLASS])
    np.testing.assert_array_equal(comparison.verdict, expected[room.object])
