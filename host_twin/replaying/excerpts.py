"""The audio of events, cut as it passes, so that a pipe or a run of files works like one file."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, Event
from host_twin.replaying.deciding import Watcher
from host_twin.replaying.reading import NO_SAMPLES, Evidence, Samples

MARGIN_S = 2
MAX_EXCERPT_S = 900
_SETTLING_S = 120  # an event is reported some time after its end


class Excerpt(NamedTuple):
    event: Event
    samples: Samples
    lead_s: float  # from the first sample to the event's start; negative if that start was cut off
    start_s: float  # of the event, from the beginning of the run


class Excerpts(Watcher):
    """Hands `take` each wanted event's audio, with a margin on either side."""

    needs_samples = True

    def __init__(self, wanted: Callable[[Event], bool], take: Callable[[Excerpt], object]) -> None:
        self._wanted, self._take = wanted, take
        self._blocks: deque[tuple[int, Samples]] = deque()  # each with its position in the run
        self._heard = 0
        self._waiting: list[tuple[Event, float, int]] = []  # with its start, and its margin's last sample

    def frames(self, evidence: Evidence, verdicts: NDArray[Any], samples: Samples) -> None:
        oldest = self._heard - (MAX_EXCERPT_S + _SETTLING_S) * RATE_HZ
        while len(self._blocks) > 1 and self._blocks[1][0] <= oldest:
            self._blocks.popleft()
        self._blocks.append((self._heard, samples))
        self._heard += len(samples)
        self._cut_until(self._heard)

    def event(self, event: Event, start_s: float) -> None:
        if self._wanted(event):
            end = round((start_s + event.end_s - event.start_s + MARGIN_S) * RATE_HZ)
            self._waiting.append((event, start_s, end))
            self._cut_until(self._heard)

    def end_run(self) -> None:
        self._cut_until(float("inf"))
        self._blocks.clear()
        self._heard = 0

    def _cut_until(self, position: float) -> None:
        while self._waiting and self._waiting[0][2] <= position:
            event, start_s, end = self._waiting.pop(0)
            first = max(
                round((start_s - MARGIN_S) * RATE_HZ), end - MAX_EXCERPT_S * RATE_HZ, self._blocks[0][0]
            )
            parts = [block[max(0, first - at) : end - at] for at, block in self._blocks if at < end]
            self._take(
                Excerpt(event, np.concatenate([NO_SAMPLES, *parts]), start_s - first / RATE_HZ, start_s)
            )
