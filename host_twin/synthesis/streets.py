"""A random street: what happens in it, and how often."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from host_twin.errors import SettingError
from host_twin.synthesis.catalogue import SIRENS
from host_twin.synthesis.controls import log_uniform
from host_twin.synthesis.scenes import Label, Sound, stream

SHORTEST_MINUTES = 0.01
LONGEST_MINUTES = 31 * 24 * 60


class Habit(NamedTuple):
    per_hour: float  # of each kind
    seconds: tuple[float, float]
    snr_db: tuple[float, float]
    kinds: str


_HABITS = (
    Habit(70, (4, 10), (2, 12), "car"),
    Habit(12, (8, 18), (8, 20), "lorry"),
    Habit(15, (0.4, 0.6), (10, 24), "door_slam"),
    Habit(0.7, (40, 240), (0, 9), "rain"),
    Habit(1.5, (10, 40), (-2, 12), "wind aircraft hammering"),
    Habit(6, (0.4, 3), (8, 24), "car_horn"),
    Habit(4, (3, 10), (3, 16), "motorbike speech"),
    Habit(3, (2, 8), (-4, 10), "birdsong squeal"),
    Habit(1, (1, 5), (6, 22), "truck_horn train_horn"),
    Habit(1, (4, 16), (2, 16), "reversing_beeper motor_up motor_down power_tool bells"),
    Habit(0.5, (3, 14), (0, 15), "dog_howl cat crying_baby singing whistling melody howling_wind"),
    Habit(0.2, (8, 30), (2, 18), "car_alarm carillon drone violin"),
    Habit(0.1, (5, 20), (0, 12), "smoke_alarm alarm_clock phone scale mains_hum steady_tone glide"),
    Habit(0.05, (10, 30), (2, 14), "evacuation_whoop french_fire_sounder"),
)


def _everyday_sounds(seconds: float, rng: Generator) -> Iterator[Sound]:
    for habit in _HABITS:
        for kind in habit.kinds.split():
            for start in rng.uniform(0, seconds, rng.poisson(habit.per_hour * seconds / 3600)):
                yield Sound(kind, float(start), log_uniform(rng, *habit.seconds), rng.uniform(*habit.snr_db))


def _sirens(seconds: float, rng: Generator) -> Iterator[Sound]:
    """Far more sirens than a real street has, so that a short scene shows several. None is cut short."""
    kinds: list[str] = []
    start, length = rng.uniform(12, 30), rng.uniform(10, 25)
    while start + length < seconds:
        kinds = kinds or [SIRENS[index] for index in rng.permutation(len(SIRENS))]
        yield Sound(kinds.pop(), start, length, rng.uniform(8, 26))
        gap = rng.uniform(20, 70) if rng.random() < 0.08 else 100 + rng.exponential(90)
        start, length = start + length + gap, log_uniform(rng, 10, 35)


def street(
    minutes: float, seed: int = 0, sirens: bool = True
) -> tuple[list[Label], Iterator[NDArray[np.int16]]]:
    """A street's labels in order of time, and its audio, which is made as the blocks are read.

    Without sirens, a seed gives the same street but for them.
    """
    if not SHORTEST_MINUTES <= minutes <= LONGEST_MINUTES:
        raise SettingError(
            f"minutes must be from {SHORTEST_MINUTES} to {LONGEST_MINUTES} (31 days), not {minutes:g}"
        )
    if seed < 0:
        raise SettingError(f"seed must be 0 or more, not {seed}")
    seconds = minutes * 60
    everyday_rng, siren_rng = np.random.default_rng(seed).spawn(2)
    sounds = [*_everyday_sounds(seconds, everyday_rng), *(_sirens(seconds, siren_rng) if sirens else ())]
    sounds.sort(key=lambda sound: sound.start_s)
    labels = [replace(sound.label, end_s=min(sound.label.end_s, seconds)) for sound in sounds]
    return labels, stream(sounds, seconds, seed)
