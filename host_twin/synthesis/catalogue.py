"""Every kind of sound, by name. Each call draws a fresh example: dry, at 16 kHz, with an RMS of 1."""

from collections.abc import Mapping

from numpy.random import Generator

from host_twin.errors import SettingError
from host_twin.synthesis import alarms, flights, machines, music, noises, sirens, voices
from host_twin.synthesis.audio import RATE, Audio, Maker, unit
from host_twin.synthesis.controls import clock

SHORTEST_S = 0.01
LONGEST_S = 1800.0  # a sound is made in one piece

_LOOKALIKES = alarms.MAKERS | voices.MAKERS | music.MAKERS | machines.MAKERS
_ALL = sirens.MAKERS | _LOOKALIKES | noises.MAKERS | flights.MAKERS

SIRENS = tuple(sirens.MAKERS)
LOOKALIKES = tuple(_LOOKALIKES)
NOISES = tuple(noises.MAKERS)
AIRCRAFT = tuple(flights.MAKERS)


def check(kind: str, seconds: float, makers: Mapping[str, Maker] = _ALL) -> None:
    if kind not in makers:
        raise SettingError(f"unknown kind {kind!r}; choose from {', '.join(makers)}")
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise SettingError(f"a sound lasts from {SHORTEST_S:g} to {LONGEST_S:g} seconds, not {seconds:g}")


def make(kind: str, seconds: float, rng: Generator, makers: Mapping[str, Maker] = _ALL) -> Audio:
    check(kind, seconds, makers)
    return unit(makers[kind](clock(seconds), rng)[: round(seconds * RATE)])


def siren(kind: str, seconds: float, rng: Generator) -> Audio:
    """One of SIRENS, sounding from the first sample to the last, from a random point in its cycle."""
    return make(kind, seconds, rng, sirens.MAKERS)


def lookalike(kind: str, seconds: float, rng: Generator) -> Audio:
    """One of LOOKALIKES: something that sings in a siren's band and is not one."""
    return make(kind, seconds, rng, _LOOKALIKES)


def noise(kind: str, seconds: float, rng: Generator) -> Audio:
    """One of NOISES."""
    return make(kind, seconds, rng, noises.MAKERS)


def aircraft(kind: str, seconds: float, rng: Generator) -> Audio:
    """One of AIRCRAFT. Unlike the other sounds it is not dry, but as heard from the ground."""
    return make(kind, seconds, rng, flights.MAKERS)
