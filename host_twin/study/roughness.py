"""Roughness in asper, by the model of Daniel and Weber (Acustica 83, 1997).

Each 200 ms frame is split into overlapping channels, one Bark wide. Roughness is how deeply their envelopes
beat, at around 70 Hz, and how alike the beats of neighbours are. The paper gives its curves as figures; the
points here follow MOSQITO's reading of them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from host_twin.recordings import SAMPLE_RATE
from host_twin.study.ear import FULL_SCALE_DB, bark
from host_twin.tagging.windows import Floats

FRAME = SAMPLE_RATE // 5
LOWER_SLOPE_DB = 27  # per Bark
CALIBRATION = 0.25  # 1 asper is 1 kHz at 60 dB, fully modulated at 70 Hz

Curve = dict[float, float]  # y at each x, with straight lines between

_EAR_DB = {10: 0, 12: 1.15, 13: 2.31, 14: 3.85, 15: 5.62, 16.5: 7.45, 17: 6.92, 18: 4.23, 19: 0, 21.5: -3.4}
_THRESHOLD_DB: Curve = {
    **{0: 130, 0.01: 70, 0.17: 60, 0.8: 30, 1: 25, 2: 15, 3.3: 10, 5: 6.3, 8: 3.5, 12: 1.7},
    **{15: -2.5, 16: -4, 17: -3.7, 18: -1.5, 20: 3.8, 22: 7.5},
}
_CARRIER_WEIGHT: Curve = {0: 0.15, 2: 0.38, 4: 0.54, 6: 0.76, 9: 0.98, 10: 0.98, 13: 0.7, 15: 0.54, 20: 0.3}
_BEAT_WEIGHTS: dict[float, Curve] = {  # by beat rate in hertz, from each of these Barks upwards
    0.5: {0: 0, 17: 0.8, 23: 0.95, 32: 1, 48: 0.9, 67: 0.8, 114: 0.6, 171: 0.4, 247: 0.2, 358: 0},
    2.5: {0: 0, 32: 0.8, 43: 0.95, 56: 1, 69: 0.975, 120: 0.8, 165: 0.6, 231: 0.4, 331: 0.2, 502: 0},
    8.0: {0: 0, 34: 0.6, 47: 0.8, 63: 0.95, 79: 1, 115: 0.95, 172: 0.8, 215: 0.6, 290: 0.4, 500: 0.1},
    10.5: {0: 0, 19: 0.4, 44: 0.8, 58: 0.95, 75: 1, 101: 0.95, 143: 0.8, 198: 0.6, 290: 0.4, 500: 0.1},
}


def _curve(points: Curve, at: NDArray[np.floating]) -> Floats:
    return np.asarray(np.interp(at, list(points), list(points.values())), np.float32)


_HZ = np.fft.rfftfreq(FRAME, 1 / SAMPLE_RATE)
_BARKS = bark(_HZ)
_CENTRES = np.arange(1, 48) / 2
_TAPER = (np.blackman(FRAME) / np.blackman(FRAME).sum() * np.sqrt(2)).astype(np.float32)  # to RMS amplitudes
_EAR = 10 ** (_curve(_EAR_DB, _BARKS) / 20)
_AUDIBLE_DB = _curve(_THRESHOLD_DB, _BARKS)
_STEEPEST_DB = (24 + 230 / np.maximum(_HZ, 1)).astype(np.float32)
_CARRIERS = _curve(_CARRIER_WEIGHT, _CENTRES)
_BEAT_HZ = _HZ[_HZ < 500]
_BEATS = np.array([_curve(points, _BEAT_HZ) * (_BEAT_HZ >= 10) for points in _BEAT_WEIGHTS.values()])[
    np.searchsorted(list(_BEAT_WEIGHTS), _CENTRES, "right") - 1
]

# As [channel, bin]: how far a component is outside a channel, and what is still heard at the channel's edge.
_NEAREST = np.clip(_BARKS, _CENTRES[:, None] - 0.5, _CENTRES[:, None] + 0.5)
_BARKS_BELOW = np.maximum(_NEAREST - _BARKS, 0).astype(np.float32)
_FALL_FROM_ABOVE_DB = (LOWER_SLOPE_DB * np.maximum(_BARKS - _NEAREST, 0)).astype(np.float32)
_EDGE_THRESHOLD_DB = _curve(_THRESHOLD_DB, _NEAREST)


def roughness(samples: Floats) -> float:
    """The mean over the whole frames in `samples`."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    spectra = np.asarray(fft.rfft(frames * _TAPER) * _EAR, np.complex64)
    return float(np.mean([_of_frame(spectrum) for spectrum in spectra]))


def _of_frame(spectrum: NDArray[np.complex64]) -> float:
    channels, excitations = _excitations(spectrum)
    envelope_spectra = fft.rfft(np.abs(fft.irfft(excitations, FRAME)))
    # By Parseval's theorem, the filtered envelopes are never needed in time.
    weighted = np.zeros(_BEATS.shape, np.complex128)
    weighted[channels] = envelope_spectra[:, : len(_BEAT_HZ)] * _BEATS[channels]
    beats = weighted.view(np.float64)
    sizes = np.sqrt(np.vecdot(beats, beats))
    depths = np.minimum(np.sqrt(2) * sizes[channels] / envelope_spectra[:, 0].real, 1)
    likeness = np.vecdot(beats[:-2], beats[2:]) / np.maximum(sizes[:-2] * sizes[2:], 1e-60)
    agreement = np.append(likeness, [1, 1]) * np.append([1, 1], likeness)
    return float(CALIBRATION * _CARRIERS[channels] @ (depths * agreement[channels]) ** 2)


def _excitations(spectrum: NDArray[np.complex64]) -> tuple[NDArray[np.bool_], NDArray[np.complex64]]:
    """The channels that hear anything, and the spectrum in each. A louder component reaches further up."""
    levels_db = 20 * np.log10(np.abs(spectrum) + 1e-12) + np.float32(FULL_SCALE_DB)
    audible = levels_db > _AUDIBLE_DB
    bins = np.s_[..., : np.flatnonzero(audible).max(initial=0) + 1]
    slopes_db = np.maximum(_STEEPEST_DB - 0.2 * levels_db, 0)
    falls_db = slopes_db[bins] * _BARKS_BELOW[bins] + _FALL_FROM_ABOVE_DB[bins]
    heard = (levels_db[bins] - falls_db > _EDGE_THRESHOLD_DB[bins]) & audible[bins]
    channels = np.asarray(heard.any(axis=1))
    exponents = np.minimum(falls_db[channels], 200) * np.float32(-np.log(10) / 20)  # never to subnormals
    return channels, np.exp(exponents) * heard[channels] * spectrum[bins]
