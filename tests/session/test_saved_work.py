import errno
import gzip
import io
import json
import multiprocessing
import os
import shutil
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

import resources
from annotator import CorepaintError, Session
from annotator.io import work_format
from annotator.io.work_places import ScanLock, usual_place
from annotator.model.classes import ClassList, LabelClass
from annotator.model.labels import Group

DATA = Path(__file__).parent / "version1"


def test_opening_and_exporting_write_nothing_beside_the_scan(room_file, clicked, tmp_path, user_home):
    clicked.export(tmp_path / "out.ply")
    assert list(room_file.parent.iterdir()) == [room_file] and not list(user_home.iterdir())


def test_work_moves_with_the_scan_and_needs_no_model(room_file, clicked, tmp_path, monkeypatch, same_labels):
    scan = room_file.read_bytes()
    clicked.accept(clicked.to_review()[0])
    clicked.save()
    moved = shutil.move(room_file.parent, tmp_path / "elsewhere") / "room.ply"
    monkeypatch.setattr(resources, "MODEL", tmp_path / "gone")
    again = Session.open(moved, "scannet")
    same_labels(again.result(), clicked.result())
    assert again.method.features is None and again.to_review() == clicked.to_review()
    assert moved.read_bytes() == scan


def test_finished_work_is_not_changed_by_another_model(room_file, clicked, tmp_path, same_labels):
    clicked.save()
    assert Session.open(room_file, model=tmp_path).state.stale
    clicked.mark_done()
    clicked.save()
    same_labels(Session.open(room_file, model=tmp_path).result(), clicked.result())


def test_version_1_opens_whole():
    session = Session.open(DATA / "shelf.ply")
    document, result = session.state.document, session.result()
    assert result.semantic.tolist() == [2] * 4 + [5] * 4 + [41] * 3 + [0]
    assert result.instance.tolist() == [0] * 4 + [1, 1, 2, 2, 3, 3, 3, 0]
    assert result.confidence.tolist() == [0.5] * 4 + [1, 1] + [0.25] * 5 + [0]
    assert result.objectness.tolist() == [0, 1, 2, 3] * 3 and result.core.tolist() == [0] * 7 + [2, 0, 0, 3, 0]
    assert document.clicked.tolist() == [0, 6] and document.mark[:].tolist() == [0] * 6 + [1] + [0] * 5
    assert document.fixed_class.tolist() == [-1] * 4 + [5, 5, -1, -1, 41, 41, 41, 0]
    assert document.fixed_object.tolist() == [0] * 4 + [1, 1, 0, 0, 3, 3, 3, 0]
    assert document.uses_given and document.given.tolist() == [2] * 4 + [5] * 8
    assert (document.accepted, document.done, session.settings.radius) == ({1}, True, 0.125)
    assert (document.hidden, document.locked) == (Group(classes=frozenset({2})), Group(objects=frozenset({3})))
    assert session.classes.with_id(41).name == "étagère" and document.former[0].name == "shelf"
    assert (session.frame.units, session.frame.up) == ("cm", "y")


def newer(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("work.json", json.dumps({"version": 2}))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (newer, "newer version"),
    ],
)
def test_unusable_work_is_explained_and_kept(room_file, clicked, spoil, words):
    place = clicked.save()
    spoil(place)
    spoiled = place.read_bytes()
    with pytest.raises(CorepaintError, match=f"room.ply.corepaint: .*{words}"):
        Session.open(room_file)
    Session.open(room_file, fresh=True).save()
    assert place.with_name("room.ply.corepaint.1.bak").read_bytes() == spoiled


def test_a_flipped_byte_is_noticed_or_harmless(room_file, clicked, same_labels):
    place, rng, noticed = clicked.save(), np.random.default_rng(0), 0
    whole = place.read_bytes()
    for at in [*rng.integers(len(whole), size=30), *(len(whole) - 1 - rng.integers(700, size=30))]:
        place.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            same_labels(Session.open(room_file, units="m", up="z").result(), clicked.result())
        except CorepaintError:
            noticed += 1
    assert noticed > 30


def test_moved_points_are_noticed_but_new_colours_are_not(room, room_file, clicked):
    clicked.save()
    assert len(Session.open(room.write(room_file, colour=False)).state.document.clicked) == 5
    with pytest.raises(CorepaintError, match="points have changed"):
        Session.open(room.write(room_file, xyz=room.xyz[::-1]))


