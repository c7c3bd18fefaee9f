"""Keeps the counting core's quarter-hour sums up to date, so that no page has to count events."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise

from host_twin.reporting import SLOT_S, Bucket, Grouping, Slot, summarise
from host_twin.station.store import Db, from_ms, insert, now_ms, to_ms

ALL_SENSORS = 0
DEFAULT_CLASS = "siren"

_ADD = """
INSERT INTO slots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    sirens = sirens + excluded.sirens, repeats = repeats + excluded.repeats,
    recorded_s = recorded_s + excluded.recorded_s, siren_s = siren_s + excluded.siren_s,
    exposure = exposure + excluded.exposure,
    lamax_db = coalesce(max(lamax_db, excluded.lamax_db), lamax_db, excluded.lamax_db)
"""
# Python would spend longer on fetching a year's slots than SQLite does on merging each day's.
_MERGED = """
SELECT min(number), sum(sirens), sum(repeats), sum(recorded_s), 0, 0, NULL
FROM slots WHERE label = ? AND sensor = ? AND number >= ? AND number < ?
"""


def add(db: Db, label: str, sensor: int, slots: Iterable[Slot]) -> None:
    db.executemany(_ADD, [(label, owner, *slot) for slot in slots for owner in (sensor, ALL_SENSORS)])


def add_class(db: Db, name: str) -> None:
    insert(db, "classes", {"name": name})


def classes(db: Db) -> list[str]:
    """What has been listened for or labelled, with sirens first."""
    rows = db.execute("SELECT name FROM classes ORDER BY name != ?, name LIMIT 100", (DEFAULT_CLASS,))
    return [row["name"] for row in rows] or [DEFAULT_CLASS]


def midnight_ms(day: date, zone: tzinfo) -> int:
    """When a local day begins, even if the clocks skip its midnight."""
    return to_ms(datetime.combine(day, time(), zone))


@dataclass(frozen=True)
class Counts:
    """One class at one sensor, or at all of them. Ranges of local days include both ends."""

    db: Db
    zone: tzinfo
    label: str = DEFAULT_CLASS
    sensor: int = ALL_SENSORS

    def buckets(self, first: date, last: date, by: Grouping) -> dict[str, Bucket]:
        """Counts and rates only. No page shows summed levels, and leaving them out saves time."""
        days = (first + timedelta(n) for n in range((last - first).days + 2))
        edges = [midnight_ms(day, self.zone) // (1000 * SLOT_S) for day in days]
        cursor = self.db.cursor()
        cursor.row_factory = None
        if by in ("date", "total"):
            merged = (cursor.execute(_MERGED, (self.label, self.sensor, *day)) for day in pairwise(edges))
            slots = [slot for (slot,) in merged if slot[0] is not None]
        else:
            slots = cursor.execute(
                "SELECT number, sirens, repeats, recorded_s, 0, 0, NULL FROM slots "
                "WHERE label = ? AND sensor = ? AND number >= ? AND number < ?",
                (self.label, self.sensor, edges[0], edges[-1]),
            ).fetchall()
        return {bucket.key: bucket for bucket in summarise(slots, self.zone, by)}

    def latest_day(self) -> date | None:
        """Up to now: a sensor whose clock is years ahead does not move it."""
        (number,) = self.db.execute(
            "SELECT max(number) FROM slots WHERE label = ? AND sensor = ? AND number <= ?",
            (self.label, self.sensor, now_ms() // (1000 * SLOT_S)),
        ).fetchone()
        return None if number is None else from_ms(number * SLOT_S * 1000, self.zone).date()
