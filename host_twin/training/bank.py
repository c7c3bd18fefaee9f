"""Sounds for training, kept in one file on disk so that memory stays small and a run can resume."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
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
LONGEST_VARIANT_S = 12.0


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Samples
    name: str  # a synthetic sound's kind, or the position of the clip that it came from


# Takes a title, a count and a maker of named sounds, and gives that many from the working folder.
Keep = Callable[[str, int, Callable[[Generator], Iterator[tuple[str, Samples]]]], list[Sound]]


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
