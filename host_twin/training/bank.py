"""Sounds for training, kept in one file on disk so that memory stays small and a run can resume."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from host_twin import synthesis
from host_twin.binding import RATE_HZ
from host_twin.files import replacing
from host_twin.recordings import read

Samples = NDArray[np.int16]
Audio = NDArray[np.float32]
SYNTHETIC_S = 6.0
LONGEST_VARIANT_S = 12.0
# How often each kind is made, against 1 for the rest: the commonest, and those that are hardest to learn.
SIREN_WEIGHTS = {
    "wail": 5,
    "yelp": 3,
    "mechanical": 2.5,
    "switching": 2,
    "civil_defence": 2,
    "two_vehicles": 1.8,
    "french_ambulance": 2.2,
    "two_tone": 1.6,
    "fire_engine": 1.5,
    "phaser": 1.5,
    "hyper_yelp": 1.3,
    "italian_ambulance": 1.3,
    "dutch": 1.3,
    "japanese_police": 1.3,
    "japanese_fire": 1.3,
}
# For a few seconds these can be the same signal as a wail. Pressing on them teaches a network to miss wails.
NEAR_SIRENS = {"glide": 0.4, "motor_down": 0.4, "evacuation_whoop": 0.4}
NEAR_SIREN_DOUBT = 0.25
# What still fools a network that has learnt its sirens.
HARD_WEIGHTS = {
    "motor_down": 12,
    "melody": 8,
    "violin": 3,
    "scale": 3,
    "singing": 3,
    "power_tool": 3,
    "howling_wind": 3,
    "motor_up": 3,
    "squeal": 3,
    "car_horn": 3,
    "evacuation_whoop": 2,
    "car_alarm": 2,
    "motorbike": 2,
    "glide": 0.3,
}


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Samples
    name: str  # a synthetic sound's kind, or the position of the clip that it came from


def stored(path: Path, sounds: Iterable[tuple[str, Samples]]) -> list[Sound]:
    """Write the sounds to `path`, unless an earlier run did, and map them into memory."""
    index_path = path.with_suffix(".json")
    if not index_path.exists():
        with path.open("wb") as file:
            index = [(name, file.write(samples.tobytes()) // 2) for name, samples in sounds]
            file.write(bytes(2))  # an empty file cannot be mapped
        with replacing(index_path) as draft:
            draft.write_text(json.dumps(index))
    index = json.loads(index_path.read_text())
    audio = np.asarray(np.memmap(path, np.int16, "r"))
    ends = np.cumsum([size for _, size in index])
    return [Sound(audio[end - size : end], name) for (name, size), end in zip(index, ends, strict=True)]


def normalised(x: Audio) -> Samples:
    return synthesis.to_int16(x * np.float32(0.9 / (np.abs(x).max(initial=0) or 1)))


def decoded(paths: Iterable[Path]) -> Iterator[tuple[str, Samples]]:
    for position, path in enumerate(paths):
        yield str(position), read(path)


def variants(clips: Sequence[Sound], rng: Generator) -> Iterator[tuple[str, Samples]]:
    """Each clip as if from another vehicle, street and microphone."""
    for clip in clips:
        size = min(len(clip.samples), int(LONGEST_VARIANT_S * RATE_HZ))
        start = rng.integers(len(clip.samples) - size + 1)
        x = clip.samples[start : start + size].astype(np.float32)
        x = soxr.resample(x, RATE_HZ * rng.uniform(0.88, 1.14), RATE_HZ, "LQ")
        if rng.random() < 0.6:
            x = synthesis.outdoors(x, rng)
        yield clip.name, normalised(synthesis.small_microphone(x, rng))


def _recorded(x: Audio, rng: Generator) -> Samples:
    if rng.random() < 0.85:
        x = synthesis.outdoors(x, rng)
    if rng.random() < 0.4:
        x = synthesis.small_microphone(x, rng)
    if rng.random() < 0.04:
        x = synthesis.lossy_codec(x, rng)
    return normalised(x)


def _kinds(kinds: Sequence[str], weights: Mapping[str, float], count: int, rng: Generator) -> list[str]:
    chances = np.array([weights.get(kind, 1.0) for kind in kinds])
    return [str(kind) for kind in rng.choice(kinds, count, p=chances / chances.sum())]


def sirens(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds(synthesis.SIRENS, SIREN_WEIGHTS, count, rng):
        yield kind, _recorded(synthesis.siren(kind, SYNTHETIC_S, rng), rng)


def lookalikes(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds(synthesis.LOOKALIKES, NEAR_SIRENS, count, rng):
        x = synthesis.lookalike(kind, SYNTHETIC_S * rng.choice([0.5, 1, 1, 1.5]), rng)
        yield kind, _recorded(x, rng)


def hard_lookalikes(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    """Close by, where the detail that gives them away can be heard."""
    for kind in _kinds(synthesis.LOOKALIKES, HARD_WEIGHTS, count, rng):
        x = synthesis.lookalike(kind, rng.uniform(3, 11), rng)
        yield "hard", normalised(synthesis.reverberate(x, rng, wet_db=rng.uniform(-16, 2)))


def plain(make: Callable[[float, Generator], Audio], rng: Generator) -> Iterator[tuple[str, Samples]]:
    while True:
        x = make(SYNTHETIC_S, rng)
        yield "plain", _recorded(x, rng) if rng.random() < 0.35 else normalised(x)


def noises(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds([*synthesis.NOISES, "white"], {"white": 2}, count, rng):
        if kind == "white":
            yield kind, normalised(rng.standard_normal(int(SYNTHETIC_S * RATE_HZ), np.float32))
        else:
            yield kind, normalised(synthesis.noise(kind, SYNTHETIC_S, rng))
