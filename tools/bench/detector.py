"""The whole detector against SciPy's STFT alone, on one thread, with the audio in memory."""

import time
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.signal import get_window

from host_twin.binding import FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ, Config, Detector
from tools.bench.inputs import Samples, detector_inputs
from tools.bench.timing import best_times, heading, row

BLOCK_FRAMES = 256
WINDOW = (get_window("hann", FRAME_SAMPLES) / 32768).astype(np.float32)


def stft(clips: list[Samples]) -> None:
    """The baseline: float32 framing, window, `rfft` and power, in blocks that stay in the cache."""
    for clip in clips:
        for first in range(0, len(clip) - FRAME_SAMPLES + 1, BLOCK_FRAMES * HOP_SAMPLES):
            block = clip[first : first + (BLOCK_FRAMES - 1) * HOP_SAMPLES + FRAME_SAMPLES].astype(np.float32)
            spectrum = rfft(sliding_window_view(block, FRAME_SAMPLES)[::HOP_SAMPLES] * WINDOW)
            _ = spectrum.real**2 + spectrum.imag**2


def detect(config: Config, clips: list[Samples]) -> None:
    for clip in clips:
        detector = Detector(config)
        detector.push(clip)
        detector.flush()


def against_scipy(corpus: Path) -> None:
    heading(
        "The detector, in CPU time for a second of audio", "Audio", "SciPy's STFT", "Default", "`--preset v3`"
    )
    for name, clips in detector_inputs(corpus).items():
        audio_s = sum(map(len, clips)) / RATE_HZ
        works = [
            partial(stft, clips),
            *(partial(detect, Config(preset), clips) for preset in ("default", "v3")),
        ]
        peer, *ours = (spent / audio_s * 1e6 for spent in best_times(works, clock=time.process_time))
        cells = (f"{spent:.0f} µs, {peer / spent:.2f}× as fast" for spent in ours)
        row(f"{name} ({audio_s / 60:.0f} min)", f"{peer:.0f} µs", *cells)
