"""Copies of the example side by side and on top of each other, with tiles made small enough to cut them."""

from pathlib import Path

import numpy as np
import pytest

import resources
from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from ml import pipeline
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
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tiling, "_WHOLE", 6000)
            patch.setattr(tiling, "_TILE", 6000)
            self.survey = pipeline.analyse(self.xyz, np.tile(scan.rgb[::2], (2, 1)), resources.MODEL)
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
    tiles = building.survey.tiles
    assert len(tiles) >= 4
    assert (np.bincount(np.concatenate([tile.rows[tile.owned] for tile in tiles])) == 1).all()
    assert all(np.ptp(building.upstairs[tile.rows].astype(int)) == 0 for tile in tiles)


def test_a_room_with_a_ceiling_is_one_tile(room):
    ceiling = room.xyz[room.label == 2] + [0, 0, 2.4]
    assert len(tiling.tile(np.r_[room.xyz, ceiling].astype("f4"))[0]) == 1


def test_objects_cross_seams_whole_and_never_join_storeys(building):
    given = pipeline.Semantics(building.semantic, np.ones(len(building.xyz), "f4"))
    found = pipeline.split(building.survey, given, NO_CLICKS, CLASSES, Settings()).instance
    owner = building.survey.assemble(lambda i: np.full(len(building.survey.tiles[i].rows), i))
    cut = [points for points in building.objects if np.ptp(owner[points]) and 2 < building.semantic[points[0]] < 40]
    assert cut and min(np.bincount(found[points]).max() / len(points) for points in cut) > 0.85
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
    building.survey._memory.clear()
    np.testing.assert_equal(
        *([vars(part) for part in run] for run in (after, building.run(building.clicks(building.objects))))
    )
