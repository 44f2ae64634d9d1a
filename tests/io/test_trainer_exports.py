import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from annotator.io.export import FORMATS, export
from annotator.model.classes import ClassList, LabelClass
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame
from tests.io import samples
from tests.io.samples import INSTANCE, RGB, SEMANTIC, XYZ, columns, labelled

DATASETS = [name for name, entry in FORMATS.items() if entry.suffix is None]


def runs(*values):
    """A value for each of the sample's runs: none, wall, floor, chair, table, chair, other, chair without object."""
    return np.repeat(values, 5)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def written(tmp_path):
    def write(format, name="room", split="train", vertex=None, **labels):
        source = samples.ply(tmp_path / f"{name}.ply", vertex, faces=samples.FACES)
        export(tmp_path / "out", *labelled(source, **labels), format, split)
        return tmp_path / "out"

    return write


def test_pointcept(written):
    split = written("pointcept") / "train"
    assert [path.name for path in split.iterdir()] == ["room"]
    arrays = {path.stem: np.load(path) for path in (split / "room").iterdir()}
    assert (arrays["coord"].dtype, arrays["color"].dtype, arrays["normal"].shape) == ("f4", "u1", (40, 3))
    assert_array_equal(arrays["coord"], XYZ)
    assert_array_equal(arrays["segment20"], runs(-1, 0, 1, 4, 6, 4, -1, 4))
    assert_array_equal(arrays["segment"], runs(-1, 0, 1, 4, 6, 4, 20, 4))
    assert_array_equal(arrays["instance"], runs(-1, -1, -1, 0, 1, 2, 3, -1))


def load_softgroup(folder):
    import torch

    with torch.serialization.safe_globals([np.ndarray]):
        return torch.load(folder / "train/room_inst_nostuff.pth")


def test_softgroup(written):
    xyz, colour, semantic, instance = load_softgroup(written("softgroup"))
    assert_allclose(xyz, XYZ - XYZ.mean(axis=0), atol=1e-4)
    assert_allclose(colour, RGB / 127.5 - 1, atol=1e-6)
    assert_array_equal(semantic, runs(-100, 0, 1, 4, 6, 4, -100, 4))
    assert_array_equal(instance, runs(-100, -100, -100, 0, 1, 2, -100, -100))


@pytest.mark.parametrize(
    ("classes", "ids", "wanted"),
    [(ClassList((LabelClass(1, "cup", (0, 0, 0)), LabelClass(2, "ground", (0, 0, 0), False))), [1, 2], [1, 0]),
     (read_classes("s3dis"), [8, 9], [8, 7])],
)  # fmt: skip
def test_softgroup_has_its_own_order_of_classes(written, classes, ids, wanted):
    folder = written("softgroup", classes=classes, semantic=ids * 20, instance=[0] * 40)
    assert load_softgroup(folder)[2][:2].tolist() == wanted


def test_mask3d(written):
    written("mask3d", "hall", "val")
    folder = written("mask3d")
    lists = {path.stem: yaml.safe_load(path.read_text()) for path in folder.glob("*.yaml")}
    [entry], [other] = lists["train_database"], lists["validation_database"]
    assert [e["raw_filepath"].split("/")[-2] for e in (entry, other)] == ["room", "hall"]
    table = np.load(entry["filepath"])
    assert (table.dtype, table.shape) == ("f4", (40, 12))
    assert_array_equal(table[:, 10:], np.c_[SEMANTIC, runs(-1, -1, -1, 0, 1, 2, 3, -1)])
    assert len(np.unique(table[:, 9:], axis=0)) == table[:, 9].max() + 1
    assert_array_equal(np.loadtxt(entry["instance_gt_filepath"]), runs(0, 1000, 2000, 5001, 7002, 5003, 40004, 5000))
    assert sum(label["validation"] for label in lists["label_database"].values()) == 20
    assert_allclose(lists["color_mean_std"]["std"], (RGB / 255).std(axis=0))


def test_mmdet3d(written):
    folder = written("mmdet3d")
    assert_array_equal(np.fromfile(folder / "points/room.bin", "<f4").reshape(-1, 6), np.c_[XYZ, RGB])
    assert_array_equal(np.fromfile(folder / "semantic_mask/room.bin", "<i8"), SEMANTIC)
    assert_array_equal(np.fromfile(folder / "instance_mask/room.bin", "<i8"), runs(0, 0, 0, 1, 2, 3, 4, 0))
    [entry] = pickle.loads((folder / "scannet_infos_train.pkl").read_bytes())["data_list"]
    assert [box["bbox_label_3d"] for box in entry["instances"]] == [2, 4, 2]
    assert_allclose(entry["instances"][0]["bbox_3d"][3:], np.ptp(XYZ[15:20], axis=0))


def test_scannet_release(written):
    folder = written("scannet") / "room"
    mesh = read_scan(folder / "room_vh_clean_2.labels.ply")
    assert_array_equal(mesh.fields["label"], SEMANTIC)
    assert len(mesh.triangles) == 3
    assert_array_equal(read_scan(folder / "room_vh_clean_2.ply").rgb, RGB)
    segments = json.loads((folder / "room_vh_clean_2.0.010000.segs.json").read_text())["segIndices"]
    groups = json.loads((folder / "room.aggregation.json").read_text())["segGroups"]
    assert [group["label"] for group in groups] == ["chair", "table", "chair", "object", "wall", "floor", "chair"]
    assert_array_equal(
        sum(np.isin(segments, g["segments"]) * (g["objectId"] + 1) for g in groups), runs(0, 5, 6, 1, 2, 3, 4, 7)
    )


