"""Gathers many recordings' events into slots, recorder by recorder."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import chain
from typing import Protocol

from host_twin.recordings.formats import is_url, without_password
from host_twin.reporting.buckets import Bucket, Grouping, summarise
from host_twin.reporting.slots import Slot, event_slots, recorded_slots

# Consecutive files overlap a little, because their times are rounded and sample clocks drift.
CLOCK_SLACK_S = 2.0
CLOCK_DRIFT = 2e-4
ROUNDING_S = 1e-3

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
    if is_url(path):
        return without_password(path)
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

    def add_untimed(self, slot: Slot) -> None:
        self.untimed = self.untimed.merged(slot)


@dataclass(frozen=True)
class Counted:
    """A recording in a survey, to which its sirens are added."""

    _add: Callable[[Slot], None]
    _origin: float  # where its first sample lies among the slots
    _twice: list[tuple[float, float]]  # in seconds from that sample

    @property
    def overlap_s(self) -> float:
        """The time left out because this recorder already has it."""
        return sum(end - start for start, end in self._twice)

    def add_siren(self, siren: Heard) -> None:
        if any(start <= siren.start_s < end for start, end in self._twice):
            return
        at, seconds = self._origin + siren.start_s, siren.end_s - siren.start_s
        for slot in event_slots(
            at, seconds, repeat=siren.repeat, laeq_db=siren.laeq_db, lamax_db=siren.lamax_db
        ):
            self._add(slot)


class Survey:
    """Hours and dates are those of `zone`; without one, those that each recording's own clock shows.

    Memory grows with the quarter hours recorded, not with the events.
    """

    def __init__(self, zone: tzinfo | None = None) -> None:
        self.zone = zone
        self._recorders: defaultdict[str, _Recorder] = defaultdict(_Recorder)

    @property
    def recorders(self) -> list[str]:
        return sorted(self._recorders)

    @property
    def zone_name(self) -> str:
        return str(self.zone) if self.zone else "each recording's own zone"

    def add_recording(self, recorder: str, start: datetime | None, seconds: float) -> Counted:
        """Without a `start`, the recording counts in the total only."""
        tally = self._recorders[recorder]
        add, origin, twice = tally.add_untimed, 0.0, []
        if start:
            at = start.timestamp()
            twice = [(a - at, b - at) for a, b in tally.claim(at, at + seconds)]
            add, origin = tally.add, at if self.zone else start.replace(tzinfo=UTC).timestamp()
        edges = [0, *chain.from_iterable(twice), seconds]
        for a, b in zip(edges[::2], edges[1::2], strict=True):
            if b - a > ROUNDING_S or not twice:
                for slot in recorded_slots(origin + a, origin + b):
                    add(slot)
        return Counted(add, origin, twice)

    def buckets(self, recorder: str, by: Grouping) -> list[Bucket]:
        """Empty, except for the total, if none of the recorder's files has a clock time."""
        tally = self._recorders[recorder]
        slots = [*tally.slots.values(), tally.untimed] if by == "total" else [*tally.slots.values()]
        return summarise(slots, self.zone or UTC, by) if slots else []
