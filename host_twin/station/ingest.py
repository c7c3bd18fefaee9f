"""Takes in a sensor's reports and clips, whichever way they came. Doing so twice changes nothing."""

import json
from typing import Any

from pydantic import ValidationError

from host_twin.binding import SETTINGS
from host_twin.binding.sensor_port import PROTOCOL_VERSION
from host_twin.station import clips, counts, events, models, parity, sensors
from host_twin.station.messages import RECORDS, Description, EventRecord, Record, Report, Span
from host_twin.station.store import Db


def take_report(db: Db, sensor: int, report: Report, arrival_ms: int) -> dict[str, Any]:
    """Store a report, and give the reply to send once the transaction has been committed."""
    status = report.status
    records, skipped = _usable(report.records)
    for record in records:
        if record.time_ms is not None:
            events.anchor_stream(db, sensor, record.stream, record.start_s, record.time_ms)
    if status.stream and status.position_s is not None:
        events.anchor_stream(db, sensor, status.stream, status.position_s, status.time_ms or arrival_ms)
    for record in records:
        when: dict[str, Any] = {"stream": record.stream, "time_ms": _time_of(db, sensor, record)}
        if isinstance(record, EventRecord):
            events.add_event(
                db, sensor, record.id, record.event(), ended=record.ended, model=record.model, **when
            )
        elif isinstance(record, Span):
            events.add_heard(db, sensor, record.id, record.start_s, record.end_s, label=status.label, **when)
    sensors.note_report(db, sensor, status, skipped, arrival_ms)
    return {"ok": True, "version": PROTOCOL_VERSION, "time_ms": arrival_ms} | sensors.orders(db, sensor)


def _usable(sent: list[Any]) -> tuple[list[Record], int]:
    """The records that can be stored, and how many were broken. Types of a later version are neither."""
    records, broken = [], 0
    for fields in sent:
        try:
            if kind := RECORDS.get(fields["type"]):
                records.append(kind.model_validate(fields))
        except (ValidationError, KeyError, TypeError):
            broken += 1
    return records, broken


def _time_of(db: Db, sensor: int, record: Record) -> int | None:
    return record.time_ms or events.time_in_stream(db, sensor, record.stream, record.start_s)


def take_clip(db: Db, sensor: int, description: Description, samples: clips.Samples) -> None:
    event = db.execute(
        "SELECT label, score FROM events WHERE sensor = ? AND key = ?", (sensor, description.id)
    ).fetchone()
    threshold = description.settings.get("threshold", SETTINGS["threshold"].default)
    clip = clips.add_clip(
        db,
        sensor,
        description.id,
        samples,
        time_ms=_time_of(db, sensor, description),
        target=event["label"]
        if event and event["label"] != events.OTHER
        else _class_of(db, sensor, description),
        origin="detection" if description.request is None else "request",
        priority=clips.uncertainty(event["score"], threshold) if event else 1.0,
        request=description.request,
        description=description.model_dump_json(),
    )
    if clip is not None:
        parity.check(db, sensor, clip, description, samples)


def _class_of(db: Db, sensor: int, description: Description) -> str:
    """What the sensor was listening for."""
    if description.model and (model := models.find(db, description.model)):
        return model.label
    (status,) = db.execute("SELECT status FROM sensors WHERE id = ?", (sensor,)).fetchone()
    return str(json.loads(status).get("label", counts.DEFAULT_CLASS))
