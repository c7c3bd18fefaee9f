"""Reads a log of levels: a trace, or what a sound level meter saved."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.recordings import clock
from host_twin.recordings.dates import DateReader, time_of_day
from host_twin.recordings.tables import Row, read_table
from host_twin.replaying.trace import HEADER

BATCH_ROWS = 4096
BULK_CHARACTERS = 1 << 18
MAX_LEVEL_DB = 400
UNIX_TIME_S = 1e9  # a log whose seconds start above this is stamped with Unix time

_COLUMNS = ["time_s", "level_db"]
_ALIASES = {
    **dict.fromkeys(("time", "t", "t_s", "seconds", "timestamp", "datetime", "date_time"), "time_s"),
    **dict.fromkeys(("level", "db", "dbfs", "dba", "db_a", "spl", "db_spl", "level_dbfs"), "level_db"),
    **dict.fromkeys(("level_dba", "level_db_a", "leq", "laeq", "laeq_db", "laf"), "level_db"),
}


class Readings(NamedTuple):
    file: str  # the recording that a trace of several files names, or else the log
    seconds: NDArray[np.float64]
    levels_db: NDArray[np.float64]


class LevelLog:
    """Times are seconds, times of day or dates with times. All but seconds count from the first row."""

    def __init__(self, path: str, zone: tzinfo | None) -> None:
        self.start: datetime | None = None  # known after the first readings
        self._path, self._zone = path, zone
        self._origin_s: float | None = None
        self._last_s = -np.inf
        self._finished = False
        self._dates = DateReader()

    def __iter__(self) -> Iterator[Readings]:
        done = 0
        for values in self._plain_trace():
            done += len(values)
            yield Readings(self._path, *values.T)
        if self._finished:
            return
        table = islice(read_table(self._path, _COLUMNS, aliases=_ALIASES, headerless=_COLUMNS), done, None)
        rows = (row for row in table if row.text("level_db"))  # a meter leaves a missed reading empty
        for file, group in groupby(rows, lambda row: row.text("file")):
            while batch := [(self._seconds(row), self._level(row)) for row in islice(group, BATCH_ROWS)]:
                yield Readings(file or self._path, *np.array(batch).T)

    def _plain_trace(self) -> Iterator[NDArray[np.float64]]:
        """A day's trace has five million rows: read them in bulk for as long as they are in order."""
        if not Path(self._path).is_file():
            return
        with suppress(ValueError, OSError), Path(self._path).open(encoding="ascii") as file:
            if file.readline(len(HEADER) + 1) != HEADER + "\n":
                return
            while lines := file.readlines(BULK_CHARACTERS):
                if not lines[0].strip():
                    return
                values = np.loadtxt(lines, delimiter=",", comments=None, ndmin=2)
                in_range = (abs(values) < (UNIX_TIME_S, MAX_LEVEL_DB)).all()
                if not in_range or (np.diff(values[:, 0], prepend=self._last_s) < 0).any():
                    return
                self._origin_s, self._last_s = 0.0, values[-1, 0]
                yield values
            self._finished = True

    def _level(self, row: Row) -> float:
        level = row.number("level_db")
        if abs(level) > MAX_LEVEL_DB:
            raise row.error(f"a level of {level:g} is not in decibels")
        return level

    def _seconds(self, row: Row) -> float:
        text = row.text("time_s")
        seconds, kind = self._clock(row, text) if ":" in text else (row.number("time_s"), "seconds")
        if abs(seconds) > 10 * UNIX_TIME_S:
            raise row.error(f"the time {text} is not in seconds")
        if self._origin_s is None:
            self._origin_s = 0.0 if kind == "seconds" and seconds < UNIX_TIME_S else seconds
            if kind == "seconds" and self._origin_s:
                self.start = datetime.fromtimestamp(seconds, UTC)
        if kind == "of day" and seconds - self._origin_s < self._last_s - clock.DAY_S / 2:  # past midnight
            self._origin_s -= clock.DAY_S
        seconds -= self._origin_s
        if seconds < self._last_s and not (seconds == 0 and "file" in row):
            raise row.error(f"the time {text} is before that of the row above")
        self._last_s = seconds
        return seconds

    def _clock(self, row: Row, text: str) -> tuple[float, str]:
        with suppress(ValueError):
            at = time_of_day(text)
            if text.count(":") == 2:
                return at.hour * 3600 + at.minute * 60 + at.second + at.microsecond / 1e6, "of day"
        try:
            moment = clock.fix_offset(self._dates.read(text), self._zone)
        except clock.UnclearTimeError as error:
            raise row.error(str(error)) from None
        except (ValueError, OverflowError):
            raise row.error(
                f"the time {text!r} is unclear: write seconds, 21:30:05 or 2026-05-17 21:30:05"
            ) from None
        self.start = self.start or moment
        return moment.timestamp(), "date"
