"""Look-alikes that sing by accident: motors, wheels, wires and the wind."""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import (
    Audio,
    Maker,
    harmonics,
    high_pass,
    hiss,
    low_pass,
    oscillator,
    radiate,
    ripple,
    upsample,
)
from host_twin.synthesis.controls import (
    Curve,
    arch,
    bursts,
    each,
    from_db,
    log_uniform,
    near,
    pick,
    settle,
    smooth,
    wander,
)


def _with_rush(tone: Audio, rng: Generator, gain: Curve, share: tuple[float, float]) -> Audio:
    """Add the broad noise of moving air, which comes and goes with the tone."""
    colour = low_pass(log_uniform(rng, 500, 4000), 1) * high_pass(80) * ripple(rng, 5)
    return tone + hiss(len(tone), rng, colour) * upsample(gain / (gain.max() or 1) * log_uniform(rng, *share))


def _squeal(t: Curve, rng: Generator) -> Audio:
    """Modes of a wheel or a brake disc. Each keeps its pitch and catches and lets go by itself."""
    waves = []
    for _ in range(rng.integers(1, 4)):
        grab, progress = bursts(t, rng, (0.3, 3.5), (0.05, 1.5))
        gain = smooth(arch(progress, 2), 0.03) * from_db(rng.uniform(2, 6) * wander(t, rng, 9))
        bend = (
            1 + each(grab, rng, -0.04, 0.02) * progress + log_uniform(rng, 0.001, 0.012) * wander(t, rng, 30)
        )
        waves.append(
            oscillator(log_uniform(rng, 550, 4500) * bend, harmonics(rng, rng.uniform(1.3, 4)), rng, gain)
        )
    return _with_rush(radiate(np.sum(waves, axis=0), ripple(rng, 6)), rng, np.ones_like(t), (0.05, 0.6))


def _motor(t: Curve, rng: Generator, speed: Curve) -> Audio:
    """The orders of a shaft, with the whine of a gear or fan at a high multiple of it."""
    whine = log_uniform(rng, 500, 3500) * speed * (1 + 0.002 * wander(t, rng, 8))
    gain = speed * from_db(1.5 * wander(t, rng, 5))
    wave = oscillator(whine, harmonics(rng, rng.uniform(2, 4), scatter_db=5), rng, gain)
    orders = harmonics(rng, rng.uniform(0.2, 0.9), scatter_db=7)
    wave += oscillator(whine / rng.uniform(4, 15), orders, rng, gain * rng.uniform(0.7, 2.5))
    return _with_rush(radiate(wave, ripple(rng, 8) * high_pass(120)), rng, gain, (0.2, 1.2))


def _motor_up(t: Curve, rng: Generator) -> Audio:
    start = rng.uniform(0.1, 0.4)
    pulling_away = start + (1 - start) * t / t[-1]
    return _motor(t, rng, pick(rng, [settle(t, start, 1, log_uniform(rng, 0.3, 4)), pulling_away]))


def _motor_down(t: Curve, rng: Generator) -> Audio:
    coasting = np.maximum(t - rng.uniform(0, 0.5) * t[-1], 0)
    braking = 1 - rng.uniform(0.5, 0.9) * t / t[-1]
    return _motor(t, rng, pick(rng, [settle(coasting, 1, 0.08, log_uniform(rng, 1, 7)), braking]))


def _motorbike(t: Curve, rng: Generator) -> Audio:
    """The revs climb through each gear, and drop while the clutch is out."""
    gear, progress = bursts(t, rng, (0.9, 3.5), (0.12, 0.35))
    low = each(gear, rng, 0.55, 0.75)
    revs = np.where(progress < 1, low + (each(gear, rng, 0.88, 1.05) - low) * progress**0.8, low)
    firing = log_uniform(rng, 70, 380) * smooth(revs, 0.2) * (1 + 0.005 * wander(t, rng, 35))
    gain = smooth(np.where(progress < 1, revs, 0.25), 0.08) * from_db(wander(t, rng, 40))
    orders = harmonics(rng, rng.uniform(0.5, 1.2), even=rng.uniform(1.5, 5), scatter_db=4)
    exhaust = ripple(rng, 9) * low_pass(log_uniform(rng, 900, 4000)) * high_pass(90)
    return _with_rush(radiate(oscillator(firing / 2, orders, rng, gain), exhaust), rng, gain, (0.15, 0.6))


def _power_tool(t: Curve, rng: Generator) -> Audio:
    """A saw, drill or leaf blower that is revved and loaded by hand."""
    pull, progress = bursts(t, rng, (0.6, 4), (0.2, 1.5))
    speed = smooth(np.where(progress < 1, each(pull, rng, 0.8, 1), 0.35), rng.uniform(0.2, 0.9))
    return _motor(t, rng, speed * (1 + rng.uniform(0.01, 0.05) * wander(t, rng, 4)))


def _drone(t: Curve, rng: Generator) -> Audio:
    """Four rotors at nearly the same speed, each corrected many times a second."""
    blades = log_uniform(rng, 110, 480) * 2 ** (rng.uniform(0.01, 0.12) * wander(t, rng, 0.7))
    timbre = harmonics(rng, rng.uniform(0.4, 1.2), scatter_db=4)
    waves = [
        oscillator(blades * (near(rng, 1, 0.06) + 0.012 * wander(t, rng, 5)), timbre, rng) for _ in range(4)
    ]
    return _with_rush(radiate(np.sum(waves, axis=0), ripple(rng, 6)), rng, np.ones_like(t), (0.15, 0.8))


def _mains_hum(t: Curve, rng: Generator) -> Audio:
    pitch = pick(rng, [50, 60, 100, 120]) * (1 + 0.0003 * wander(t, rng, 0.3))
    timbre = harmonics(rng, rng.uniform(0.3, 1.8), even=log_uniform(rng, 0.1, 3), scatter_db=5)
    return radiate(oscillator(pitch, timbre, rng))


def _howling_wind(t: Curve, rng: Generator) -> Audio:
    """Narrow bands of noise whose pitch and loudness both follow the gusts."""
    gusts = wander(t, rng, log_uniform(rng, 0.25, 0.9)) + 0.2 * wander(t, rng, 3)
    pitch = log_uniform(rng, 280, 1100) * 2 ** (rng.uniform(0.08, 0.3) * gusts)
    gain = from_db(rng.uniform(2, 6) * gusts)
    width, waves = log_uniform(rng, 0.008, 0.06), []
    for ratio in (1, rng.uniform(1.25, 1.7), rng.uniform(1.8, 2.6))[: rng.integers(1, 4)]:
        flutter = np.abs(wander(t, rng, 40) + 1j * wander(t, rng, 40)) / ratio
        blurred = pitch * ratio * (1 + width * wander(t, rng, 90))
        waves.append(oscillator(blurred, harmonics(rng, 4), rng, gain * flutter))
    return _with_rush(radiate(np.sum(waves, axis=0)), rng, gain, (0.15, 1.5))


MAKERS: dict[str, Maker] = {
    "squeal": _squeal,
    "motor_up": _motor_up,
    "motor_down": _motor_down,
    "motorbike": _motorbike,
    "power_tool": _power_tool,
    "drone": _drone,
    "mains_hum": _mains_hum,
    "howling_wind": _howling_wind,
}
