"""What `study` and `tag` do for each window, in CPU time."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import resample

from host_twin.evaluation.manifest import read_entries
from host_twin.recordings import SAMPLE_RATE, read
from host_twin.study.descriptors import NAMES, describe
from host_twin.study.roughness import roughness
from host_twin.tagging.head import PUBLISHED_CLASSES, Head, shapes
from host_twin.tagging.windows import FULL_SCALE, WINDOW
from tools.bench.inputs import Inputs
from tools.bench.timing import heading, row, seconds, table


class Stopwatch:
    """Stands in for a function, and adds up the time spent in it."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self._work = work
        self.total_s = 0.0

    def __call__(self, *arguments: Any) -> Any:
        began = time.process_time()
        result = self._work(*arguments)
        self.total_s += time.process_time() - began
        return result


def descriptors(corpus: Path, folder: Path, count: int) -> None:
    """Roughness, loudness and sharpness beside MOSQITO's, on the first window of `count` clips."""
    from mosqito.sq_metrics import loudness_zwst, roughness_dw, sharpness_din_from_loudness

    clips = corpus if (corpus / "manifest.csv").exists() else Inputs(folder, 60).path("clips")
    entries = random.Random(0).sample(read_entries(clips / "manifest.csv")[0], count)
    windows = np.stack([np.resize(read(entry.path), WINDOW) for entry in entries]) / np.float32(FULL_SCALE)
    everything, ours, theirs = Stopwatch(describe), Stopwatch(roughness), Stopwatch(roughness_dw)
    found = dict(zip(NAMES, everything(windows).T, strict=True))
    expected = []
    for window in windows:
        ours(window)
        rough = theirs(window.astype(float), SAMPLE_RATE, 0)[0].mean()  # no overlap: the same frames as ours
        sones, specific, _ = loudness_zwst(resample(window.astype(float), 3 * WINDOW), 3 * SAMPLE_RATE)
        expected.append((rough, sones, sharpness_din_from_loudness(sones, specific)))
    heading("Descriptors")
    table("Roughness, CPU time for a window", "MOSQITO's", "Ratio", "All 30 descriptors")
    times = [seconds(watch.total_s / count) for watch in (ours, theirs, everything)]
    row(*times[:2], f"{theirs.total_s / ours.total_s:.0f}", times[2])
    table("Descriptor", "MOSQITO's range", "Median difference", "Largest", "Correlation")
    for name, values in zip(("roughness", "loudness", "sharpness"), np.array(expected, float).T, strict=True):
        errors = np.abs(found[name] - values)
        figures = np.median(errors), errors.max(), np.corrcoef(found[name], values)[0, 1]
        row(name, f"{values.min():.2f} to {values.max():.2f}", *(f"{figure:.4f}" for figure in figures))


def tag(folder: Path) -> None:
    """What reading, batching, the head and the decision add to the backbone, once it is loaded."""
    import torch

    from host_twin.tagging.backbones import load_backbone
    from host_twin.tagging.tagger import Tagger

    torch.set_num_threads(1)
    minute = Inputs(folder, 60)
    backbone, rng = load_backbone(str(minute.path("ced"))), np.random.default_rng(0)
    arrays = [rng.uniform(0.01, 0.1, shape).astype(np.float32) for shape in shapes(backbone.width, 17)]
    head = Head(arrays, dict.fromkeys(PUBLISHED_CLASSES, 0.5), backbone.name)
    heading("The second opinion")
    table("A minute of audio", "The backbone's CPU time for a second", "All else")
    for name, path in (
        ("One WAV", minute.path("16k.wav")),
        ("One FLAC", minute.path("16k.flac")),
        ("Six clips", Inputs(folder, 6).path("clips")),
    ):
        inside, whole = Stopwatch(backbone.forward), Stopwatch(list)
        whole(Tagger(head, replace(backbone, forward=inside)).tag([path]))
        row(name, seconds(inside.total_s / minute.size), f"{whole.total_s / inside.total_s - 1:.1%}")
