from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from host_twin.errors import InputError
from host_twin.evaluation import splits

RNG = np.random.default_rng(0)
SOURCES = np.repeat(np.arange(120), RNG.integers(1, 9, 120))
POSITIVE = SOURCES % 10 == 0
DATASETS = SOURCES // 30


def test_folds_test_each_item_once_and_never_share_a_group():
    folds = splits.by_group(SOURCES, 3, classes=POSITIVE, strata=DATASETS)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(SOURCES)))
    for fold in folds:
        assert not set(SOURCES[fold.train]) & set(SOURCES[fold.test])
        assert len(fold.train) + len(fold.test) == len(SOURCES)
        assert not fold.leaky


@pytest.mark.parametrize("seed", range(3))
def test_each_fold_gets_positives_of_each_stratum(seed):
    for fold in splits.by_group(SOURCES, 3, classes=POSITIVE, strata=DATASETS, seed=seed):
        assert set(DATASETS[fold.test][POSITIVE[fold.test]]) == {0, 1, 2, 3}


def test_the_seed_alone_decides_the_split():
    first, again, other = (splits.hold_out(SOURCES, seed=seed).test.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_validation_share_holds_that_share_of_each_class():
    held = splits.hold_out(SOURCES, 0.25, classes=POSITIVE).test
    assert len(held) / len(SOURCES) == pytest.approx(0.25, abs=0.03)
    assert POSITIVE[held].sum() / POSITIVE.sum() == pytest.approx(0.25, abs=0.08)


def test_two_groups_are_enough_to_hold_one_out():
    assert len(splits.hold_out(["a", "b"], 0.1).test) == 1


def test_more_folds_than_groups_is_refused():
    with pytest.raises(InputError, match="at least 3 groups"):
        splits.by_group(["a", "a", "b"], 3)


def test_random_windows_are_marked_as_leaky():
    assert [(len(fold.test), fold.leaky) for fold in splits.random_windows(20, 4)] == [(5, True)] * 4


def test_leave_one_out_names_the_group_it_tests():
    folds = splits.leave_one_out(["b", "a", "b"])
    assert [(fold.name, fold.test.tolist()) for fold in folds] == [("a", [1]), ("b", [0, 2])]


def test_the_last_days_are_held_out_whole():
    times = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=12 * step) for step in range(8)]
    assert splits.by_day(times, 0.25).test.tolist() == [6, 7]


def test_a_time_block_leaves_out_windows_that_overlap_the_tested_ones():
    split = splits.time_block(["a"] * 10 + ["b"], [*range(10), 0], 0.3, gap_s=2)
    assert (split.train.tolist(), split.test.tolist()) == ([0, 1, 2, 3, 4, 5, 10], [7, 8, 9])
