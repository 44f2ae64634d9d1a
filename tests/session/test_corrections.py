from contextlib import suppress
from dataclasses import astuple

import numpy as np
import pytest

from annotator import CorepaintError, Session
from annotator.model import history, layers
from annotator.model.document import LAYERS
from annotator.model.labels import Labels
from annotator.session.prediction import Predictor
from ml import tiles
from ml.inputs import silent
from ml.survey import Survey


def rows_of(session, target):
    return np.flatnonzero(session.result().instance == target)


def disturb(session, room):
    """What corrections have to outlive: more clicks, other settings and another run of the method."""
    session.click((0, 0.3, 1.5), "sofa")
    session.result()
    session.configure(radius=0.3, core_threshold=3)
    session.result()
    session.configure(method="bfs")
    session.recompute()
    return session.result()


def test_merge_changes_no_other_object(room, labelled):
    assert labelled.merge([2, 1]) == 2
    np.testing.assert_array_equal(labelled.result().instance, np.where(room.object == 1, 2, room.object))


def test_split_by_seeds_cuts_between_them(room, labelled):
    labelled.merge([1, 2])
    kept, new = labelled.split(1, [labelled.nearest(seat) for seat in room.chairs])
    assert kept == 1
    np.testing.assert_array_equal(labelled.result().instance, np.where(room.object == 2, new, room.object))


def test_split_off_and_move_back(room, labelled):
    _, new = labelled.split_off(3, room.xyz[:, 0] < 1.3)
    np.testing.assert_array_equal(rows_of(labelled, new), np.flatnonzero((room.object == 3) & (room.xyz[:, 0] < 1.3)))
    labelled.move_points(rows_of(labelled, new), 3)
    np.testing.assert_array_equal(labelled.result().instance, room.object)


def test_a_scrap_is_absorbed_by_its_own_kind_or_else_by_what_it_touches(room, labelled):
    _, foot = labelled.split_off(3, room.xyz[:, 2] < 0.1)
    stain = labelled.new_object(np.linalg.norm(room.xyz - room.floor, axis=1) < 0.15, "picture")
    labelled.absorb([foot, stain])
    np.testing.assert_array_equal(labelled.result().instance, room.object)
    np.testing.assert_array_equal(labelled.result().semantic, room.label)


def test_changing_class_keeps_the_id_and_takes_the_clicks_along(room, clicked):
    row = clicked.nearest(room.table)
    before = clicked.result()
    clicked.set_class(before.instance[row], "desk")
    np.testing.assert_array_equal(clicked.result().instance, before.instance)
    assert clicked.result().semantic[row] == clicked.state.document.click[row] == 14


def test_a_class_without_objects_ends_the_object(room, labelled):
    labelled.accept(3)
    labelled.set_class(3, "wall")
    assert [entry.id for entry in labelled.objects()] == [1, 2] and not labelled.state.document.accepted


@pytest.mark.parametrize("name", ["accept", "delete", "set_class", "merge", "split_off", "new_object", "assign"])
def test_a_correction_outlives_clicks_and_settings(room, clicked, name):
    table, chair = (int(clicked.result().instance[clicked.nearest(place)]) for place in (room.table, room.chairs[0]))
    rows = rows_of(clicked, table)
    arguments = {
        "set_class": (table, "desk"),
        "merge": ([table, chair],),
        "split_off": (table, room.xyz[:, 0] < 1.6),
        "new_object": (rows, "bed"),
        "assign": (rows, "wall"),
    }
    getattr(clicked, name)(*arguments.get(name, (table,)))
    before, after = clicked.result(), disturb(clicked, room)
    np.testing.assert_array_equal(after.semantic[rows], before.semantic[rows])
    np.testing.assert_array_equal(after.instance[rows], before.instance[rows])
    if name == "accept":
        np.testing.assert_array_equal(rows_of(clicked, table), rows)
        assert (after.confidence[rows] == 1).all()


