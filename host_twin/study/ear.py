"""The Bark scale, and the sound pressure that the psychoacoustic descriptors take a sample for."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FULL_SCALE_DB = 20 * np.log10(1 / 20e-6)  # a sample of 1 is one pascal, so an RMS of 1 is 94 dB SPL

# Zwicker's critical bands: each one's lower edge and its centre, half a Bark apart.
_HALF_BARKS_HZ = (
    *(0, 50, 100, 150, 200, 250, 300, 350, 400, 450, 510, 570, 630, 700, 770, 840, 920, 1000, 1080, 1170),
    *(1270, 1370, 1480, 1600, 1720, 1850, 2000, 2150, 2320, 2500, 2700, 2900, 3150, 3400, 3700, 4000),
    *(4400, 4800, 5300, 5800, 6400, 7000, 7700, 8500),
)


def bark(hz: ArrayLike) -> NDArray[np.float64]:
    """Up to 8.5 kHz."""
    return np.asarray(np.interp(np.asarray(hz, float), _HALF_BARKS_HZ, np.arange(len(_HALF_BARKS_HZ)) / 2))
