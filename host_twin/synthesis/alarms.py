"""Look-alikes that are built to be noticed: horns, beepers and alarms."""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import FLAT, Audio, Maker, harmonics, oscillator, radiate, ripple
from host_twin.synthesis.controls import (
    Curve,
    bursts,
    cycle,
    log_uniform,
    near,
    pattern,
    pick,
    smooth,
    wander,
)
from host_twin.synthesis.sirens import horn_response


def _horns(t: Curve, rng: Generator, pitches_hz: list[float], blast_s: tuple[float, float]) -> Audio:
    """A chord of horns: held, in blasts or in short toots. Each sags as its pressure comes and goes."""
    on_s, off_s = pick(rng, [((2 * t[-1] + 1,) * 2, (0, 0)), (blast_s, (0.15, 2)), ((0.1, 0.5), (0.08, 0.6))])
    gain = smooth((bursts(t, rng, on_s, off_s)[1] < 1) * 1.0, rng.uniform(0.01, 0.08))
    sag = 1 - rng.uniform(0, 0.08) * (1 - smooth(gain, 0.08))
    slope = rng.uniform(0.1, 1.1)
    waves = [
        oscillator(
            pitch * sag * (1 + rng.uniform(0.0005, 0.003) * wander(t, rng, 8)),
            harmonics(rng, slope, scatter_db=4),
            rng,
            gain * rng.uniform(0.5, 1),
        )
        for pitch in pitches_hz
    ]
    return radiate(np.sum(waves, axis=0), horn_response(rng, (200, 900)))


def _car_horn(t: Curve, rng: Generator) -> Audio:
    low = rng.uniform(310, 520)
    return _horns(t, rng, [low, low * rng.uniform(1.17, 1.28)][: pick(rng, [1, 2, 2])], (0.4, 2.5))


def _truck_horn(t: Curve, rng: Generator) -> Audio:
    low = log_uniform(rng, 120, 320)
    return _horns(t, rng, [low, near(rng, low * 1.22, 0.04), low * 1.5][: rng.integers(1, 4)], (0.6, 3))


def _train_horn(t: Curve, rng: Generator) -> Audio:
    low = rng.uniform(250, 470)
    chord = [near(rng, low * ratio, 0.02) for ratio in (1, 1.19, 1.41, 1.59, 2)]
    return _horns(t, rng, chord[: rng.integers(1, 6)], (1, 4))


def _sounder(pitch_hz: Curve, rng: Generator, gain: Curve | None = None) -> Audio:
    """A piezo disc or a small loudspeaker; now and then a bare test oscillator."""
    timbre = harmonics(rng, rng.uniform(0.9, 3.5), even=log_uniform(rng, 0.03, 1))
    response = pick(rng, [ripple(rng, 8), horn_response(rng), FLAT])
    if rng.random() < 0.15:
        timbre = timbre[:1]
    return radiate(oscillator(pitch_hz, timbre, rng, gain), response)


def _beeps(t: Curve, rng: Generator, pitch_hz: float, on_off_s: list[float]) -> Audio:
    gate = pattern(t, rng, np.resize([1, 0], len(on_off_s)), np.array(on_off_s) * near(rng, 1, 0.08))
    return _sounder(np.full_like(t, pitch_hz), rng, smooth(gate, log_uniform(rng, 0.002, 0.03)))


def _reversing_beeper(t: Curve, rng: Generator) -> Audio:
    pitch = rng.uniform(950, 1400) if rng.random() < 0.5 else log_uniform(rng, 700, 2800)
    period, duty = rng.uniform(0.45, 1.15), rng.uniform(0.4, 0.6)
    return _beeps(t, rng, pitch, [period * duty, period * (1 - duty)])


def _smoke_alarm(t: Curve, rng: Generator) -> Audio:
    return _beeps(t, rng, near(rng, pick(rng, [3100, 520]), 0.08), [0.5, 0.5, 0.5, 0.5, 0.5, 1.5])


def _alarm_clock(t: Curve, rng: Generator) -> Audio:
    beep = log_uniform(rng, 0.05, 0.3)
    rhythm = [beep, near(rng, beep, 0.4)] * int(rng.integers(1, 5))
    rhythm[-1] += rng.uniform(0, 0.7)
    return _beeps(t, rng, log_uniform(rng, 600, 4100), rhythm)


