"""Oscillators, filters, noise and levels at the audio rate."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from host_twin.synthesis.controls import CONTROL_RATE, Curve, from_db

RATE = 16_000
BAND_HZ = (400, 2500)
GRID_HZ = np.linspace(0, RATE / 2, 1025)  # a frequency response is a gain at each of these
OCTAVES = np.log2(np.maximum(GRID_HZ, 8) / 1000)
FLAT = np.ones_like(GRID_HZ)

_TABLE_BITS = 14
_HARMONICS = 160
# Many short transforms at once are several times faster than one long one.
_FRAME = 4096
_MARGIN = 256  # how far a filter rings, each way
_TAPER = np.cos(np.pi / 2 * np.minimum(np.abs(fft.fftfreq(_FRAME, 1 / _FRAME)) / _MARGIN, 1)) ** 2
_BELOW_NYQUIST = np.clip((7900 - GRID_HZ) / 200, 0, 1)
_FADE = np.sin(np.linspace(0, np.pi / 2, 256, dtype=np.float32))
_LEAST_BAND_SHARE = 0.18  # -15 dB

Audio = NDArray[np.float32]
Maker = Callable[[Curve, Generator], Audio]  # from a clock to the sound that it covers


def samples_in(t: Curve) -> int:
    return (len(t) - 1) * (RATE // CONTROL_RATE)


def upsample(curve: Curve, rate: int = RATE) -> Audio:
    """Join a control curve's points with straight lines."""
    ramp = np.linspace(0, 1, rate // CONTROL_RATE, endpoint=False, dtype=np.float32)
    ends = np.stack([curve[:-1], curve[1:]], axis=1, dtype=np.float32)
    joined: Audio = (ends @ np.stack([1 - ramp, ramp])).ravel()
    return joined


def low_pass(corner_hz: float, order: float = 2) -> Curve:
    return 1 / np.sqrt(1 + (GRID_HZ / corner_hz) ** (2 * order))


def high_pass(corner_hz: float, order: float = 2) -> Curve:
    return (GRID_HZ / corner_hz) ** order * low_pass(corner_hz, order)


def resonance(centre_hz: float, width_hz: float) -> Curve:
    return 1 / np.sqrt(1 + (2 * (GRID_HZ - centre_hz) / width_hz) ** 2)


def ripple(rng: Generator, depth_db: float, count: int = 10) -> Curve:
    """Random peaks and dips, as of a horn, a body or a housing."""
    centres, widths = rng.uniform(-1.7, 2.7, (count, 1)), rng.uniform(0.04, 0.35, (count, 1))
    heights = rng.uniform(-depth_db, depth_db, (count, 1))
    return from_db((heights / (1 + ((OCTAVES - centres) / widths) ** 2)).sum(axis=0))


def _frames(x: Audio, size: int, margin: int = 0) -> Audio:
    """Rows that cover a sound and share `margin` samples on each side with their neighbours."""
    hop = size - 2 * margin
    padded = np.zeros(-(-len(x) // hop) * hop + 2 * margin, np.float32)
    padded[margin : margin + len(x)] = x
    return sliding_window_view(padded, size)[::hop]


def filtered(x: Audio, response: Curve, oversampling: int = 1) -> Audio:
    """Apply a frequency response without delay, and come down to 16 kHz from a multiple of it."""
    taps = fft.irfft(response * _BELOW_NYQUIST if oversampling > 1 else response)
    taps = np.concatenate([taps[:_MARGIN], np.zeros(_FRAME - 2 * _MARGIN), taps[-_MARGIN:]]) * _TAPER
    gains = (fft.rfft(taps).real / oversampling).astype(np.float32)
    spectra = fft.rfft(_frames(x, _FRAME * oversampling, _MARGIN * oversampling))[:, : len(gains)]
    y: Audio = np.asarray(fft.irfft(spectra * gains), np.float32)[:, _MARGIN:-_MARGIN].ravel()
    return y[: len(x) // oversampling]


def hiss(count: int, rng: Generator, response: Curve) -> Audio:
    """Noise of unit RMS with the given spectrum, from random frames that fade into each other."""
    overlap = len(_FADE)
    hop = 2 * (len(response) - 1) - overlap
    shape = (count // hop + 2, 2 * len(response))
    spectra = rng.integers(-(2**15), 2**15, shape, np.int16) * np.repeat(response, 2).astype(np.float32)
    frames = np.asarray(fft.irfft(spectra.view(np.complex64)), np.float32)
    frames[1:, :overlap] = frames[1:, :overlap] * _FADE + frames[:-1, hop:] * _FADE[::-1]
    return unit(frames[1:, :hop].ravel()[:count])


def harmonics(rng: Generator, slope: float, even: float = 1.0, scatter_db: float = 2.0) -> Curve:
    """Amplitudes that fall as the harmonic's number to the power `-slope`, the even ones scaled."""
    numbers = np.arange(1.0, _HARMONICS + 1)
    amplitudes = numbers**-slope * from_db(rng.normal(0, scatter_db, _HARMONICS))
    amplitudes *= (
        np.cos(np.pi / 2 * numbers / _HARMONICS) ** 2
    )  # or a low note's spectrum would end in a cliff
    amplitudes[1::2] *= even
    return amplitudes


def oscillator(pitch_hz: Curve, amplitudes: Curve, rng: Generator, gain: Curve | None = None) -> Audio:
    """A periodic wave at twice the audio rate, to be passed to `radiate`.

    At that rate, harmonics up to 24 kHz fold only into the half of the spectrum that `radiate` discards.
    """
    amplitudes = amplitudes[: max(1, int(1.5 * RATE / max(pitch_hz.max(), 1)))]
    spectrum = np.zeros(2 ** (_TABLE_BITS - 1) + 1, np.complex64)
    spectrum[1 : len(amplitudes) + 1] = amplitudes * np.exp(2j * np.pi * rng.random(len(amplitudes)))
    table = unit(np.asarray(fft.irfft(spectrum), np.float32))
    steps = upsample(np.clip(pitch_hz, 0, RATE / 2) * (2**32 / (2 * RATE)), 2 * RATE).astype(np.int32)
    phase = np.cumsum(steps.view(np.uint32), dtype=np.uint32)  # overflows once a period
    wave = table.take((phase >> (32 - _TABLE_BITS)).astype(np.intp))
    if gain is not None:
        wave *= upsample(gain, 2 * RATE)
    return wave


def radiate(wave: Audio, response: Curve = FLAT) -> Audio:
    """Turn the output of oscillators into audio of unit RMS."""
    return unit(filtered(wave, response, oversampling=2))


def rms(x: Audio) -> float:
    return float(np.sqrt(np.mean(np.square(x)))) if len(x) else 0.0


def unit(x: Audio) -> Audio:
    return x * np.float32(1 / (rms(x) or 1))


def band_rms(x: Audio) -> float:
    """The RMS between 400 and 2500 Hz, where sirens carry."""
    if not len(x):
        return 0.0
    band = fft.rfft(_frames(x, RATE))[:, BAND_HZ[0] : BAND_HZ[1] + 1]  # a bin for each hertz
    return float(np.sqrt(2 * np.sum(np.square(np.abs(band)), dtype=np.float64) / RATE / len(x)))


def at_level(x: Audio, level: float) -> Audio:
    """Scale to an in-band RMS.

    A sound that lies outside the band, such as a smoke alarm, would be raised without limit. It stops at a
    total RMS 15 dB above `level`.
    """
    present = max(band_rms(x), _LEAST_BAND_SHARE * rms(x))
    return x * np.float32(level / (present or 1))


def mix(signal: Audio, background: Audio, snr_db: float) -> Audio:
    """Add a signal to a background of the same length, `snr_db` above it in band (see `at_level`)."""
    return background + at_level(signal, band_rms(background) * 10 ** (snr_db / 20))


def to_int16(x: Audio) -> NDArray[np.int16]:
    """Round to 16 bits. Full scale is 1.0, and what lies beyond it is clipped."""
    samples: NDArray[np.int16] = np.clip(np.rint(x * np.float32(32768)), -32768, 32767).astype(np.int16)
    return samples
