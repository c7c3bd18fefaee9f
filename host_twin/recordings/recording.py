"""A recording as the detector wants it."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime, tzinfo
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from host_twin.errors import InputError, SettingError
from host_twin.recordings import clock, convert
from host_twin.recordings.formats import is_url, open_source, without_password
from host_twin.recordings.gain import Gain, choose_gain
from host_twin.recordings.source import SAMPLE_RATE, Samples, Source, UnreadableError

BLOCK_SAMPLES = 1 << 19  # stays in the cache
LIVE_BLOCK_SAMPLES = 1 << 14
MIN_RATE = 4000
MAX_VALUES_PER_SECOND = 64 * 96_000
PIPE_GAIN_SEGMENTS = 5

PathName = str | os.PathLike[str]


class Recording:
    """An open recording. Use `open_recording`.

    Attributes:
        path: as given.
        seconds: the length, or None if unknown. Exact once the blocks are exhausted.
        start: the time of the first sample, with a fixed offset, or None if unknown.
        recorder: the recorder's serial number or name, or None.
        live: whether this is a pipe or a stream, which can be read only once.
    """

    def __init__(self, path: str, source: Source, cleanup: ExitStack) -> None:
        self.path = path
        self.seconds = None if source.frames is None else source.frames / source.rate
        self.start: datetime | None = None
        self.recorder: str | None = None
        self.live = source.live
        self._source, self._cleanup = source, cleanup
        self._previewed: list[NDArray[Any]] = []
        self._clock_problem: str | None = None
        self._not_finite = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    @property
    def problem(self) -> str | None:
        """One line that names the file and what was wrong with it. Complete after the last block."""
        replaced = (
            f"{self._not_finite} NaN or infinite samples were read as silence" if self._not_finite else None
        )
        causes = [cause for cause in (self._source.problem, replaced, self._clock_problem) if cause]
        return f"{without_password(self.path)}: {'; '.join(causes)}" if causes else None

    @property
    def gain_db(self) -> float:
        """The gain in the samples. Subtract it from a level to get the level in the file."""
        return 20 * math.log10(self._gain.factor)

    @cached_property
    def _gain(self) -> Gain:
        source = self._source
        if source.depth in ("short", "lossy"):
            return Gain()
        frames, choose = convert.SEGMENT_S * source.rate, partial(choose_gain, bounded=source.depth == "deep")
        if source.seekable:
            gain = choose(source.pieces(frames), whole=True)
            source.seek(0)
            return gain
        if self.path != "-" and os.path.isfile(self.path):  # noqa: PTH113
            with ExitStack() as cleanup:
                return choose(open_source(self.path, cleanup).pieces(frames), whole=True)
        self._previewed = list(islice(source.pieces(frames), PIPE_GAIN_SEGMENTS))
        return choose(self._previewed, whole=False)

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Samples]:
        """All the audio, in fresh arrays of about `size` samples, or shorter when live. Call it once."""
        count = 0
        try:
            for block in self._blocks_from(0, min(size, LIVE_BLOCK_SAMPLES) if self.live else size):
                count += len(block)
                yield block
        except OSError as error:
            self._source.problem = f"unreadable after {count / SAMPLE_RATE:.1f} s: {error.strerror}"
        self.seconds = count / SAMPLE_RATE
        if not count and not self._source.problem:
            self._source.problem = "it holds no audio"

    def _blocks_from(self, segment: int, size: int) -> Iterator[Samples]:
        """The source must stand at the start of `segment`."""
        source = self._source
        if (source.rate, source.channels, source.depth) == (SAMPLE_RATE, 1, "short"):
            return (piece.reshape(-1) for piece in source.pieces(size))
        scale = self._gain.factor * (1 if source.depth == "short" else 32768)
        segments: Iterable[NDArray[Any]] = chain(
            self._previewed, source.pieces(convert.SEGMENT_S * source.rate)
        )
        limit = 16 / self._gain.factor  # a wilder spike would ring through the resampler, or overflow
        if source.depth in ("float", "lossy") and self._gain.peak > limit:
            segments = (self._tamed(segment, limit) for segment in segments)
        mono = convert.resample(convert.downmix(segments, source.rate, scale), source.rate, segment)
        return _gathered(map(convert.quantise, mono), size)

    def _tamed(self, segment: NDArray[Any], limit: float) -> NDArray[Any]:
        if -limit <= segment.min() and segment.max() <= limit:
            return segment
        finite = np.isfinite(segment)
        self._not_finite += segment.size - int(np.count_nonzero(finite))
        return np.where(finite, segment, np.float32(0)).clip(-limit, limit)

    def _spans(self, spans: Iterable[tuple[int, int]]) -> Iterator[Samples]:
        _ = self._gain  # measured before the first seek
        blocks = self._blocks_from(0, LIVE_BLOCK_SAMPLES)
        held = np.empty(0, np.int16)
        position = earliest = 0  # `held` ends at `position`
        for start, end in spans:
            if start < earliest:
                raise ValueError("spans must be in order of their starts")
            earliest = start
            segment = convert.restart_segment(start)
            if self._source.seekable and segment * convert.SEGMENT_S * SAMPLE_RATE > position:
                self._source.seek(segment * convert.SEGMENT_S * self._source.rate)
                blocks = self._blocks_from(segment, LIVE_BLOCK_SAMPLES)
                position = segment * convert.SEGMENT_S * SAMPLE_RATE
                held = held[:0]
            parts = [held[max(0, len(held) - (position - start)) :]]
            while position < end and (block := next(blocks, None)) is not None:
                if position + len(block) > start:
                    parts.append(block[max(0, start - position) :])
                position += len(block)
            held = np.concatenate(parts)
            yield held[: max(0, end - start)].copy()

    def _set_clock(self, start: datetime | None, zone: tzinfo | None) -> None:
        name, chunks = "" if is_url(self.path) else self.path, self._source.chunks
        self.recorder = clock.find_recorder(name, chunks)
        try:
            if found := start or clock.find_start(name, chunks, self._source.rate):
                self.start = clock.fix_offset(found, zone, lambda: None if start else self._written_from())
        except clock.UnclearTimeError as error:
            if start:
                raise SettingError(f"--start: {error}") from None
            self._clock_problem = str(error)

    def _written_from(self) -> float | None:
        with suppress(OSError):
            return os.stat(self.path).st_mtime - (self.seconds or 0)  # noqa: PTH116
        return None


def _gathered(pieces: Iterable[Samples], size: int) -> Iterator[Samples]:
    batch, count = [], 0
    for piece in pieces:
        batch.append(piece)
        count += len(piece)
        if count >= size:
            yield np.concatenate(batch)
            batch, count = [], 0
    if count:
        yield np.concatenate(batch)


def open_recording(
    path: PathName, *, start: datetime | None = None, recorder_tz: tzinfo | None = None
) -> Recording:
    """Open a file, an HTTP or RTSP address, or `-` for standard input.

    `start` replaces the file's own clock time. A time without an offset, the file's or `start`, is read in
    `recorder_tz`, by default this computer's zone. Raises `InputError` if there is nothing to read.

        with open_recording("day.flac") as recording:
            for samples in recording.blocks():
                ...
            if recording.problem:
                print(recording.problem)
    """
    path = os.fspath(path)
    with ExitStack() as cleanup:
        try:
            source = open_source(path, cleanup)
            _check(source)
        except (UnreadableError, OSError) as error:
            raise InputError(f"{without_password(path)}: {_cause(error)}") from None
        recording = Recording(path, source, cleanup)
        recording._set_clock(start, recorder_tz)
        recording._cleanup = cleanup.pop_all()
    return recording


def _check(source: Source) -> None:
    if source.frames == 0:
        raise UnreadableError(source.problem or "the file is empty: it has a header but no audio")
    if source.rate < MIN_RATE:
        raise UnreadableError(f"a sample rate of {source.rate} Hz is under the limit of {MIN_RATE} Hz")
    if source.rate * source.channels > MAX_VALUES_PER_SECOND:
        raise UnreadableError(
            f"{source.channels} channels at {source.rate} Hz are over the limit of "
            f"{MAX_VALUES_PER_SECOND} samples a second"
        )


def _cause(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, IsADirectoryError):
        return "no recordings in this folder"
    return (error.strerror or str(error)).lower() if isinstance(error, OSError) else str(error)


def read(path: PathName) -> Samples:
    """The whole recording. A damaged one raises `InputError`; `open_recording` reads what is left of it."""
    with open_recording(path) as recording:
        blocks = list(recording.blocks())
        recording._clock_problem = None
        if recording.problem:
            raise InputError(recording.problem)
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def read_spans(path: PathName, spans: Iterable[tuple[float, float]]) -> Iterator[Samples]:
    """For each (start_s, end_s), in order of start, the very samples that `blocks` gives there.

    Spans are cut to the recording. Lossless files are read only around them, and others once through.
    """
    with open_recording(path) as recording:
        yield from recording._spans(
            (max(0, round(start_s * SAMPLE_RATE)), round(end_s * SAMPLE_RATE)) for start_s, end_s in spans
        )


def read_span(path: PathName, start_s: float, end_s: float) -> Samples:
    """One span, as in `read_spans`, which is quicker for several."""
    (samples,) = read_spans(path, [(start_s, end_s)])
    return samples
