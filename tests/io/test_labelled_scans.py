import csv
import json
import os

import laspy
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from annotator.io import read_scan
from annotator.io.atomic import atomic_write
from annotator.io.class_lists import read_classes
from annotator.io.export import export
from annotator.model.classes import ClassList, LabelClass
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame
from annotator.model.scan import Scan
from tests.io import samples
from tests.io.samples import COLOURED, INSTANCE, RGB, SEMANTIC, XYZ, columns, labelled

SUFFIXES = [".ply", ".las", ".laz", ".pcd", ".csv"]
LABELS = ["semantic", "instance", "confidence", "objectness", "core"]


def assert_labels(scan, result):
    for name in LABELS:
        values = scan.fields[f"scalar_{name}"]
        assert name == "confidence" or values.dtype.kind in "iu"
        assert_array_equal(values.astype(getattr(result, name).dtype), getattr(result, name))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", COLOURED)
def test_any_scan_reopens_from_any_format(tmp_path, name, suffix):
    arguments = labelled(COLOURED[name](tmp_path / name))
    export(tmp_path / f"out{suffix}", *arguments)
    again = read_scan(tmp_path / f"out{suffix}")
    assert_allclose(again.xyz, XYZ, rtol=0, atol=1e-9)
    assert_array_equal(again.rgb, RGB)
    assert_labels(again, arguments[3])
    export(tmp_path / f"twice{suffix}", again, *arguments[1:])
    assert list(read_scan(tmp_path / f"twice{suffix}").fields) == list(again.fields)


@st.composite
def scans(draw):
    count = draw(st.integers(1, 12))
    xyz = draw(arrays("f8", (count, 3), elements=st.floats(-100, 100))) + draw(st.sampled_from([0, 5_432_109.876]))
    xyz[1:][draw(arrays(bool, count - 1))] = draw(st.sampled_from([np.nan, np.inf]))
    extra = draw(arrays(st.sampled_from(["i1", "u2", "i4", "u4", "f4", "f8"]), count))
    ids = arrays("i4", count, elements=st.integers(0, 2**31 - 1))
    return xyz, extra, samples.result(draw(ids), draw(ids))


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(scans())
def test_round_trips(tmp_path_factory, suffix, drawn):
    xyz, extra, result = drawn
    folder = tmp_path_factory.getbasetemp()
    scan = Scan(folder / "in.npy", xyz, None, columns("x y z", xyz) | {"extra": extra})
    export(folder / f"trip{suffix}", scan, Frame(), read_classes("scannet"), result)
    again = read_scan(folder / f"trip{suffix}")
    assert_array_equal(again.finite, scan.finite)
    assert_allclose(again.xyz[scan.finite], xyz[scan.finite], rtol=0, atol=1e-7 if suffix in (".las", ".laz") else 0)
    assert_array_equal(again.fields["extra"].astype(extra.dtype), extra)
    assert_labels(again, result)


@pytest.mark.parametrize("name", ["little.ply", "big.ply", "text.ply"])
def test_ply_keeps_polygons_and_their_properties(tmp_path, name):
    export(tmp_path / "out.ply", *labelled(COLOURED[name](tmp_path / name)))
    faces = read_scan(tmp_path / "out.ply").layout.elements["face"]
    assert faces["vertex_indices"].lengths.tolist() == [4, 3]
    assert faces["vertex_indices"].values.tolist() == list(range(7))
    assert faces["material"].tolist() == [7, 7]


def test_another_library_reads_the_mesh(tmp_path):
    export(tmp_path / "out.ply", *labelled(samples.glb(tmp_path / "in.glb", 4)))
    mesh = trimesh.load(tmp_path / "out.ply", process=False)
    assert_array_equal(mesh.vertices, XYZ)
    assert mesh.faces.tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_las_keeps_every_byte_of_its_points_and_its_header(tmp_path, suffix):
    source = samples.las(tmp_path / "in.las", "EPSG:32633", gain=256, xyz=XYZ + 500_000)
    assert export(tmp_path / f"out{suffix}", *labelled(source)) == []
    before, after = laspy.read(source), laspy.read(tmp_path / f"out{suffix}")
    for name in before.points.array.dtype.names:
        assert_array_equal(after.points.array[name], before.points.array[name])
    for name in ("scales", "offsets", "mins", "maxs"):
        assert_array_equal(getattr(after.header, name), getattr(before.header, name))
    assert after.header.parse_crs().to_epsg() == 32633
    assert after.header.are_points_compressed == (suffix == ".laz")


@pytest.mark.parametrize("suffix", [".ply", ".pcd"])
def test_crs_and_fields_survive_another_format_and_come_back(tmp_path, suffix):
    source = samples.las(tmp_path / "in.las", "EPSG:32610+6360", "1.4", 7, gain=256)
    export(tmp_path / f"out{suffix}", *labelled(source))
    assert max(map(len, (tmp_path / f"out{suffix}").read_bytes().split(b"\n")[:40])) < 1024
    export(tmp_path / "back.las", *labelled(tmp_path / f"out{suffix}"))
    before, after = laspy.read(source), laspy.read(tmp_path / "back.las")
    assert after.header.parse_crs() == before.header.parse_crs()
    for name in ("classification", "gps_time", "range"):
        assert_array_equal(after[name], before[name])
    assert_array_equal(after["source_red"], before["red"])


