"""Audio for the benchmarks: one synthetic street, repeated or cut up as needed."""

import csv
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from host_twin.synthesis import RATE, Label, street

Samples = NDArray[np.int16]

SCENE_S = 600
CLIP_S = 10


@cache
def scene(sirens: bool = True) -> tuple[list[Label], Samples]:
    labels, blocks = street(SCENE_S / 60, seed=1, sirens=sirens)
    return labels, np.concatenate(list(blocks))


def _sirens() -> list[Label]:
    return [label for label in scene()[0] if label.label == "siren"]


def write_recording(
    path: Path, seconds: int, rate: int = RATE, channels: int = 1, subtype: str = "PCM_16"
) -> None:
    samples = soxr.resample(scene()[1][: seconds * RATE] / np.float32(32768), RATE, rate)
    frames = np.tile(samples[:, None], channels)
    container = "RF64" if seconds * rate * channels >= 1 << 30 and path.suffix == ".wav" else None
    with soundfile.SoundFile(path, "w", rate, channels, subtype, format=container) as file:
        for at in range(0, seconds, SCENE_S):
            file.write(frames[: (seconds - at) * rate])


def write_lossy(path: Path, seconds: int) -> None:
    """At 44.1 kHz. Encoding is slow, so the scene is encoded once and its packets are repeated."""
    plain, once = path.with_suffix(".once.wav"), path.with_suffix(f".once{path.suffix}")
    write_recording(plain, min(seconds, SCENE_S), 44_100)
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin", "-y"]
    subprocess.run([*ffmpeg, "-i", plain, "-b:a", "128k", once], check=True)
    repeats = str((seconds - 1) // SCENE_S)
    subprocess.run([*ffmpeg, "-stream_loop", repeats, "-i", once, "-c", "copy", path], check=True)


def write_clips(folder: Path, count: int) -> None:
    """With a manifest.csv. Each is a source of its own, no two are alike, and every third is a siren."""
    sirens, rng = _sirens(), np.random.default_rng(0)
    rows: list[tuple[object, ...]] = [("path", "source", "is_siren")]
    folder.mkdir()
    for number in range(count):
        is_siren = number % 3 == 0
        start_s = rng.uniform(0, SCENE_S - CLIP_S)
        if is_siren:
            start_s = sirens[number // 3 % len(sirens)].start_s + rng.uniform(-2, 2)
        clip = scene(is_siren)[1][round(start_s * RATE) :][: CLIP_S * RATE]
        soundfile.write(folder / f"{number}.wav", clip, RATE)
        rows.append((f"{number}.wav", f"scene{number}", int(is_siren)))
    _write_csv(folder / "manifest.csv", rows)


def write_siren_log(path: Path, seconds: int) -> None:
    """A recording's sirens, as a truth sensor would log them."""
    spans = [(at + it.start_s, at + it.end_s) for at in range(0, seconds, SCENE_S) for it in _sirens()]
    _write_csv(path, [("start", "end", "label"), *((*span, "siren") for span in spans if span[1] <= seconds)])


def _write_csv(path: Path, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
