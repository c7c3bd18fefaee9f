"""Joins what a detector heard in one recording with that recording's labels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import FRAME_S, Event
from host_twin.errors import InputError
from host_twin.evaluation.bar import Bar
from host_twin.evaluation.matching import Span, match_spans, overlap_s, overlapping
from host_twin.evaluation.timed import Label
from host_twin.evaluation.truth import Labelled

STRETCH_S = 10.0
ECHO_S = 4.0  # the score takes this long to fall after a siren, so a stretch keeps that far from one


class Stretch(NamedTuple):
    start_s: float
    end_s: float


class Peak(NamedTuple):
    score: float
    at_s: float


@dataclass(frozen=True, eq=False)
class Heard:
    """A detector's output for one recording: its events without `other`, and the score of each frame."""

    seconds: float
    events: Sequence[Event]
    scores: NDArray[np.float32]

    def peak(self, span: Span) -> Peak:
        first = int(span.start_s / FRAME_S)
        frames = self.scores[first : int(span.end_s / FRAME_S) + 1]
        if not len(frames):
            return Peak(0.0, span.start_s)
        highest = int(frames.argmax())
        return Peak(float(frames[highest]), (first + highest) * FRAME_S)


@dataclass(slots=True)
class Case:
    """A stretch of audio that is a hit, a miss, a false alarm or rightly passed over.

    `alarms` are the false events that a counter would add to its total; `repeats` those it would not.
    """

    recording: Labelled
    start_s: float
    end_s: float
    positive: bool
    found: bool
    score: float
    peak_s: float
    columns: Mapping[str, str]
    aside: bool = False
    alarms: int = 0
    repeats: int = 0
    onset_error_s: float = math.nan
    offset_error_s: float = math.nan

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


def cases_of(recording: Labelled, heard: Heard, bar: Bar) -> list[Case]:
    """One case for a clip. With timed labels: one for each positive, false alarm and stretch in between."""
    cases = judged_cases(recording, heard, bar)
    return cases if recording.labels is None else [*cases, *_passed_over(recording, heard, cases, bar)]


def clip_case(recording: Labelled, seconds: float, peak: Peak, found: bool, bar: Bar) -> Case:
    columns, positive = recording.columns, recording.positive
    aside = bar.sets_aside(recording.row, columns.get("label", ""), positive, seconds)
    return Case(recording, 0, seconds, positive, found, *peak, columns, aside, int(found and not positive))


def judged_cases(recording: Labelled, heard: Heard, bar: Bar) -> list[Case]:
    """The cases that precision and recall need."""
    if recording.labels is not None:
        return _timed_cases(recording, recording.labels, heard, bar)
    case = clip_case(recording, heard.seconds, heard.peak(Stretch(0, heard.seconds)), bool(heard.events), bar)
    if not recording.positive:
        case.repeats = sum(event.repeat for event in heard.events)
        case.alarms = len(heard.events) - case.repeats
    return [case]


def _timed_cases(recording: Labelled, labels: Sequence[Label], heard: Heard, bar: Bar) -> list[Case]:
    for label in labels:
        if label.start_s > heard.seconds:
            raise InputError(
                f"{label.where}: the label starts at {label.start_s:g} s, "
                f"but {recording.path} ends at {heard.seconds:g} s"
            )
    positives = [_label_case(recording, label, heard, bar) for label in labels if label.positive]
    left = list(heard.events)
    for aside in (False, True):  # a label that is set aside takes no event from one that counts
        left = _match([case for case in positives if case.aside == aside], left)
    alarms = _negative_cases(recording, left, heard, bar)
    for case, event in zip(alarms, left, strict=True):
        case.found, case.score = True, event.score
        case.alarms, case.repeats = int(not event.repeat), int(event.repeat)
    return positives + alarms


def _label_case(recording: Labelled, label: Label, heard: Heard, bar: Bar) -> Case:
    columns = {**recording.columns, "label": label.text}
    aside = bar.sets_aside(recording.row, label.text, True, label.end_s - label.start_s or math.inf)
    end_s = min(label.end_s, heard.seconds)
    return Case(recording, label.start_s, end_s, True, False, *heard.peak(label), columns, aside)


def _match(cases: Sequence[Case], events: Sequence[Event]) -> list[Event]:
    """Mark the cases that were found, and return the events that are left over."""
    pairs = match_spans(cases, events)
    for case, event in ((cases[one], events[other]) for one, other in pairs.items()):
        case.found, case.score = True, max(case.score, event.score)
        if case.seconds:
            case.onset_error_s, case.offset_error_s = event.start_s - case.start_s, event.end_s - case.end_s
    taken = set(pairs.values())
    return [event for index, event in enumerate(events) if index not in taken]


def _negative_cases(recording: Labelled, spans: Sequence[Span], heard: Heard, bar: Bar) -> list[Case]:
    """Each is named after the label that it overlaps most, if any."""
    labels = recording.labels or []
    cases = []
    for span, indices in zip(spans, overlapping(spans, labels), strict=True):
        nearest = max((labels[index] for index in indices), key=partial(overlap_s, span), default=None)
        columns = {**recording.columns, "label": nearest.text if nearest else ""}
        aside = bar.sets_aside(recording.row, columns["label"], False, 0)
        cases.append(
            Case(recording, span.start_s, span.end_s, False, False, *heard.peak(span), columns, aside)
        )
    return cases


def _passed_over(recording: Labelled, heard: Heard, judged: Sequence[Case], bar: Bar) -> Iterator[Case]:
    """The time between the judged cases, in stretches. All of it counts as time without sirens."""
    stretches, echoes = [], []
    reached = quiet_from = 0.0
    for span in [*sorted(Stretch(case.start_s, case.end_s) for case in judged), Stretch(heard.seconds, 0)]:
        if span.start_s > reached:
            edges = np.linspace(reached, span.start_s, math.ceil((span.start_s - reached) / STRETCH_S) + 1)
            stretches += list(map(Stretch, edges[:-1].tolist(), edges[1:].tolist()))
            echoes += [quiet_from] * (len(edges) - 1)
        reached = max(reached, span.end_s)
        quiet_from = reached + ECHO_S
    for case, quiet_from in zip(_negative_cases(recording, stretches, heard, bar), echoes, strict=True):
        if quiet_from > case.start_s:
            case.score, case.peak_s = heard.peak(Stretch(quiet_from, case.end_s))
        yield case
