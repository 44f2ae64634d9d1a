import numpy as np
import pytest

from ml.metrics import Tally


def tally_of(*scans, things=(1,)):
    """A scan is its truth, its guess and their confidences. Labellings are lists of (instance, points) of class 1."""
    tally = Tally([1], things)
    for truth, guess, confidence in scans:
        truth, guess = (np.repeat(*zip(*runs, strict=True)) for runs in (truth, guess))
        label = np.ones_like(truth)
        tally.add_classes(label, label)
        tally.add_objects((label, truth), (label, guess), label if confidence is None else np.array(confidence)[guess])
    return tally.means()


def precision(truth, guess, confidence=None):
    return {name: value for name, value in tally_of((truth, guess, confidence)).items() if name.startswith("AP")}


def test_mean_iou_ignores_unscored_points_and_absent_classes():
    tally = Tally([1, 2, 9], [])
    tally.add_classes(np.array([1, 1, 2, 2, 0]), np.array([1, 2, 2, 9, 1]))
    assert tally.means()["mIoU"] == pytest.approx((1 / 2 + 1 / 3) / 2)


def test_predictions_are_ranked_across_scans():
    right, wrong = ([(1, 200)], [(1, 200)], [0, 0.5]), ([(1, 600)], [(1, 200), (0, 400)], [0, 0.9])
    assert tally_of(right, wrong)["AP50"] == pytest.approx(0.5 * 0.25)


def test_precision_and_recall_count_half_an_overlap_and_whole_surfaces():
    figures = tally_of(([(1, 4), (2, 9)], [(1, 2), (2, 3), (3, 4), (4, 4)], None))
    assert (figures["mPrec"], figures["mRec"]) == (1 / 4, 1 / 2)
    assert tally_of(([(0, 9)], [(0, 9)], None), things=())["mRec"] == 1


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
