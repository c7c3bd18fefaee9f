"""One-to-one matching of detected stretches of time with labelled ones."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol


class Span(Protocol):
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


def overlap_s(one: Span, other: Span) -> float:
    """Zero if they only touch, or one is a point in the other; negative if they are apart."""
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s)


def overlapping(spans: Sequence[Span], others: Sequence[Span]) -> list[list[int]]:
    """For each of `spans`, the indices of the `others` that it overlaps or touches."""
    order = sorted(range(len(others)), key=lambda index: others[index].start_s)
    starts = [others[index].start_s for index in order]
    reach = list(accumulate((others[index].end_s for index in order), max))
    return [
        [
            index
            for index in order[bisect_left(reach, span.start_s) : bisect_right(starts, span.end_s)]
            if others[index].end_s >= span.start_s
        ]
        for span in spans
    ]


def match_spans(truth: Sequence[Span], found: Sequence[Span]) -> dict[int, int]:
    """Pair overlapping spans one to one, so that a siren reported twice costs a false alarm.

    Maps indices of `truth` to indices of `found`: as many pairs as possible, the longest overlaps first.
    """
    candidates = overlapping(truth, found)
    pairs = [(label, event) for label, events in enumerate(candidates) for event in events]
    event_of: dict[int, int] = {}
    label_of: dict[int, int] = {}
    for label, event in sorted(pairs, key=lambda pair: -overlap_s(truth[pair[0]], found[pair[1]])):
        if label not in event_of and event not in label_of:
            event_of[label], label_of[event] = event, label
    for label in range(len(truth)):
        if label not in event_of:
            _make_room(label, candidates, event_of, label_of)
    return event_of


def _make_room(
    first: int, candidates: list[list[int]], event_of: dict[int, int], label_of: dict[int, int]
) -> None:
    """Pair the label `first`, if the labels in its way can move along to other events."""
    wanted_by: dict[int, int] = {}
    waiting = deque([first])
    while waiting:
        label = waiting.popleft()
        for event in candidates[label]:
            if event in wanted_by:
                continue
            wanted_by[event] = label
            if event in label_of:
                waiting.append(label_of[event])
                continue
            free: int | None = event
            while free is not None:
                label = label_of[free] = wanted_by[free]
                event_of[label], free = free, event_of.get(label)
            return