@pytest.mark.parametrize("suffix", [".ply", ".las", ".pcd"])
def test_the_frame_and_the_class_names_travel_with_the_file(tmp_path, suffix):
    classes = ClassList((LabelClass(5, "Tür end_header %41", (1, 2, 3)), LabelClass(6, "=1+1", (4, 5, 6), False)))
    arguments = labelled(samples.ply(tmp_path / "in.ply"), classes, frame=Frame("mm", "y"))
    export(tmp_path / f"out{suffix}", *arguments)
    again = read_scan(tmp_path / f"out{suffix}")
    assert (again.units, again.up, again.classes) == ("mm", "y", classes)


def test_an_organised_pcd_stays_organised(tmp_path):
    export(tmp_path / "out.pcd", *labelled(samples.pcd(tmp_path / "in.pcd", height=5)))
    assert b"WIDTH 8\nHEIGHT 5\nVIEWPOINT 1 2 3 1 0 0 0\n" in (tmp_path / "out.pcd").read_bytes()


def test_a_scanners_own_confidence_is_not_lost(tmp_path):
    source = samples.ply(tmp_path / "in.ply", samples.points() | {"scalar_confidence": np.arange(40, dtype="f4")})
    export(tmp_path / "out.ply", *labelled(source))
    assert_array_equal(read_scan(tmp_path / "out.ply").fields["scalar_confidence_source"], np.arange(40))


def test_what_a_format_cannot_hold_is_said(tmp_path):
    (tmp_path / "in.csv").write_text("x,y,z,@note\n0.1234567891234,2,3,=1+1\n")
    arguments = labelled(tmp_path / "in.csv", semantic=[5], instance=[1])
    notes = " ".join(export(tmp_path / "out.las", *arguments))
    assert "@note" in notes and "rounded" in notes
    assert export(tmp_path / "out.csv", *arguments) == []
    assert [row[3] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())] == ["'@note", "'=1+1"]
    assert read_scan(tmp_path / "out.csv").fields["@note"].tolist() == ["=1+1"]
    assert "faces" in export(tmp_path / "out.pcd", *labelled(samples.obj(tmp_path / "in.obj")))[0]


def test_the_inventory_has_an_oriented_box_in_the_scans_own_coordinates(tmp_path):
    turn = np.radians(30)
    axes = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
    box = (np.mgrid[-1:1:5j, -0.25:0.25:4j, 0:0.8:2j].reshape(3, -1).T @ axes + [10, 20, 0]) * 1000
    source = samples.ply(tmp_path / "in.ply", columns("x y z", np.c_[box[:, 0], box[:, 2], -box[:, 1]]))
    classes = ClassList((LabelClass(3, "=1+1", (0, 0, 0)),))
    arguments = labelled(source, classes, [3] * 40, [7] * 40, Frame("mm", "y"))
    export(tmp_path / "a.json", *arguments)
    export(tmp_path / "a.csv", *arguments, "inventory")
    [entry] = json.loads((tmp_path / "a.json").read_text())["objects"]
    assert (entry["id"], entry["class"], entry["points"], entry["box"]["yaw_degrees"]) == (7, "=1+1", 40, 30)
    assert_allclose(entry["box"]["size_m"], [2, 0.5, 0.8], atol=1e-3)
    assert_allclose([entry["centre"], entry["box"]["centre"]], [[10_000, 400, -20_000]] * 2, atol=0.01)
    [row] = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["class"], row["length_m"], row["yaw_degrees"]) == ("'=1+1", "2.0", "30.0")


def test_objects_of_one_point_or_one_line_have_a_box(tmp_path):
    source = samples.ply(tmp_path / "in.ply", columns("x y z", [[0, 0, 0], [1, 1, 0], [1, 2, 0], [1, 4, 0]], "f4"))
    export(tmp_path / "a.json", *labelled(source, semantic=[5] * 4, instance=[1, 2, 2, 2]))
    sizes = [entry["box"]["size_m"] for entry in json.loads((tmp_path / "a.json").read_text())["objects"]]
    assert sizes == [[0, 0, 0], [3, 0, 0]]


def test_one_file_an_object(tmp_path):
    export(tmp_path / "out", *labelled(samples.ply(tmp_path / "in.ply", faces=[[15, 17, 16], [15, 16, 20]])), "objects")
    assert {p.name for p in (tmp_path / "out/in").iterdir()} == {
        "chair_3.ply",
        "table_4.ply",
        "chair_9.ply",
        "other_12.ply",
    }
    chair = read_scan(tmp_path / "out/in/chair_3.ply")
    assert_array_equal(chair.xyz, XYZ[INSTANCE == 3])
    assert_array_equal(chair.fields["scalar_semantic"], SEMANTIC[INSTANCE == 3])
    assert chair.triangles.tolist() == [[0, 2, 1]]


def test_the_input_is_never_overwritten_under_any_name(tmp_path):
    source = samples.ply(tmp_path / "in.ply")
    before = source.read_bytes()
    os.link(source, tmp_path / "linked.ply")
    for target in (source, tmp_path / "linked.ply", tmp_path / "none" / ".." / "in.ply", tmp_path / "in.clicks.csv"):
        with pytest.raises(CorepaintError, match=r"never overwritten|click lists"):
            export(target, *labelled(source))
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "format"), [("a.docx", None), ("a.ply", "las"), ("a.ply", "s3dis"), ("a", "nonsense")]
)
def test_a_name_that_contradicts_the_format_is_refused(tmp_path, name, format):
    with pytest.raises(CorepaintError, match="format"):
        export(tmp_path / name, *labelled(samples.ply(tmp_path / "in.ply")), format)
    assert not (tmp_path / name).exists()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(CorepaintError, match="a: cannot be written: No space"), atomic_write(tmp_path / "a") as file:
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
