import errno
import os
from pathlib import Path

import numpy as np
import pytest

from annotator import Session
from annotator.io import read_scan
from annotator.io.work_places import usual_place


@pytest.fixture
def folder(room, room_file, labelled):
    """`room.ply` has saved labels, `second.ply` a click list, and `third.ply` nothing."""
    labelled.save()
    room.write_clicks(room.write(room_file.with_name("second.ply")))
    room.write(room_file.with_name("third.ply"))
    return room_file.parent


def states(user):
    return [entry.state for entry in user.window.queue.table.rows]


def test_save_and_next_opens_a_prepared_scan(arrive, folder):
    user = arrive().open(folder)
    assert states(user) == ["started", "clicks", "new"] and user.window.docks["Scans"].isVisible()
    ready = []
    user.bench.opened.connect(lambda: ready.append(user.session.method.features is not None))
    user.press("Ctrl+Return")
    assert user.wait().session.scan.path.name == "second.ply" and ready == [True]
    assert states(user) == ["done", "clicks", "new"] and user.labels.objects
    user.cell(user.window.queue.table, 2, 0)
    assert user.wait().session.scan.path.name == "third.ply"
    user.leave()
    assert arrive().open(folder).session.scan.path.name == "second.ply"


def test_the_queue_moves_past_a_scan_that_does_not_open(arrive, folder):
    (folder / "scrap.ply").write_bytes(b"ply\n")
    user = arrive().open(folder)
    user.press("Ctrl+Return")
    user.push("OK")
    user.press("Ctrl+Return")
    assert user.wait().session.scan.path.name == "second.ply" and states(user)[:2] == ["done", "problem"]


def test_export_all_goes_on_past_a_bad_scan(arrive, folder, room):
    (folder / "scrap.ply").write_bytes(b"ply\n")
    user = arrive().open(folder)
    user.press("Ctrl+Shift+E")
    user.push("Export")
    assert "scrap.ply" in user.wait().dialog.text() and "1 scan had no labels" in user.dialog.text()
    assert sorted(path.name for path in (folder / "labelled").iterdir()) == ["room.ply", "second.ply"]
    np.testing.assert_array_equal(read_scan(folder / "labelled" / "room.ply").fields["scalar_instance"], room.object)


def test_classes_are_added_renamed_and_removed_for_the_whole_folder(arrive, folder, room):
    user = arrive().open(folder)
    user.press("PgUp")
    user.wait().press("Ctrl+N")
    user.dialog.fields["Name"].setText("Chair")
    user.push("Add")
    assert "named" in user.dialog.complaint.text()
    user.dialog.fields["Name"].setText("<i>bench & stool")
    user.push("Add")
    user.press("5")
    user.choose("edit_class")
    user.dialog.fields["Name"].setText("seat")
    user.push("Save")
    user.press("7")
    user.choose("remove_class")
    assert "1 other scan" in user.dialog.about.text()
    user.dialog.fields["Its points become"].show_value("41")
    user.push("Remove")
    for session in (Session.open(folder / "room.ply"), user.open(folder / "room.ply").session):
        assert [session.classes.with_id(o.class_id).name for o in session.objects()] == [
            "seat",
            "seat",
            "<i>bench & stool",
        ]


def test_a_second_window_is_kept_off_the_scan(user, arrive, room_file):
    second = arrive().open(room_file)
    assert "another window" in second.dialog.text() and not second.bench.is_open
    second.push("OK")
    user.leave()
    assert second.open(room_file).bench.is_open


def test_damaged_work_is_kept_when_starting_afresh(arrive, room, room_file):
    usual_place(room_file).write_bytes(b"scrap")
    user = arrive().open(room_file)
    assert "damaged" in user.dialog.text()
    user.push("Start afresh")
    user.wait().click(room.floor)
    assert [path.read_bytes() for path in room_file.parent.glob("*.bak")] == [b"scrap"]


def refuse_writes(monkeypatch, where, number):
    opened = Path.open

    def guarded(path, mode="r", *more, **named):
        if "r" not in mode and where(path):
            raise OSError(number, os.strerror(number))
        return opened(path, mode, *more, **named)

    monkeypatch.setattr(Path, "open", guarded)


def test_work_on_a_read_only_folder_goes_to_the_users_own(user, room, room_file, monkeypatch):
    refuse_writes(monkeypatch, lambda path: path.parent == room_file.parent, errno.EROFS)
    user.click(room.floor)
    assert "Read-only" in user.wait().notice("save") and list(room_file.parent.iterdir()) == [room_file]
    assert len(Session.open(room_file).state.document.clicked) == 1


def test_with_a_full_disk_the_window_does_not_close_unasked(user, room, room_file, monkeypatch):
    with monkeypatch.context() as patch:
        refuse_writes(patch, lambda _: True, errno.ENOSPC)
        user.click(room.floor)
        assert "No space left" in user.wait().notice("save") and user.window.status.saved.text() == "Not saved"
        user.press("Ctrl+Q")
        user.push("Cancel")
        assert user.window.isVisible()
    user.push("Try again", user.window.notices)
    assert not user.notice("save") and len(Session.open(room_file).state.document.clicked) == 1


def test_work_saved_meanwhile_by_a_script_is_not_overwritten(user, room, room_file):
    script = Session.open(room_file)
    script.click(room.table, "table")
    theirs = script.save().read_bytes()
    user.click(room.floor)
    assert "another program" in user.wait().notice("save") and usual_place(room_file).read_bytes() == theirs
    user.push("Save mine, keep a copy of theirs", user.window.notices)
    assert [path.read_bytes() for path in room_file.parent.glob("*.bak")] == [theirs]


def test_a_random_user_meets_no_exception_and_can_undo_it_all(editor, same_labels):
    rng, start = np.random.default_rng(0), editor.labels
    keys = [
        *"ABNEVSLRUMXGTCOHIKJQZFP1257",
        "Del",
        "Return",
        "Esc",
        "Shift+H",
        "Ctrl+R",
        "Right",
        "Left",
        "Ctrl+Z",
        "Ctrl+B",
    ]
    keys += ["Ctrl+Y", "Shift+Del", "Home", "F6", "F8", "F11"]
    for _ in range(60):
        editor.press(*rng.choice(keys, 2))
        editor.drag(*(rng.uniform(0.25, 0.75, (rng.choice([1, 3]), 2)) * editor.canvas.extent))
    assert not editor.wait().notice("method") and editor.session.history.undo_name
    while editor.session.history.undo_name:
        editor.choose("undo")
    same_labels(editor.labels, start)
