"""Counts arranged for the overview's three charts. A cell in which nobody listened has no count, not 0."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median_low

from host_twin.reporting import Bucket
from host_twin.station.counts import Counts
from host_twin.station.web.rendering import duration
from host_twin.text import counted

GRID_DAYS = 14
USUAL_DAYS = 30
CALENDAR_WEEKS = 53
SHADES = 5
WHOLE_SHARE = 0.9  # of the usual listening time; with less, a cell is marked as partial


@dataclass(frozen=True, slots=True)
class Cell:
    day: date
    hour: int | None
    count: int | None
    style: str  # "future", "none", or "s0" to "s5" with "partial" perhaps
    text: str


class _Scale:
    """Turns the buckets of one chart into cells. Each lasts `hours`; `current` is the key of the open one."""

    def __init__(self, buckets: Mapping[str, Bucket], label: str, hours: int, current: str) -> None:
        self._buckets, self._label, self._current = buckets, label, current
        self._most = max((bucket.sirens for bucket in buckets.values()), default=0)
        self._usual_hours = median_low([bucket.hours_recorded for bucket in buckets.values()] or [0])
        self._whole_hours = WHOLE_SHARE * max(hours, self._usual_hours)

    def listened(self, cell: Cell) -> float:
        """The hours of listening that a cell has, or will probably have."""
        if (key := _key(cell.day, cell.hour)) >= self._current:
            return self._usual_hours
        return self._buckets[key].hours_recorded if key in self._buckets else 0

    def cell(self, day: date, hour: int | None = None) -> Cell:
        key = _key(day, hour)
        bucket = self._buckets.get(key)
        if not has_data(bucket):
            style, text = ("future", "still to come") if key > self._current else ("none", "no data")
            return Cell(day, hour, None, style, text)
        assert bucket
        style = f"s{math.ceil(SHADES * bucket.sirens / max(self._most, SHADES))}"
        if bucket.hours_recorded < self._whole_hours and key != self._current:
            style += " partial"
        repeats = f" and {counted(bucket.repeats, 'repeat')}" if bucket.repeats else ""
        listened = duration(3600 * bucket.hours_recorded)
        text = f"{counted(bucket.sirens, self._label)}{repeats} in {listened} of listening"
        return Cell(day, hour, bucket.sirens, style, text)


def _key(day: date, hour: int | None) -> str:
    return str(day) if hour is None else f"{day} {hour:02}"


def has_data(bucket: Bucket | None) -> bool:
    return bool(bucket and (bucket.hours_recorded or bucket.sirens or bucket.repeats))


def _days(first: date, count: int) -> Iterable[date]:
    return (first + timedelta(n) for n in range(count))


def _last_shown(day: date, today: date, days: int) -> date:
    """A chart stays put for as long as the chosen day is on it."""
    return today if 0 <= (today - day).days < days else day


@dataclass(frozen=True)
class Charts:
    day: Bucket | None
    hours: list[Cell]  # of the chosen day
    usual: list[float]  # the count to expect in each of those hours
    top: int  # of the scale that those two share
    month: Bucket  # the USUAL_DAYS that end with the chosen day
    grid: list[tuple[Cell, list[Cell]]]  # a day and its hours, the latest first
    calendar: list[Cell]  # whole weeks, from a Monday


def charts(counts: Counts, day: date, now: datetime) -> Charts:
    today, month_start = now.date(), day - timedelta(USUAL_DAYS - 1)
    last = _last_shown(day, today, 7 * (CALENDAR_WEEKS - 3))
    monday = last - timedelta(last.weekday(), weeks=CALENDAR_WEEKS - 1)
    by_date = counts.buckets(monday, monday + timedelta(weeks=CALENDAR_WEEKS), "date")
    dates = _Scale(by_date, counts.label, 24, str(today))

    first = _last_shown(day, today, GRID_DAYS) - timedelta(GRID_DAYS - 1)
    by_hour = counts.buckets(first, first + timedelta(GRID_DAYS - 1), "date_hour")
    hours = _Scale(by_hour, counts.label, 1, _key(today, now.hour))
    grid = {each: [hours.cell(each, hour) for hour in range(24)] for each in _days(first, GRID_DAYS)}

    rates = counts.buckets(month_start - timedelta(1), day - timedelta(1), "hour").values()
    usual = [(rate.per_hour or 0) * hours.listened(cell) for rate, cell in zip(rates, grid[day], strict=True)]
    return Charts(
        day=by_date[str(day)] if has_data(by_date.get(str(day))) else None,
        hours=grid[day],
        usual=usual,
        top=math.ceil(max(3, *(cell.count or 0 for cell in grid[day]), *usual)),
        month=counts.buckets(month_start, day, "total")["total"],
        grid=[(dates.cell(each), cells) for each, cells in reversed(grid.items())],
        calendar=[dates.cell(each) for each in _days(monday, 7 * CALENDAR_WEEKS)],
    )
