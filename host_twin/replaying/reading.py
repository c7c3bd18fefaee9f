"""Recordings to evidence, in order.

Files that follow one another without a gap form a *run*, which one detector hears as a single recording.
"""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import ALIGN_FRAMES, FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ, Analyser, Config
from host_twin.errors import InputError
from host_twin.recordings import Recording, open_recording
from host_twin.recordings.formats import without_password
from host_twin.recordings.recording import BLOCK_SAMPLES

if TYPE_CHECKING:
    from concurrent.futures import Future

Samples = NDArray[np.int16]
Evidence = NDArray[Any]

SHARED_BLOCK_SAMPLES = 1 << 22  # long beside the lead-in that each thread has to analyse first
MAX_THREADS_PER_FILE = 6  # one reader cannot feed more
ABUT_S = 1.0  # recorders write their clock to the second

NO_SAMPLES: Samples = np.empty(0, np.int16)


@dataclass(frozen=True)
class Job:
    """How to replay: everything but the paths that can change a result."""

    config: Config = field(default_factory=Config)
    join: bool = False
    start: datetime | None = None  # of the first file
    recorder_tz: tzinfo | None = None


class Opened(NamedTuple):
    path: str
    seconds: float | None  # as its header declares
    start: datetime | None
    gain_db: float
    position: int  # samples of the run before this file; 0 starts a fresh detector
    first_s: float = 0.0  # where in the file it starts, after a gap in a log


class Analysed(NamedTuple):
    evidence: Evidence
    samples: Samples  # those that completed these frames; empty if another worker read them


class FileReport(NamedTuple):
    """What was read of one file. `problem` is a line that names it, if it was unreadable or damaged."""

    path: str
    seconds: float
    start: datetime | None
    recorder: str | None
    problem: str | None


Step = Opened | Analysed | FileReport


@dataclass(frozen=True, eq=False)
class Seam:
    """All that the next file needs in order to go on with a run."""

    position: int = 0  # samples so far
    tail: Samples = field(default_factory=NO_SAMPLES.copy)  # the last of them: a fresh analyser's lead-in
    end: datetime | None = None
    recorder: str | None = None

    def leads_to(self, start: datetime | None, recorder: str | None, join: bool) -> bool:
        if join or self.end is None or start is None:
            return join and self.position > 0
        return recorder == self.recorder and abs((start - self.end).total_seconds()) < ABUT_S

    def after(self, block: Samples, config: Config) -> "Seam":
        position = self.position + len(block)
        size = tail_size(position, config)
        tail = np.concatenate([self.tail, block])[-size:] if size > len(block) else block[-size:]
        return Seam(position, tail, self.end, self.recorder)


FRESH = Seam()

Steps = Generator[Step | Seam, None, None]


def tail_size(position: int, config: Config) -> int:
    """How many samples before `position` a fresh analyser must hear to go on with the same bits."""
    frames = (position - FRAME_SAMPLES) // HOP_SAMPLES + 1
    first_frame = max(0, frames - config.context_frames) // ALIGN_FRAMES * ALIGN_FRAMES
    return position - first_frame * HOP_SAMPLES


def analyser_at(seam: Seam, config: Config) -> Analyser:
    analyser = Analyser(config)
    if seam.position:
        analyser.analyse(seam.tail)
    return analyser


def block_samples(threads: int) -> int:
    """The block size that suits `analyse_blocks`. More threads get shorter ones, so memory stays level."""
    return BLOCK_SAMPLES if threads == 1 else 2 * SHARED_BLOCK_SAMPLES // min(threads, MAX_THREADS_PER_FILE)


def analyse_blocks(
    blocks: Iterable[Samples],
    config: Config,
    threads: int = 1,
    seam: Seam = FRESH,
    warm: Analyser | None = None,
) -> Iterator[Analysed]:
    """The same evidence for any blocks and threads. One thread uses `warm`, which stands at the seam."""
    if threads == 1:
        analyser = warm or analyser_at(seam, config)
        yield from (Analysed(analyser.analyse(block), block) for block in blocks)
        return
    from concurrent.futures import ThreadPoolExecutor

    def analyse(before: Seam, block: Samples) -> Analysed:
        return Analysed(analyser_at(before, config).analyse(block), block)

    threads = min(threads, MAX_THREADS_PER_FILE)
    waiting: deque[Future[Analysed]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            waiting.append(pool.submit(analyse, seam, block))
            seam = seam.after(block, config)
            if len(waiting) > threads + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class Reader:
    """Decodes files in order. Relative paths start from `folder`."""

    def __init__(self, job: Job, seam: Seam = FRESH, threads: int = 1, folder: str = "") -> None:
        self.job, self.seam = job, seam
        self._threads = threads
        self._warm: tuple[Samples, Analyser] | None = None  # a seam's tail, and the analyser that heard it
        self._folder = "" if folder and folder == os.getcwd() else folder  # noqa: PTH109

    def read_all(self, paths: Iterable[str]) -> Steps:
        """The steps of each file, and after them the seam from which work could resume."""
        for path in paths:
            yield from self.read(path)
            yield self.seam

    def read(self, path: str) -> Iterator[Step]:
        try:
            with self.open(path) as recording:
                yield from self._read(path, recording)
        except InputError as error:
            self.seam = FRESH
            yield FileReport(without_password(path), 0.0, None, None, self._as_given(str(error), path))

    def open(self, path: str) -> Recording:
        """Also ends the run, unless this file goes on with it."""
        job = self.job
        recording = open_recording(self._located(path), start=job.start, recorder_tz=job.recorder_tz)
        if not self.seam.leads_to(recording.start, recording.recorder, job.join):
            self.seam = FRESH
        elif job.start or not recording.start:
            recording.start = self.seam.end
        return recording

    def pass_over(self, recording: Recording) -> None:
        """Move the seam's clock to the end of the file."""
        end = recording.start and recording.start + timedelta(seconds=recording.seconds or 0)
        self.seam = replace(self.seam, end=end, recorder=recording.recorder)

    def _located(self, path: str) -> str:
        return os.path.join(self._folder, path) if self._folder else path  # noqa: PTH118

    def _as_given(self, problem: str, path: str) -> str:
        return problem.replace(self._located(path), path, 1)

    def _read(self, path: str, recording: Recording) -> Iterator[Step]:
        yield Opened(
            without_password(path), recording.seconds, recording.start, recording.gain_db, self.seam.position
        )
        yield from self._analyse(recording)
        self.pass_over(recording)
        problem = recording.problem and self._as_given(recording.problem, path)
        yield FileReport(
            without_password(path), recording.seconds or 0.0, recording.start, recording.recorder, problem
        )

    def _analyse(self, recording: Recording) -> Iterator[Analysed]:
        long = recording.seconds is None or recording.seconds * RATE_HZ > SHARED_BLOCK_SAMPLES
        threads = self._threads if long and not recording.live else 1
        config, warm = self.job.config, None
        if threads == 1:  # short files in a run would each cost a lead-in
            kept = self._warm
            warm = kept[1] if kept and kept[0] is self.seam.tail else analyser_at(self.seam, config)
        for step in analyse_blocks(
            recording.blocks(block_samples(threads)), config, threads, self.seam, warm
        ):
            self.seam = self.seam.after(step.samples, config)
            self._warm = (self.seam.tail, warm) if warm else None
            yield step


def peek(paths: Iterable[str]) -> tuple[Iterator[str], bool]:
    """The same paths, and whether there are several."""
    rest = iter(paths)
    first = list(islice(rest, 2))
    return chain(first, rest), len(first) > 1
