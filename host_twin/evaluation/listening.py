"""Runs detectors over labelled recordings. Each recording gets a fresh detector."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from host_twin.binding import FRAME_S, FRAME_SAMPLES, HOP_SAMPLES, VERDICT, Analyser, Config, Decider, Event
from host_twin.errors import InputError
from host_twin.evaluation.cases import Heard
from host_twin.evaluation.truth import Labelled
from host_twin.replaying.reading import Analysed, Evidence, FileReport, Job, Reader
from host_twin.replaying.scanning import default_jobs

LEAD_IN_FRAMES = 3840  # 61 s, which fills the floor's window
LEAD_IN_BELOW_DB = 20
MOST_IN_A_BATCH = 16  # spreads the cost of handing short clips to a thread

Result = TypeVar("Result")


class Analysis:
    """Yields a recording's evidence, and then knows its `seconds`. A damaged file raises `InputError`."""

    def __init__(self, path: Path, config: Config, threads: int) -> None:
        self._steps = Reader(Job(config, recorder_tz=UTC), threads=threads).read(str(path))
        self.seconds = 0.0

    def __iter__(self) -> Iterator[Evidence]:
        for step in self._steps:
            if isinstance(step, Analysed) and len(step.evidence):
                yield step.evidence
            elif isinstance(step, FileReport):
                if step.problem:
                    raise InputError(step.problem)
                self.seconds = step.seconds


def listen(path: Path, config: Config, *, threads: int = 1, lead_in: bool = False) -> Heard:
    """With `lead_in`, the decider first hears a minute of steady noise, 20 dB under the opening."""
    analysis, decider = Analysis(path, config, threads), Decider(config)
    events: list[Event] = []
    parts = [np.empty(0, np.float32)]
    for evidence in analysis:
        if lead_in and len(parts) == 1:
            opening_db = round(float(np.median(evidence["level_db"])))
            decider.decide(_background(config, opening_db - LEAD_IN_BELOW_DB))
        verdicts = np.empty(len(evidence), VERDICT)
        events += decider.decide(evidence, verdicts)
        parts.append(verdicts["score"].copy())
    events += decider.finish()
    if lead_in:
        shift_s = LEAD_IN_FRAMES * FRAME_S
        events = [replace(e, start_s=max(0, e.start_s - shift_s), end_s=e.end_s - shift_s) for e in events]
    scores = np.concatenate(parts)
    if config.preset == "v3":  # it scores only what its loudness gate lets through
        scores[:] = 0
        for event in events:
            scores[int(event.start_s / FRAME_S) : int(event.end_s / FRAME_S)] = event.score
    return Heard(analysis.seconds, [event for event in events if event.label != "other"], scores)


@lru_cache(maxsize=128)
def _background(config: Config, level_db: int) -> Evidence:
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
