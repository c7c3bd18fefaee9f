"""Slots grouped by the local clock, with rates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from host_twin.reporting.slots import SLOT_S, Slot

Grouping = Literal["total", "period", "hour", "date", "date_hour"]
GROUPINGS: tuple[Grouping, ...] = ("total", "period", "hour", "date", "date_hour")
PERIODS = {"day": range(7, 19), "evening": range(19, 23), "night": (23, *range(7))}
CONFIDENCE = 0.95

_NEWTON_STEPS = 12
_EPOCH = date(1970, 1, 1)
_SLOTS_PER_DAY = 86_400 // SLOT_S
_PERIOD_OF_HOUR = np.array(
    [at for hour in range(24) for at, hours in enumerate(PERIODS.values()) if hour in hours]
)

Integers = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Bucket:
    """One row of a report. Rates are None where nothing was recorded, and levels where no siren was heard."""

    key: str  # "total", "night", "23", "2026-05-17" or "2026-05-17 23"
    sirens: int
    repeats: int
    hours_recorded: float
    per_hour: float | None
    per_hour_low: float | None
    per_hour_high: float | None
    siren_s: float
    laeq_db: float | None  # the energy mean over the siren seconds
    lamax_db: float | None


def summarise(
    slots: Sequence[Slot] | Sequence[Sequence[float | None]] | NDArray[np.float64],
    zone: tzinfo | None,
    by: Grouping,
) -> list[Bucket]:
    """Group slots, in any order and merged or not, by the clock in `zone` (None: this computer's).

    All 24 hours and all three periods are listed; dates are listed only if they have a slot. For several
    groupings of many slots, pass `np.array(slots, float)`, so that they are converted once.
    """
    table = np.asarray(slots, np.float64).reshape(-1, len(Slot._fields))
    codes, always, name = _grouping(table[:, 0].astype(np.int64), zone, by)
    keys, index = (np.arange(always), codes) if always else np.unique(codes, return_inverse=True)
    sirens, repeats, recorded_s, siren_s, exposure = (
        np.bincount(index, table[:, column], len(keys)) for column in range(1, 6)
    )
    lamax_db = np.full(len(keys), np.nan)
    np.fmax.at(lamax_db, index, table[:, 6])
    hours = recorded_s / 3600
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = [_optional(count / hours) for count in (sirens, *_poisson_interval(sirens))]
        laeq_db = 10 * np.log10(exposure / siren_s)
    columns = (
        [name(key) for key in keys.tolist()],
        sirens.astype(np.int64).tolist(),
        repeats.astype(np.int64).tolist(),
        hours.tolist(),
        *rates,
        siren_s.tolist(),
        _optional(laeq_db),
        _optional(lamax_db),
    )
    return [Bucket(*row) for row in zip(*columns, strict=True)]


def _grouping(
    numbers: Integers, zone: tzinfo | None, by: Grouping
) -> tuple[Integers, int, Callable[[int], str]]:
    """Each slot's code, how many codes are always listed, and a code's name."""
    if by == "total":
        return np.zeros_like(numbers), 1, lambda _: "total"
    hours = (numbers * SLOT_S + _offsets_s(numbers, zone)) // 3600
    if by == "period":
        return _PERIOD_OF_HOUR[hours % 24], len(PERIODS), list(PERIODS).__getitem__
    if by == "hour":
        return hours % 24, 24, "{:02}".format
    if by == "date":
        return hours // 24, 0, lambda day: str(_EPOCH + timedelta(day))
    return hours, 0, lambda hour: f"{_EPOCH + timedelta(hour // 24)} {hour % 24:02}"


def _offsets_s(numbers: Integers, zone: tzinfo | None) -> Integers:
    """Each slot's offset from UTC, asked per day, and per slot only on a day when it changes."""

    def ask(some: Integers) -> Integers:
        times = (datetime.fromtimestamp(number * SLOT_S, UTC).astimezone(zone) for number in some.tolist())
        return np.array([(time.utcoffset() or timedelta()).total_seconds() for time in times], np.int64)

    days, index = np.unique(numbers // _SLOTS_PER_DAY, return_inverse=True)
    at_start, at_end = ask(days * _SLOTS_PER_DAY), ask((days + 1) * _SLOTS_PER_DAY)
    offsets, changing = at_start[index], (at_start != at_end)[index]
    offsets[changing] = ask(numbers[changing])
    return offsets


def _poisson_interval(counts: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Garwood's exact interval for the mean of a Poisson count."""
    distinct, index = np.unique(counts.astype(np.int64), return_inverse=True)
    tail = (1 - CONFIDENCE) / 2
    low = np.array([_poisson_mean(count - 1, 1 - tail) if count else 0.0 for count in distinct.tolist()])
    return low[index], np.array([_poisson_mean(count, tail) for count in distinct.tolist()])[index]


@lru_cache(maxsize=4096)
def _poisson_mean(most: int, chance: float) -> float:
    """The mean with that chance of a count up to `most`, by Newton's method.

    SciPy has it, but takes longer to load than an hour of audio takes to replay.
    """
    counts = np.arange(most, max(0, most - 12 * math.isqrt(most) - 30), -1)  # lower ones add nothing
    mean = most + 1.0
    for _ in range(_NEWTON_STEPS):
        exactly = math.exp(most * math.log(mean) - mean - math.lgamma(most + 1))
        up_to = exactly * (1 + float(np.cumprod(counts / mean).sum()))
        mean = max(mean / 2, mean + (up_to - chance) / exactly)
    return mean


def _optional(values: NDArray[np.float64]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
