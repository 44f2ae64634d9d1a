"""Copies of the example side by side and on top of each other, with tiles made small enough to cut them."""

from pathlib import Path

import numpy as np
import pytest

import resources
from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from ml import pipeline, tiles
from ml.geometry import tiling
from ml.inputs import Clicks, Settings
from ml.propagation import spreading

CLASSES = list(read_classes("scannet"))
NO_CLICKS = Clicks(*np.zeros((3, 0), int))
STOREY = 3.3


class Building:
    def __init__(self):
        scan = read_scan(resources.EXAMPLE)
        with np.load(Path(__file__).parents[1] / "data" / "example-truth.npz") as truth:
            semantic, instance = truth["semantic"][::2].astype(int), truth["instance"][::2].astype(int)
        room = scan.xyz[::2].astype("f4")
        self.xyz, self.upstairs = np.r_[room, room + np.float32([0, 0, STOREY])], np.arange(2 * len(room)) >= len(room)
        self.semantic, self.instance = np.tile(semantic, 2), np.r_[instance, instance + 1000]
        self.rgb = np.tile(scan.rgb[::2], (2, 1))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tiling, "_WHOLE", 9000)
            patch.setattr(tiles, "_MOST", 600)
            self.survey = pipeline.analyse(self.xyz, self.rgb, resources.MODEL)
        self.objects = [np.flatnonzero(self.instance == i) for i in np.flatnonzero(np.bincount(self.instance) > 150)]

    def clicks(self, objects):
        point = np.array([points[len(points) // 2] for points in objects])
        return Clicks(point, self.semantic[point], 0 * point)

    def run(self, clicks):
        semantics = pipeline.propagate(self.survey, clicks, CLASSES)
        return semantics, pipeline.split(self.survey, semantics, clicks, CLASSES, Settings())


@pytest.fixture(scope="module")
def building():
    return Building()


def test_every_point_has_one_owner_on_its_own_storey(building):
    found = building.survey.tiles
    assert len(found) >= 6
    assert (np.bincount(np.concatenate([tile.own for tile in found]), minlength=len(building.xyz)) == 1).all()
    assert all(np.ptp(building.upstairs[tile.rows].astype(int)) == 0 for tile in found)


def test_rooms_that_share_a_wall_are_parted_between_its_faces(room, monkeypatch):
    monkeypatch.setattr(tiles, "_WHOLE", 0)
    xyz, rgb = np.r_[room.xyz, room.xyz * [-1, 1, 1] - [0.25, 0, 0]].astype("f4"), np.r_[room.rgb, room.rgb]
    monkeypatch.setattr(tiles, "_MOST", 0.75 * len(pipeline.analyse(xyz, rgb, resources.MODEL).analyses[0].scene))
    found = pipeline.analyse(xyz, rgb, resources.MODEL).tiles
    assert [(tile.owns, np.ptp(tile.rows // len(room.xyz))) for tile in found] == [(len(room.xyz), 0)] * 2


def test_a_room_with_a_ceiling_is_one_tile(room):
    ceiling = room.xyz[room.label == 2] + [0, 0, 2.4]
    assert len(tiling.blocks(np.r_[room.xyz, ceiling].astype("f4"))) == 1


@pytest.mark.parametrize(
    ("height", "ceiling", "lean"), [(3.0, None, 0), (2.7, 2.5, 0), (3.0, 2.5, 0), (4.2, 2.5, 0), (3.2, None, 0.1)]
)
def test_storeys_are_parted_under_their_floors(room, height, ceiling, lean):
    """The middle storey is the smallest. A ceiling goes with the rooms below it."""
    one = room.xyz if ceiling is None else np.r_[room.xyz, room.xyz[room.label == 2] + [0, 0, ceiling]]
    one = one + lean * one[:, :1] * [0, 0, 1]
    places = [(x, 0, z) for z, count in enumerate((3, 1, 2)) for x in range(count)]
    xyz = np.vstack([one + np.array(place) * [3.6, 0, height] for place in places]).astype("f4")
    storey = np.repeat([z for *_, z in places], len(one))
    assert [np.unique(storey[block.rows]).tolist() for block in tiling.blocks(xyz)] == [[0], [1], [2]]


def test_reflections_under_a_floor_do_not_make_its_tables_a_storey(room):
    tables = [room.xyz[room.object == 3] + [x, y, 0] for x in (-0.9, 0.4, 1.2) for y in (-1.6, -0.8, 0.6)]
    mirrored = room.xyz[(room.label == 1) & (room.xyz[:, 2] < 1.45)] * [1, 1, -1]
    assert len(tiling.blocks(np.vstack([room.xyz, *tables, mirrored]).astype("f4"))) == 1


def test_objects_cross_seams_whole_and_never_join_storeys(building):
    given = pipeline.Semantics(building.semantic, np.ones(len(building.xyz), "f4"))
    found = pipeline.split(building.survey, given, NO_CLICKS, CLASSES, Settings()).instance
    owner = building.survey.owner
    cut = [points for points in building.objects if np.ptp(owner[points]) and 2 < building.semantic[points[0]] < 40]
    room = ~building.upstairs
    uncut = pipeline.analyse(building.xyz[room], building.rgb[room], resources.MODEL)
    alone = pipeline.split(
        uncut, pipeline.Semantics(building.semantic[room], room[room]), NO_CLICKS, CLASSES, Settings()
    )
    assert cut and len(uncut.tiles) == 1
    for points in cut:
        assert np.bincount(found[points]).max() > 0.9 * np.bincount(alone.instance[points % room.sum()]).max()
    assert set(found[building.upstairs]) & set(found[~building.upstairs]) == {0}
    np.testing.assert_array_equal(np.unique(found), np.arange(found.max() + 1))


def test_clicks_on_one_storey_also_label_the_other(building):
    semantics, _ = building.run(building.clicks([p for p in building.objects if not building.upstairs[p[0]]]))
    right = semantics.label == building.semantic
    assert right[~building.upstairs].mean() > 0.85 and right[building.upstairs].mean() > 0.6


def test_a_click_recomputes_only_its_own_tiles_and_gives_what_a_fresh_run_does(building, monkeypatch):
    building.run(building.clicks(building.objects[:-1]))
    calls, answer = [], spreading._answer
    monkeypatch.setattr(spreading, "_answer", lambda *given: calls.append(1) or answer(*given))
    after = building.run(building.clicks(building.objects))
    assert 0 < len(calls) <= len(building.survey.tiles) // 2
    building.survey.memory.clear()
    np.testing.assert_equal(
        *([vars(part) for part in run] for run in (after, building.run(building.clicks(building.objects))))
    )