def test_work_that_was_passed_over_is_kept(room_file, clicked):
    saved = clicked.save().read_bytes()
    other = Session.open(room_file, semantic_field="label")
    other.save()
    other.save()
    assert [path.read_bytes() for path in room_file.parent.glob("*.bak")] == [saved]


def test_a_second_writer_is_refused(room, room_file, clicked):
    other = Session.open(room_file)
    saved = clicked.save().read_bytes()
    other.click(room.floor, "floor")
    with pytest.raises(CorepaintError, match="another program"):
        other.save()
    assert usual_place(room_file).read_bytes() == saved
    other.save(force=True)
    assert [path.read_bytes() for path in room_file.parent.glob("*.bak")] == [saved]


def test_a_scan_is_locked_once(room_file):
    lock = ScanLock(room_file)
    with pytest.raises(CorepaintError, match="another window"):
        ScanLock(room_file)
    lock.release()
    ScanLock(room_file).release()


def test_a_full_disk_leaves_the_last_save(room, room_file, clicked, monkeypatch):
    saved = clicked.save().read_bytes()
    clicked.click(room.table, "desk")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(CorepaintError, match="No space left"):
        patch.setattr(os, "fsync", full)
        clicked.save()
    assert usual_place(room_file).read_bytes() == saved and len(list(room_file.parent.iterdir())) == 2
    clicked.save()
    assert 14 in Session.open(room_file).state.document.click.values


def test_private_work_is_found_and_then_moves_beside_the_scan(room_file, clicked, user_home):
    assert user_home in clicked.save(private=True).parents
    again = Session.open(room_file)
    assert len(again.state.document.clicked) == 5
    assert again.save().parent == room_file.parent and not list(user_home.rglob("*.corepaint"))


def test_work_on_the_example_goes_to_the_users_folder(user_home):
    assert user_home in usual_place(resources.EXAMPLE).parents


STROKES = """
from annotator import Session
session = Session.open(scan, units="m", up="z")
for stroke in range(len(session.state.document.clicked) // 3, 3000):
    session.paint(range(3 * stroke, 3 * stroke + 3), 1 + stroke % 9)
    session.save()
    finished.send(stroke + 1)
"""


def test_fifty_kills_lose_at_most_the_stroke_in_progress(room_file):
    context = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
    context.set_forkserver_preload(["annotator.session", "pytest", "scipy.spatial", "PIL.ImageColor"])
    rng = np.random.default_rng(0)
    for _ in range(50):
        reports, finished = context.Pipe(duplex=False)
        child = context.Process(target=exec, args=(STROKES, {"scan": room_file, "finished": finished}))
        child.start()
        finished.close()
        strokes = reports.recv()
        time.sleep(rng.uniform(0, 0.03))
        child.kill()
        child.join()
        with pytest.raises((EOFError, BrokenPipeError)):
            while True:
                strokes = reports.recv()
        document = Session.open(room_file, units="m", up="z").state.document
        assert len(document.clicked) in (3 * strokes, 3 * strokes + 3)
        np.testing.assert_array_equal(document.click[: 3 * strokes], 1 + np.arange(3 * strokes) // 3 % 9)


def test_arrays_saved_block_by_block_are_plain_gzipped_numpy_files(labelled, room, room_file, monkeypatch, same_labels):
    monkeypatch.setattr(work_format, "BLOCK", 1000)
    labelled.save()
    labelled.use_classes(ClassList((*labelled.classes, LabelClass(70_000, "bin", (1, 2, 3)))))
    for rows, name in ((np.arange(990, 1010), "sofa"), (np.arange(5000, 5010), "bin")):
        labelled.new_object(rows, name)
        labelled.paint(rows + 3000, name)
        result = labelled.result()
        with zipfile.ZipFile(labelled.save()) as archive:
            for key, wanted in (("semantic", result.semantic), ("click", labelled.state.document.click[:])):
                np.testing.assert_array_equal(
                    np.load(io.BytesIO(gzip.decompress(archive.read(f"{key}.npy.gz")))), wanted
                )
        same_labels(Session.open(room_file).result(), result)


def test_a_background_save_never_replaces_a_newer_one(clicked, room, room_file):
    clicked.save()
    state, saves = clicked.state, clicked.work.saves
    clicked.click((2.9, 0.5, 0), "sofa")
    clicked.save()
    clicked.work.write_unless_overtaken(state, saves)
    assert len(Session.open(room_file).state.document.clicked) == 6
    clicked.result()
    clicked.work.write_unless_overtaken(clicked.state, clicked.work.saves)
    assert not Session.open(room_file).state.stale
