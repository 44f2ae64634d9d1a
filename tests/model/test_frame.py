from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from annotator.model.errors import CorepaintError
from annotator.model.frame import UNITS, UP_AXES, Frame, FrameError, infer_frame, usable
from annotator.model.scan import Scan


def scan_of(xyz, **stated):
    return Scan(Path("room.ply"), np.asarray(xyz, float), None, {}, **stated)


def y_up(xyz):
    return np.c_[xyz[:, 0], xyz[:, 2], -xyz[:, 1]]


def local(scan):
    return infer_frame(scan).to_local(scan.xyz)


@pytest.mark.parametrize("units", ["m", "cm", "mm", "ft"])
@pytest.mark.parametrize("up", ["z", "y"])
@pytest.mark.parametrize("yaw", [0, 0.6])
def test_a_room_in_any_units_and_either_way_up_becomes_the_same_room(room, units, up, yaw):
    xyz = room.xyz @ [[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]]
    moved = xyz + np.array([512_345.678, 5_432_109.876, 321])
    scan = scan_of((y_up(moved) if up == "y" else moved) / UNITS[units])
    frame = infer_frame(scan)
    assert (frame.units, frame.up) == (units, up)
    assert frame.description == f"Units {units}, {up} up (from the geometry)"
    assert_allclose(frame.to_local(scan.xyz), local(scan_of(xyz)), atol=1e-6)


def test_storeys_in_metres_are_not_a_room_in_feet(room):
    building = np.vstack([room.xyz + np.array([3.5 * x, 3.1 * y, 2.8 * z]) for x, y, z in np.ndindex(3, 2, 3)])
    assert infer_frame(scan_of(building)).description == "Units m, z up (from the geometry)"


def test_a_tower_whose_upper_storeys_are_narrower_is_in_metres(room):
    places = [(x, 0, z) for x, z in np.ndindex(3, 4) if x < 2 or not z]
    tower = np.vstack([room.xyz + np.array(place) * [3.5, 3.1, 2.6] for place in places])
    assert infer_frame(scan_of(tower)).description == "Units m, z up (from the geometry)"


def test_strays_duplicates_and_gaps_leave_the_room_where_it_was(room):
    rng, survey = np.random.default_rng(0), np.array([5e5, 4e6, 100])
    scattered = rng.normal(size=(300, 3))
    scattered *= rng.uniform(15, 900, (300, 1)) / np.linalg.norm(scattered, axis=1, keepdims=True)
    junk = [
        scattered,
        rng.normal(3000, 0.1, (60, 3)),
        np.tile(-survey, (2000, 1)),
        [[np.nan, 0, 0], [1e300, np.inf, 0], [1e300] * 3],
    ]
    good = np.vstack([room.xyz, room.xyz[:900]])
    scan = scan_of(np.vstack([good, *junk]) + survey)
    assert_array_equal(usable(scan, infer_frame(scan)), np.arange(len(scan)) < len(good))
    assert_allclose(local(scan)[: len(room.xyz)], local(scan_of(room.xyz)), atol=1e-6)


def test_a_separate_part_of_the_scan_is_no_stray(room):
    scan = scan_of(np.vstack([room.xyz, room.xyz[room.object == 1] + [12, 0, 0], room.xyz + np.array([0, 300, 0])]))
    assert usable(scan, Frame()).all()


def test_the_user_outranks_the_file_and_the_file_the_geometry(room):
    scan = scan_of(room.xyz, units="cm", up="y")
    assert infer_frame(scan).description == "Units cm, y up (from the file)"
    assert infer_frame(scan, units="ft").description == "Units ft (as chosen), y up (from the file)"


def test_a_formats_convention_yields_to_plain_geometry(room):
    convention = {"units": "m", "up": "y", "by_convention": True}
    assert infer_frame(scan_of(y_up(room.xyz), **convention)).description == "Units m, y up (from the file)"
    assert infer_frame(scan_of(room.xyz * 1000, **convention)).description == "Units mm, z up (from the geometry)"


def test_heights_may_have_their_own_unit(room):
    scan = scan_of(room.xyz / [1, 1, 0.3048], units="m", height_units="ft", crs="EPSG:32610+6360")
    assert_allclose(local(scan), local(scan_of(room.xyz)), atol=1e-6)


def test_a_scan_without_shape_is_said_to_be_assumed_or_unclear():
    blob = np.random.default_rng(0).normal(size=(3000, 3))
    assert "assumed" in infer_frame(scan_of(blob)).description
    with pytest.raises(FrameError, match=r"room.ply.*--units"):
        infer_frame(scan_of(blob * 400))
    assert infer_frame(scan_of(blob * 400), "mm").units == "mm"


def test_degrees_are_refused_whether_stated_or_not(room):
    for scan in (scan_of(room.xyz * [1e-5, 1e-5, 1] + [11.5, 48.1, 500]), scan_of(room.xyz, units="degrees")):
        with pytest.raises(CorepaintError, match="degrees"):
            infer_frame(scan)


@pytest.mark.parametrize("up", UP_AXES)
def test_a_frame_turns_without_mirroring_and_goes_back(up):
    frame = Frame("ft", up, (1, 2, 3))
    upward = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    assert_allclose(frame.to_local(upward + frame.origin), [0, 0, 0.3048], atol=1e-7)
    assert np.linalg.det(frame.turn) == 1
    assert_allclose(frame.to_source(frame.to_local([[4, 5, 7]])), [[4, 5, 7]], atol=1e-6)


@pytest.mark.parametrize(("units", "up"), [("m", "z"), ("m", "y"), ("ft", "z")])
def test_rooms_stacked_with_air_between_them_are_a_building(room, units, up):
    places = [(x, y, z) for x, y, z in np.ndindex(5, 2, 3) if x < 5 - z]
    building = np.vstack([room.xyz + np.array(place) * [6, 5, 3.2] for place in places])
    frame = infer_frame(scan_of((y_up(building) if up == "y" else building) / UNITS[units]))
    assert (frame.units, frame.up) == (units, up)
