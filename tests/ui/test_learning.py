import pytest


@pytest.fixture
def teacher(arrive, room, room_file):
    """At a folder in which three scans have clicks, and the open one has none."""
    for name in ("x", "y", "z"):
        room.write_clicks(room.write(room_file.with_name(f"{name}.ply")))
    return arrive().open(room_file.parent)


def learn(user, minutes):
    user.choose("learn")
    user.dialog.fields["Minutes"].setValue(minutes)
    user.push("Learn")
    return user.window.learning


def test_what_is_learnt_labels_the_open_scan_and_later_ones(teacher, arrive, room, room_file):
    learning = learn(teacher, 0.2)
    teacher.until(lambda: not learning.is_running)
    assert learning.stage.text().startswith("Done"), learning.remarks.text()
    assert learning.plot.curves and learning.bar.value() == 100
    assert (teacher.labels.semantic == room.label).mean() > 0.5
    later = arrive().open(room.write(room_file.with_name("new.ply")))
    assert later.labels.semantic.all() and not len(later.clicks)


def test_cancelling_leaves_nothing_behind(teacher, room_file):
    learning = learn(teacher, 10)
    teacher.until(lambda: learning.stage.text() != "Starting")
    teacher.push("Cancel", learning)
    assert not learning.is_running and not list(room_file.parent.glob("corepaint-model*"))


def test_too_few_scans_are_explained(user):
    learning = learn(user, 10)
    user.until(lambda: not learning.is_running)
    assert "at least 3 labelled scans" in learning.remarks.text()
