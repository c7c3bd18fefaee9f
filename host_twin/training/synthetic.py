"""What the synthesiser adds to the clips, for the targets that it knows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from host_twin import synthesis
from host_twin.binding import RATE_HZ
from host_twin.synthesis import catalogue
from host_twin.training.bank import Audio, Keep, Samples, Sound, normalised

SYNTHETIC_S = 6.0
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
GROUND_WEIGHTS = {"traffic": 2, "wind": 2}
GROUND_MACHINES = ("motorbike", "power_tool", "mains_hum", "howling_wind", "motor_up")


@dataclass(frozen=True)
class Synthetic:
    positives: Sequence[Sound] = ()
    lookalikes: Sequence[Sound] = ()
    backgrounds: Sequence[Sound] = ()
    hard_lookalikes: Sequence[Sound] = ()  # for a last part of training


def for_sirens(keep: Keep, count: int) -> Synthetic:
    noises, hard = count // 16 + 1, count * 2 // 3
    return Synthetic(
        keep("sirens", count, partial(_sirens, count))
        + keep("plain sirens", count // 4, partial(_plain, synthesis.plain_siren)),
        keep("look-alikes", count, partial(_lookalikes, count))
        + keep("plain look-alikes", count // 6, partial(_plain, synthesis.plain_lookalike)),
        keep("noises", noises, partial(_noises, noises)),
        keep("hard look-alikes", hard, partial(_hard_lookalikes, hard)),
    )


def for_aircraft(keep: Keep, count: int) -> Synthetic:
    flights, others = count * 3 // 4, count * 3 // 8
    ground = keep("ground", others, partial(_ground, others))
    return Synthetic(keep("aircraft", flights, partial(_aircraft, flights)), ground)


FAMILIES = {"sirens": for_sirens, "aircraft": for_aircraft}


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


def _sirens(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds(synthesis.SIRENS, SIREN_WEIGHTS, count, rng):
        yield kind, _recorded(synthesis.siren(kind, SYNTHETIC_S, rng), rng)


def _lookalikes(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds(synthesis.LOOKALIKES, NEAR_SIRENS, count, rng):
        x = synthesis.lookalike(kind, SYNTHETIC_S * rng.choice([0.5, 1, 1, 1.5]), rng)
        yield kind, _recorded(x, rng)


def _hard_lookalikes(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    """Close by, where the detail that gives them away can be heard."""
    for kind in _kinds(synthesis.LOOKALIKES, HARD_WEIGHTS, count, rng):
        x = synthesis.lookalike(kind, rng.uniform(3, 11), rng)
        yield "hard", normalised(synthesis.reverberate(x, rng, wet_db=rng.uniform(-16, 2)))


def _plain(make: Callable[[float, Generator], Audio], rng: Generator) -> Iterator[tuple[str, Samples]]:
    while True:
        x = make(SYNTHETIC_S, rng)
        yield "plain", _recorded(x, rng) if rng.random() < 0.35 else normalised(x)


def _noises(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds([*synthesis.NOISES, "white"], {"white": 2}, count, rng):
        if kind == "white":
            yield kind, normalised(rng.standard_normal(int(SYNTHETIC_S * RATE_HZ), np.float32))
        else:
            yield kind, normalised(synthesis.noise(kind, SYNTHETIC_S, rng))


def _in_a_street(x: Audio, rng: Generator) -> Samples:
    return normalised(synthesis.reverberate(x, rng, wet_db=rng.uniform(-15, 5)) if rng.random() < 0.3 else x)


def _aircraft(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    for kind in _kinds(synthesis.AIRCRAFT, {"jet": 2.5, "helicopter": 2}, count, rng):
        yield kind, _in_a_street(synthesis.aircraft(kind, SYNTHETIC_S, rng), rng)


def _ground(count: int, rng: Generator) -> Iterator[tuple[str, Samples]]:
    """Rumbles from the same synthesiser, so that being synthetic does not give an aircraft away."""
    noises = [kind for kind in synthesis.NOISES if kind not in ("aircraft", "door_slam")]
    for kind in _kinds([*noises, *GROUND_MACHINES], GROUND_WEIGHTS, count, rng):
        yield kind, _in_a_street(catalogue.make(kind, SYNTHETIC_S, rng), rng)