def test_painting_passes_over_an_accepted_object(room, labelled):
    labelled.accept(3)
    with pytest.raises(CorepaintError, match="accepted"):
        labelled.click(room.table, "bed")
    labelled.paint((room.object == 3) | (room.object == 1), "bed")
    assert set(labelled.result().semantic[room.object == 3]) == {7}
    assert set(labelled.result().semantic[room.object == 1]) == {4}


def test_release_hands_points_back(room, clicked):
    target = int(clicked.result().instance[clicked.nearest(room.table)])
    rows = rows_of(clicked, target)
    clicked.delete(target)
    clicked.release(rows)
    assert clicked.result().semantic[rows].any()


def test_a_lock_holds_against_edits_and_the_method(room, clicked):
    before = clicked.result()
    floor, table = before.semantic == 2, int(before.instance[clicked.nearest(room.table)])
    clicked.lock(classes=["floor"], objects=table)
    for refused in (lambda: clicked.delete(table), lambda: clicked.assign(floor, "wall")):
        with pytest.raises(CorepaintError, match="locked"):
            refused()
    clicked.paint(np.arange(0, len(floor), 40), "bed")
    after = clicked.result()
    assert (after.semantic[floor] == 2).all() and 4 in after.semantic
    np.testing.assert_array_equal(after.instance == table, before.instance == table)


def test_hide_and_solo(room, labelled):
    labelled.hide(classes=["wall"], objects=[2])
    np.testing.assert_array_equal(labelled.state.visible(), (room.label != 1) & (room.object != 2))
    labelled.solo(objects=3)
    np.testing.assert_array_equal(labelled.state.visible(), room.object == 3)
    labelled.show_all()
    assert labelled.state.visible().all()


def test_review_goes_from_least_to_most_confident(room, room_file):
    room.write(room_file, score=np.float32([1, 0.9, 0.2, 0.5])[room.object])
    session = Session.open(room_file)
    session.load_labels("label", "object_id", "score")
    session.result()
    assert session.to_review() == [2, 3, 1]
    session.accept(2)
    assert session.to_review() == [3, 1]


def random_action(session, rng):
    objects = list(session.state.labels.objects)
    first, second = rng.choice(objects or [1], 2).tolist()
    centre = session.scan.xyz[rng.integers(len(session.scan))]
    rows = np.linalg.norm(session.scan.xyz - centre, axis=1) < rng.uniform(0.02, 0.5)
    entry, other = (session.classes.classes[i] for i in rng.integers(min(len(session.classes), 8), size=2))
    on, own = bool(rng.random() < 0.3), session.state.labels.rows_of(first)
    actions = [
        lambda: session.click(centre, entry),
        lambda: session.click(centre, entry, new_object=True),
        lambda: session.paint(rows, entry),
        lambda: session.erase(rows),
        lambda: session.assign(rows, None if on else entry),
        lambda: session.set_class(first, entry),
        lambda: session.delete(first),
        lambda: session.absorb([first, second]),
        lambda: session.merge([first, second]),
        lambda: session.split(first, rng.choice(own, 2) if len(own) else []),
        lambda: session.split_off(first, session.scan.xyz[:, 0] < centre[0]),
        lambda: session.move_points(rows, first),
        lambda: session.new_object(rows, entry),
        lambda: session.accept(first),
        lambda: session.reopen(first),
        lambda: session.release(rows),
        lambda: session.hide(classes=[entry], objects=[first], on=on),
        lambda: session.solo(objects=[first] if on else []),
        lambda: session.lock(classes=[entry], on=on),
        lambda: session.lock(objects=first, on=on),
        lambda: session.configure(radius=rng.uniform(0.04, 0.2), projection=on),
        lambda: session.add_class(f"kind {rng.integers(1000)}"),
        lambda: session.edit_class(entry, has_instances=not on),
        lambda: on and session.remove_class(entry, other),
        session.undo,
        session.undo,
        session.redo,
    ]
    actions[rng.integers(len(actions))]()


