"""What the plot needs of a replay, in memory that does not grow with its length."""

from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import FRAME_S, RATE_HZ, Event
from host_twin.replaying.deciding import Watcher
from host_twin.replaying.excerpts import Excerpt
from host_twin.replaying.reading import ABUT_S, Evidence, Opened, Samples

BINS = 2048  # between half and all of them are in use
CLOSE_UPS = 4
CLOSE_UP_S = 24


class CloseUp(NamedTuple):
    excerpt: Excerpt
    middle_s: float  # of the event, on the timeline


class Timeline:
    """The highest level, floor and score in each bin. Bins merge in pairs when they run out."""

    def __init__(self) -> None:
        self.peaks = np.full((3, BINS), np.nan)
        self.bin_frames = 1
        self.frames = 0
        self.spans: dict[tuple[int, int, str], None] = {}  # first bin, last bin and kind of the events

    def add(self, first_frame: int, values: NDArray[Any]) -> None:
        end = first_frame + values.shape[1]
        self.frames = max(self.frames, end)
        while self.frames > BINS * self.bin_frames:
            self._halve()
        bins = np.arange(first_frame // self.bin_frames, (end - 1) // self.bin_frames + 1)
        peaks = np.maximum.reduceat(values, np.maximum(bins * self.bin_frames - first_frame, 0), axis=1)
        self.peaks[:, bins] = np.fmax(self.peaks[:, bins], peaks)

    def mark(self, start_s: float, end_s: float, kind: str) -> None:
        bin_s = self.bin_frames * FRAME_S
        self.spans[int(start_s / bin_s), int(end_s / bin_s), kind] = None

    def _halve(self) -> None:
        merged = np.fmax(self.peaks[:, ::2], self.peaks[:, 1::2])
        self.peaks = np.hstack([merged, np.full_like(merged, np.nan)])
        self.spans = {(first // 2, last // 2, kind): None for first, last, kind in self.spans}
        self.bin_frames *= 2


def kind_of(event: Event) -> str:
    return "other" if event.label == "other" else "repeat" if event.repeat else "siren"


class Overview(Watcher):
    """Lays runs out by their clocks while those keep moving forward, and otherwise end to end."""

    def __init__(self) -> None:
        self.timeline = Timeline()
        self.origin: datetime | None = None  # None unless the timeline is true to the clock
        self.close_ups: list[CloseUp] = []
        self._run_frame = self._frame = 0
        self._gain_db = 0.0

    def begin_file(self, file: Opened) -> None:
        if file.position:
            return
        if not self._frame:
            self.origin = file.start
        if self.origin and file.start:
            frame = round(((file.start - self.origin).total_seconds() + file.first_s) / FRAME_S)
            if frame < self._frame - ABUT_S / FRAME_S:
                self.origin = None
        else:
            frame, self.origin = round(file.first_s / FRAME_S), None
        self._frame = max(self._frame, frame)
        self._run_frame, self._gain_db = self._frame, file.gain_db

    def frames(self, evidence: Evidence, verdicts: NDArray[Any], samples: Samples) -> None:
        if len(evidence):
            values = np.stack([evidence["level_db"], verdicts["floor_db"], verdicts["score"]])
            values[:2] -= self._gain_db
            self.timeline.add(self._frame, values)
            self._frame += len(evidence)

    def event(self, event: Event, start_s: float) -> None:
        start_s += self._run_frame * FRAME_S
        self.timeline.mark(start_s, start_s + event.end_s - event.start_s, kind_of(event))

    def consider(self, excerpt: Excerpt) -> None:
        """Keep the clearest events, sirens first, in their order."""
        short = excerpt._replace(samples=excerpt.samples[: CLOSE_UP_S * RATE_HZ].copy())
        half_s = (excerpt.event.end_s - excerpt.event.start_s) / 2
        self.close_ups.append(CloseUp(short, self._run_frame * FRAME_S + excerpt.start_s + half_s))
        if len(self.close_ups) > CLOSE_UPS:
            del self.close_ups[min(range(CLOSE_UPS + 1), key=lambda at: _merit(self.close_ups[at]))]


def _merit(close_up: CloseUp) -> tuple[bool, float]:
    event = close_up.excerpt.event
    return event.label != "other", event.score * event.peak_margin_db
