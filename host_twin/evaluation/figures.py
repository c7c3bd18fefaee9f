"""Sums cases up into figures, with intervals over their sources."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from host_twin.evaluation import metrics
from host_twin.evaluation.cases import Case

TIMING_TOLERANCE_S = 1.5


@dataclass(frozen=True)
class Timing:
    """Detected less labelled time over the hits, so that late is positive."""

    median_s: float
    mean_absolute_s: float
    within_tolerance: float


@dataclass(frozen=True)
class Figures:
    """A figure that the cases cannot give is NaN. `hours` is the time without positives.

    `false_alarms` counts negative clips that were found, or events that match no timed label. The rate per
    hour counts the events in those, less the `repeats`, as a sensor would.
    """

    sources: int
    positives: int
    hits: int
    misses: int
    false_alarms: int
    repeats: int
    hours: float
    precision: float
    recall: float
    f1: float
    false_alarms_per_hour: float
    recall_by_source: float
    intervals: dict[str, tuple[float, float]]
    onset_error: Timing | None
    offset_error: Timing | None


def figures_of(cases: Sequence[Case]) -> Figures:
    by_source = _tallies(cases)
    totals = by_source.sum(axis=0)
    hits, misses, false_alarms, _, repeats, hours = totals[:6].tolist()
    values = {name: float(value) for name, value in _ratios(totals).items()}
    drawn = _ratios(metrics.resampled_totals(by_source).T)
    return Figures(
        sources=len(by_source),
        positives=int(hits + misses),
        hits=int(hits),
        misses=int(misses),
        false_alarms=int(false_alarms),
        repeats=int(repeats),
        hours=hours,
        **values,
        intervals={name: _ends(metrics.interval(values[name], drawn[name])) for name in values},
        onset_error=_timing([case.onset_error_s for case in cases]),
        offset_error=_timing([case.offset_error_s for case in cases]),
    )


def breakdown(cases: Sequence[Case], column: str) -> dict[str, Figures]:
    """The figures for each value of a column."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.recording.source if column == "source" else case.columns.get(column, "")].append(case)
    return {value: figures_of(groups[value]) for value in sorted(groups)}


def curve_of(cases: Sequence[Case]) -> metrics.Curve:
    return metrics.precision_recall_curve([case.positive for case in cases], [case.score for case in cases])


def recall_at_false_alarms(cases: Sequence[Case], false_alarms: int) -> metrics.Interval:
    """At the threshold that lets so many negatives through. Each draw sets that threshold afresh."""
    ranked = sorted(cases, key=lambda case: case.score)
    truth = np.array([case.positive for case in ranked], dtype=bool)
    scores = np.array([case.score for case in ranked])
    return metrics.bootstrap(
        lambda rows: metrics.recall_at_false_alarms(truth[rows], scores[rows], false_alarms),
        [case.recording.source for case in ranked],
    )


def _tallies(cases: Sequence[Case]) -> NDArray[np.float64]:
    """A row for each source, with the columns that `_ratios` reads."""
    rows: dict[str, list[float]] = defaultdict(lambda: [0.0] * 8)
    for case in cases:
        row = rows[case.recording.source]
        if case.positive:
            row[0 if case.found else 1] += 1
            row[6:] = row[0] / (row[0] + row[1]), 1
        else:
            row[2] += case.found
            row[3] += case.alarms
            row[4] += case.repeats
            row[5] += case.seconds / 3600
    return np.array(list(rows.values())).reshape(-1, 8)


def _ratios(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    hits, misses, false_alarms, alarms, _, hours, source_recalls, positive_sources = totals
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "precision": hits / (hits + false_alarms),
            "recall": hits / (hits + misses),
            "f1": 2 * hits / (2 * hits + misses + false_alarms),
            "false_alarms_per_hour": alarms / hours,
            "recall_by_source": source_recalls / positive_sources,
        }


def _ends(interval: metrics.Interval) -> tuple[float, float]:
    """Resampling cannot bound a mistake that it never saw, so a width of zero is no interval."""
    return (interval.low, interval.high) if interval.low < interval.high else (math.nan, math.nan)


def _timing(errors_s: Sequence[float]) -> Timing | None:
    known = np.array([error for error in errors_s if not math.isnan(error)])
    if not len(known):
        return None
    sizes = np.abs(known)
    return Timing(float(np.median(known)), float(sizes.mean()), float(np.mean(sizes <= TIMING_TOLERANCE_S)))
