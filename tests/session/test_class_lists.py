import numpy as np
import pytest

from annotator import CorepaintError, Session
from annotator.io.class_lists import read_classes
from annotator.session.folder import Standing


@pytest.fixture
def other(room, room_file):
    """A second scan of the folder, with saved labels."""
    session = Session.open(room.write(room_file.with_name("other.ply")))
    session.load_labels("label", "object_id")
    session.result()
    session.save()
    return session.scan.path


def names(session):
    """Each point's class by name."""
    known = {0: "", **{entry.id: entry.name for entry in session.classes}}
    return np.array([known[i] for i in session.result().semantic])


def test_another_list_is_matched_by_name(room_file, labelled):
    labelled.set_class(3, "desk")
    labelled.save()
    again = Session.open(room_file, "s3dis")
    np.testing.assert_array_equal(names(again), names(labelled))
    assert again.classes.named("chair").id != 5 and again.classes.classes[-1].name == "desk"


def test_a_rename_reaches_the_folders_other_scans_and_click_lists(room, room_file, labelled, other):
    labelled.share_classes()
    labelled.edit_class("chair", name="seat")
    labelled.save()
    assert set(names(Session.open(other))[room.label == 5]) == {"seat"}
    third = room.write(room_file.with_name("third.ply"))
    room.write_clicks(third)
    assert "seat" in names(Session.open(third))


def test_swapping_two_names_keeps_each_class_its_points(room, labelled, other):
    labelled.share_classes()
    for old, new in (("chair", "x"), ("table", "chair"), ("x", "table")):
        labelled.edit_class(old, name=new)
    labelled.save()
    np.testing.assert_array_equal(names(Session.open(other)), names(labelled))


@pytest.mark.parametrize("heir", ["sofa", None])
def test_a_removal_reaches_the_folder_and_can_be_undone(room, labelled, other, heir):
    labelled.share_classes()
    assert Standing.of(other).uses(5, labelled.classes, ())
    labelled.remove_class("chair", heir)
    labelled.save()
    assert set(names(Session.open(other))[room.label == 5]) == {heir or ""}
    labelled.undo()
    labelled.save()
    np.testing.assert_array_equal(Session.open(other).result().instance, room.object)


def test_a_rename_and_then_another_preset_mix_nothing_up(room, room_file, labelled, other):
    labelled.share_classes()
    labelled.edit_class("chair", name="seat")
    labelled.save()
    np.testing.assert_array_equal(Session.open(room_file, "scannet").result().semantic, room.label)
    labelled.use_classes(read_classes("s3dis"))
    labelled.save()
    assert set(names(Session.open(other))[room.label == 5]) == {"chair"}


def test_a_removed_id_is_not_given_out_again(labelled):
    labelled.remove_class("other")
    assert labelled.add_class("lamp").id == 41


def test_a_name_cannot_be_used_twice(labelled):
    with pytest.raises(CorepaintError, match="two classes"):
        labelled.edit_class("chair", name="Table")
