"""Replays logs of levels, with no audio, through the detector's floor and loud gate."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import EVIDENCE, FRAME_S, Config
from host_twin.errors import InputError
from host_twin.recordings.clock import fix_offset
from host_twin.replaying.deciding import Deciding, Found, Watcher
from host_twin.replaying.level_log import LevelLog, Readings
from host_twin.replaying.reading import NO_SAMPLES, Analysed, FileReport, Job, Opened, Step

MIN_STEP_S = 0.0009  # any less, and the times are more likely a spreadsheet's days
MAX_STEP_S = 10  # with readings further apart, the floor's window holds too few
GAP_STEPS = 5  # a pause of this many usual steps, if it is over a second, is a gap
SPL_GAIN_DB = -130.0  # brings sound pressure levels into the floor's range
REASON = "a log of levels shows loudness only"


def scan_levels(
    paths: Iterable[str], job: Job, watchers: Sequence[Watcher] = ()
) -> Generator[Found | FileReport, None, None]:
    """As `scan`. Every event is `other`, since nothing can be heard."""
    config = Config(preset=job.config.preset, model=None, settings=job.config.settings)
    for item in Deciding(config, watchers).follow(chain.from_iterable(_steps(path, job) for path in paths)):
        yield item._replace(event=replace(item.event, reason=REASON)) if isinstance(item, Found) else item


class _Holder:
    """Holds each reading until the next, on the detector's grid of frames. A gap starts a fresh run."""

    def __init__(self, template: Opened, step_s: float) -> None:
        self.frames = 0
        self._template, self._step_s = template, step_s
        self._run: Opened | None = None
        self._last_s = self._last_db = 0.0

    def add(self, readings: Readings) -> Iterator[Step]:
        steps = np.diff(readings.seconds, prepend=self._last_s)
        breaks = (steps < 0) | (steps > max(1.0, GAP_STEPS * self._step_s))
        breaks[0] |= self._run is None or self._run.path != readings.file
        edges = sorted({0, *np.flatnonzero(breaks).tolist(), len(steps)})
        for first, end in pairwise(edges):
            if breaks[first]:
                yield from self.finish()
                self._run = self._template._replace(
                    path=readings.file, first_s=float(readings.seconds[first])
                )
                self._last_s = self._run.first_s
                yield self._run
            yield self._hold(readings.seconds[first:end], readings.levels_db[first:end])

    def finish(self) -> Iterator[Step]:
        if self._run:
            yield self._hold(np.array([self._last_s + self._step_s]), np.array([self._last_db]))

    def _hold(self, seconds: NDArray[np.float64], levels_db: NDArray[np.float64]) -> Analysed:
        assert self._run
        frames = np.rint((np.append(self._last_s, seconds) - self._run.first_s) / FRAME_S).astype(np.int64)
        held = np.repeat(np.append(self._last_db, levels_db[:-1]), np.diff(frames)) + self._run.gain_db
        self._last_s, self._last_db = seconds[-1], levels_db[-1]
        self.frames += len(held)
        evidence = np.zeros(len(held), EVIDENCE)
        evidence["level_db"] = held.clip(-200, 60)
        evidence["a_power"] = 10 ** (evidence["level_db"] / 10)
        return Analysed(evidence, NO_SAMPLES)


def _usual_step_s(path: str, seconds: NDArray[np.float64]) -> float:
    steps = np.diff(seconds)
    if not steps.any():
        raise InputError(f"{path}: a log needs readings at two times or more, in columns time_s and level_db")
    step_s = float(np.median(steps[steps > 0]))
    if not MIN_STEP_S <= step_s <= MAX_STEP_S:
        raise InputError(
            f"{path}: taking its times as seconds, its readings are {step_s:g} s apart; "
            f"they must be {MIN_STEP_S:g} to {MAX_STEP_S} s apart"
        )
    return step_s


def _steps(path: str, job: Job) -> Iterator[Step]:
    log = LevelLog(path, job.recorder_tz)
    start = holder = problem = None
    try:
        batches = iter(log)
        first = next(batches, Readings(path, np.empty(0), np.empty(0)))
        step_s = _usual_step_s(path, first.seconds)
        start = fix_offset(job.start, job.recorder_tz) if job.start else log.start
        gain_db = SPL_GAIN_DB if np.median(first.levels_db) > 0 else 0.0
        holder = _Holder(Opened(path, None, start, gain_db, 0), step_s)
        for readings in chain([first], batches):
            yield from holder.add(readings)
        yield from holder.finish()
    except InputError as error:
        problem = str(error)
    yield FileReport(path, holder.frames * FRAME_S if holder else 0.0, start, None, problem)
