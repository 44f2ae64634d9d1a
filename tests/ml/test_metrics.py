import numpy as np
import pytest

from ml.metrics import Objects, average_precision, mean_iou


def precision(truth, guess, confidence=None):
    """Each argument is a list of (value, points); every object is of class 1."""
    truth, guess = (np.repeat(*zip(*runs, strict=True)) for runs in (truth, guess))
    confidence = np.ones(len(guess)) if confidence is None else np.array(confidence)[guess]
    return average_precision(*(Objects.of(np.ones_like(ids), ids, [1]) for ids in (truth, guess)), confidence)


def test_mean_iou_ignores_unscored_points_and_absent_classes():
    assert mean_iou(np.array([1, 1, 2, 2, 0]), np.array([1, 2, 2, 9, 1])) == pytest.approx((1 / 2 + 1 / 3) / 2)


def test_an_overlap_counts_only_strictly_above_a_threshold():
    assert precision([(1, 200)], [(1, 140), (0, 60)]) == pytest.approx({"AP": 4 / 9, "AP50": 1, "AP25": 1})


def test_confidence_ranks_a_false_object():
    truth, guess = [(1, 400), (2, 200)], [(1, 300), (2, 100), (3, 200)]
    assert precision(truth, guess, [0, 0.9, 0.1, 0.8])["AP50"] == pytest.approx(1)
    assert precision(truth, guess, [0, 0.9, 1.0, 0.8])["AP50"] == pytest.approx(0.5 * 0.25 + 0.5 * (1 / 2 + 2 / 3) / 2)


def test_small_objects_and_unscored_ground_are_excused():
    assert precision([(1, 200), (2, 50), (0, 200)], [(1, 200), (0, 50), (2, 200)])["AP"] == pytest.approx(1)


def test_nothing_found_scores_zero_and_nothing_to_find_has_no_score():
    assert precision([(1, 200)], [(0, 200)])["AP"] == 0
    assert np.isnan(precision([(0, 200)], [(1, 200)])["AP"])
