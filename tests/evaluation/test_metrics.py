import math

import numpy as np
import pytest

from host_twin.evaluation import metrics

TRUTH = np.array([1, 1, 0, 1, 0, 0], bool)
SCORES = np.array([0.9, 0.8, 0.7, 0.5, 0.5, 0.1], np.float32)


def test_ratios_of_a_small_table():
    found = SCORES >= 0.5
    assert metrics.precision(TRUTH, found) == 3 / 5
    assert metrics.recall(TRUTH, found) == 1
    assert metrics.f1(TRUTH, found) == 3 / 4
    assert metrics.balanced_accuracy(TRUTH, found) == pytest.approx(2 / 3)
    assert metrics.macro_f1(list("aabc"), list("abbb")) == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)


def test_a_detector_that_never_fires_has_no_precision():
    assert math.isnan(metrics.precision(TRUTH, SCORES > 1))


@pytest.mark.parametrize(("false_alarms", "expected"), [(0, 2 / 3), (1, 2 / 3), (2, 1), (9, 1)])
def test_a_positive_tied_with_a_negative_is_found_only_with_it(false_alarms, expected):
    assert metrics.recall_at_false_alarms(TRUTH, SCORES, false_alarms) == expected


def test_the_curve_has_one_point_for_each_distinct_score():
    curve = metrics.precision_recall_curve(TRUTH, SCORES)
    assert curve.precision.tolist() == [1, 1, 2 / 3, 3 / 5, 1 / 2]
    assert curve.false_alarms.tolist() == [0, 0, 1, 2, 3]
    assert curve.average_precision == pytest.approx((1 + 1 + 3 / 5) / 3)


def test_a_positive_without_a_score_caps_the_curve():
    assert metrics.precision_recall_curve([1, 1], [0.5, -np.inf]).recall.tolist() == [0.5]


def test_copies_of_a_source_do_not_narrow_its_interval():
    found = np.arange(20) % 4 > 0
    once = metrics.bootstrap(lambda rows: found[rows].mean(), np.arange(20))
    copied = metrics.bootstrap(lambda rows: np.tile(found, 9)[rows].mean(), np.tile(np.arange(20), 9))
    assert once == pytest.approx(copied)
    assert once.low < 0.65 < 0.85 < once.high


def test_a_few_sources_give_no_interval():
    assert math.isnan(metrics.bootstrap(lambda rows: 1.0, list("aabbccdd")).low)


def test_pairing_shows_a_small_gain_and_not_an_equal_model():
    base = np.random.default_rng(0).random(30)

    def gain(amount):
        return metrics.paired_difference(
            lambda rows: (base + amount)[rows].mean(), lambda rows: base[rows].mean(), np.arange(30)
        )

    assert gain(0.01).low > 0
    assert gain(0).low == 0
