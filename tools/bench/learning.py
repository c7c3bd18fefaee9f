"""The figures of docs/study.md and docs/tag.md, in process time on one thread. They need those extras.

python -m tools.bench.learning descriptors
python -m tools.bench.learning tag --backbone openai/whisper-tiny
"""

import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import soundfile
from scipy.signal import resample

from host_twin.evaluation.manifest import read_entries
from host_twin.recordings import SAMPLE_RATE, read
from host_twin.study.descriptors import NAMES, describe
from host_twin.study.roughness import roughness
from host_twin.synthesis import street
from host_twin.tagging.head import PUBLISHED_BACKBONE, PUBLISHED_CLASSES, Head, shapes
from host_twin.tagging.windows import FULL_SCALE, WINDOW
from tools.bench.timing import heading, row, seconds

CLIP_S = 5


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


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--manifest", default="../shared/corpus/manifest.csv", show_default=True)
@click.option("--count", default=20, show_default=True, help="Clips, each of which gives its first window.")
def descriptors(manifest: str, count: int) -> None:
    """Roughness, loudness and sharpness beside MOSQITO's."""
    from mosqito.sq_metrics import loudness_zwst, roughness_dw, sharpness_din_from_loudness

    entries = random.Random(0).sample(read_entries(manifest)[0], count)
    windows = np.stack([np.resize(read(entry.path), WINDOW) for entry in entries]) / np.float32(FULL_SCALE)
    everything, ours, theirs = Stopwatch(describe), Stopwatch(roughness), Stopwatch(roughness_dw)
    found = dict(zip(NAMES, everything(windows).T, strict=True))
    expected = []
    for window in windows:
        ours(window)
        rough = theirs(window.astype(float), SAMPLE_RATE, 0)[0].mean()  # no overlap: the same frames as ours
        sones, specific, _ = loudness_zwst(resample(window.astype(float), 3 * WINDOW), 3 * SAMPLE_RATE)
        expected.append((rough, sones, sharpness_din_from_loudness(sones, specific)))
    heading("CPU time for a window", "Roughness", "MOSQITO's", "Ratio", "All 30 descriptors")
    times = [seconds(watch.total_s / count) for watch in (ours, theirs, everything)]
    row(*times[:2], f"{theirs.total_s / ours.total_s:.0f}", times[2])
    heading("Against MOSQITO", "Descriptor", "Its range", "Median difference", "Largest", "Correlation")
    for name, values in zip(("roughness", "loudness", "sharpness"), np.array(expected, float).T, strict=True):
        errors = np.abs(found[name] - values)
        figures = np.median(errors), errors.max(), np.corrcoef(found[name], values)[0, 1]
        row(name, f"{values.min():.2f} to {values.max():.2f}", *(f"{figure:.4f}" for figure in figures))


@main.command()
@click.option("--backbone", "name", default=PUBLISHED_BACKBONE, show_default=True)
@click.option("--minutes", default=1.0, show_default=True)
def tag(name: str, minutes: float) -> None:
    """What reading, batching, the head and the decision add to the backbone, once it is loaded."""
    import torch

    from host_twin.tagging.backbones import load_backbone
    from host_twin.tagging.tagger import Tagger

    torch.set_num_threads(1)
    backbone, rng = load_backbone(name), np.random.default_rng(0)
    arrays = [rng.uniform(0.01, 0.1, shape).astype(np.float32) for shape in shapes(backbone.width, 17)]
    head = Head(arrays, dict.fromkeys(PUBLISHED_CLASSES, 0.5), name)
    samples = np.concatenate(list(street(minutes, seed=1)[1]))
    clips = np.array_split(samples, max(1, len(samples) // (CLIP_S * SAMPLE_RATE)))
    heading(name, "Input", "Backbone, for a second of audio", "All else")
    for title, suffix, parts in (("One WAV", "wav", [samples]), (f"{CLIP_S} s FLAC clips", "flac", clips)):
        with tempfile.TemporaryDirectory() as folder:
            for number, part in enumerate(parts):
                soundfile.write(Path(folder, f"{number}.{suffix}"), part, SAMPLE_RATE)
            inside, whole = Stopwatch(backbone.forward), Stopwatch(list)
            whole(Tagger(head, replace(backbone, forward=inside)).tag([folder]))
        row(title, seconds(inside.total_s / (60 * minutes)), f"{whole.total_s / inside.total_s - 1:.1%}")


if __name__ == "__main__":
    main()
