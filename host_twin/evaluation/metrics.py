"""Metrics, as plain functions on arrays with one value for each item.

`truth` and `found` are boolean. An item is found when its score is at least the threshold. A ratio of nothing
to nothing, such as the precision of a detector that never fired, is NaN.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.intp]
Statistic = Callable[[Indices], float]

DRAWS = 1000
CONFIDENCE = 0.95
MIN_SOURCES = 5  # resampling fewer gives an interval that is far too narrow
_PICKS_AT_ONCE = 1 << 16


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def precision(truth: ArrayLike, found: ArrayLike) -> float:
    return recall(found, truth)


def recall(truth: ArrayLike, found: ArrayLike) -> float:
    return ratio(int(np.count_nonzero(np.logical_and(truth, found))), int(np.count_nonzero(truth)))


def f1(truth: ArrayLike, found: ArrayLike) -> float:
    both = int(np.count_nonzero(np.logical_and(truth, found)))
    return ratio(2 * both, int(np.count_nonzero(truth) + np.count_nonzero(found)))


def balanced_accuracy(truth: ArrayLike, found: ArrayLike) -> float:
    """The mean recall of the classes in `truth`, which may be any labels."""
    truth, found = np.asarray(truth), np.asarray(found)
    return _mean([recall(truth == label, found == label) for label in np.unique(truth)])


def macro_f1(truth: ArrayLike, found: ArrayLike) -> float:
    """The mean F1 of the classes in `truth`, which may be any labels."""
    truth, found = np.asarray(truth), np.asarray(found)
    return _mean([f1(truth == label, found == label) for label in np.unique(truth)])


def _mean(values: list[float]) -> float:
    return ratio(sum(values), len(values))


def threshold_at_false_alarms(truth: ArrayLike, scores: ArrayLike, false_alarms: int) -> float:
    """The lowest threshold that lets at most so many negatives through. Tied negatives all stay out."""
    negatives = np.sort(np.asarray(scores)[~np.asarray(truth, dtype=bool)])
    if false_alarms >= len(negatives):
        return -math.inf
    kept_out = negatives[-1 - false_alarms]
    return float(np.nextafter(kept_out, np.inf))  # in the scores' own precision


def recall_at_false_alarms(truth: ArrayLike, scores: ArrayLike, false_alarms: int) -> float:
    return recall(truth, np.asarray(scores) >= threshold_at_false_alarms(truth, scores, false_alarms))


@dataclass(frozen=True, eq=False)
class Curve:
    """What each distinct score gives as the threshold, from the highest down."""

    thresholds: NDArray[np.float64]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    false_alarms: NDArray[np.int64]

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision) if len(self.recall) else math.nan

    @property
    def f1(self) -> NDArray[np.float64]:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)


def precision_recall_curve(truth: ArrayLike, scores: ArrayLike) -> Curve:
    """A positive with a score of minus infinity is missed at every threshold."""
    truth, scores = np.asarray(truth, dtype=bool), np.asarray(scores, dtype=np.float64)
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    last_of_each = np.flatnonzero(ranked > np.append(ranked[1:], -np.inf))
    hits = np.cumsum(truth[order])[last_of_each]
    found = last_of_each + 1
    return Curve(ranked[last_of_each], hits / found, hits / (truth.sum() or math.nan), found - hits)


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def resample(sources: ArrayLike, draws: int = DRAWS, seed: int = 0) -> Iterator[Indices]:
    """For each bootstrap draw, how many times each item is in it. A source's items come and go together."""
    names, codes = np.unique(np.asarray(sources), return_inverse=True)
    rng = np.random.default_rng(seed)
    for _ in range(draws if len(names) >= MIN_SOURCES else 0):
        yield np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[codes]


def resampled_totals(
    by_source: NDArray[np.float64], draws: int = DRAWS, seed: int = 0
) -> NDArray[np.float64]:
    """For each bootstrap draw, the column sums of a table that has one row for each source."""
    count, width = by_source.shape
    if count < MIN_SOURCES:
        return np.empty((0, width))
    rng = np.random.default_rng(seed)
    batch = max(1, _PICKS_AT_ONCE // count)
    totals = []
    for size in np.diff([*range(0, draws, batch), draws]):
        picks = rng.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
        totals.append(np.bincount(picks.ravel(), minlength=picks.size).reshape(size, count) @ by_source)
    return np.concatenate(totals)


def interval(value: float, drawn: ArrayLike) -> Interval:
    """`value` with the central 95% of the draws that are not NaN."""
    values = np.asarray(drawn, dtype=float)
    values = values[~np.isnan(values)]
    if not len(values):
        return Interval(value, math.nan, math.nan)
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Interval(value, float(low), float(high))


def bootstrap(statistic: Statistic, sources: ArrayLike, draws: int = DRAWS, seed: int = 0) -> Interval:
    """A statistic and its 95% interval over sources. With too few sources, the ends are NaN.

    bootstrap(lambda rows: recall(truth[rows], found[rows]), sources)
    """
    rows = np.arange(len(np.asarray(sources)))
    drawn = [statistic(np.repeat(rows, times)) for times in resample(sources, draws, seed)]
    return interval(statistic(rows), drawn)


def paired_difference(
    candidate: Statistic, incumbent: Statistic, sources: ArrayLike, draws: int = DRAWS, seed: int = 0
) -> Interval:
    """Candidate less incumbent, both on the same draws. The candidate is clearly better if `low` > 0."""
    return bootstrap(lambda rows: candidate(rows) - incumbent(rows), sources, draws, seed)
