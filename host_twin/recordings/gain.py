"""Fits recordings with more range than int16 into it, by a power of two."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from host_twin.recordings.source import Floats

QUIET_PEAK = 2.0**-8  # -48 dBFS: below it, rounding to 16 bits starts to eat the background
SILENT_PEAK = 2.0**-30
CREST = 16  # a peak further above its segment's median is a click, and may clip
STRIDE = 31


class Gain(NamedTuple):
    factor: float = 1.0
    peak: float = math.inf  # of the whole recording; infinite if that is unknown, or a sample is not finite


def choose_gain(segments: Iterable[Floats], *, bounded: bool, whole: bool) -> Gain:
    """The factor that keeps the loudest sustained sound inside int16 and well above its last bit.

    A `bounded` format cannot pass full scale, so its first ordinary segment ends the search.
    When the segments are not the `whole` recording, room is left for louder sound to come.
    """
    loudest = offset = 0.0
    highest = 0.0 if whole and not bounded else math.inf
    for segment in segments:
        peak = max(float(segment.max()), -float(segment.min()))
        highest = math.inf if math.isnan(peak) else max(highest, peak)
        if peak <= loudest or (peak <= 1 and loudest >= QUIET_PEAK):
            continue
        spread, centre = _spread(segment)
        loudest = max(loudest, min(CREST * spread, peak))  # in this order, a NaN peak loses
        offset = max(offset, centre)
        if bounded and loudest >= QUIET_PEAK:
            break
    return Gain(_factor(loudest, offset, whole), highest)


def _factor(loudest: float, offset: float, whole: bool) -> float:
    if loudest > 1:
        return _scale(loudest, 1 if whole else 1 / 16)
    if SILENT_PEAK < loudest < QUIET_PEAK:
        return max(1.0, min(_scale(loudest, 1 / 4 if whole else QUIET_PEAK), _scale(offset + loudest, 1 / 2)))
    return 1.0


def _spread(segment: Floats) -> tuple[float, float]:
    """The median swing and the offset, each of the channel where it is largest."""
    some = np.nan_to_num(segment[::STRIDE].T.astype(np.float64, order="C"), posinf=0, neginf=0)
    middle = some.shape[1] // 2
    centre = np.partition(some, middle)[:, middle, None]
    return float(np.partition(abs(some - centre), middle)[:, middle].max()), float(abs(centre).max())


def _scale(peak: float, ceiling: float) -> float:
    return 2.0 ** math.floor(math.log2(ceiling / peak))
