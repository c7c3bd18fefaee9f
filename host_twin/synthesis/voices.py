"""Look-alikes that breathe. No two calls are alike, the pitch shakes, and each call swells and fades."""

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import (
    Audio,
    Maker,
    filtered,
    harmonics,
    hiss,
    low_pass,
    oscillator,
    radiate,
    resonance,
    rms,
    upsample,
)
from host_twin.synthesis.controls import (
    CONTROL_RATE,
    Curve,
    arch,
    bursts,
    each,
    from_db,
    log_uniform,
    near,
    smooth,
    wander,
)
from host_twin.synthesis.music import tune, vibrato


def _vowel(rng: Generator, size: float) -> Curve:
    """Four formants; `size` is 1 for a woman's vocal tract and larger for a shorter one."""
    formants = [(300, 900, 1.0), (900, 2300, 0.6), (2500, 3200, 0.3), (3400, 4200, 0.15)]
    peaks = [
        near(rng, height, 0.6) * resonance(size * rng.uniform(low, high), size * rng.uniform(90, 260))
        for low, high, height in formants
    ]
    response: Curve = np.sum(peaks, axis=0) * low_pass(4500 * size)
    return response


def _voice(
    t: Curve, rng: Generator, pitch_hz: Curve, gain: Curve, size: float, slope: float, rough: float
) -> Audio:
    """A larynx behind a mouth that moves between two vowels, with breath in and between the calls."""
    pitch_hz = pitch_hz * (1 + rough * (0.008 * wander(t, rng, 14) + 0.004 * wander(t, rng, 70)))
    gain = gain * from_db(2 * wander(t, rng, 3) + rough * wander(t, rng, 30))
    larynx = radiate(oscillator(pitch_hz, harmonics(rng, slope), rng, gain))
    inhaling = smooth(np.where(gain < 0.01, np.maximum(wander(t, rng, 3), 0), 0), 0.1)
    breath = (gain + inhaling) / (np.sqrt(np.mean(gain**2)) or 1) * rough * rng.uniform(0.015, 0.07)
    larynx += hiss(len(larynx), rng, low_pass(2500, 1)) * upsample(breath)
    first, second = (filtered(larynx, _vowel(rng, size)) for _ in range(2))
    opening = upsample(0.5 + 0.5 * np.tanh(1.5 * wander(t, rng, rng.uniform(1, 4))))
    first += (second * np.float32(rms(first) / (rms(second) or 1)) - first) * opening
    return first


def _calls(
    t: Curve, rng: Generator, on_s: tuple[float, float], off_s: tuple[float, float], bend: float
) -> tuple[Curve, Curve]:
    """Calls that scoop up, sag, now and then break register, and fall away: relative pitch, and gain."""
    call, progress = bursts(t, rng, on_s, off_s)
    octaves = each(call, rng, 0.3 * bend, bend) * (arch(progress ** each(call, rng, 0.45, 1.2), 2) - 1)
    octaves += each(call, rng, -0.15, 0.15) + each(call, rng, -0.25, 0.08) * progress
    octaves += (progress > each(call, rng, 0.2, 2.5)) * each(call, rng, -0.3, 0.3)
    octaves += rng.uniform(0.01, 0.045) * wander(t, rng, rng.uniform(2, 6))
    gain = arch(progress, each(call, rng, 1, 3)) * from_db(each(call, rng, -7, 0))
    return 2 ** smooth(octaves, 0.02), smooth(gain, 0.02)


def _dog_howl(t: Curve, rng: Generator) -> Audio:
    pitch, gain = _calls(t, rng, (0.9, 4.5), (0.3, 1.8), bend=0.6)
    pitch *= log_uniform(rng, 330, 900)
    return _voice(t, rng, pitch, gain, 1.0, rng.uniform(1.2, 3), rng.uniform(0.4, 1.2))


def _cat(t: Curve, rng: Generator) -> Audio:
    pitch, gain = _calls(t, rng, (0.4, rng.uniform(0.8, 2.5)), (0.3, 1.8), bend=0.6)
    pitch *= log_uniform(rng, 400, 950)
    return _voice(t, rng, pitch, gain, 1.6, rng.uniform(0.5, 1.4), rng.uniform(0.6, 1.6))