def _phone(t: Curve, rng: Generator) -> Audio:
    """An electronic ringer: a quick trill, in rings with pauses."""
    low, note_s = log_uniform(rng, 600, 2000), rng.uniform(0.02, 0.06)
    trill = pattern(t, rng, [low, low * rng.uniform(1.1, 1.4)], [note_s, note_s])
    rings = pick(rng, [[0.4, 0.2, 0.4, 2.0], [1.0, 2.0], [2.0, 4.0], [1.2, 1.0]])
    return _sounder(trill, rng, smooth(pattern(t, rng, np.resize([1, 0], len(rings)), rings), 0.006))


def _car_alarm(t: Curve, rng: Generator) -> Audio:
    """Six patterns in rotation, higher than a vehicle's siren."""
    low = rng.uniform(1000, 1700)
    high = min(4000, low * rng.uniform(1.8, 2.8))
    patterns = np.stack(
        [
            1 - cycle(t, rng, rng.uniform(0.12, 0.3)),
            np.abs(2 * cycle(t, rng, rng.uniform(0.12, 0.3)) - 1),
            cycle(t, rng, rng.uniform(0.7, 1.4)),
            0.15 + 0.35 * (cycle(t, rng, rng.uniform(0.2, 0.6)) < 0.5),
            np.abs(2 * cycle(t, rng, rng.uniform(1.2, 2.5)) - 1),
            cycle(t, rng, rng.uniform(0.015, 0.04)) * 0.6,
        ]
    )
    turn = (cycle(t, rng, 6 * rng.uniform(2.5, 4.5)) * 6).astype(np.intp)
    shape = patterns[rng.permutation(6)[turn], np.arange(len(t))]
    gate = np.where(turn == rng.integers(6), cycle(t, rng, rng.uniform(0.2, 0.5)) < 0.6, 1.0)
    gate[:30] = 1
    return _sounder(low + (high - low) * shape, rng, smooth(gate, 0.004))


def _evacuation_whoop(t: Curve, rng: Generator) -> Audio:
    """A sawtooth: slowly up with a short gap (Australia, Netherlands), or down once a second (Germany)."""
    low, high = near(rng, 500, 0.06), near(rng, 1200, 0.06)
    if rng.random() < 0.35:
        return _sounder(high + (low - high) * cycle(t, rng, near(rng, 1, 0.08)), rng)
    rising = rng.uniform(0.86, 0.95)
    position = (t / near(rng, 4, 0.08) + rng.uniform(0, rising)) % 1 / rising
    return _sounder(low + (high - low) * np.minimum(position, 1), rng, smooth((position < 1) * 1.0, 0.006))


def _french_fire_sounder(t: Curve, rng: Generator) -> Audio:
    """Nearly the notes of the French police, but a short high one against a long low one."""
    notes = np.array([556, 440]) * near(rng, 1, 0.02)
    return _sounder(pattern(t, rng, notes, [near(rng, 0.1, 0.1), near(rng, 0.4, 0.1)]), rng)


def _steady_tone(t: Curve, rng: Generator) -> Audio:
    return _sounder(np.full_like(t, log_uniform(rng, 250, 4000)), rng)


def _glide(t: Curve, rng: Generator) -> Audio:
    """One sweep between two steady pitches, or through the whole sound."""
    start = log_uniform(rng, 250, 3500)
    end = start * log_uniform(rng, 1.2, 4) ** (1 if start < 950 else -1)
    seconds = t[-1] if rng.random() < 0.3 else min(t[-1], log_uniform(rng, 0.3, 2.5))
    progress = np.clip((t - rng.uniform(0, t[-1] - seconds)) / seconds, 0, 1)
    return _sounder(start * (end / start) ** progress, rng)


MAKERS: dict[str, Maker] = {
    "car_horn": _car_horn,
    "truck_horn": _truck_horn,
    "train_horn": _train_horn,
    "reversing_beeper": _reversing_beeper,
    "smoke_alarm": _smoke_alarm,
    "alarm_clock": _alarm_clock,
    "phone": _phone,
    "car_alarm": _car_alarm,
    "evacuation_whoop": _evacuation_whoop,
    "french_fire_sounder": _french_fire_sounder,
    "steady_tone": _steady_tone,
    "glide": _glide,
}
