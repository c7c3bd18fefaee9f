"""Audio as 2 s windows at a 1 s hop, and the mel bands that networks see them through."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from host_twin.recordings import SAMPLE_RATE, Recording

HOP = SAMPLE_RATE
WINDOW = 2 * HOP
FULL_SCALE = 32768

Floats = NDArray[np.float32]


def floats_of(recording: Recording) -> Iterator[Floats]:
    """Blocks at the level that they have in the file, with 1 as full scale."""
    scale = np.float32(10 ** (-recording.gain_db / 20) / FULL_SCALE)
    return (block * scale for block in recording.blocks())


def whole_windows(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The windows that lie inside the audio. Audio shorter than one is repeated to fill it."""
    held, found = np.empty(0, np.float32), False
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= WINDOW:
            yield held[:WINDOW]
            held, found = held[HOP:], True
    if len(held) and not found:
        yield np.resize(held, WINDOW)


def covering_windows(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Windows that reach into silence beyond both ends, so that windows t and t + 1 share second t.

    Otherwise a shot in the first or last second would be in one window, and could never be held for two.
    """

    def padded() -> Iterator[Floats]:
        yield np.zeros(HOP, np.float32)
        count = 0
        for block in blocks:
            count += len(block)
            yield block
        yield np.zeros(HOP + -count % HOP, np.float32)

    return whole_windows(padded())


def mel_weights(bands: int, fft_size: int, low_hz: float = 0, high_hz: float = SAMPLE_RATE / 2) -> Floats:
    """Triangles of height 1 on the HTK mel scale, as [band, bin]."""
    corners = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    bins_hz = np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE)
    return np.array([np.interp(bins_hz, corners[at : at + 3], [0, 1, 0]) for at in range(bands)], np.float32)