def _crying_baby(t: Curve, rng: Generator) -> Audio:
    pitch, gain = _calls(t, rng, (0.3, rng.uniform(0.8, 2.2)), (0.15, 0.7), bend=0.5)
    pitch *= rng.uniform(370, 620) * vibrato(t, rng, log_uniform(rng, 0.002, 0.02), rng.uniform(7, 12))
    return _voice(t, rng, pitch, gain, 1.5, rng.uniform(0.3, 1.1), rng.uniform(0.7, 2.2))


def _speech(t: Curve, rng: Generator) -> Audio:
    """Syllables, from a man's talk to a child's shouts."""
    pitch, gain = _calls(t, rng, (0.08, 0.45), (0.02, 0.3), bend=0.3)
    height = log_uniform(rng, 100, 480)
    pitch *= height * 2 ** (0.15 * wander(t, rng, 1))
    return _voice(t, rng, pitch, gain, (height / 220) ** 0.25, rng.uniform(0.5, 1.3), rng.uniform(1, 2))


def _singing(t: Curve, rng: Generator) -> Audio:
    octaves, _ = tune(t, rng, log_uniform(rng, 0.3, 1.3))
    _, phrase = bursts(t, rng, (1.5, 5), (0.2, 0.8))
    octaves = (
        smooth(octaves, rng.uniform(0.05, 0.3)) + 0.012 * wander(t, rng, 2) + 0.15 * (arch(phrase, 8) - 1)
    )
    pitch = log_uniform(rng, 160, 750) * 2**octaves * vibrato(t, rng, rng.uniform(0.005, 0.08))
    gain = smooth(arch(phrase, rng.uniform(2, 5)), 0.05)
    return _voice(t, rng, pitch, gain, rng.uniform(0.85, 1.1), rng.uniform(0.7, 1.8), rng.uniform(0.3, 0.8))


def _whistling(t: Curve, rng: Generator) -> Audio:
    octaves, age = tune(t, rng, log_uniform(rng, 0.2, 0.8))
    _, phrase = bursts(t, rng, (0.7, 3.5), (0.2, 0.8))
    octaves = smooth(0.8 * octaves - 0.12 * np.exp(-age / 0.05), rng.uniform(0.04, 0.2))
    pitch = log_uniform(rng, 950, 2100) * 2 ** (octaves + 0.012 * wander(t, rng, 15))
    pitch *= vibrato(t, rng, rng.uniform(0, 0.025))
    gain = smooth(arch(phrase, 3) * np.minimum(0.2 + age / 0.06, 1), 0.03) * from_db(2.5 * wander(t, rng, 9))
    lips = radiate(oscillator(pitch, harmonics(rng, 5), rng, gain))
    return lips + hiss(len(lips), rng, resonance(pitch.mean(), 1200)) * upsample(
        gain * rng.uniform(0.02, 0.15)
    )


def _birdsong(t: Curve, rng: Generator) -> Audio:
    """Phrases in which one chirp is repeated, each phrase with a chirp of its own."""
    phrase, progress = bursts(t, rng, (0.4, 2), (0.2, 1.5))
    chirps = np.cumsum(log_uniform(rng, 2, 10) * each(phrase, rng, 0.6, 1.6)) / CONTROL_RATE
    chirp = np.minimum((chirps + 0.2) % 1 / each(phrase, rng, 0.45, 0.85), 1)
    octaves = each(phrase, rng, -0.6, 0.6) * (chirp - 0.5) + each(phrase, rng, -0.3, 0.4) * arch(chirp, 1)
    octaves += each(phrase, rng, -0.3, 0.3) + 0.04 * wander(t, rng, 20)
    gain = smooth(arch(chirp, 1.5) * arch(progress, 3), 0.004)
    pitch = log_uniform(rng, 1400, 4500) * 2**octaves
    return radiate(oscillator(pitch, harmonics(rng, rng.uniform(2, 5)), rng, gain))


MAKERS: dict[str, Maker] = {
    "dog_howl": _dog_howl,
    "cat": _cat,
    "crying_baby": _crying_baby,
    "speech": _speech,
    "singing": _singing,
    "whistling": _whistling,
    "birdsong": _birdsong,
}
