"""The whole detector against SciPy's STFT alone, on one thread, with the audio in memory."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.signal import get_window

from host_twin.binding import FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ, Config, Detector
from host_twin.recordings import read
from host_twin.recordings.tables import read_table
from tools.bench.audio import Samples, scene
from tools.bench.timing import best_times, heading, row, table, timer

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


def _sets_of_clips(corpus: Path) -> dict[str, list[Samples]]:
    if not (corpus / "manifest.csv").exists():
        return {"Synthetic street, no sirens": [scene(False)[1]], "Synthetic street": [scene()[1]]}
    rows = list(read_table(corpus / "manifest.csv", ["path", "street"]))
    streets = [read(corpus / each.text("path")) for each in rows if each.flag("street", False)]
    mixed, missing = [], 3600 * RATE_HZ
    for each in random.Random(0).sample(rows, len(rows)):
        if missing > 0:
            mixed.append(read(corpus / each.text("path"))[:missing])
            missing -= len(mixed[-1])
    return {"Corpus, street clips": streets, "Corpus, mixed, end to end": [np.concatenate(mixed)]}


def against_scipy(corpus: Path) -> None:
    heading("The detector")
    table("CPU time for a second of audio", "SciPy's STFT", "Default", "`--preset v3`")
    works: list[Callable[[list[Samples]], None]] = [
        stft,
        partial(detect, Config()),
        partial(detect, Config("v3")),
    ]
    for name, clips in _sets_of_clips(corpus).items():
        audio_s = sum(map(len, clips)) / RATE_HZ
        times = best_times([timer(partial(work, clips), time.process_time) for work in works], budget_s=5)
        peer, *ours = (spent / audio_s * 1e6 for spent in times)
        cells = (f"{spent:.0f} µs, {peer / spent:.2f}× as fast" for spent in ours)
        row(f"{name} ({audio_s / 60:.0f} min)", f"{peer:.0f} µs", *cells)
