import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from ml.geometry.surface import thin
from ml.teaching.mma import Affinity, Mma
from ml.teaching.pointnet import farthest_points
from ml.teaching.recomposed import recomposed, samples_of
from ml.training.library import LabelledSurface, objectness_of
from ml.training.loop import Schedule, fit


@pytest.fixture(scope="module")
def labelled_surface(room):
    surface, cell = thin(room.xyz.astype("f4"), room.rgb)
    instance, kind = np.zeros(len(surface.xyz), int), np.array([0, 5, 5, 7])
    instance[cell] = room.object
    return LabelledSurface(
        surface, instance, objectness_of(surface, instance, kind), kind, kind, kind, np.ones(4, bool)
    )


def test_recomposed_objects_keep_their_height_and_nearly_touch(labelled_surface):
    samples = samples_of([labelled_surface])
    scenes = [recomposed(samples, seed) for seed in range(10)]
    assert len(samples) == 3 and 6 <= np.mean([len(scene.kind) for scene in scenes]) < 9
    for scene in scenes:
        xyz = scene.surface.xyz
        assert all(0 < xyz[scene.instance == i, 2].min() < 0.06 for i in range(len(scene.kind)))
    gaps = [KDTree(s.surface.xyz[s.instance > 0]).query(s.surface.xyz[s.instance == 0])[0].min() for s in scenes]
    assert np.median(gaps) < 0.3


def test_farthest_points_spread_out():
    line = np.outer(np.arange(9), [1, 0, 0]).astype("f4")
    assert farthest_points(line, 5).tolist() == [0, 8, 4, 2, 6]


def test_mma_tells_two_classes_apart_from_tags_alone(room, tmp_path):
    def part(*labels):
        rows = np.isin(room.label, labels)
        return thin(room.xyz[rows].astype("f4"), None)[0], np.isin([1, 2], labels)

    torch.manual_seed(0)
    network, scenes = Mma(2, 300, 32, Affinity()), [part(1), part(2), part(1, 2)]
    fit(
        network,
        lambda step, rng: network.losses(*scenes[step % 3], step > 25, rng),
        Schedule(120, 0.003),
        tmp_path / "fit",
    )
    surface, tags = scenes[2]
    assert np.mean(network.predict(surface, tags) == (surface.xyz[:, 2] < 0.03)) > 0.85
