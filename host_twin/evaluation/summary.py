"""An evaluation as JSON, and as the tables that the terminal and the page both show."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from host_twin.evaluation.cases import Case
from host_twin.evaluation.figures import (
    TIMING_TOLERANCE_S,
    Figures,
    Timing,
    breakdown,
    curve_of,
    figures_of,
    recall_at_false_alarms,
)
from host_twin.evaluation.judging import Evaluation
from host_twin.evaluation.manifest import some_of
from host_twin.evaluation.metrics import MIN_SOURCES, Interval
from host_twin.recordings.tables import column_key
from host_twin.text import printable, table_text

VERSION = 1

Table = list[list[str]]  # the first row is the header


@dataclass(frozen=True)
class Summary:
    """`parts` holds the figures of whichever there are of `held_out`, `in_sample` and `set_aside`."""

    evaluation: Evaluation
    parts: dict[str, Figures]
    by: dict[str, dict[str, Figures]]
    recall_at: dict[int, Interval]


def summarise(evaluation: Evaluation, by: Sequence[str] = (), false_alarms: Sequence[int] = ()) -> Summary:
    parts = {
        name: evaluation.figures if cases is evaluation.basis else figures_of(cases)
        for name in ("held_out", "in_sample", "set_aside")
        if (cases := getattr(evaluation, name))
    }
    return Summary(
        evaluation,
        parts,
        {column: breakdown(evaluation.basis, column) for column in map(column_key, by)},
        {count: recall_at_false_alarms(evaluation.basis, count) for count in false_alarms},
    )


def as_json(summary: Summary) -> dict[str, Any]:
    evaluation = summary.evaluation
    record = {
        "version": VERSION,
        "detector": evaluation.detector,
        "threshold": evaluation.threshold,
        "verdict": evaluation.verdict.value,
        "reason": evaluation.reason,
        "labels": evaluation.labels,
        "scored": evaluation.scored,
        "doubtful": evaluation.truth.doubtful,
        "unlabelled": evaluation.truth.unlabelled,
        "problems": evaluation.problems,
        "basis": "in_sample" if evaluation.only_in_sample else "held_out",
        **asdict(evaluation.figures),
        "average_precision": curve_of(evaluation.basis).average_precision,
        "recall_at_false_alarms": {str(count): found._asdict() for count, found in summary.recall_at.items()},
        **{name: summary.parts.get(name) for name in ("held_out", "in_sample", "set_aside")},
        "by": summary.by,
        "bar": asdict(evaluation.bar),
        "mistakes": [_mistake(case) for case in worst_first(evaluation.basis, evaluation.threshold)],
    }
    return {key: without_nan(value) for key, value in record.items()}


def without_nan(value: Any) -> Any:
    """Plain data, with null where JSON has no number."""
    if isinstance(value, Figures):
        value = asdict(value)
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def worst_first(cases: Sequence[Case], threshold: float) -> list[Case]:
    """The mistakes, from the one whose score is furthest on the wrong side of the threshold."""
    mistakes = [case for case in cases if case.found != case.positive]
    return sorted(mistakes, key=lambda case: (case.score - threshold) * (1 if case.positive else -1))


def _mistake(case: Case) -> dict[str, Any]:
    return {
        "kind": "miss" if case.positive else "false_alarm",
        "file": str(case.recording.path),
        "start_s": case.start_s,
        "end_s": case.end_s,
        "label": case.columns.get("label"),
        "score": case.score,
    }


def percent(fraction: float) -> str:
    return "-" if math.isnan(fraction) else f"{fraction:.1%}"


def _rate(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}"


def _cell(figures: Figures, name: str) -> str:
    show = _rate if name == "false_alarms_per_hour" else percent
    low, high = figures.intervals[name]
    spread = "" if math.isnan(low) else f" ({show(low).rstrip('%')}-{show(high).rstrip('%')})"
    return show(getattr(figures, name)) + spread


def figures_table(heading: str, rows: dict[str, Figures]) -> Table:
    return [[heading, "sources", "found", "recall", "precision", "false alarms", "per hour"]] + [
        [
            name or "(none)",
            str(figures.sources),
            f"{figures.hits} of {figures.positives}",
            _cell(figures, "recall"),
            _cell(figures, "precision"),
            str(figures.false_alarms),
            _cell(figures, "false_alarms_per_hour"),
        ]
        for name, figures in rows.items()
    ]


def tables(summary: Summary) -> list[Table]:
    names = {"held_out": "held out", "in_sample": "in-sample", "set_aside": "set aside"}
    parts = {names[name]: figures for name, figures in summary.parts.items()}
    return [figures_table(heading, rows) for heading, rows in {"": parts, **summary.by}.items() if rows]


def headline(evaluation: Evaluation) -> str:
    return f"{evaluation.verdict.upper()}: {evaluation.reason}."


def notes(summary: Summary) -> Iterator[str]:
    """Sentences on what was scored, and on what the tables leave out."""
    evaluation = summary.evaluation
    figures, truth = evaluation.figures, evaluation.truth
    yield f"Detector: {evaluation.detector}, at threshold {evaluation.threshold:.6g}."
    left_out = [(truth.doubtful, "doubtful"), (truth.unlabelled, "without a label")]
    yield f"Scored {evaluation.scored} of {evaluation.labels} labels." + "".join(
        f" Rows left out as {why}: {count}." for count, why in left_out if count
    )
    timed = [label for recording in truth.recordings for label in recording.labels or ()]
    if others := Counter(label.text for label in timed if not label.positive):
        yield f"Labels taken as other sounds: {some_of([text for text, _ in others.most_common()])}."
    repeats = f", and leaves out false alarms that are repeats: {figures.repeats}" if figures.repeats else ""
    yield f"The rate per hour is over {figures.hours:.3g} h without positives{repeats}."
    if figures.sources < MIN_SOURCES:
        yield f"Intervals need at least {MIN_SOURCES} sources."
    else:
        yield "Brackets hold 95% intervals, by bootstrap over sources."
    if figures.sources > 1 and figures.positives:
        yield f"Recall with every source weighted alike: {_cell(figures, 'recall_by_source')}."
    for name, timing in (("Onset", figures.onset_error), ("Offset", figures.offset_error)):
        if timing:
            yield f"{name} error: {_timing(timing)}."
    for count, found in summary.recall_at.items():
        spread = f" ({found.low * 100:.1f}-{found.high * 100:.1f})" if found.low < found.high else ""
        figure = percent(found.value) + spread
        yield f"Recall at {count} false alarms, by a threshold set on these labels: {figure}."
    yield _bar(evaluation)


def _timing(timing: Timing) -> str:
    return (
        f"median {timing.median_s:+.2f} s, mean size {timing.mean_absolute_s:.2f} s, "
        f"{percent(timing.within_tolerance)} within {TIMING_TOLERANCE_S} s"
    )


def _bar(evaluation: Evaluation) -> str:
    bar = evaluation.bar
    terms = [f"{bar.precision * 100:g}% precision at {bar.recall * 100:g}% recall"]
    if bar.false_alarms_per_hour is not None:
        terms.append(f"at most {bar.false_alarms_per_hour:g} false alarms an hour")
    aside = [*bar.set_aside, *([f"positives under {bar.shortest_s:g} s"] if bar.shortest_s else [])]
    if aside:
        count = sum(case.positive or not evaluation.truth.timed for case in evaluation.set_aside)
        terms.append(f"setting aside {' and '.join(aside)} ({count} of the labels)")
    origin = f"{bar.file}, SHA-256 {bar.sha256[:12]}" if bar.sha256 else "default"
    return f"Bar ({origin}): {', '.join(terms)}."


def as_text(summary: Summary) -> str:
    blocks = [*map(table_text, tables(summary)), "\n".join(map(printable, notes(summary)))]
    return "\n\n".join([*blocks, headline(summary.evaluation)])
