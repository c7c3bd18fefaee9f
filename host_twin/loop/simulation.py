"""Whole rounds of the loop under a simulated sky.

Each source of positives gives one day. Sources are dealt to the test days and the others before anything is
mixed, so no sound is on both sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from host_twin.binding import Model
from host_twin.binding.model_file import LayerShape
from host_twin.errors import InputError
from host_twin.evaluation import metrics, splits
from host_twin.evaluation.manifest import Clip, Target, column
from host_twin.loop import deployment, examples, promotion
from host_twin.loop.collecting import Collector, plan
from host_twin.loop.examples import TEST, TRAINING, Example, on_side
from host_twin.loop.sky import DAY_S, RULES, Day
from host_twin.station import models, rounds, sensors
from host_twin.station.store import Row, Store, insert, set_setting
from host_twin.training.calibrate import clip_scores
from host_twin.training.material import MINED_ORIGIN, is_street
from host_twin.training.recipe import AIRCRAFT, ANSWER, Recipe, names_aircraft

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
QUICK = replace(
    AIRCRAFT,
    label="aircraft",
    target="is_aircraft",
    net=NET,
    steps=400,
    batch=24,
    crop_steps=24,
    scarce_folds=2,
    resampled=False,
    equaliser=1,
    onset_steps=6,
    offset_steps=7,
    smoothing_steps=12,
)


def quick(flying: Target) -> Recipe:
    """Trains in seconds. Synthetic aircraft join the clips only if those are aircraft too."""
    return QUICK if names_aircraft(flying) else replace(QUICK, synthetic="", synthetic_share=0)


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


@dataclass(frozen=True)
class Control:
    """Mining against keeping at random: at each model's own threshold, and over all thresholds."""

    at_thresholds: promotion.Comparison
    average_precision: float  # with mining
    precision_gain: metrics.Interval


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
            yield outcome[0], rounds.intakes(self._store.db, self._target)[outcome[0]["id"]]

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

    def against_random(self) -> Control:
        """The last candidate, against one whose mined negatives were replaced by as many random ones."""
        db = self._store.db
        taken = examples.labelled(db, self._target)
        unmined = [it for it in on_side(taken, TRAINING) if it.origin != MINED_ORIGIN]
        control = promotion.train_on(unmined + self._at_random, self._recipe, self._store.folder / "control")
        last = models.find(db, rounds.history(db, self._target)[-1]["candidate"])
        assert last, "each round stores its candidate"
        test = on_side(taken, TEST)
        mined, at_random = (_average_precision(model, test) for model in (last, control))
        return Control(
            promotion.compare(promotion.detections(last, test), promotion.detections(control, test), test),
            mined(np.arange(len(test))),
            metrics.paired_difference(mined, at_random, [example.source for example in test]),
        )


def _average_precision(model: Model, test: Sequence[Example]) -> metrics.Statistic:
    truth = np.array([example.positive for example in test])
    scores = clip_scores(model, [example.samples() for example in test])
    return lambda rows: metrics.precision_recall_curve(truth[rows], scores[rows]).average_precision
