"""The 30 numbers that the forest knows a window by.

Only `LEVELS` follow the gain, though sharpness and roughness move a little with it, as they do in the ear.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from host_twin.recordings import SAMPLE_RATE
from host_twin.study.loudness import loudness_and_sharpness
from host_twin.study.roughness import roughness
from host_twin.tagging.windows import WINDOW, Floats

LEVELS = ("level_db", "level_a_db", "peak_db", "loudness")
NAMES = (
    *LEVELS,
    *("crest_db", "level_range_db", "kurtosis", "zero_crossings"),
    *("spec_centroid", "spec_spread", "spec_skewness", "spec_rolloff50", "spec_rolloff85", "spec_peak"),
    *("spec_flatness", "spec_entropy", "spec_crest_db", "spec_slope", "spec_flux"),
    *("below_250_db", "to_1000_db", "to_4000_db", "above_4000_db"),
    *("am_depth", "am_rate", "am_peakiness", "pitch", "harmonicity", "sharpness", "roughness"),
)

FFT_SIZE, FRAME_HOP = 1024, 160
PITCH_LAGS = slice(SAMPLE_RATE // 2000, SAMPLE_RATE // 60)
TINY = 1e-14

Columns = dict[str, NDArray[np.floating]]

_TAPER = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)
_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)


def spectrograms(windows: Floats) -> Floats:
    """Power as [window, frame, bin], in frames every 10 ms."""
    padded = np.pad(windows, ((0, 0), (FFT_SIZE // 2, FFT_SIZE // 2 - 1)), "reflect")
    frames = sliding_window_view(padded, FFT_SIZE, axis=1)[:, ::FRAME_HOP]
    return np.square(np.abs(fft.rfft(frames * _TAPER)), dtype=np.float32)


def describe(windows: Floats) -> Floats:
    """[window, sample] to [window, descriptor], in the order of `NAMES`."""
    windows = windows - windows.mean(axis=1, keepdims=True)
    power = 2 * np.square(np.abs(fft.rfft(windows, norm="forward")), dtype=np.float32)
    frames = spectrograms(windows)
    columns = _waveform(windows) | _shape(frames) | _modulation(windows) | _periodicity(power)
    columns["level_a_db"] = _db(power @ _a_weights())
    columns["loudness"], columns["sharpness"] = loudness_and_sharpness(power)
    columns["roughness"] = np.array([roughness(window) for window in windows])
    return np.column_stack([columns[name] for name in NAMES]).astype(np.float32)


def cohens_d(first: Floats, second: Floats) -> NDArray[np.float64]:
    """How far the mean of each column is higher in `second`, in pooled standard deviations."""
    squares = len(first) * first.var(axis=0, dtype=float) + len(second) * second.var(axis=0, dtype=float)
    pooled = np.sqrt(squares / max(len(first) + len(second) - 2, 1))
    shift = second.mean(axis=0, dtype=float) - first.mean(axis=0, dtype=float)
    return np.asarray(shift / np.maximum(pooled, 1e-9))


def _db(power: NDArray[np.floating]) -> NDArray[np.floating]:
    return 10 * np.log10(power + TINY)


def _a_weights() -> NDArray[np.float64]:
    squared = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE) ** 2
    outer = squared * 12194**2 / ((squared + 20.6**2) * (squared + 12194**2))
    return np.asarray(10**0.2 * (outer * squared) ** 2 / ((squared + 107.7**2) * (squared + 737.9**2)))


def _waveform(windows: Floats) -> Columns:
    squares = np.square(windows, dtype=float)
    mean, peak = squares.mean(axis=1), squares.max(axis=1)
    low, high = np.percentile(_db(squares.reshape(len(windows), 40, -1).mean(axis=2)), [10, 90], axis=1)
    return {
        "level_db": _db(mean),
        "peak_db": _db(peak),
        "crest_db": _db(peak) - _db(mean),
        "level_range_db": high - low,
        "kurtosis": np.square(squares).mean(axis=1) / (mean + TINY) ** 2,
        "zero_crossings": np.diff(windows > 0).mean(axis=1) * SAMPLE_RATE,
    }


def _shape(frames: Floats) -> Columns:
    power = frames.mean(axis=1, dtype=float) + TINY
    shares = power / power.sum(axis=1, keepdims=True)
    centroid = shares @ _HZ
    offsets = _HZ - centroid[:, None]
    spread = np.sqrt(np.vecdot(shares, offsets**2))
    octaves = np.log2(_HZ[4:]) - np.log2(_HZ[4:]).mean()
    shapes = np.sqrt(frames / (frames.sum(axis=2, keepdims=True) + np.float32(TINY)))
    bands = _db(np.add.reduceat(shares, _HZ.searchsorted([0, 250, 1000, 4000]), axis=1))
    return {
        "spec_centroid": centroid,
        "spec_spread": spread,
        "spec_skewness": np.vecdot(shares, offsets**3) / spread**3,
        "spec_rolloff50": _HZ[(shares.cumsum(axis=1) >= 0.5).argmax(axis=1)],
        "spec_rolloff85": _HZ[(shares.cumsum(axis=1) >= 0.85).argmax(axis=1)],
        "spec_peak": _HZ[shares.argmax(axis=1)],
        "spec_flatness": np.exp(np.log(shares).mean(axis=1)) * len(_HZ),
        "spec_entropy": -np.vecdot(shares, np.log(shares)) / np.log(len(_HZ)),
        "spec_crest_db": _db(shares.max(axis=1) * len(_HZ)),
        "spec_slope": _db(shares[:, 4:]) @ octaves / (octaves @ octaves),
        "spec_flux": np.linalg.norm(np.diff(shapes, axis=1), axis=2).mean(axis=1),
        **dict(zip(("below_250_db", "to_1000_db", "to_4000_db", "above_4000_db"), bands.T, strict=True)),
    }


def _modulation(windows: Floats) -> Columns:
    """Of the envelope in steps of 10 ms, so up to 50 Hz. Roughness covers what is faster."""
    envelopes = np.sqrt(np.square(windows, dtype=float).reshape(len(windows), -1, FRAME_HOP).mean(axis=2))
    relative = envelopes / (envelopes.mean(axis=1, keepdims=True) + TINY)
    beats = np.abs(fft.rfft(relative)[:, 1:]) ** 2
    return {
        "am_depth": relative.std(axis=1),
        "am_rate": (1 + beats.argmax(axis=1)) * SAMPLE_RATE / WINDOW,
        "am_peakiness": beats.max(axis=1) / (beats.sum(axis=1) + TINY),
    }


def _periodicity(power: Floats) -> Columns:
    """From the autocorrelation's first peak that is nearly its highest, as multiples of a period tie."""
    correlation = fft.irfft(power)
    lags = (correlation[:, : PITCH_LAGS.stop + 1] / (correlation[:, :1] + TINY**2))[:, PITCH_LAGS.start - 1 :]
    peaks = np.where((lags[:, 1:-1] > lags[:, :-2]) & (lags[:, 1:-1] >= lags[:, 2:]), lags[:, 1:-1], 0)
    highest = peaks.max(axis=1)
    first = (peaks >= 0.9 * highest[:, None]).argmax(axis=1)
    return {"pitch": SAMPLE_RATE / (PITCH_LAGS.start + first), "harmonicity": highest}
