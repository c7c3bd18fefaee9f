"""Look-alikes that play notes: instruments and bells."""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import (
    FLAT,
    RATE,
    Audio,
    Maker,
    harmonics,
    high_pass,
    hiss,
    low_pass,
    oscillator,
    radiate,
    ripple,
    samples_in,
    upsample,
)
from host_twin.synthesis.controls import (
    CONTROL_RATE,
    Curve,
    arch,
    bursts,
    clock,
    from_db,
    log_uniform,
    pick,
    smooth,
    wander,
)

_SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 2, 4, 7, 9], list(range(12)))
# Hum, prime, tierce, quint, nominal and the partials above them.
_BELL_PARTIALS = np.array([0.5, 1, 1.19, 1.5, 2, 2.51, 2.66, 3.01, 3.3, 4.1, 4.7, 5.4, 6.1, 6.8, 8.2, 9.7])


def _notes(t: Curve, rng: Generator, degrees: Curve, lengths_s: Curve) -> tuple[Curve, Curve]:
    """Steps of a random scale as a pitch in octaves from the tonic, and the time since each note began."""
    scale = np.array(pick(rng, _SCALES)) / 12
    octave, step = np.divmod(degrees.astype(np.intp), len(scale))
    starts = np.cumsum(lengths_s) - lengths_s - rng.uniform(0, 0.3) * lengths_s[0]
    note = np.searchsorted(starts, t, side="right") - 1
    return (octave + scale[step])[note], t - starts[note]


def tune(t: Curve, rng: Generator, beat_s: float) -> tuple[Curve, Curve]:
    """A melody that moves mostly by step, within about an octave: see `_notes`."""
    count = int(2 * t[-1] / beat_s) + 3
    walk = np.cumsum(rng.choice([-4, -2, -2, -1, -1, -1, 0, 1, 1, 1, 2, 2, 4], count)) + rng.integers(18)
    return _notes(
        t, rng, np.abs(walk % 18 - 9.0) - 4, beat_s * rng.choice([0.5, 0.5, 1, 1, 1, 1.5, 2], count)
    )


def vibrato(t: Curve, rng: Generator, depth: float, rate_hz: float = 5.7) -> Curve:
    """A pitch factor whose rate and depth are both unsteady."""
    turns = np.cumsum(rate_hz * (rng.uniform(0.85, 1.15) + 0.06 * wander(t, rng, 2))) / CONTROL_RATE
    swing = depth * np.clip(0.8 + 0.35 * wander(t, rng, 1.5), 0, 1.4)
    return np.asarray(1 + swing * np.sin(2 * np.pi * turns))


def _instrument(pitch_hz: Curve, age_s: Curve, rng: Generator) -> Audio:
    """A pure tone, flute, clarinet or brass, which is held, tongued or plucked."""
    timbre = pick(rng, [np.ones(1), harmonics(rng, 2.8), harmonics(rng, 1, 0.08), harmonics(rng, 0.9)])
    plucked = np.exp(-age_s / log_uniform(rng, 0.12, 1))
    gain = pick(rng, [np.ones_like(age_s), np.minimum(0.05 + age_s / 0.05, 1), plucked])
    body = pick(rng, [FLAT, ripple(rng, 6) * low_pass(log_uniform(rng, 1500, 6000))])
    return radiate(oscillator(pitch_hz, timbre, rng, smooth(gain, 0.006)), body)


def _scale(t: Curve, rng: Generator) -> Audio:
    note_s, top = log_uniform(rng, 0.1, 0.9), pick(rng, [5, 7, 7, 7, 12, 14])
    steps = np.arange(int(t[-1] / note_s) + 3.0) + rng.integers(2 * top)
    both_ways = np.abs(steps % (2 * top) - top)
    degrees = pick(rng, [both_ways, both_ways, steps % (top + 1), top - steps % (top + 1)])
    octaves, age = _notes(t, rng, degrees, np.full_like(steps, note_s))
    return _instrument(log_uniform(rng, 200, 900) * 2**octaves, age, rng)