def test_scannet_benchmark(written):
    folder = written("scannet-benchmark", "living room")
    lines = [line.split(" ") for line in (folder / "living-room.txt").read_text().splitlines()]
    assert [class_id for _, class_id, _ in lines] == ["5", "7", "5", "40"]
    assert_array_equal(np.loadtxt(folder / lines[1][0]), INSTANCE == 4)
    assert_array_equal(np.loadtxt(folder / "gt/living-room.txt"), SEMANTIC * 1000 + INSTANCE)


def test_s3dis(written):
    room = written("s3dis", semantic=[28] * 39 + [5], instance=[1] * 39 + [2]) / "room"
    assert_array_equal(np.loadtxt(room / "room.txt"), np.c_[XYZ, RGB])
    shapes = {path.name: np.loadtxt(path).shape for path in (room / "Annotations").iterdir()}
    assert shapes == {"shower-curtain_1.txt": (39, 6), "chair_1.txt": (2, 6)}


def test_semantickitti(written):
    vertex = samples.points() | {"intensity": np.arange(40, dtype="u1")}
    sequence = written("semantickitti", vertex=vertex) / "sequences/00"
    assert_allclose(np.fromfile(sequence / "velodyne/room.bin", "<f4").reshape(-1, 4), np.c_[XYZ, np.arange(40) / 255])
    label = np.fromfile(sequence / "labels/room.label", "<u4")
    assert_array_equal([label & 0xFFFF, label >> 16], [SEMANTIC, INSTANCE])


def test_trainers_get_finite_metres_near_the_origin_and_a_way_back(written):
    xyz = XYZ + np.array([5e8, 1e4, 4e9])
    xyz[0] = np.nan
    folder = written("pointcept", vertex=columns("x y z", xyz), frame=Frame("mm", "y", (5e8, 1e4, 4e9)))
    coord = np.load(folder / "train/room/coord.npy")
    assert_allclose(coord[:, 2], XYZ[1:, 1] / 1000, atol=1e-7)
    matrix = np.array(json.loads((folder / "corepaint/pointcept/room.json").read_text())["to_source"])
    rows = np.load(folder / "corepaint/pointcept/room.rows.npy")
    assert_allclose(coord @ matrix[:3, :3].T + matrix[:3, 3], xyz[rows], rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("format", "class_id", "objects"),
    [("semantickitti", 65_536, 1), ("semantickitti", 1, 65_536), ("scannet", 65_536, 1), ("scannet-benchmark", 1, 1000),
     ("scannet-benchmark", 3_000_000, 1), ("mask3d", 1, 1000), ("mask3d", 255, 1)],
)  # fmt: skip
def test_an_id_that_overflows_is_refused_and_nothing_is_left(written, tmp_path, format, class_id, objects):
    vertex = columns("x y z", np.random.default_rng(0).random((max(objects, 40), 3)))
    count, classes = len(vertex["x"]), ClassList((LabelClass(class_id, "bolt", (0, 0, 0)),))
    with pytest.raises(CorepaintError, match=r"room.ply.*(at most|255)"):
        written(
            format, vertex=vertex, classes=classes, semantic=[class_id] * count, instance=np.arange(count) % objects + 1
        )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", DATASETS)
def test_a_class_name_never_becomes_a_path(written, tmp_path, format):
    names = ["../x", "..\\X", "=1+1", "a_b/c:d", "椅子", "..", "x" * 300, "CON"]
    classes = ClassList(tuple(LabelClass(number, name, (0, 0, 0)) for number, name in enumerate(names, 1)))
    folder = written(format, classes=classes, semantic=runs(*range(1, 9)), instance=runs(*range(1, 9)))
    assert {path.name for path in tmp_path.iterdir()} == {"room.ply", "out"}
    record = json.loads((folder / f"corepaint/{format}/room.json").read_text())
    assert [entry["name"] for entry in record["classes"]] == names
    if format in ("s3dis", "objects"):
        stems = [Path(name).stem.casefold() for name in record["files"] if Path(name).stem != "room"]
        assert len({stem.split("_")[0] for stem in stems}) == 8 and all(stem.count("_") == 1 for stem in stems)


@pytest.mark.parametrize("format", DATASETS)
def test_a_second_export_replaces_that_scans_files_and_no_others(written, tmp_path, format):
    fewer = {"split": "val", "semantic": [5] * 40, "instance": [1] * 40}
    written(format, "hall")
    wanted = contents(written(format, **fewer))
    folder = written(format)
    (folder / "room").mkdir(exist_ok=True)
    (folder / "room/notes.txt").write_text("mine")
    assert contents(written(format, **fewer)) == wanted | {"room/notes.txt": b"mine"}


def test_two_scans_of_one_name_both_stay(written, tmp_path):
    (tmp_path / "upstairs").mkdir()
    written("pointcept")
    folder = written("pointcept", "upstairs/room", vertex=columns("x y z", XYZ + 1))
    assert sorted(path.name for path in (folder / "train").iterdir()) == ["room", "room_2"]


def test_a_failure_while_moving_files_leaves_the_dataset_as_it_was(written, monkeypatch):
    folder = written("pointcept")
    before, replace = contents(folder), Path.replace

    def failing(source, target):
        if target.name == "segment.npy" and not source.name.startswith("old"):
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(CorepaintError, match="No space"):
        written("pointcept", vertex=columns("x y z", XYZ + 1))
    assert contents(folder) == before
