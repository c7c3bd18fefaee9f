"""Textbook signals, as a function generator or a toy makes them: exact, with few harmonics and no horn.

A network that has met only realistic sirens takes these for something else, and their look-alikes for sirens.
"""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import RATE, Audio, harmonics, oscillator, radiate, unit
from host_twin.synthesis.controls import Curve, clock, cycle, log_uniform, near, pattern, pick, smooth
from host_twin.synthesis.sirens import loudspeaker, sweep_shape

_PERIODS_S = [(0.07, 0.2), (0.22, 0.45), (0.45, 1.2), (1.2, 2.2), (1.2, 2.2), (2, 4), (2, 4), (4, 8)]
_PAIRS_HZ = [
    (410, 547),
    (362, 483),
    (435, 580),
    (435, 732),
    (435, 651),
    (435, 488),
    (392, 660),
    (466, 622),
    (375, 500),
    (770, 960),
    (680, 850),
]
_SCALES = [(0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 7, 9), (0, 4, 7), tuple(range(12))]


def _play(pitch_hz: Curve, rng: Generator, gain: Curve | None = None) -> Audio:
    series = harmonics(rng, rng.uniform(0, 2), even=pick(rng, [1, 1, 0]), scatter_db=rng.uniform(0, 4))
    return radiate(oscillator(pitch_hz, series[: pick(rng, [1, 1, 2, 3, 3, 4, 5, 8, 40])], rng, gain))


def _sweep(t: Curve, rng: Generator) -> Audio:
    low = rng.uniform(450, 850)
    high = rng.uniform(max(1100, 1.6 * low), 1900)
    position = cycle(t, rng, log_uniform(rng, *pick(rng, _PERIODS_S)))
    shapes = [0.5 - 0.5 * np.cos(2 * np.pi * position), np.abs(2 * position - 1), sweep_shape(position, rng)]
    shape = pick(rng, shapes)
    pitch = low + (high - low) * shape if rng.random() < 0.7 else low * (high / low) ** shape
    return _play(pitch, rng) if rng.random() < 0.6 else loudspeaker(pitch, t, rng)


def _two_tone(t: Curve, rng: Generator) -> Audio:
    notes = np.array(pick(rng, _PAIRS_HZ)) * near(rng, 1, 0.05)
    return _play(pattern(t, rng, notes, [log_uniform(rng, 0.4, 1.15)] * 2), rng)


def _scale(t: Curve, rng: Generator) -> Audio:
    steps = np.array(pick(rng, _SCALES))
    semitones = np.concatenate([steps, steps + 12, [24]])[: len(steps) * rng.integers(1, 3) + 1]
    semitones = pick(rng, [semitones, semitones[::-1], np.r_[semitones, semitones[-2:0:-1]]])
    notes = log_uniform(rng, 220, 900) * 2 ** (semitones / 12)
    return _play(pattern(t, rng, notes, [log_uniform(rng, 0.15, 1)] * len(notes)), rng)


def _beeps(t: Curve, rng: Generator) -> Audio:
    beep_s = log_uniform(rng, 0.1, 0.8)
    on = pick(rng, [[1, 0], [1, 0, 1, 0, 1, 0, 0, 0]])
    gain = smooth(pattern(t, rng, on, [beep_s] * len(on)), 0.003)
    return _play(np.full_like(t, log_uniform(rng, 450, 3400)), rng, gain)


def _chord(t: Curve, rng: Generator) -> Audio:
    root = log_uniform(rng, 250, 1500)
    ratios = [1, rng.uniform(1.15, 1.35), rng.uniform(1.45, 1.7)][: rng.integers(1, 4)]
    chord: Audio = np.sum([_play(np.full_like(t, root * ratio), rng) for ratio in ratios], axis=0)
    return chord


def _hum(t: Curve, rng: Generator) -> Audio:
    series = harmonics(rng, rng.uniform(0, 1.5), even=pick(rng, [1, 0]), scatter_db=rng.uniform(0, 3))
    return radiate(
        oscillator(np.full_like(t, pick(rng, [50, 60, 100, 120])), series[: rng.integers(3, 80)], rng)
    )


def plain_siren(seconds: float, rng: Generator) -> Audio:
    """A sweep of any period from phaser to slow wail, or a two-tone."""
    return unit(pick(rng, [_sweep, _sweep, _sweep, _two_tone])(clock(seconds), rng)[: round(seconds * RATE)])


def plain_lookalike(seconds: float, rng: Generator) -> Audio:
    """A scale, beeps, a steady chord or mains hum."""
    maker = pick(rng, [_scale, _scale, _scale, _beeps, _chord, _hum])
    return unit(maker(clock(seconds), rng)[: round(seconds * RATE)])
