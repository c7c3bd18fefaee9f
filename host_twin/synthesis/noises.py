"""The street's sounds that have no clear pitch."""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import (
    Audio,
    Maker,
    filtered,
    harmonics,
    high_pass,
    hiss,
    low_pass,
    oscillator,
    radiate,
    resonance,
    ripple,
    samples_in,
    upsample,
)
from host_twin.synthesis.controls import Curve, arch, cycle, from_db, log_uniform, wander


def road_spectrum(rng: Generator) -> Curve:
    """Engines below 200 Hz, and the hump that tyres make near 1 kHz."""
    engines = rng.uniform(2, 6) * low_pass(rng.uniform(70, 160), 1.3)
    tyres = resonance(rng.uniform(750, 1100), rng.uniform(700, 1300)) * low_pass(rng.uniform(2000, 5000), 1)
    return (engines + tyres) * high_pass(35) * ripple(rng, 2)


def _passing(t: Curve, rng: Generator) -> Curve:
    progress = t / t[-1]
    return np.asarray(arch(progress, 2) / np.hypot(1, (progress - rng.uniform(0.4, 0.6)) * rng.uniform(3, 8)))


def _traffic(t: Curve, rng: Generator) -> Audio:
    swell = from_db(rng.uniform(1, 4) * wander(t, rng, rng.uniform(0.15, 0.5)))
    return hiss(samples_in(t), rng, road_spectrum(rng)) * upsample(swell)


def _car(t: Curve, rng: Generator) -> Audio:
    return hiss(samples_in(t), rng, road_spectrum(rng)) * upsample(_passing(t, rng))


def _lorry(t: Curve, rng: Generator) -> Audio:
    doppler = 1 - rng.uniform(0.02, 0.05) * np.tanh(8 * (t / t[-1] - 0.5))
    firing = rng.uniform(40, 95) * doppler * (1 + 0.04 * wander(t, rng, 0.4) + 0.01 * wander(t, rng, 30))
    diesel = radiate(
        oscillator(firing, harmonics(rng, 1, scatter_db=5), rng), ripple(rng, 6) * low_pass(1200)
    )
    clatter = upsample(from_db(1.5 * wander(t, rng, 45)))
    body = hiss(len(diesel), rng, road_spectrum(rng)) * clatter + diesel * np.float32(rng.uniform(0.4, 1))
    return body * upsample(_passing(t, rng))


def _rain(t: Curve, rng: Generator) -> Audio:
    count = samples_in(t)
    drops = (rng.random(count, np.float32) - np.float32(0.5)) * np.float32(rng.uniform(0.1, 0.8))
    hits = rng.integers(count, size=int(t[-1] * log_uniform(rng, 20, 400)))
    drops[hits] += rng.laplace(size=len(hits))
    surface = high_pass(log_uniform(rng, 300, 1500), 1) * low_pass(log_uniform(rng, 3000, 8000), 1)
    return filtered(drops, surface * ripple(rng, 4)) * upsample(from_db(wander(t, rng, 0.3)))


def _wind(t: Curve, rng: Generator) -> Audio:
    gusts = from_db(rng.uniform(3, 6) * wander(t, rng, 0.6) + 2 * wander(t, rng, 7))
    buffeting = low_pass(log_uniform(rng, 100, 500), rng.uniform(1, 1.5)) * high_pass(25)
    return hiss(samples_in(t), rng, buffeting) * upsample(gusts)


def _door_slam(t: Curve, rng: Generator) -> Audio:
    """One slam at the very start: a thud, and the click of the latch."""
    count = samples_in(t)
    thud = hiss(count, rng, low_pass(log_uniform(rng, 200, 900), 1) * high_pass(40) * ripple(rng, 8))
    latch = hiss(count, rng, high_pass(900) * ripple(rng, 10))
    thud *= upsample(np.exp(-np.minimum(t / rng.uniform(0.04, 0.12), 25)))
    return thud + latch * upsample(rng.uniform(0.2, 0.8) * np.exp(-np.minimum(t / 0.015, 25)))


def _hammering(t: Curve, rng: Generator) -> Audio:
    """Blows at a steady rate, from a hammer to a road breaker."""
    period_s = log_uniform(rng, 0.04, 0.8)
    blows = np.exp(-cycle(t, rng, period_s) * rng.uniform(3, 8) * (1 + 2 * period_s))
    steel = high_pass(150) * low_pass(4000, 1) * ripple(rng, 12, count=20)
    return hiss(samples_in(t), rng, steel) * upsample(blows * from_db(2 * wander(t, rng, 3)))


def _aircraft(t: Curve, rng: Generator) -> Audio:
    """A jet's roar, and the whine of its fans falling in pitch as it passes."""
    doppler = 1 - rng.uniform(0.08, 0.2) * np.tanh(rng.uniform(3, 7) * (t / t[-1] - 0.5))
    fans = log_uniform(rng, 900, 3000) * doppler * (1 + 0.003 * wander(t, rng, 40))
    whine = radiate(oscillator(fans, harmonics(rng, 2), rng, from_db(4 * wander(t, rng, 5))))
    roar = hiss(len(whine), rng, low_pass(log_uniform(rng, 300, 1200), 1.3) * high_pass(40))
    return (roar + whine * np.float32(log_uniform(rng, 0.02, 0.25))) * upsample(_passing(t, rng))


MAKERS: dict[str, Maker] = {
    "traffic": _traffic,
    "car": _car,
    "lorry": _lorry,
    "rain": _rain,
    "wind": _wind,
    "door_slam": _door_slam,
    "hammering": _hammering,
    "aircraft": _aircraft,
}