def check_sound(session):
    result, document = session.result(), session.state.document
    np.testing.assert_array_equal(result.semantic[document.clicked], document.click[document.clicked])
    fixed = document.fixed_class >= 0
    placed = fixed & (document.fixed_object > 0)
    np.testing.assert_array_equal(result.semantic[fixed], document.fixed_class[fixed])
    np.testing.assert_array_equal(result.instance[placed], document.fixed_object[placed])
    pairs = np.unique((result.instance.astype(np.int64) << 32 | result.semantic)[result.instance > 0])
    assert len(np.unique(pairs >> 32)) == len(pairs), "an object mixes classes"
    assert all(session.classes.with_id(int(pair & 0xFFFF)).has_instances for pair in pairs)
    assert document.accepted <= session.state.labels.objects.keys()


@pytest.mark.parametrize(
    ("start", "actions", "budget"), [("clicked", 2000, history.LABEL_BUDGET), ("clicked", 400, 0), ("labelled", 500, 0)]
)
def test_a_random_run_stays_sound_and_undoes_to_its_start(
    room_file, request, same_labels, monkeypatch, start, actions, budget
):
    monkeypatch.setattr(history, "LABEL_BUDGET", budget)
    request.getfixturevalue(start).save()
    session, rng, refused = Session.open(room_file), np.random.default_rng(actions), 0
    first, result = session.state.document, session.result()
    for _ in range(actions):
        try:
            random_action(session, rng)
        except CorepaintError:
            refused += 1
        if rng.random() < 0.08:
            check_sound(session)
    assert refused < actions / 2
    check_sound(session)
    session.save()
    same_labels(Session.open(room_file).result(), session.result())
    while session.undo():
        if rng.random() < 0.02:
            check_sound(session)
    same_labels(session.result(), result)
    for name, value in vars(first).items():
        found = getattr(session.state.document, name)
        np.testing.assert_equal(*((found[:], value[:]) if name in LAYERS else (found, value)), name)


@pytest.mark.parametrize("from_fields", [False, True])
def test_in_a_building_each_update_gives_what_a_fresh_run_does(room, tmp_path, monkeypatch, same_labels, from_fields):
    monkeypatch.setattr(tiles, "_MOST", 60)
    monkeypatch.setattr(tiles, "_WHOLE", 60)
    monkeypatch.setattr(layers, "_LARGE", 0)
    monkeypatch.setattr(history, "LABEL_BUDGET", 40_000)
    rng = np.random.default_rng(5)
    order = rng.permutation(len(room.xyz))
    mixed = type(room)(*(values[order] for values in (room.xyz, room.rgb, room.label, room.object)))
    mixed.xyz[::500] += 1e4 * rng.random((len(mixed.xyz[::500]), 3))
    path = mixed.write(tmp_path / "building.ply")
    mixed.write_clicks(path)
    session, seen = Session.open(path), []
    if from_fields:
        session.load_labels("label", "object_id")
    session.result()
    cloud, survey = session.method.cloud, session.method._analysis
    assert len(survey.tiles) > 3 and not cloud.is_whole
    for _ in range(250):
        with suppress(CorepaintError):
            random_action(session, rng)
        if session.state.stale and rng.random() < 0.5:
            fresh = Predictor(cloud, Survey(survey.tiles, survey.analyses)).predict(
                session.state, session.settings, silent
            )
            same_labels(session.labels(), fresh)
            check_sound(session)
            seen.append((session.labels().instance[1:], fresh.instance[1:].copy()))
        counted, recounted = session.state.labels, Labels(**session.state.labels.arrays())
        assert counted.class_sizes == recounted.class_sizes
        np.testing.assert_allclose(*([astuple(o) for o in each.objects.values()] for each in (counted, recounted)))
    assert len(seen) > 20
    for kept, copy in seen:  # Memory is reused, but never while a view of it is held.
        np.testing.assert_array_equal(kept, copy)
