"""Finds stored events, for a page or for export."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from host_twin.binding import Event
from host_twin.replaying.writers import WRITERS
from host_twin.station.events import EVENT_COLUMNS, OTHER
from host_twin.station.store import Db, Row, Store, from_ms, site_zone, to_ms

DETECTIONS, EVERYTHING = "", "*"
SEARCH_ROWS = 5_000  # one page looks at no more, so that a filter which matches nothing is quick too
EXPORT_ROWS = 2_000
NEVER_MS = 1 << 62

_LISTED = "e.*, s.name AS sensor_name, c.name AS clip, kept, target, answer, opinion, parity"
_PLAIN = ("file", *(name for name in EVENT_COLUMNS if name not in ("file", "clipped", "repeat")))
_EXPORTED = (
    "e.time_ms, e.timed, s.name, ended, clipped, repeat, coalesce(file, s.name || '/' || stream), "
    f"{', '.join(_PLAIN[1:])}, e.id"
)


class Place(NamedTuple):
    """A position in the order of events."""

    time_ms: int
    id: int


@dataclass(frozen=True)
class Filter:
    """Days are local, and both ends are included. With `hour`, only that hour of the `first` day matches."""

    sensor: int = 0
    label: str = DETECTIONS
    first: date | None = None
    last: date | None = None
    hour: int | None = None
    min_score: float = 0.0
    audio: str = ""  # "kept", "unlabelled", or one of labelling.ANSWERS

    def span_ms(self, zone: tzinfo) -> tuple[int, int]:
        def at(day: date, hours: int) -> int:
            return to_ms(
                datetime.combine(min(day, date.max - timedelta(1)), time(), zone) + timedelta(hours=hours)
            )

        if self.first and self.hour is not None:
            return at(self.first, self.hour), at(self.first, self.hour + 1)
        return at(self.first, 0) if self.first else -NEVER_MS, at(self.last, 24) if self.last else NEVER_MS


def _between(wanted: Filter) -> str:
    between = "(e.time_ms, e.id) >= (:low_ms, :low_id) AND (e.time_ms, e.id) < (:high_ms, :high_id)"
    return f"e.sensor = :sensor AND {between}" if wanted.sensor else between


def _values(wanted: Filter, low: Place, high: Place) -> dict[str, Any]:
    bounds = {"low_ms": low.time_ms, "low_id": low.id, "high_ms": high.time_ms, "high_id": high.id}
    return bounds | {name: getattr(wanted, name) for name in ("sensor", "label", "min_score", "audio")}


def _select(
    db: Db, columns: str, wanted: Filter, low: Place, high: Place, order: str, limit: int
) -> list[Row]:
    label = {DETECTIONS: f"e.label != '{OTHER}'", EVERYTHING: "1"}.get(wanted.label, "e.label = :label")
    audio = {"": "1", "kept": "kept", "unlabelled": "kept AND answer IS NULL"}.get(
        wanted.audio, "answer = :audio"
    )
    timed = "e.timed" if wanted.first or wanted.last else "1"
    return db.execute(
        f"SELECT {columns} FROM events AS e LEFT JOIN clips AS c ON c.sensor = +e.sensor AND c.key = +e.key "
        "CROSS JOIN sensors AS s ON s.id = e.sensor "
        f"WHERE {_between(wanted)} AND {label} AND {audio} AND {timed} AND score >= :min_score "
        f"ORDER BY e.time_ms {order}, e.id {order} LIMIT {limit:d}",
        _values(wanted, low, high),
    ).fetchall()


def search(
    db: Db, wanted: Filter, zone: tzinfo, limit: int, before: Place | None = None
) -> tuple[list[Row], Place | None]:
    """The latest matches, and where the search can go on, unless it has reached the beginning."""
    start, end = (Place(time_ms, 0) for time_ms in wanted.span_ms(zone))
    end = min(end, before or end)
    edge = db.execute(
        f"SELECT time_ms, id FROM events AS e WHERE {_between(wanted)} "
        f"ORDER BY time_ms DESC, id DESC LIMIT 1 OFFSET {SEARCH_ROWS}",
        _values(wanted, start, end),
    ).fetchone()
    reached = Place(*edge) if edge else None
    rows = _select(db, _LISTED, wanted, reached or start, end, "DESC", limit + 1)
    if len(rows) > limit:
        return rows[:limit], Place(rows[limit - 1]["time_ms"], rows[limit - 1]["id"])
    return rows, reached


def export(store: Store, wanted: Filter, format_: str) -> Iterator[str]:
    """Events in order of time as `replay` would print them, a batch at a time. The last batch has none.

    `file` names what the seconds count from: an imported file, or a sensor's stream.
    """
    zone, out = site_zone(store.db), io.StringIO()
    start, end = (Place(time_ms, 0) for time_ms in wanted.span_ms(zone))
    writer = WRITERS[format_](out, several=True, extra=["sensor", "ended"] * (format_ != "table"))
    while rows := _select(store.db, _EXPORTED, wanted, start, end, "ASC", EXPORT_ROWS):
        for time_ms, timed, sensor, ended, clipped, repeat, *plain, _ in rows:
            values = dict(zip(_PLAIN, plain, strict=True))
            when = from_ms(time_ms, zone) if timed else None
            event = Event(**values, clipped=bool(clipped), repeat=bool(repeat), time=when)
            extra: dict[str, Any] = {} if format_ == "table" else {"sensor": sensor, "ended": bool(ended)}
            writer.write(event, **extra)
        start = Place(rows[-1]["time_ms"], rows[-1]["id"] + 1)
        yield out.getvalue()
        out.truncate(out.seek(0))
    yield out.getvalue()
