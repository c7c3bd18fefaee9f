"""Days under a simulated sky: labelled clips fly over street noise, seen by a made-up receiver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from host_twin import synthesis
from host_twin.binding import RATE_HZ
from host_twin.evaluation.manifest import Clip
from host_twin.loop.airspace import EARTH_RADIUS_M, SOUND_M_PER_S, Airspace, Sighting, Site
from host_twin.loop.collecting import Rules, Take
from host_twin.loop.truth import Truth
from host_twin.recordings import read
from host_twin.station.clips import Samples
from host_twin.synthesis.audio import Audio, at_level
from host_twin.training.material import is_street

RULES = Rules(positive_s=10, negative_s=10, trust=True)
SITE = Site(0, 0)
FIRST_NOON = datetime(2026, 1, 1, 12, tzinfo=UTC).timestamp()
DAY_S, PASSES_S = 1200, (300, 900)  # the part of a day that is recorded, and when its flights are nearest
SPEED_M_PER_S, HEIGHT_M = 120.0, 1000.0
CLOSEST_M = (2000, 2800)
FLIGHT_DB, OTHER_DB = (3, 15), (-5, 15)  # over the street
OTHER_SHARE = 0.5  # of takes hold another sound
STREET_RMS = 0.004


@lru_cache(maxsize=256)
def _sound(path: Path) -> Audio:
    samples = read(path).astype(np.float32)
    return samples / np.float32(max(synthesis.band_rms(samples), 0.2 * float(samples.std()), 1))


def _looped(clip: Clip, size: int, rng: Generator) -> Audio:
    """There and back, so that no seam clicks."""
    sound = _sound(clip.path)
    if len(sound) < size:
        sound = np.concatenate([sound, sound[::-1]] * (size // (2 * len(sound)) + 1))
    return sound[(start := rng.integers(len(sound) - size + 1)) : start + size]


@dataclass(frozen=True)
class _Flight:
    clip: Clip
    time: float
    closest_m: float
    gain: float

    def sighting(self, time: float) -> Sighting:
        metres = math.sqrt(self.closest_m**2 - HEIGHT_M**2), SPEED_M_PER_S * (time - self.time)
        north, east = (math.degrees(each / EARTH_RADIUS_M) for each in metres)
        return Sighting(str(self.time), (north, east), HEIGHT_M, False)

    def loudness(self, time: float) -> float:
        along_m = SPEED_M_PER_S * (time - self.closest_m / SOUND_M_PER_S - self.time)
        return self.gain * self.closest_m / math.hypot(self.closest_m, along_m)


class Day:
    def __init__(self, number: int, source: str, side: Sequence[Clip], seed: int) -> None:
        rng = np.random.default_rng([seed, number])
        self._seed, self.start = (seed, number), FIRST_NOON + 86_400 * number
        self._streets = [clip for clip in side if is_street(clip)]
        self._others = [clip for clip in side if not (clip.positive or is_street(clip))]
        flown = [clip for clip in side if clip.positive and clip.source == source]
        self._flights = [
            _Flight(_any(flown, rng), self.start + at_s, rng.uniform(*CLOSEST_M), _gain(FLIGHT_DB, rng))
            for at_s in PASSES_S
        ]

    def truth(self) -> Truth:
        airspace = Airspace(SITE)
        for time in np.arange(self.start, self.start + DAY_S, 2.0).tolist():
            airspace.see(time, *(flight.sighting(time) for flight in self._flights))
        return airspace.truth

    def heard(self, take: Take) -> Samples:
        rng = np.random.default_rng([*self._seed, round(take.start)])
        size = round(take.seconds * RATE_HZ)
        if self._streets:
            audio = _looped(_any(self._streets, rng), size, rng).copy()
        else:
            audio = at_level(synthesis.noise("traffic", take.seconds, rng), 1)
        if self._others and rng.random() < OTHER_SHARE:
            other = _sound(_any(self._others, rng).path)[:size]
            audio[(at := rng.integers(size - len(other) + 1)) : at + len(other)] += other * _gain(
                OTHER_DB, rng
            )
        if take.positive:
            flight = min(self._flights, key=lambda flight: abs(flight.time - take.start))
            swell = np.linspace(
                flight.loudness(take.start), flight.loudness(take.end), size, dtype=np.float32
            )
            audio += _looped(flight.clip, size, rng) * swell
        return synthesis.to_int16(audio * np.float32(STREET_RMS))


def _any(clips: Sequence[Clip], rng: Generator) -> Clip:
    return clips[int(rng.integers(len(clips)))]


def _gain(range_db: tuple[float, float], rng: Generator) -> float:
    return float(10 ** (rng.uniform(*range_db) / 20))
