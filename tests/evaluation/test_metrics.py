from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.evaluation import metrics
from app.evaluation.result import Figure

distances = st.lists(st.integers(0, 9), min_size=1, max_size=8)


def scores(same, other):
    return metrics.Scores(np.array(same, float), np.array(other, float))


def eer(genuine, right, impostors):
    return metrics.open_set_eer(np.array(genuine), np.array(right, bool), np.array(impostors))


def test_a_distance_at_the_threshold_is_accepted():
    assert scores([1, 2, 3, 6], [3, 5]).rates(3) == (1 / 2, 1 / 4)


def test_the_threshold_comes_from_training_alone():
    train, test = scores([1, 2], [4, 5]), scores([2.9, 3.1], [3.2, 9])
    assert train.most_accurate_threshold() == 3
    assert metrics.held_out_accuracy(train, test) == 3 / 4


def test_accuracy_over_folds_and_its_standard_error():
    folds = [scores([1, 1], [5, 5]), scores([1, 1], [5, 5]), scores([1, 4], [2, 5])]
    # The third fold's 2 and 4 are both wrong at the others' threshold of 3.
    mean, error = metrics.pair_accuracy(metrics.leave_one_fold_out(folds))
    assert (mean, error) == pytest.approx((5 / 6, 1 / 6))


def test_a_single_split_has_a_binomial_standard_error():
    split = scores([1], [3]), scores([1, 3], [1, 3])
    assert metrics.pair_accuracy([split]) == (0.5, 0.25)


def test_a_failed_pair_is_wrong_at_every_threshold():
    failing = scores([1, inf], [5, -inf])
    assert metrics.held_out_accuracy(failing, failing) == 0.5
    assert metrics.held_out_accuracy(scores([inf], [-inf]), scores([inf], [-inf])) == 0


def test_half_total_error():
    train = scores([1, 2, 3, 6], [4, 7, 8, 9])
    assert train.equal_error_threshold() == 5
    assert metrics.half_total_error(train, scores([1, 6], [4, 6, 7, 8])) == (1 / 2 + 1 / 4) / 2


def test_rank_curve_keeps_probes_that_were_never_ranked():
    assert metrics.rank_curve([1, 1, 3, inf], 4) == [0.5, 0.5, 0.75, 0.75]


def test_fnir_at_a_false_positive_rate():
    searches = scores([1, 3, 5, inf], [2, 4, 6, 7])
    assert [metrics.fnir_at(searches, fpir) for fpir in (0.25, 0.5, 1)] == [0.5, 0.25, 0.25]
    assert metrics.fnir_at(searches, 0.01) is None


def test_nothing_to_count_is_no_rate():
    assert Figure.counted("fpir", "", []).value is None


@pytest.mark.parametrize(
    ("genuine", "right", "impostors", "expected"),
    [
        ([0.9, 0.8], [1, 1], [0.2, 0.1], 0),
        ([0.9, 0.8, 0.7, 0.2], [1, 1, 1, 1], [0.6, 0.1, 0.1, 0.1], 1 / 4),
        ([0.9, 0.8, 0.7, 0.6], [1, 1, 1, 0], [0.5, 0.4, 0.3, 0.2], 1 / 4),
        # FRR is 1/2, and FCR is one of the two accepted, not one of all four.
        ([0.9, 0.8, 0.1, 0.1], [1, 0, 1, 1], [0.5, 0.4, 0.3, 0.2], 1),
        ([0.5, 0.5], [1, 1], [0.5, 0.5], 1 / 2),
        ([0.9, -inf], [1, 0], [0.2, 0.1], 1 / 2),
        ([-inf], [0], [-inf], 1),
    ],
)
def test_open_set_equal_error_rate(genuine, right, impostors, expected):
    assert eer(genuine, right, impostors) == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(distances, distances)
def test_no_threshold_beats_the_most_accurate_one(same, other):
    best = max(sum(d <= t for d in same) + sum(d > t for d in other) for t in range(-1, 10))
    trial = scores(same, other)
    assert metrics.held_out_accuracy(trial, trial) == pytest.approx(best / len(trial))
