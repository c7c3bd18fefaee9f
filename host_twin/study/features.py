"""Cuts clips into windows, and reduces each to what the models read. No audio is kept."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from host_twin.errors import InputError
from host_twin.recordings import SAMPLE_RATE, open_recording
from host_twin.study.descriptors import FFT_SIZE, describe, spectrograms
from host_twin.tagging.windows import HOP, Floats, floats_of, mel_weights, whole_windows

BANDS = 128
FLOOR = 1e-8  # under the noise of 16 bits
CHUNK = 16
SENSITIVITY_DB = 6.0  # simulated microphones differ by up to this much either way

DESCRIPTORS, MELS, COARSE_MELS = "descriptors", "mels", "coarse_mels"
FRAMES_POOLED = {MELS: 1, COARSE_MELS: 4}

Features = dict[str, NDArray[np.floating]]  # of each kind, with one row for each window

_MEL = mel_weights(BANDS, FFT_SIZE).T


@dataclass(frozen=True, eq=False)
class Cut:
    starts_s: list[float]
    features: Features


def log_mels(windows: Floats, kind: str) -> NDArray[np.float16]:
    """In decibels, as [window, band, frame]."""
    power = (spectrograms(windows) @ _MEL).reshape(len(windows), -1, FRAMES_POOLED[kind], BANDS).mean(axis=2)
    return np.ascontiguousarray(10 * np.log10(power + FLOOR).swapaxes(1, 2), np.float16)


def spread_windows(windows: Iterable[Floats], most: int) -> list[tuple[float, Floats]]:
    """Up to `most`, with their starts, evenly spread. Digital silence is padding, and is left out."""
    kept, stride = [], 1
    for count, (index, window) in enumerate(each for each in enumerate(windows) if each[1].any()):
        if count % stride == 0:
            kept.append((index * HOP / SAMPLE_RATE, window.copy()))
        if len(kept) == 4 * most:
            kept, stride = kept[::2], 2 * stride
    chosen = min(most, len(kept))
    return [kept[int((at + 0.5) * len(kept) / chosen)] for at in range(chosen)]


def through_microphone(window: Floats, number: int, seed: int) -> Floats:
    """The same number and seed give the same response, sensitivity and overload."""
    from host_twin.synthesis import small_microphone

    rng = np.random.default_rng([seed, number])
    gain = np.float32(10 ** (rng.uniform(-SENSITIVITY_DB, SENSITIVITY_DB) / 20))
    return small_microphone(window, rng) * gain


def cut(path: str, kinds: Sequence[str], most: int, microphone: int | None = None, seed: int = 0) -> Cut:
    with open_recording(path) as recording:
        chosen = spread_windows(whole_windows(floats_of(recording)), most)
        if recording.problem or not chosen:
            raise InputError(recording.problem or f"{path}: it holds only digital silence")
    windows = [
        each if microphone is None else through_microphone(each, microphone, seed) for _, each in chosen
    ]
    parts = []
    for first in range(0, len(windows), CHUNK):
        chunk = np.stack(windows[first : first + CHUNK])
        parts.append(
            {kind: describe(chunk) if kind == DESCRIPTORS else log_mels(chunk, kind) for kind in kinds}
        )
    return Cut([start for start, _ in chosen], joined(parts))


def joined(parts: Sequence[Features]) -> Features:
    return {kind: np.concatenate([part[kind] for part in parts]) for kind in parts[0]}


def cut_all(
    paths: Sequence[str],
    microphones: Sequence[int | None],
    kinds: Sequence[str],
    most: int,
    seed: int,
    jobs: int,
) -> Iterator[Cut | InputError]:
    def attempt(path: str, microphone: int | None) -> Cut | InputError:
        try:
            return cut(path, kinds, most, microphone, seed)
        except InputError as error:
            return error.with_traceback(None)

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(attempt, paths, microphones)
