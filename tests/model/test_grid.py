import numpy as np
import pytest
from scipy.spatial import KDTree

from annotator.model.grid import Grid
from annotator.model.neighbours import snap
from annotator.model.samples import nearly_nearest


@pytest.fixture(scope="module")
def grid():
    """Its box leaves some points outside, and some have no position."""
    points = np.random.default_rng(0).normal(0, [3, 2, 0.5], (20_000, 3)).astype("f4")
    points[::97], points[5] = np.nan, 3e38
    return Grid.of(points, np.float32([-4, -3, -1]), np.float32([4, 3, 1]))


def test_a_box_holds_exactly_the_points_in_it(grid):
    for corners in np.random.default_rng(1).normal(0, 4, (40, 2, 3)):
        low, high = np.sort(corners, axis=0)
        inside = ((grid.points >= low) & (grid.points <= high)).all(axis=1)
        np.testing.assert_array_equal(grid.within(low, high), np.flatnonzero(inside))


@pytest.mark.parametrize("count", [200, 1200])
def test_few_and_many_places_snap_to_their_nearest_points(grid, count):
    places = np.random.default_rng(2).normal(0, [4, 3, 1], (count, 3)).astype("f4")
    places[0] = np.nan
    distance = np.nan_to_num(np.linalg.norm(grid.points.astype(float) - places[:200, None], axis=2), nan=9)
    wanted = np.where(distance.min(axis=1) < 0.3, distance.argmin(axis=1), -1)
    assert 50 < (wanted < 0).sum() < 150
    np.testing.assert_array_equal(snap(grid, places, 0.3)[:200], wanted)


def test_the_rough_search_finds_nearly_all_nearest_neighbours(room):
    rows = np.arange(0, len(room.xyz), 7)
    (distance, near), exact = nearly_nearest(room.xyz + 5e6, rows, 10), KDTree(room.xyz).query(room.xyz[rows], 10)
    assert (near[:, :, None] == exact[1][:, None]).any(axis=2).mean() > 0.9 and (near[:, 0] == rows).all()
    assert np.median(distance[:, -1]) == pytest.approx(np.median(exact[0][:, -1]), rel=0.03)
