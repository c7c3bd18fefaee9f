"""Any rate and channel count to 16 kHz mono int16.

The work is done in segments that lie on a fixed grid from the start of the recording, and nothing is
remembered for longer than a run of them. So a stretch read after a seek has the same bits as in a full read.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from host_twin.recordings.source import SAMPLE_RATE, Floats, Samples

SEGMENT_S = 2
RUN_SEGMENTS = 30  # the resampler starts afresh this often, with a second of overlap on either side
DEAD_POWER = 1e-3  # a channel 30 dB under the strongest is left out
OPPOSED = -0.2  # a channel that correlates with the strongest below this is inverted
FADE_FRAMES = 512
STRIDE = 31  # channels are compared on every 31st frame,
COMPARED_HZ = 1200  # and around this pitch, or hum and wind that they share would hide an opposed siren


def restart_segment(sample: int) -> int:
    """The segment to start converting from for `sample`, and all after it, to come out exact."""
    return max(0, sample // (SAMPLE_RATE * SEGMENT_S * RUN_SEGMENTS) * RUN_SEGMENTS - 1)


def downmix(segments: Iterable[NDArray[Any]], rate: int, scale: float) -> Iterator[Floats]:
    """Average the live channels, in phase, and multiply by `scale`."""
    before = None
    for segment in segments:
        if segment.shape[1] == 1:
            yield np.multiply(segment[:, 0], scale, dtype=np.float32)
            continue
        signs = _signs(segment, rate // (2 * COMPARED_HZ))
        mono = _mix(segment, signs, scale)
        if before is not None and before != signs:
            old = _mix(segment[:FADE_FRAMES], before, scale)
            mono[: len(old)] += (old - mono[: len(old)]) * np.linspace(1, 0, len(old), dtype=np.float32)
        before = signs
        yield mono


def _signs(segment: NDArray[Any], lag: int) -> list[int]:
    """For each channel: 1 to add it, -1 to subtract it, 0 to leave it out."""
    some = np.subtract(segment[lag::STRIDE].T, segment[:-lag:STRIDE].T, dtype=np.float64, order="C")
    power = np.einsum("ij,ij->i", some, some).tolist()
    strongest = max(power)
    shared = np.einsum("ij,j->i", some, some[power.index(strongest)]).tolist()
    signs = [
        0 if own < DEAD_POWER * strongest else -1 if common < OPPOSED * (own * strongest) ** 0.5 else 1
        for own, common in zip(power, shared, strict=True)
    ]
    # The first live channel sets the polarity, which would otherwise flip with whichever is stronger.
    first = next(sign for sign in signs if sign)
    return [sign * first for sign in signs]


def _mix(segment: NDArray[Any], signs: list[int], scale: float) -> Floats:
    first, *others = (channel for channel, sign in enumerate(signs) if sign)
    mono = segment[:, first].astype(np.float32)
    for channel in others:
        (np.add if signs[channel] > 0 else np.subtract)(mono, segment[:, channel], out=mono)
    mono *= scale / (1 + len(others))
    return mono


def resample(segments: Iterable[Floats], rate: int, first_segment: int) -> Iterator[Floats]:
    if rate == SAMPLE_RATE:
        yield from segments
        return
    import soxr

    stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    previous = np.empty(0, np.float32)
    position = wanted = first_segment * SEGMENT_S * SAMPLE_RATE  # of the stream's next output, and of ours

    def feed(mono: Floats, last: bool = False, stop: int | None = None) -> Floats:
        nonlocal position, wanted
        made: Floats = stream.resample_chunk(mono, last)
        kept = made[wanted - position : None if stop is None else stop - position]
        position += len(made)
        wanted += len(kept)
        return kept

    for index, segment in enumerate(segments, first_segment):
        if index % RUN_SEGMENTS == 0 and len(previous):
            boundary = index * SEGMENT_S * SAMPLE_RATE
            yield feed(segment[:rate], last=True, stop=boundary)
            stream.clear()
            position = boundary - SAMPLE_RATE
            yield feed(previous[-rate:])
        yield feed(segment)
        previous = segment
    yield feed(previous[:0], last=True)


def quantise(mono: Floats) -> Samples:
    """Round without dither, so that a file always gives the same bits. Overwrites `mono`."""
    np.rint(mono, out=mono)
    return mono.clip(np.float32(-32768), np.float32(32767), out=mono).astype(np.int16)
