"""What happens to a sound between its source and the file. Each effect keeps the length and the RMS."""

import io

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import fft

from host_twin.synthesis.audio import (
    RATE,
    Audio,
    filtered,
    high_pass,
    hiss,
    low_pass,
    ripple,
    rms,
    unit,
    upsample,
)
from host_twin.synthesis.controls import CONTROL_RATE, Curve, clock, from_db, log_uniform, wander

SOUND_M_S = 343.0


def _as_loud_as(y: Audio, x: Audio) -> Audio:
    y = y[: len(x)]
    return y * np.float32(rms(x) / (rms(y) or 1))


def _doubled(x: Audio) -> Audio:
    """At twice the rate, where straight lines between samples are a good enough interpolation."""
    size = fft.next_fast_len(len(x) + 64, real=True)
    return np.asarray(2 * fft.irfft(fft.rfft(x, size), 2 * size)[: 2 * len(x)], np.float32)


def _read(doubled: Audio, times_s: Curve) -> Audio:
    """Play a doubled sound along a curve of times. Beyond either end it is mirrored."""
    last = len(doubled) - 1
    position = last - np.abs(np.abs(times_s * 2 * RATE) % (2 * last) - last)
    # Float32 cannot hold a position in a long sound, so only the offset from each control point is one.
    whole = position[:-1].astype(np.int32)
    ramp = np.linspace(0, 1, RATE // CONTROL_RATE, endpoint=False, dtype=np.float32)
    lines = np.stack([position[:-1] - whole, np.diff(position)], axis=1, dtype=np.float32)
    offsets = (lines @ np.stack([np.ones_like(ramp), ramp])).ravel()
    floors = np.floor(offsets)
    index = np.repeat(whole, len(ramp)) + floors.astype(np.int32)
    before = doubled.take(index, mode="clip")
    played: Audio = before + (doubled.take(index + 1, mode="clip") - before) * (offsets - floors)
    return played


def doppler(x: Audio, rng: Generator) -> Audio:
    """Only the change of pitch of a pass, nearest halfway through, so that both ends stay in place."""
    t = clock(len(x) / RATE)
    metres = np.hypot(rng.uniform(10, 60), rng.uniform(6, 22) * (t - t[-1] / 2))
    return _as_loud_as(_read(_doubled(x), t - (metres - metres[0]) / SOUND_M_S), x)


def reflected(x: Audio, t: Curve, detour_m: Curve, response: Curve) -> Audio:
    """With one echo, whose way is longer by `detour_m` at the times `t`."""
    return _as_loud_as(x + _read(_doubled(filtered(x, response)), t - detour_m / SOUND_M_S), x)


def _reflected_paths(along: Curve, metres: Curve, rng: Generator) -> list[Curve]:
    """The lengths of the ways round by the road and by up to two buildings.

    The road's copy is barely late, which makes a comb. A building's has a Doppler shift of its own, which
    shows as a second line beside the first.
    """
    source_height, window_height = rng.uniform(0.5, 2.5), log_uniform(rng, 1.2, 12)
    paths = [np.sqrt(metres**2 + 4 * source_height * window_height)]
    for _ in range(rng.integers(3)):
        ahead, aside = rng.uniform(-90, 90), rng.uniform(10, 50)
        paths.append(np.hypot(aside, along - ahead) + np.hypot(aside + metres.min(), ahead))
    return paths


def pass_by(x: Audio, rng: Generator) -> Audio:
    """A source that drives past at 15 to 100 km/h, nearest at any time in the sound or just outside it."""
    t = clock(len(x) / RATE)
    along = rng.uniform(4, 28) * (t - rng.uniform(-0.25, 1.25) * t[-1])
    metres = np.hypot(max(log_uniform(rng, 5, 100), np.abs(along).max() / 10), along)
    emitted = t - (metres - metres[0]) / SOUND_M_S
    emitted -= max(emitted[-1] - t[-1], 0) / 2  # an approach uses more sound than there is: share the lack
    doubled = _doubled(x)
    y = _read(doubled, emitted)
    for path in _reflected_paths(along, metres, rng):
        gain = rng.uniform(0.2, 0.8) * np.sqrt(metres / path)
        y += _read(doubled, emitted - (path - metres) / SOUND_M_S) * upsample(gain)
    dull = np.convolve(y, np.array([1, 4, 6, 4, 1], np.float32) / 16)[2:-2]
    y += (dull - y) * upsample(-np.expm1(-metres / rng.uniform(150, 500)))
    return _as_loud_as(y * upsample((metres.min() / metres) ** rng.uniform(0.6, 1)), x)


def _street_response(rng: Generator, wet_db: float, decay_s: float) -> Audio:
    """The direct sound, single echoes from house fronts, and a tail whose high notes die first."""
    t = clock(decay_s)
    count = int(decay_s * RATE)
    fading = from_db(-50 * t / decay_s) * -np.expm1(-t / rng.uniform(0.005, 0.06))
    tail = (
        hiss(count, rng, low_pass(1800, 1))
        + hiss(count, rng, high_pass(1800, 1)) * upsample(1 - t / t[-1])[:count]
    )
    tail = unit(tail * upsample(fading)[:count]) * np.float32(count**-0.5)
    delays_s = rng.uniform(0.008, min(0.45, decay_s / 2), rng.integers(2, 10))
    echoes = rng.normal(size=len(delays_s)) * from_db(-25 * delays_s / decay_s)
    tail[(delays_s * RATE).astype(np.intp)] += echoes / np.linalg.norm(echoes) * log_uniform(rng, 0.3, 1.5)
    response = unit(tail) * np.float32(count**-0.5 * 10 ** (wet_db / 20))
    response[0] += 1
    return response


def reverberate(x: Audio, rng: Generator, wet_db: float | None = None, decay_s: float | None = None) -> Audio:
    """A street between houses: from nearly dry to so wet that the direct sound is lost."""
    wet_db = rng.uniform(-16, 14) if wet_db is None else wet_db
    decay_s = log_uniform(rng, 0.4, 2) * 2 ** (wet_db / 25) if decay_s is None else decay_s
    response = _street_response(rng, wet_db, decay_s)
    size = fft.next_fast_len(len(x) + len(response), real=True)
    return _as_loud_as(
        np.asarray(fft.irfft(fft.rfft(x, size) * fft.rfft(response, size), size), np.float32), x
    )


def distant(x: Audio, rng: Generator) -> Audio:
    """Hundreds of metres of moving air, which takes the high notes and makes the rest come and go."""
    t = clock(len(x) / RATE)
    y = filtered(x, low_pass(log_uniform(rng, 800, 3500), rng.uniform(1, 3)) * ripple(rng, 4))
    fading_db = rng.uniform(1, 4.5) * wander(t, rng, log_uniform(rng, 0.3, 1.5))
    fading_db += rng.uniform(0.5, 2.5) * wander(t, rng, rng.uniform(3, 12))
    return _as_loud_as(y * upsample(from_db(fading_db))[: len(x)], x)


def outdoors(x: Audio, rng: Generator) -> Audio:
    """A random, plausible chain of `pass_by`, `reverberate` and `distant`."""
    if rng.random() < 0.55:
        x = pass_by(x, rng)
    if rng.random() < 0.35:
        return distant(reverberate(x, rng, wet_db=rng.uniform(-3, 16)), rng)
    return reverberate(x, rng, wet_db=rng.uniform(-20, 6))


def small_microphone(x: Audio, rng: Generator) -> Audio:
    """A narrow band and the resonances of a housing; one time in five, overloaded."""
    band = high_pass(log_uniform(rng, 60, 500), rng.uniform(1, 3))
    y = unit(filtered(x, band * low_pass(log_uniform(rng, 3000, 8000), rng.uniform(2, 8)) * ripple(rng, 6)))
    if rng.random() < 0.2:
        limit = np.float32(rng.uniform(0.7, 2.5))
        y = np.clip(y, -limit, limit * np.float32(rng.uniform(0.8, 1)))
    return _as_loud_as(y, x)


def lossy_codec(x: Audio, rng: Generator) -> Audio:
    """A round trip through Opus or MP3 at a low bit rate."""
    file = io.BytesIO()
    scaled = x * np.float32(0.7 / (np.abs(x).max() or 1))
    if rng.random() < 0.5:
        soundfile.write(file, scaled, RATE, "OPUS", format="OGG", compression_level=rng.uniform(0.88, 0.99))
    else:
        soundfile.write(file, scaled, RATE, format="MP3", compression_level=rng.uniform(0.5, 0.99))
    file.seek(0)
    y, _ = soundfile.read(file, len(x), dtype="float32", fill_value=0)
    return _as_loud_as(y, x)
