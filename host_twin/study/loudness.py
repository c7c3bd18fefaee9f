"""Zwicker's stationary loudness in sone (ISO 532-1, free field), and sharpness in acum (DIN 45692).

The tables are the standard's, up to the 10 kHz band. Third-octave levels come from a spectrum.
"""

import numpy as np
from numpy.typing import NDArray

from host_twin.recordings import SAMPLE_RATE
from host_twin.study.ear import FULL_SCALE_DB
from host_twin.tagging.windows import WINDOW, Floats

Numbers = NDArray[np.float64]

STEP_BARK = 0.1

# The equal-loudness corrections of the 11 thirds up to 250 Hz, for corrected levels up to each key.
_LOW_CORRECTIONS_DB = {
    45: (-32, -24, -16, -10, -5, 0, -7, -3, 0, -2, 0),
    55: (-29, -22, -15, -10, -4, 0, -7, -2, 0, -2, 0),
    65: (-27, -19, -14, -9, -4, 0, -6, -2, 0, -2, 0),
    71: (-25, -17, -12, -9, -3, 0, -5, -2, 0, -2, 0),
    80: (-23, -16, -11, -7, -3, 0, -4, -1, 0, -1, 0),
    90: (-20, -14, -10, -6, -3, 0, -4, -1, 0, -1, 0),
    100: (-18, -12, -9, -6, -2, 0, -3, -1, 0, -1, 0),
    120: (-15, -10, -8, -4, -2, 0, -3, -1, 0, -1, 0),
}

# For each critical band: its upper edge, the threshold in quiet, the ear's loss, and a third's extra width.
_UPPER_BARK, _QUIET_DB, _LOSS_DB, _WIDTH_DB = np.array(
    [
        *((0.9, 30, 0, -0.25), (1.8, 18, 0, -0.6), (2.8, 12, 0, -0.8), (3.5, 8, 0, -0.8), (4.4, 7, 0, -0.5)),
        *((5.4, 6, 0, 0), (6.6, 5, 0, 0.5), (7.9, 4, 0, 1.1), (9.2, 3, 0, 1.5), (10.6, 3, 0, 1.7)),
        *((12.3, 3, -0.5, 1.8), (13.8, 3, -1.6, 1.8), (15.2, 3, -3.2, 1.7), (16.7, 3, -5.4, 1.6)),
        *((18.1, 3, -5.6, 1.4), (19.3, 3, -4, 1.2), (20.6, 3, -1.5, 0.8), (21.8, 3, 2, 0.5), (22.7, 3, 5, 0)),
    ]
).T

# How fast masking fades upwards, in sone per Bark squared: above each specific loudness, in bands 2 to 7.
_FADING = {
    0: (0.06, 0.05, 0.03, 0.02, 0.02, 0.02),
    0.035: (0.09, 0.08, 0.07, 0.06, 0.06, 0.06),
    0.1: (0.12, 0.11, 0.1, 0.08, 0.08, 0.08),
    0.15: (0.16, 0.15, 0.14, 0.12, 0.11, 0.11),
    0.22: (0.27, 0.21, 0.2, 0.18, 0.17, 0.17),
    0.3: (0.4, 0.33, 0.26, 0.24, 0.24, 0.22),
    0.42: (0.59, 0.53, 0.51, 0.5, 0.42, 0.42),
    0.82: (0.72, 0.67, 0.64, 0.63, 0.62, 0.62),
    1.36: (1.5, 1.2, 0.94, 0.86, 0.82, 0.82),
    2.13: (1.95, 1.45, 1.3, 1.15, 1.1, 1.1),
    3.1: (2.4, 1.7, 1.5, 1.35, 1.3, 1.3),
    4.4: (2.9, 2.3, 2.1, 1.9, 1.8, 1.7),
    6.1: (3.7, 3, 2.8, 2.35, 2.2, 2.2),
    9: (4.5, 3.8, 3.6, 3.2, 2.9, 2.7),
    11.5: (6.2, 5.4, 4.6, 4, 3.5, 3.2),
    15.1: (7.8, 6.7, 5.6, 4.9, 4.4, 3.9),
    18: (9, 7.5, 6, 5.1, 4.5, 4.5),
    21.5: (13, 8.2, 6.3, 5.5, 5.5, 5.5),
}


def _third_octaves() -> Floats:
    """The power responses of third-order Butterworth bands from 25 Hz to 10 kHz, as [bin, band]."""
    ratio = np.maximum(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE), 0.1)[:, None] / 10 ** (
        np.arange(14, 41) / 10
    )
    quality = np.pi / 6 / np.sin(np.pi / 6) / (10**0.05 - 10**-0.05)  # passes as much noise as an ideal band
    return np.asarray(np.maximum(1 / (1 + (quality * (ratio - 1 / ratio)) ** 6), 1e-12), np.float32)


_THIRDS = _third_octaves()
_BARKS = (np.arange(240) + 0.5) * STEP_BARK
_SHARPNESS_WEIGHTS = 0.11 * _BARKS * np.maximum(1, 0.15 * np.exp(0.42 * (_BARKS - 15.8)) + 0.85)


def loudness_and_sharpness(power: Floats) -> tuple[Numbers, Numbers]:
    """For each row of `power`: a window's one-sided spectrum, which sums to its mean square."""
    thirds_db = 10 * np.log10((power @ _THIRDS).astype(float) + 1e-20) + FULL_SCALE_DB
    specific = _with_masking(_core_loudness(_critical_bands(thirds_db)))
    total = specific.sum(axis=1)
    return total * STEP_BARK, specific @ _SHARPNESS_WEIGHTS / np.maximum(total, 1e-9)


def _critical_bands(thirds_db: Numbers) -> Numbers:
    """The lowest 11 thirds are narrower than critical bands, and add up to three."""
    low_db = thirds_db[:, :11]
    corrected_db = low_db + _LOW_CORRECTIONS_DB[120]
    for up_to_db, corrections_db in reversed(_LOW_CORRECTIONS_DB.items()):
        corrected_db = np.where(low_db + corrections_db <= up_to_db, low_db + corrections_db, corrected_db)
    joined = np.add.reduceat(10 ** (corrected_db / 10), [0, 6, 9], axis=1)
    return np.hstack([10 * np.log10(joined), thirds_db[:, 11:]])


def _core_loudness(bands_db: Numbers) -> Numbers:
    above_db = bands_db - _LOSS_DB - _QUIET_DB
    growth = (0.75 + 0.25 * 10 ** ((above_db - _WIDTH_DB) / 10)) ** 0.25 - 1
    core = np.where(above_db > 0, 0.0635 * 10 ** (_QUIET_DB / 40) * np.maximum(growth, 0), 0)
    core[:, 0] *= np.minimum(0.4 + 0.32 * core[:, 0] ** 0.2, 1)
    return core


def _with_masking(core: Numbers) -> Numbers:
    """Specific loudness at `_BARKS`: a band's own, or what is left of a louder band below it."""
    core = np.pad(core, ((0, 0), (0, 1)))
    levels, falls = np.array(list(_FADING)[1:]), np.array(list(_FADING.values())).T * STEP_BARK
    specific = np.empty((len(_BARKS), len(core)))
    left = np.zeros(len(core))
    for step, band in enumerate(np.searchsorted(_UPPER_BARK, _BARKS).tolist()):
        fall = falls[min(max(band - 1, 0), len(falls) - 1)][levels.searchsorted(left)]
        specific[step] = np.maximum(left - fall / 2, core[:, band])
        left = np.maximum(left - fall, core[:, band])
    return specific.T
