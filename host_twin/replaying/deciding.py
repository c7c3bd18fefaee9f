"""Evidence to events: one decider for each run, and each event placed in the file where it starts."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, VERDICT, Config, Decider, Event
from host_twin.replaying.reading import Analysed, Evidence, FileReport, Opened, Samples, Seam, Step

MAX_FILES_PER_EVENT = 4096


class Found(NamedTuple):
    event: Event
    offset_s: float  # where the event's file begins, if all the files are laid end to end


class Watcher:
    """Follows a replay frame by frame. Levels include the `gain_db` of the run's first file."""

    needs_samples = False  # if no watcher does, `samples` may be empty

    def begin_file(self, file: Opened) -> None:
        """A file with `position` 0 begins a run."""

    def frames(self, evidence: Evidence, verdicts: NDArray[Any], samples: Samples) -> None:
        """The run's next frames, with the floor and the score of each, and its next samples."""

    def event(self, event: Event, start_s: float) -> None:
        """An event of any label. `start_s` counts from the beginning of the run."""

    def end_file(self, report: FileReport) -> None:
        """Also for a file that could not be opened, or that a journal holds."""

    def end_run(self) -> None:
        """The run's last event has been given."""


class Deciding:
    """The part of a replay that has history."""

    def __init__(self, config: Config, watchers: Sequence[Watcher] = ()) -> None:
        self._config, self.watchers = config, list(watchers)
        self.decider: Decider | None = None
        self.files: deque[tuple[Opened, float]] = deque(maxlen=MAX_FILES_PER_EVENT)  # with their offsets
        self.gain_db = 0.0
        self.elapsed_s = 0.0

    def follow(self, steps: Iterable[Step | Seam]) -> Iterator[Found | FileReport]:
        for step in steps:
            if isinstance(step, Analysed):
                yield from self._decide(step)
            elif isinstance(step, Opened):
                yield from self._begin(step)
            elif isinstance(step, FileReport):
                yield self.end_file(step)
        yield from self._end_run()

    def end_file(self, report: FileReport) -> FileReport:
        self.elapsed_s += report.seconds
        for watcher in self.watchers:
            watcher.end_file(report)
        return report

    def _begin(self, file: Opened) -> Iterator[Found]:
        if not file.position:
            yield from self._end_run()
            self.decider, self.gain_db = Decider(self._config), file.gain_db
        self.files.append((file, self.elapsed_s))
        for watcher in self.watchers:
            watcher.begin_file(file)

    def _decide(self, step: Analysed) -> list[Found]:
        assert self.decider
        evidence = step.evidence
        if extra_db := self.files[-1][0].gain_db - self.gain_db:  # or the floor would see a step
            evidence["level_db"] -= extra_db
            evidence["a_power"] /= 10 ** (extra_db / 10)
        verdicts = np.empty(len(evidence), VERDICT)
        events = self.decider.decide(evidence, verdicts)
        for watcher in self.watchers:
            watcher.frames(evidence, verdicts, step.samples)
        return [self._place(event) for event in events]

    def _end_run(self) -> list[Found]:
        if self.decider is None:
            return []
        found = [self._place(event) for event in self.decider.finish()]
        for watcher in self.watchers:
            watcher.end_run()
        self.decider = None
        self.files.clear()
        return found

    def _place(self, event: Event) -> Found:
        first_sample = round(event.start_s * RATE_HZ)
        file, offset_s = next(
            (entry for entry in reversed(self.files) if entry[0].position <= first_sample), self.files[0]
        )

        def in_file(run_s: float) -> float:
            return file.first_s + (round(run_s * RATE_HZ) - file.position) / RATE_HZ

        placed = replace(
            event,
            file=file.path,
            start_s=in_file(event.start_s),
            end_s=in_file(event.end_s),
            confirmed_s=in_file(event.confirmed_s),
            laeq_db=event.laeq_db - self.gain_db,
            lamax_db=event.lamax_db - self.gain_db,
            time=file.start and file.start + timedelta(seconds=in_file(event.start_s)),
        )
        for watcher in self.watchers:
            watcher.event(placed, event.start_s)
        return Found(placed, offset_s)
