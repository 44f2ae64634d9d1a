"""The bundled model on the example, a generated room that it was not trained on."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import resources
from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from ml import pipeline
from ml.geometry.grid import majority
from ml.inputs import Clicks, MethodError, Settings
from ml.kinds import KINDS, membership
from ml.model import choose_device, load_model
from ml.propagation import refiner
from ml.propagation.borders import without_scraps

CLASSES = list(read_classes("scannet"))
WALL, CHAIR, SOFA, TABLE = 1, 5, 6, 7
with np.load(Path(__file__).parents[1] / "data" / "example-truth.npz") as truth:
    SEMANTIC, OBJECT = truth["semantic"].astype(int), truth["instance"].astype(int)
OBJECTS = [np.flatnonzero(i == OBJECT) for i in np.flatnonzero(np.bincount(OBJECT) > 100)]
CHAIRS = [points for points in OBJECTS if SEMANTIC[points[0]] == CHAIR]


@pytest.fixture(scope="module")
def scan():
    return read_scan(resources.EXAMPLE)


@pytest.fixture(scope="module")
def analysis(scan):
    return pipeline.analyse(scan.xyz.astype("f4"), scan.rgb, resources.MODEL, "cpu")


def clicks_on(objects, each=1):
    rng = np.random.default_rng(0)
    point = np.concatenate([rng.choice(points, each, replace=False) for points in objects])
    return Clicks(point, SEMANTIC[point], np.zeros_like(point))


def with_click(clicks, point, label, mark=0):
    return Clicks(np.r_[clicks.point, point], np.r_[clicks.label, label], np.r_[clicks.mark, mark])


def run(analysis, clicks, classes=CLASSES, **settings):
    semantics = pipeline.propagate(analysis, clicks, classes)
    return semantics, pipeline.split(analysis, semantics, clicks, classes, Settings(**settings))


def overlap(instance, points):
    best = np.bincount(instance[points])[1:].argmax() + 1
    return np.sum(instance[points] == best) / (np.sum(instance == best) + np.sum(instance[points] != best))


@pytest.mark.parametrize("each", [1, 3])
def test_clicks_label_the_room_and_every_chair_is_one_chair(analysis, each):
    clicks = clicks_on(OBJECTS, each)
    semantics, found = run(analysis, clicks)
    assert np.mean(semantics.label == SEMANTIC) > 0.9
    assert min(overlap(found.instance, chair) for chair in CHAIRS) > 0.6
    np.testing.assert_array_equal(semantics.label[clicks.point], clicks.label)
    assert (
        np.unique(np.c_[found.instance, semantics.label][found.instance > 0], axis=0).shape[0] == found.instance.max()
    )
    np.testing.assert_array_equal(found.instance > 0, semantics.label > 2)


def test_unclicked_chairs_are_found(analysis):
    _, found = run(analysis, clicks_on([CHAIRS[0], *(points for points in OBJECTS if SEMANTIC[points[0]] != CHAIR)]))
    assert np.median([overlap(found.instance, chair) for chair in CHAIRS[1:]]) > 0.6


def test_a_guess_needs_no_clicks_and_outlives_one_on_the_floor(analysis):
    none = Clicks(*np.zeros((3, 0), int))
    assert not pipeline.propagate(analysis, none, CLASSES).label.any()
    guessed = pipeline.propagate(analysis, none, CLASSES, guess=True).label
    assert np.mean(guessed == SEMANTIC) > 0.75
    floor = np.flatnonzero(guessed == 2)
    after = pipeline.propagate(analysis, with_click(none, floor[len(floor) // 2], 40), CLASSES, guess=True).label
    assert np.mean(after[floor] == 2) > 0.9


def test_refined_supervoxels_follow_objects_more_closely(analysis, scan, monkeypatch):
    monkeypatch.setattr(refiner, "_ROUNDS", 0)
    plain = pipeline.analyse(scan.xyz.astype("f4"), scan.rgb, resources.MODEL, "cpu")
    refined, unrefined = (np.mean(majority(s.supervoxel, OBJECT)[s.supervoxel] != OBJECT) for s in (analysis, plain))
    assert refined < 0.95 * unrefined


def test_a_scrap_goes_unless_it_is_clicked():
    edges, contact = np.array([[0, 1], [1, 2], [2, 3]]), np.array([0.1, 0.3, 0.1])
    regions = SimpleNamespace(edges=edges, contact=contact, area=np.array([1, 0.01, 1, 0.01]))
    assert without_scraps(regions, np.array([1, 5, 2, 7]), np.array([3])).tolist() == [1, 2, 2, 7]


def test_repeated_points_change_nothing(analysis, scan):
    rows, clicks = np.r_[np.arange(len(scan)), np.arange(0, len(scan), 3)], clicks_on(OBJECTS)
    repeated = pipeline.analyse(scan.xyz[rows].astype("f4"), scan.rgb[rows], resources.MODEL, "cpu")
    np.testing.assert_array_equal(run(repeated, clicks)[0].label[: len(scan)], run(analysis, clicks)[0].label)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_labels_as_the_cpu_does(analysis, scan):
    on_gpu, clicks = pipeline.analyse(scan.xyz.astype("f4"), scan.rgb, resources.MODEL, "cuda"), clicks_on(OBJECTS)
    assert on_gpu.device == "cuda"
    assert np.mean(run(on_gpu, clicks)[0].label == run(analysis, clicks)[0].label) > 0.99


def test_invented_names_work(analysis):
    semantics, _ = run(analysis, clicks_on(OBJECTS), [replace(c, name=f"thing {c.id}") for c in CLASSES])
    assert np.mean(semantics.label == SEMANTIC) > 0.85


def test_the_order_of_clicks_and_classes_does_not_matter(analysis):
    clicks = clicks_on(OBJECTS)
    backward = Clicks(clicks.point[::-1], clicks.label[::-1], clicks.mark[::-1])
    for first, second in zip(run(analysis, clicks), run(analysis, backward, CLASSES[::-1]), strict=True):
        np.testing.assert_equal(vars(first), vars(second))


def test_confidence_is_lower_where_the_class_is_wrong(analysis):
    semantics, _ = run(analysis, clicks_on(OBJECTS))
    right = semantics.label == SEMANTIC
    assert 1 - semantics.confidence[~right].mean() > 10 * (1 - semantics.confidence[right].mean())


def test_suggested_places_are_often_wrong_ones(analysis):
    clicks = clicks_on(OBJECTS)
    semantics, _ = run(analysis, clicks)
    places, wrong = pipeline.suggest(analysis, semantics, clicks, 15), semantics.label != SEMANTIC
    assert len(set(places) - set(clicks.point)) == 15
    assert wrong[places].mean() > 2 * wrong.mean()


def test_two_clicks_split_a_supervoxel_and_spoil_little_else(analysis, scan):
    clicks = clicks_on(OBJECTS)
    inside = np.flatnonzero(analysis.supervoxel == np.bincount(analysis.supervoxel[SEMANTIC == WALL]).argmax())
    along = scan.xyz[inside, np.ptp(scan.xyz[inside], axis=0).argmax()]
    before = run(analysis, clicks)[0].label
    after = run(analysis, with_click(with_click(clicks, inside[along.argmin()], WALL), inside[along.argmax()], 11))[
        0
    ].label
    assert 0.1 < np.mean(after[inside] == 11) < 0.9
    assert np.mean(after != before) < 0.03


def test_new_object_clicks_split_and_join(analysis, scan):
    sofa = max((points for points in OBJECTS if SEMANTIC[points[0]] == SOFA), key=len)
    along = scan.xyz[sofa, np.ptp(scan.xyz[sofa], axis=0).argmax()]
    point = np.array([sofa[along.argmin()], sofa[along.argmax()], CHAIRS[0][0], CHAIRS[1][0]])
    given = pipeline.Semantics(SEMANTIC, np.ones(len(SEMANTIC), "f4"))
    instance = pipeline.split(
        analysis, given, Clicks(point, SEMANTIC[point], np.array([1, 2, 3, 3])), CLASSES, Settings()
    ).instance
    assert instance[point[0]] != instance[point[1]]
    assert min(np.mean(instance[sofa] == instance[end]) for end in point[:2]) > 0.2
    assert instance[point[2]] == instance[point[3]]


def test_aoia_separates_chairs_that_bfs_joins(analysis):
    given, none = pipeline.Semantics(SEMANTIC, np.ones(len(SEMANTIC), "f4")), Clicks(*np.zeros((3, 0), int))
    aoia, bfs = (
        pipeline.split(analysis, given, none, CLASSES, s).instance for s in (Settings(), Settings("bfs", radius=0.25))
    )
    assert min(overlap(aoia, chair) for chair in CHAIRS) > 0.85 > min(overlap(bfs, chair) for chair in CHAIRS)


def test_offsets_point_to_the_middle_of_a_chair_in_the_frame_of_the_scan(analysis, scan):
    for chair in CHAIRS:
        spread = scan.xyz[chair] - scan.xyz[chair].mean(axis=0)
        assert (
            np.linalg.norm(spread + analysis.offset[chair], axis=1).mean() < 0.6 * np.linalg.norm(spread, axis=1).mean()
        )


@pytest.mark.parametrize(
    "xyz",
    [
        np.zeros((1, 3)),
        np.zeros((50, 3)),
        np.eye(3),
        np.outer(np.arange(200), [0.01, 0, 0]),
        np.random.default_rng(0).random((300, 3)) * 900,
    ],
    ids=["one point", "one place", "three points", "a line", "far apart"],
)
def test_odd_clouds_get_labels(xyz):
    analysis, clicks = pipeline.analyse(xyz.astype("f4"), None, resources.MODEL), Clicks(*np.array([[0], [TABLE], [0]]))
    semantics, found = run(analysis, clicks)
    assert (semantics.label == TABLE).all() and found.instance.all()
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
    assert 0 not in pipeline.suggest(analysis, semantics, clicks, 3)


def test_names_call_kinds_to_mind():
    table = membership(["Couches", "Office_Chair", "zork", "clutter"])
    named = [[kind for kind, member in zip(KINDS, row, strict=True) if member] for row in table]
    assert named[1:3] == [["chair"], []]
    assert {"other", "bed"} <= set(named[3]) and "chair" not in named[3]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("weights.safetensors", None, "not a model"),
        ("weights.safetensors", "truncated", "damaged"),
        ("model.json", "[", "damaged"),
        ("model.json", json.dumps({"version": 99}), "version 99"),
    ],
)
def test_a_bad_model_is_named_with_its_cause(tmp_path, name, content, cause):
    folder = Path(shutil.copytree(resources.MODEL, tmp_path / "mine"))
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(MethodError, match=f"mine: .*{cause}"):
        load_model(folder)


def test_a_missing_device_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(MethodError, match="cuda is not available"):
        choose_device("cuda")


def test_a_dense_noisy_copy_gets_the_labels_of_the_thin_scan(scan, analysis):
    rng = np.random.default_rng(0)
    xyz = np.concatenate([scan.xyz, *(scan.xyz + rng.normal(0, 0.005, scan.xyz.shape) for _ in range(11))])
    dense = pipeline.analyse(xyz.astype("f4"), np.tile(scan.rgb, (12, 1)), resources.MODEL, "cpu")
    assert len(dense.analyses[0].cells.xyz) < 1.3 * len(analysis.analyses[0].cells.xyz)
    thin, found = (pipeline.propagate(each, clicks_on(OBJECTS), CLASSES).label for each in (analysis, dense))
    assert np.mean(found[: len(thin)] == thin) > 0.9
