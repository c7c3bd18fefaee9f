"""The loop under a simulated sky: labelled clips fly over street noise, seen by a made-up receiver.

Each source of positives gives one day. Sources are dealt to the test days and the others before anything is
mixed, so no sound is on both sides.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from host_twin import synthesis
from host_twin.binding import RATE_HZ
from host_twin.binding.model_file import LayerShape
from host_twin.errors import InputError
from host_twin.evaluation import splits
from host_twin.evaluation.manifest import Clip, column
from host_twin.loop import deployment, examples, promotion
from host_twin.loop.airspace import EARTH_RADIUS_M, SOUND_M_PER_S, Airspace, Sighting, Site
from host_twin.loop.collecting import Collector, Rules, Take, plan
from host_twin.loop.examples import TEST, TRAINING, Example, on_side
from host_twin.loop.truth import Truth
from host_twin.recordings import read
from host_twin.station import models, rounds, sensors
from host_twin.station.clips import Samples
from host_twin.station.store import Row, Store, insert, set_setting
from host_twin.synthesis.audio import Audio, at_level
from host_twin.training.material import is_street
from host_twin.training.recipe import ANSWER, Recipe

RULES = Rules(positive_s=10, negative_s=10, trust=True)
SITE = Site(0, 0)
FIRST_NOON = datetime(2026, 1, 1, 12, tzinfo=UTC).timestamp()
DAY_S, PASSES_S = 1200, (300, 900)  # the part of a day that is recorded, and when its flights are nearest
SPEED_M_PER_S, HEIGHT_M = 120.0, 1000.0
CLOSEST_M = (2000, 2800)
FLIGHT_DB, OTHER_DB = (3, 15), (-5, 15)  # over the street
OTHER_SHARE = 0.5  # of takes hold another sound
STREET_RMS = 0.004
TEST_SHARE = 1 / 3
FIRST_DAYS = 4

NET = (
    LayerShape(16, (4, 4), (4, 4)),
    LayerShape(16, (3, 3), (2, 2)),
    LayerShape(16, (3, 3), (1, 2)),
    LayerShape(24, (1, 7), (1, 4)),
    LayerShape(24, (3, 1), dilation=2, residual=True),
    ANSWER,
)


def quick(recipe: Recipe) -> Recipe:
    """Trains in seconds."""
    return replace(
        recipe, net=NET, scout=(), synthetic_share=0, steps=250, batch=24, crop_steps=24, smoothing_steps=12
    )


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


def _days(clips: Sequence[Clip], seed: int, later_rounds: int) -> tuple[list[Day], list[Day]]:
    """The test days, and the others in random order."""
    kinds = [clip.positive + 2 * is_street(clip) for clip in clips]
    split = splits.hold_out(column(clips, "source"), TEST_SHARE, classes=kinds, seed=seed)
    sides: list[list[Day]] = []
    for rows in (split.test, split.train):
        side = [clips[row] for row in rows]
        sources = np.random.default_rng(seed).permutation(sorted({it.source for it in side if it.positive}))
        first = sum(map(len, sides))
        sides.append([Day(first + at, source, side, seed) for at, source in enumerate(sources.tolist())])
    least = max(3 * examples.LEAST_TEST_SOURCES, 3 * (FIRST_DAYS + later_rounds) // 2)
    if len(sides[0]) < examples.LEAST_TEST_SOURCES or len(sides[1]) < FIRST_DAYS + later_rounds:
        raise InputError(
            f"these rounds need positives from about {least} sources, and there are {sum(map(len, sides))}"
        )
    return sides[0], sides[1]


class Simulation:
    """Fills an empty station."""

    def __init__(self, store: Store, clips: Sequence[Clip], recipe: Recipe, count: int) -> None:
        self._store, self._recipe, self._target = store, recipe, recipe.label
        self._test_days, days = _days(clips, recipe.seed, count - 1)
        later = days[FIRST_DAYS:]
        self._batches = [days[:FIRST_DAYS], *(later[at :: count - 1] for at in range(count - 1))]
        self._rng = np.random.default_rng(recipe.seed)
        self._at_random: list[Example] = []
        with store.write() as db:
            set_setting(db, "zone", "UTC")
            sensor = sensors.find_or_add(db, "Simulated sky")
            deployment.enrol(db, sensor, self._target)
        self._collector = Collector(store, sensor, self._target, RULES)

    def rounds(self) -> Iterator[tuple[Row, rounds.Intake]]:
        self._collect(self._test_days)
        with self._store.write() as db:
            for example in examples.labelled(db, self._target):
                values = {
                    "clip": example.clip,
                    "source": example.source,
                    "day": example.day,
                    "reserved": True,
                }
                insert(db, "examples", values)
        for days in self._batches:
            self._collect(days)
            outcome = promotion.run_round(self._store, self._target, self._recipe)
            assert outcome, "every day brings new labels"
            yield outcome[0], rounds.intake(self._store.db, self._target, outcome[0]["id"])

    def _collect(self, days: Sequence[Day]) -> None:
        """Also draws as many negatives as were mined, by lot, for `against_random`."""
        unclaimed, mined = [], 0
        for day in days:
            truth, date = day.truth(), str(datetime.fromtimestamp(day.start, UTC).date())
            for take in plan(truth, RULES, day.start, day.start + DAY_S):
                fate = self._collector.file(take, day.heard(take), truth)
                mined += fate == "mined"
                if fate in ("mined", "dropped"):
                    name, source = f"lot-{take.start:.0f}", f"Simulated sky {date}"
                    unclaimed.append(Example(0, name, source, date, False, "lot", partial(day.heard, take)))
        self._at_random += [unclaimed[at] for at in self._rng.choice(len(unclaimed), mined, replace=False)]

    def against_random(self) -> promotion.Comparison:
        """The last candidate, against one whose mined negatives were replaced by as many random ones."""
        db = self._store.db
        taken = examples.labelled(db, self._target)
        unmined = [it for it in on_side(taken, TRAINING) if it.origin != "truth mined"]
        control = promotion.train_on(unmined + self._at_random, self._recipe, self._store.folder / "control")
        last = models.find(db, rounds.history(db, self._target)[-1]["candidate"])
        test = on_side(taken, TEST)
        return promotion.compare(promotion.detections(last, test), promotion.detections(control, test), test)
