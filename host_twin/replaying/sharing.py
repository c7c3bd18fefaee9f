"""Shares many files among workers, here or on a cluster. Workers read and analyse; the caller decides.

A batch may begin in the middle of a run. Its worker is told where, going by the files' headers, and takes
silence for the audio before. The few frames that this spoils are analysed again when the batch comes back,
and a batch whose place was guessed wrongly is read again. So the evidence is that of a single reader.
"""

import math
import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from threading import Event
from typing import NamedTuple

import numpy as np

from host_twin.binding import ALIGN_FRAMES, FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ
from host_twin.errors import InputError
from host_twin.recordings import open_recording
from host_twin.replaying.reading import (
    FRESH,
    NO_SAMPLES,
    Analysed,
    FileReport,
    Job,
    Opened,
    Reader,
    Samples,
    Seam,
    Step,
    Steps,
    analyser_at,
    tail_size,
)

BATCH_FILES = 64
THREAD_BATCH_BYTES = 4 << 20
THREAD_MAX_FILE_S = 2 * 3600 + 60


class Workers(NamedTuple):
    executor: Executor
    number: int
    batch_bytes: int
    max_file_s: float  # a longer file is streamed here, since a batch's evidence is held whole
    stop: Event | None = None  # tells threads to drop their batches


class Batch(NamedTuple):
    paths: list[str]
    streamed: bool = False


class Result(NamedTuple):
    steps: list[Step]
    head: Samples  # the first samples, if they went on with a run
    seam: Seam


def read_batch(job: Job, guess: Seam, folder: str, paths: list[str], stop: Event | None) -> Result:
    """A worker's task. Relative paths start from `folder`."""
    silence = np.zeros(tail_size(guess.position, job.config), np.int16)
    reader = Reader(job, replace(guess, tail=silence), folder=folder)
    steps: list[Step] = []
    head, wanted = NO_SAMPLES, _head_size(job)
    for step in chain.from_iterable(map(reader.read, paths)):
        if stop and stop.is_set():
            raise CancelledError
        if isinstance(step, Opened) and not step.position:
            wanted = 0
        if isinstance(step, Analysed):
            if len(head) < wanted:
                head = np.concatenate([head, step.samples[: wanted - len(head)]])
            step = Analysed(step.evidence, NO_SAMPLES)
        steps.append(step)
    return Result(steps, head, reader.seam)


def _head_size(job: Job) -> int:
    return (job.config.context_frames + ALIGN_FRAMES) * HOP_SAMPLES + FRAME_SAMPLES


def read_on_threads(paths: Iterable[str], reader: Reader, threads: int) -> Steps:
    stop = Event()
    with ThreadPoolExecutor(threads) as pool:
        try:
            yield from read_shared(
                paths, reader, Workers(pool, threads, THREAD_BATCH_BYTES, THREAD_MAX_FILE_S, stop)
            )
        finally:
            stop.set()


def read_shared(paths: Iterable[str], reader: Reader, workers: Workers) -> Steps:
    """What `reader.read_all(paths)` gives."""
    batches, folder = _batches(paths, workers), os.getcwd()  # noqa: PTH109
    ahead: deque[tuple[Batch, Seam, Future[Result] | None]] = deque()
    again: deque[Batch] = deque()
    guess = reader.seam
    while True:
        while len(ahead) < 2 * workers.number and (
            batch := again.popleft() if again else next(batches, None)
        ):
            task = (
                read_batch,
                reader.job,
                replace(guess, tail=NO_SAMPLES),
                folder,
                batch.paths,
                workers.stop,
            )
            ahead.append((batch, guess, None if batch.streamed else workers.executor.submit(*task)))
            guess = _guess_after(batch.paths, guess, reader.job)
        if not ahead:
            return
        batch, assumed, future = ahead.popleft()
        if future and _mend(result := future.result(), assumed, reader):
            reader.seam = result.seam
            yield from result.steps
            yield reader.seam
            continue
        yield from reader.read_all(batch.paths)
        if future:  # the later guesses were built on this one
            again.extendleft(later for later, _, _ in reversed(ahead))
            for _, _, stale in ahead:
                if stale:
                    stale.cancel()
            ahead.clear()
            guess = reader.seam


def _mend(result: Result, assumed: Seam, reader: Reader) -> bool:
    """Repair the batch's first frames. False if it has to be read again."""
    first, seam = result.steps[0], reader.seam
    if not isinstance(first, Opened):
        return True
    if not first.position:
        report = next(step for step in result.steps if isinstance(step, FileReport))
        return not seam.leads_to(report.start, report.recorder, reader.job.join)
    if (assumed.position, assumed.end, assumed.recorder) != (seam.position, seam.end, seam.recorder):
        return False
    if seam.position < result.seam.position < seam.position + _head_size(reader.job):
        return False  # so short that the silence may have reached its tail
    right = analyser_at(seam, reader.job.config).analyse(result.head)
    for step in result.steps:
        if isinstance(step, Analysed) and len(right):
            step.evidence[: len(right)] = right[: len(step.evidence)]
            right = right[len(step.evidence) :]
    return True


def _guess_after(paths: list[str], seam: Seam, job: Job) -> Seam:
    """Where the run will stand after these files, if their headers are true."""
    if not job.join and _skim(paths[-1:], FRESH, job).end is None:
        return FRESH
    return _skim(paths, seam, job)


def _skim(paths: list[str], seam: Seam, job: Job) -> Seam:
    reader = Reader(job, seam)
    for path in paths:
        if _size(path) is None:
            return FRESH
        try:
            with reader.open(path) as recording:
                samples = int((recording.seconds or 0) * RATE_HZ + 0.5)
                reader.seam = replace(reader.seam, position=reader.seam.position + samples)
                recording.seconds = samples / RATE_HZ
                reader.pass_over(recording)
        except InputError:
            reader.seam = FRESH
    return reader.seam


def _size(path: str) -> int | None:
    """None for what may be readable only once, or only here."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_size if path != "-" and stat.S_ISREG(status.st_mode) else None


def _is_longer(path: str, limit_s: float) -> bool:
    try:
        with open_recording(path) as recording:
            return (recording.seconds or math.inf) > limit_s
    except InputError:
        return False


def _batches(paths: Iterable[str], workers: Workers) -> Iterator[Batch]:
    """The first batches are small, so that a few files keep every worker busy too."""
    batch: list[str] = []
    held = 0
    for seen, path in enumerate(paths):
        size = _size(path)
        streamed = size is None or (size > workers.batch_bytes and _is_longer(path, workers.max_file_s))
        if batch and (streamed or held >= workers.batch_bytes or len(batch) >= min(BATCH_FILES, seen // 8)):
            yield Batch(batch)
            batch, held = [], 0
        if streamed:
            yield Batch([path], streamed=True)
        else:
            batch.append(path)
            held += size or 0
    if batch:
        yield Batch(batch)
