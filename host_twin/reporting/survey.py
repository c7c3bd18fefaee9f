"""Gathers many recordings' events into slots, recorder by recorder."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Protocol

from host_twin.reporting.buckets import Bucket, Grouping, summarise
from host_twin.reporting.slots import Slot, event_slots, recorded_slots

# Consecutive files overlap a little, because their times are rounded and sample clocks drift.
CLOCK_SLACK_S = 2.0
CLOCK_DRIFT = 2e-4

_DATED_FOLDER = re.compile(r"(?:^|[/\\])(?:19|20)\d\d(?:[-_/\\]?\d\d){0,3}$")


class Heard(Protocol):
    """The part of an event that a report reads."""

    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...
    @property
    def repeat(self) -> bool: ...
    @property
    def laeq_db(self) -> float: ...
    @property
    def lamax_db(self) -> float: ...


def recorder_name(path: str, recorder: str | None) -> str:
    """The recorder's id, or else its folder, less any folders named after dates."""
    if recorder:
        return recorder
    return _DATED_FOLDER.sub("", os.path.dirname(os.path.normpath(path))) or "."  # noqa: PTH120


class _Recorder:
    def __init__(self) -> None:
        self.slots: dict[int, Slot] = {}
        self.untimed = Slot(0)
        self._starts: list[float] = []  # of the stretches recorded so far, which are apart and in order
        self._ends: list[float] = []

    def claim(self, start: float, end: float) -> list[tuple[float, float]]:
        """Mark a stretch as recorded, and return the parts of it that already were."""
        met = slice(bisect_left(self._ends, start), bisect_right(self._starts, end))
        known = list(zip(self._starts[met], self._ends[met], strict=True))
        self._starts[met] = [min([start, *self._starts[met]])]
        self._ends[met] = [max([end, *self._ends[met]])]
        slack_s = CLOCK_SLACK_S + CLOCK_DRIFT * (end - start)
        return [(max(start, a), min(end, b)) for a, b in known if min(end, b) - max(start, a) > slack_s]

    def add(self, slot: Slot) -> None:
        self.slots[slot.number] = self.slots.get(slot.number, Slot(slot.number)).merged(slot)


class Survey:
    """Memory grows with the quarter hours recorded, not with the events."""

    def __init__(self) -> None:
        self._recorders: defaultdict[str, _Recorder] = defaultdict(_Recorder)

    @property
    def recorders(self) -> list[str]:
        return sorted(self._recorders)

    def add(self, recorder: str, start: datetime | None, seconds: float, sirens: Iterable[Heard]) -> float:
        """Count one recording. Returns the seconds left out because this recorder already has them.

        Without a `start`, the recording counts in the total only.
        """
        tally = self._recorders[recorder]
        origin = start.timestamp() if start else 0.0
        twice = tally.claim(origin, origin + seconds) if start else []
        edges = [origin, *(edge for stretch in twice for edge in stretch), origin + seconds]
        slots = [
            slot
            for a, b in zip(edges[::2], edges[1::2], strict=True)
            if b > a
            for slot in recorded_slots(a, b)
        ]
        for siren in sirens:
            at = origin + siren.start_s
            if not any(a <= at < b for a, b in twice):
                length_s = siren.end_s - siren.start_s
                slots += event_slots(
                    at, length_s, repeat=siren.repeat, laeq_db=siren.laeq_db, lamax_db=siren.lamax_db
                )
        for slot in slots:
            if start:
                tally.add(slot)
            else:
                tally.untimed = tally.untimed.merged(slot)
        return sum(b - a for a, b in twice)

    def buckets(self, recorder: str, zone: tzinfo | None, by: Grouping) -> list[Bucket]:
        """Empty, except for the total, if none of the recorder's files has a clock time."""
        tally = self._recorders[recorder]
        if by == "total":
            return summarise([*tally.slots.values(), tally.untimed], zone, by)
        return summarise(list(tally.slots.values()), zone, by) if tally.slots else []
