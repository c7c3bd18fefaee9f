"""Jets, propeller aircraft and helicopters, as they are heard from the ground."""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import (
    OCTAVES,
    Audio,
    Maker,
    filtered,
    harmonics,
    high_pass,
    hiss,
    low_pass,
    oscillator,
    radiate,
    ripple,
    samples_in,
    unit,
    upsample,
)
from host_twin.synthesis.controls import CONTROL_RATE, Curve, from_db, log_uniform, wander
from host_twin.synthesis.effects import SOUND_M_S, reflected

AIR_BANDS_HZ = (150, 450, 1200, 2800, 6000)  # each fades by itself


class _Pass:
    """A straight flight. Most sounds are a few seconds from anywhere along it."""

    def __init__(self, t: Curve, rng: Generator, speeds_m_s: tuple[float, float]) -> None:
        speed, self.nearest_m = rng.uniform(*speeds_m_s), log_uniform(rng, 50, 2000)
        along = speed * (t - t[-1] / 2) + self.nearest_m * rng.normal(0.3, 0.9)
        self.t, self.metres = t, np.hypot(self.nearest_m, along)
        self.doppler = 1 / (1 + speed / SOUND_M_S * along / self.metres)

    def heard(self, x: Audio, rng: Generator) -> Audio:
        """Air absorbs the high notes, and its turbulence makes them flicker more, the further they come."""
        t, metres, centres = self.t, self.metres, np.log2(np.array(AIR_BANDS_HZ) / 1000)
        turbulence_db = rng.uniform(0.7, 3.5) * (metres.mean() / 500) ** 0.3
        flicker_hz, damping = log_uniform(rng, 1.5, 9), rng.uniform(0.3, 1.2)
        shared = wander(t, rng, flicker_hz) + wander(t, rng, flicker_hz / 4)
        y = np.zeros_like(x)
        for share, khz in zip(np.eye(len(centres)), 2**centres, strict=True):
            flicker = 0.6 * shared + 0.6 * wander(t, rng, flicker_hz * (1 + khz) ** 0.5)
            absorbed_db = np.minimum(damping * metres / 1000 * 4 * khz**1.3, 50)
            gain = from_db(turbulence_db * min(khz, 3) ** 0.35 * flicker - absorbed_db)
            y += filtered(x, np.interp(OCTAVES, centres, share)) * upsample(gain * metres.min() / metres)
        # The ground's echo makes a comb, which sweeps as the aircraft climbs in the sky.
        detour_m = 2 * log_uniform(rng, 0.8, 4) * rng.uniform(0.4, 1) * self.nearest_m / metres
        return reflected(y, t, detour_m, rng.uniform(0.1, 0.8) * low_pass(log_uniform(rng, 800, 6000), 1))


def _roar(t: Curve, rng: Generator, corners_hz: tuple[float, float]) -> Audio:
    colour = low_pass(log_uniform(rng, *corners_hz), rng.uniform(0.7, 1.8)) * ripple(rng, 3)
    return hiss(samples_in(t), rng, colour * high_pass(log_uniform(rng, 20, 150), 1))


def _tones(flight: _Pass, rng: Generator, pitch_hz: float, slope: float, unsteadiness: float) -> Audio:
    pitch = pitch_hz * flight.doppler * (1 + unsteadiness * wander(flight.t, rng, log_uniform(rng, 1, 30)))
    return radiate(oscillator(pitch, harmonics(rng, slope, scatter_db=4), rng), ripple(rng, 4))


def _jet(t: Curve, rng: Generator) -> Audio:
    flight = _Pass(t, rng, (60, 160))
    x = _roar(t, rng, (120, 1500))
    for _ in range(rng.integers(3)):  # fans
        x += _tones(flight, rng, log_uniform(rng, 500, 4500), 2, 0.003) * log_uniform(rng, 0.01, 0.25)
    return flight.heard(x, rng)


def _propeller(t: Curve, rng: Generator) -> Audio:
    flight = _Pass(t, rng, (35, 110))
    blades_hz, slope = log_uniform(rng, 55, 140), rng.uniform(0.6, 1.6)
    x = _roar(t, rng, (150, 1200)) * log_uniform(rng, 0.2, 1.2) + _tones(flight, rng, blades_hz, slope, 0.001)
    if rng.random() < 0.6:  # a second engine beats with the first; an exhaust lies an octave or so below
        ratio = rng.uniform(0.98, 1.02) if rng.random() < 0.5 else rng.choice([0.5, 0.75, 1.5])
        x += _tones(flight, rng, blades_hz * ratio, slope, 0.002) * rng.uniform(0.3, 1)
    return flight.heard(x, rng)


def _helicopter(t: Curve, rng: Generator) -> Audio:
    """Each blade chops the rush of air and slaps it. The tail rotor and the gearbox sing above that."""
    flight = _Pass(t, rng, (0, 55))
    blades_hz = log_uniform(rng, 8, 32)
    turns = np.cumsum(blades_hz * flight.doppler) / CONTROL_RATE + rng.random()
    pulses = np.exp(log_uniform(rng, 1, 10) * (np.cos(2 * np.pi * turns) - 1))
    x = unit(_roar(t, rng, (100, 2500)) * upsample(1 + log_uniform(rng, 0.4, 6) * pulses))
    x += _roar(t, rng, (100, 1500)) * log_uniform(rng, 0.1, 1)  # the exhaust
    x += _tones(flight, rng, blades_hz, rng.uniform(0.3, 1.1), 0.0005) * log_uniform(rng, 0.1, 1.5)
    tail_hz = blades_hz * rng.uniform(3, 6.5)
    x += _tones(flight, rng, tail_hz, rng.uniform(0.5, 1.4), 0.001) * log_uniform(rng, 0.03, 0.7)
    for _ in range(rng.integers(3)):
        x += _tones(flight, rng, log_uniform(rng, 600, 6000), 2, 0.001) * log_uniform(rng, 0.01, 0.15)
    return flight.heard(x, rng)


MAKERS: dict[str, Maker] = {"jet": _jet, "propeller": _propeller, "helicopter": _helicopter}
