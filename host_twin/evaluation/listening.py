"""Runs detectors over labelled recordings. Each recording gets a fresh detector."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import FRAME_S, FRAME_SAMPLES, HOP_SAMPLES, VERDICT, Analyser, Config, Decider, Event
from host_twin.errors import InputError
from host_twin.evaluation.cases import Heard
from host_twin.evaluation.truth import Labelled
from host_twin.replaying.reading import Analysed, FileReport, Job, Reader
from host_twin.replaying.scanning import default_jobs

LEAD_IN_FRAMES = 3840  # 61 s, which fills the floor's window
LEAD_IN_BELOW_DB = 20
MOST_IN_A_BATCH = 16  # spreads the cost of handing short clips to a thread

Result = TypeVar("Result")


class _Listener:
    """One decider, and what it has said so far."""

    def __init__(self, config: Config, keep_scores: bool) -> None:
        self._config, self._decider = config, Decider(config)
        self._keep_scores = keep_scores
        self._events: list[Event] = []
        self._scores = [np.empty(0, np.float32)]
        self._lead_in_s = 0.0

    def lead_in(self, evidence: NDArray[Any]) -> None:
        self._decider.decide(evidence)
        self._lead_in_s = len(evidence) * FRAME_S

    def hear(self, evidence: NDArray[Any]) -> None:
        verdicts = np.empty(len(evidence), VERDICT) if self._keep_scores else None
        self._events += self._decider.decide(evidence, verdicts)
        if verdicts is not None:
            self._scores.append(verdicts["score"].copy())

    def finish(self, seconds: float) -> Heard:
        events = self._events + self._decider.finish()
        if shift_s := self._lead_in_s:
            events = [
                replace(e, start_s=max(0, e.start_s - shift_s), end_s=e.end_s - shift_s) for e in events
            ]
        scores = np.concatenate(self._scores)
        if self._config.preset == "v3":  # it scores only what its loudness gate lets through
            scores[:] = 0
            for event in events:
                scores[int(event.start_s / FRAME_S) : int(event.end_s / FRAME_S)] = event.score
        return Heard(seconds, [event for event in events if event.label != "other"], scores)


def listen(
    path: Path,
    configs: Sequence[Config],
    *,
    threads: int = 1,
    lead_in: bool = False,
    keep_scores: bool = True,
) -> list[Heard]:
    """Analyse a recording once, by the first config, and decide by each. A damaged file raises `InputError`.

    With `lead_in`, the deciders first hear a minute of steady noise, 20 dB under the recording's opening.
    """
    listeners = [_Listener(config, keep_scores) for config in configs]
    seconds = 0.0
    for step in Reader(Job(configs[0], recorder_tz=UTC), threads=threads).read(str(path)):
        if isinstance(step, Analysed) and len(step.evidence):
            if lead_in:
                level_db = round(float(np.median(step.evidence["level_db"]))) - LEAD_IN_BELOW_DB
                for listener in listeners:
                    listener.lead_in(_background(configs[0], level_db))
                lead_in = False
            for listener in listeners:
                listener.hear(step.evidence)
        elif isinstance(step, FileReport):
            if step.problem:
                raise InputError(step.problem)
            seconds = step.seconds
    return [listener.finish(seconds) for listener in listeners]


@lru_cache(maxsize=128)
def _background(config: Config, level_db: int) -> NDArray[Any]:
    noise = np.random.default_rng(0).standard_normal((LEAD_IN_FRAMES - 1) * HOP_SAMPLES + FRAME_SAMPLES)
    return Analyser(config).analyse(np.round(noise * 32768 * 10 ** (level_db / 20)).astype(np.int16))


def each_recording(
    work: Callable[[Labelled, int], Result], recordings: Sequence[Labelled], jobs: int | None
) -> Iterator[Result | InputError]:
    """`work(recording, threads)` for each recording in order, or its error, on `jobs` cores."""
    jobs = jobs or default_jobs()
    workers = min(jobs, len(recordings))

    def attempt(recording: Labelled) -> Result | InputError:
        try:
            return work(recording, jobs // workers)
        except InputError as error:
            return InputError(*error.args)  # without the traceback, which holds on to the audio

    if workers <= 1:
        yield from map(attempt, recordings)
        return
    size = min(MOST_IN_A_BATCH, 1 + len(recordings) // (32 * workers))
    waiting: deque[Future[list[Result | InputError]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        try:
            for first in range(0, len(recordings), size):
                waiting.append(pool.submit(list, map(attempt, recordings[first : first + size])))
                if len(waiting) > 4 * workers:
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