def _melody(t: Curve, rng: Generator) -> Audio:
    beat_s, tonic = log_uniform(rng, 0.18, 0.8), log_uniform(rng, 280, 1300)
    octaves, age = tune(t, rng, beat_s)
    lead = _instrument(tonic * 2**octaves * vibrato(t, rng, pick(rng, [0, 0, 0.008])), age, rng)
    if rng.random() < 0.6:
        return lead
    octaves, age = tune(t, rng, 2 * beat_s)
    return lead + _instrument(tonic / 2 * 2**octaves, age, rng) * np.float32(rng.uniform(0.3, 1))


def _violin(t: Curve, rng: Generator) -> Audio:
    octaves, age = tune(t, rng, log_uniform(rng, 0.25, 1.5))
    pitch = log_uniform(rng, 280, 1100) * 2 ** smooth(octaves, log_uniform(rng, 0.015, 0.2))
    pitch *= vibrato(t, rng, rng.uniform(0.003, 0.02)) + 0.001 * wander(t, rng, 50)
    _, bow = bursts(t, rng, (0.8, 3), (0, 0.1))
    gain = smooth(arch(bow, 4) * np.minimum(0.4 + age / 0.1, 1), 0.03) * from_db(2 * wander(t, rng, 3))
    body = high_pass(280) * low_pass(4000) * ripple(rng, 9, count=30)
    string = radiate(oscillator(pitch, harmonics(rng, 1), rng, gain), body)
    return string + hiss(len(string), rng, body) * upsample(gain * rng.uniform(0.02, 0.08))


def _strike(rng: Generator, prime_hz: float, ring_s: float) -> Audio:
    """One stroke. The partials are not harmonic, the high ones die first, and each beats slowly."""
    t = clock(min(4 * ring_s, 5))
    turns = np.arange(samples_in(t), dtype=np.float32) * np.float32(2 * np.pi / RATE)
    stroke = np.zeros_like(turns)
    for ratio in _BELL_PARTIALS[prime_hz * _BELL_PARTIALS < 0.45 * RATE]:
        beat = 1 + rng.uniform(0, 0.5) * np.cos(rng.uniform(3, 25) * t)
        gain = rng.uniform(0.15, 1) * np.exp(-t * ratio**0.7 / ring_s) * beat * (1 - t / t[-1])
        stroke += np.sin(turns * np.float32(prime_hz * ratio * rng.normal(1, 0.008))) * upsample(gain)
    return stroke


def _ring(t: Curve, rng: Generator, bells: list[Audio], gaps_s: Curve, in_turn: bool) -> Audio:
    peal = np.zeros(samples_in(t), np.float32)
    for number, start in enumerate(((np.cumsum(gaps_s) - gaps_s[0]) * RATE).astype(np.intp)):
        bell = bells[number % len(bells)] if in_turn else pick(rng, bells)
        room = peal[start : start + len(bell)]
        room += bell[: len(room)] * np.float32(rng.uniform(0.6, 1))
    return peal


def _bells(t: Curve, rng: Generator) -> Audio:
    """One to three bells, from a level crossing's to a church's."""
    prime, gap_s = log_uniform(rng, 220, 1400), log_uniform(rng, 0.3, 2.2)
    steps = [0, *rng.integers(2, 8, rng.integers(3))]
    bells = [_strike(rng, prime * 2 ** (step / 12), rng.uniform(500, 1300) / prime) for step in steps]
    return _ring(t, rng, bells, gap_s * rng.uniform(0.9, 1.1, int(t[-1] / gap_s * 1.2) + 1), in_turn=True)


def _carillon(t: Curve, rng: Generator) -> Audio:
    prime, beat_s = log_uniform(rng, 330, 900), log_uniform(rng, 0.2, 0.7)
    bells = [_strike(rng, prime * 2 ** (step / 12), rng.uniform(0.4, 0.9)) for step in pick(rng, _SCALES)[:5]]
    return _ring(t, rng, bells, beat_s * rng.choice([1, 1, 2], int(t[-1] / beat_s) + 1), rng.random() < 0.3)


MAKERS: dict[str, Maker] = {
    "scale": _scale,
    "melody": _melody,
    "violin": _violin,
    "bells": _bells,
    "carillon": _carillon,
}
