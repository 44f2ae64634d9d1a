import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ml.geometry.grid import group_mean, majority, number, voxelise
from ml.geometry.level import upright
from ml.geometry.neighbours import local_planes, nearest
from ml.geometry.supervoxels import supervoxels
from ml.geometry.surface import thin


def test_numbering_agrees_with_numpy():
    keys = np.random.default_rng(0).integers(-300, 300, 2000) << 40
    _, first, rank = np.unique(keys, return_index=True, return_inverse=True)
    np.testing.assert_equal(number(keys), (rank, first))


def test_voxels_on_either_side_of_zero_differ():
    assert voxelise(np.array([[-0.01, 0, 0], [0.01, 0, 0], [0.09, 0, 0]]), 0.1)[0].tolist() == [0, 1, 1]


def test_group_statistics():
    group = np.array([0, 0, 0, 1])
    assert group_mean(group, np.array([1, 1, 4, 9]), np.array([1, 1, 2, 1]), 3).tolist() == [2.5, 9, 0]
    assert majority(group, np.array([3, 8, 8, 5])).tolist() == [8, 5]


def test_normals_agree_with_an_eigensolver():
    rng = np.random.default_rng(0)
    xyz = Rotation.random(rng=rng).apply(rng.normal(size=(500, 3)) * [1, 1, 0.01]).astype("f4")
    near = nearest(xyz, 12)[1]
    spread = xyz[near] - xyz[near].mean(axis=1, keepdims=True)
    wanted = np.linalg.eigh(spread.transpose(0, 2, 1) @ spread)[1][:, :, 0]
    assert np.abs(np.sum(local_planes(xyz, near)[0] * wanted, axis=1)).min() > 0.999


@pytest.mark.parametrize("colour", [True, False])
def test_supervoxels_are_few_and_keep_to_one_object(room, colour):
    surface, cell = thin(room.xyz.astype("f4"), room.rgb if colour else None)
    supervoxel, truth = supervoxels(surface)[cell], room.label * 10 + room.object
    assert supervoxel.max() < len(cell) / 15
    assert np.mean(majority(supervoxel, truth)[supervoxel] == truth) > 0.97


def test_the_standard_pose_ignores_turns_and_shifts(room):
    moved = Rotation.from_euler("z", 2.2).apply(room.xyz) + np.array([40, -7, 12])
    np.testing.assert_allclose(upright(moved.astype("f4"))[0], upright(room.xyz.astype("f4"))[0], atol=0.005)


def test_a_tilted_sagging_floor_becomes_level(room):
    sagging = room.xyz + np.outer(0.04 * (room.xyz[:, 0] - 1.7) ** 2, [0, 0, 1])
    placed, _ = upright(Rotation.from_euler("x", 6, degrees=True).apply(sagging).astype("f4"))
    assert np.percentile(np.abs(placed[room.label == 2, 2]), 90) < 0.02
