"""Stores events and listening time, each once, and counts them as soon as their time is known."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from host_twin.binding import Event
from host_twin.reporting import Slot, event_slots, recorded_slots
from host_twin.station import counts
from host_twin.station.store import Db, Row, insert, now_ms

OTHER = "other"
EVENT_COLUMNS = tuple(field.name for field in fields(Event) if field.name != "time")

Values = Row | Mapping[str, Any]


def timing(time_ms: int | None) -> dict[str, int]:
    """The two columns that say when. What has no known time is listed by its arrival, and not counted."""
    return {"time_ms": now_ms() if time_ms is None else time_ms, "timed": time_ms is not None}


def add_event(
    db: Db,
    sensor: int,
    key: str,
    event: Event,
    *,
    stream: str,
    time_ms: int | None,
    ended: bool = True,
    model: str | None = None,
) -> bool:
    """Whether it was news. An ended event replaces the open one with its key, and nothing else does."""
    new = {"sensor": sensor, "key": key, "stream": stream, "ended": ended, "model": model} | timing(time_ms)
    new |= {name: getattr(event, name) for name in EVENT_COLUMNS}
    if old := db.execute("SELECT * FROM events WHERE sensor = ? AND key = ?", (sensor, key)).fetchone():
        if old["ended"] or not ended:
            return False
        undone = (Slot(slot.number, -slot.sirens, -slot.repeats) for slot in _slots_of(old))
        counts.add(db, old["label"], sensor, undone)
        db.execute("DELETE FROM events WHERE id = ?", (old["id"],))
        new["id"] = old["id"]
    insert(db, "events", new)
    if event.label != OTHER:
        counts.add_class(db, event.label)
    counts.add(db, event.label, sensor, _slots_of(new))
    return True


def _slots_of(event: Values) -> Iterator[Slot]:
    if not event["timed"] or event["label"] == OTHER:
        return
    slots = event_slots(
        event["time_ms"] / 1000,
        event["end_s"] - event["start_s"],
        repeat=event["repeat"],
        laeq_db=event["laeq_db"],
        lamax_db=event["lamax_db"],
    )
    for slot in slots:  # an open event adds only whole numbers, which can be taken off again exactly
        yield slot if event["ended"] else Slot(slot.number, slot.sirens, slot.repeats)


def add_heard(
    db: Db,
    sensor: int,
    key: str,
    start_s: float,
    end_s: float,
    *,
    stream: str,
    time_ms: int | None,
    label: str,
) -> None:
    """A stretch in which the sensor was listening for `label`."""
    new = {"sensor": sensor, "key": key, "stream": stream, "label": label, "start_s": start_s, "end_s": end_s}
    new |= timing(time_ms)
    if insert(db, "heard", new) is not None:
        counts.add_class(db, label)
        counts.add(db, label, sensor, _heard_slots_of(new))


def _heard_slots_of(heard: Values) -> Iterator[Slot]:
    if heard["timed"] and (seconds := heard["end_s"] - heard["start_s"]):
        yield from recorded_slots(heard["time_ms"] / 1000, heard["time_ms"] / 1000 + seconds)


def anchor_stream(db: Db, sensor: int, stream: str, position_s: float, time_ms: int) -> None:
    """Learn when a stream began, and count what was waiting for that."""
    origin_ms = time_ms - round(1000 * position_s)
    values = {"sensor": sensor, "stream": stream, "origin_ms": origin_ms}
    if insert(db, "streams", values) is None:
        return
    for table, slots_of in (("events", _slots_of), ("heard", _heard_slots_of)):
        placed = db.execute(
            f"UPDATE {table} INDEXED BY {table}_untimed "
            "SET timed = 1, time_ms = :origin_ms + CAST(round(1000 * start_s) AS INTEGER) "
            "WHERE sensor = :sensor AND stream = :stream AND NOT timed RETURNING *",
            values,
        )
        for row in placed.fetchall():
            counts.add(db, row["label"], sensor, slots_of(row))


def time_in_stream(db: Db, sensor: int, stream: str, position_s: float) -> int | None:
    row = db.execute(
        "SELECT origin_ms FROM streams WHERE sensor = ? AND stream = ?", (sensor, stream)
    ).fetchone()
    return row[0] + round(1000 * position_s) if row else None
