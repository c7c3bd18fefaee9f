"""Band weights for the C front end."""

import numpy as np
from numpy.typing import NDArray

BIN_HZ = 16000 / 512


def triangular_bands(corners_hz: NDArray[np.float64]) -> dict[str, list[int]]:
    """The fields of an `sd_front_end` whose band i peaks at corner i + 1 and reaches to its neighbours.

    A band narrower than a bin interpolates between the two nearest. Each band's weights sum to one.
    """
    fields: dict[str, list[int]] = {"first_bin": [], "bin_count": [], "weights": []}
    corners = corners_hz / BIN_HZ
    for low, centre, high in zip(corners, corners[1:], corners[2:], strict=False):
        edges = [min(low, centre - 1), centre, max(high, centre + 1)]
        shape = np.interp(np.arange(257), edges, [0, 1, 0])
        weights = np.rint(shape / shape.sum() * 32768).astype(int)
        (bins,) = weights.nonzero()
        fields["first_bin"].append(int(bins[0]))
        fields["bin_count"].append(len(bins))
        fields["weights"] += weights[bins].tolist()
    return fields


def tonal_bands() -> dict[str, list[int]]:
    """18 bands to the octave, 340 Hz to 3.9 kHz: a change of pitch only shifts the pattern."""
    return triangular_bands(340 * 2 ** (np.arange(-1, 65) / 18))


def mel_bands() -> dict[str, list[int]]:
    """Mel bands from 50 Hz to 5.6 kHz, for sounds known by their rumble or hiss."""
    return triangular_bands(np.geomspace(700 + 50, 700 + 5600, 66) - 700)
