"""Dataset folders, as our exports write them after their makers' layouts."""

import numpy as np
import pytest

from annotator import CorepaintError, Session
from annotator.io import find_scans, read_scan
from annotator.session.examples import example


def same_partition(first, second):
    return len(np.unique(np.c_[first, second], axis=0)) == len(np.unique(first)) == len(np.unique(second))


@pytest.mark.parametrize("layout", ["pointcept", "scannet"])
def test_scannet_rooms_come_back_with_their_labels(room, labelled, tmp_path, layout):
    labelled.export(tmp_path / "set", layout)
    [path] = find_scans(tmp_path / "set")
    scan, things = read_scan(path), room.object > 0
    assert find_scans(path) == [path]
    np.testing.assert_array_equal(scan.fields["label"], room.label)
    np.testing.assert_array_equal(scan.rgb, room.rgb)
    assert same_partition(scan.fields["instance"][things], room.object[things])
    taught = example(path, scan.classes, None, None)
    assert taught.complete and taught.label.all() and not taught.instance.any()


def test_s3dis_rooms_survive_the_flaws_of_the_release(tmp_path):
    annotations = tmp_path / "Area_5" / "hallway_6" / "Annotations"
    annotations.mkdir(parents=True)
    (annotations / "ceiling_1.txt").write_bytes(b"1 2 3 185\x10187 182\r\n1 2.5 3 9 9 9\r\n\r\n")
    (annotations / "stairs_1.txt").write_text("0 0 0 1 2 3")
    [path] = find_scans(tmp_path)
    scan = Session.open(path).scan
    assert [scan.classes.with_id(i).name for i in scan.fields["label"]] == ["ceiling", "ceiling", "clutter"]
    assert scan.rgb[0].tolist() == [185, 187, 182] and scan.fields["instance"].tolist() == [1, 1, 2]


@pytest.mark.parametrize("colours", [np.zeros((3, 3), "u1"), np.array([{}] * 4)], ids=["too few", "pickled"])
def test_a_damaged_pointcept_room_is_named(tmp_path, colours):
    np.save(tmp_path / "coord.npy", np.eye(4, 3))
    np.save(tmp_path / "color.npy", colours)
    with pytest.raises(CorepaintError, match=tmp_path.name):
        read_scan(tmp_path)
