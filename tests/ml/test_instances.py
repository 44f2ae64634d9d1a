"""The paper's algorithms against their plain definitions."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from ml.inputs import Settings
from ml.instances.aoia import Foreground, aoia
from ml.instances.bfs import bfs_clusters, by_class
from ml.instances.influence import strongest_influence
from ml.instances.objectness import objectness_labels
from ml.instances.selection import select_samples


def same_partition(a, b):
    return np.array_equal(a[:, None] == a, b[:, None] == b)


@pytest.mark.parametrize("radius", [0.02, 0.08, 0.12, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_bfs_finds_the_connected_components(seed, radius):
    xyz = np.random.default_rng(seed).uniform(-0.5, 0.5, (600, 3)).astype("f4")
    assert same_partition(bfs_clusters(xyz, radius), connected_components(cdist(xyz, xyz) < radius)[1])


def test_bfs_keeps_classes_apart():
    xyz, label = np.zeros((4, 3), "f4"), np.array([7, 2, 7, 2])
    assert same_partition(by_class(xyz, label, 0.1), label)


@pytest.mark.parametrize("epsilon", [0.01, 0.1, 3])
def test_influence_equals_the_all_pairs_sum(epsilon):
    rng = np.random.default_rng(0)
    cluster = rng.choice(5, 400, p=[0.5, 0.3, 0.1, 0.05, 0.05])
    core, xyz = rng.normal(size=(5, 3))[cluster] + rng.normal(0, 0.3, (400, 3)), rng.normal(0, 3, (500, 3))
    weight = -cdist(xyz, core, "sqeuclidean") / (2 * epsilon**2)
    influence = [logsumexp(weight[:, cluster == k], axis=1) - np.log(np.sum(cluster == k)) for k in range(5)]
    np.testing.assert_array_equal(strongest_influence(core, cluster, xyz, epsilon), np.argmax(influence, axis=0))


def test_objectness_falls_by_fifths_with_distance_from_the_half_size_copy():
    xyz = np.random.default_rng(0).normal(size=(310, 3)) * [3, 1, 0.2] + 50
    instance = np.r_[np.zeros(100, int), np.full(10, -1), np.full(200, 4)]
    level = objectness_labels(xyz, instance)
    assert not level[instance < 0].any()
    for members in (instance == 0, instance == 4):
        centred = xyz[members] - xyz[members].mean(axis=0)
        nearest_first = np.argsort(cdist(centred, centred / 2).min(axis=1))
        np.testing.assert_array_equal(level[members][nearest_first], np.repeat([4, 3, 2, 1, 0], members.sum() // 5))


def test_selection_keeps_two_fifths_of_a_common_class_and_all_of_a_rare_one():
    size, label = np.r_[np.arange(10, 0, -1), 1, 900], np.r_[np.full(10, 5), 7, 7]
    assert size[select_samples(size, label)].tolist() == [9, 8, 7, 6, 1, 900]


def split_rod(heights, objectness, **settings):
    """AOIA on points 2 cm apart along z, which predict no offsets."""
    xyz, ones = np.c_[np.zeros((len(heights), 2)), heights].astype("f4"), np.ones(len(heights), int)
    points = Foreground(xyz, ones, ones * 0.01, np.zeros_like(xyz), np.array(objectness), ones, ones)
    return aoia(
        points,
        by_class(xyz, ones, 0.1),
        Settings(**{"radius": 0.05, "core_threshold": 1, "projection": False} | settings),
    )


def test_boundary_points_do_not_bridge_two_cores():
    objectness = [4] * 10 + [0] * 6 + [4] * 10
    core, cluster = split_rod(np.arange(26) * 0.02, objectness)
    assert core.tolist() == [0] * 10 + [-1] * 6 + [1] * 10
    assert cluster.tolist() == [0] * 13 + [1] * 13
    assert not split_rod(np.arange(26) * 0.02, objectness, core_threshold=0)[1].any()


def test_a_part_without_cores_is_not_absorbed_from_afar():
    _, cluster = split_rod(np.r_[np.arange(10), 200 + np.arange(10)] * 0.02, [4] * 10 + [0] * 10)
    assert cluster.tolist() == [0] * 10 + [1] * 10


@pytest.mark.parametrize(("gap", "projection", "objects"), [(0.5, False, 2), (0.5, True, 1), (3, True, 2)])
def test_projection_joins_broken_parts_but_not_storeys(gap, projection, objects):
    rod = np.arange(10) * 0.02
    assert len(set(split_rod(np.r_[rod, rod + gap], [4] * 20, projection=projection)[1])) == objects
