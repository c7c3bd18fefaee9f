"""Collects from a sensor on a serial port, which is told of a record's arrival only once it is stored."""

import base64
import json
import time

from host_twin.device.link import Link
from host_twin.device.transfer import push_model
from host_twin.errors import InputError
from host_twin.station import alarms, ingest, models
from host_twin.station.messages import MAX_CLIP_BYTES, read_clip, read_report
from host_twin.station.store import Store, now_ms


class Collector:
    def __init__(self, store: Store, sensor: int) -> None:
        self._store, self._sensor = store, sensor
        self._heartbeat_due = 0.0
        self._pushed: str | None = None  # a model that the sensor refuses must not wear its flash out

    def collect(self, link: Link) -> bool:
        """Take one report or else one clip, and say whether there was any news."""
        pulled = link.ask("pull")
        report = read_report(json.dumps(pulled.get("report")).encode())
        if report.records or time.monotonic() >= self._heartbeat_due:
            with self._store.write() as db:
                reply = ingest.take_report(db, self._sensor, report, now_ms())
            link.ask(f"ack {pulled['receipt']} {json.dumps(reply)}")
            self._heartbeat_due = time.monotonic() + report.status.heartbeat_s
            self._update_model(link, reply.get("model", {}).get("checksum"), report.status.model)
        if report.records:
            return True
        return not self._store.is_nearly_full() and _take_clip(self._store, self._sensor, link)

    def _update_model(self, link: Link, ordered: str | None, running: str | None) -> None:
        if (
            ordered
            and ordered not in (running, self._pushed)
            and (model := models.find(self._store.db, ordered))
        ):
            self._pushed = ordered
            push_model(link, model)


def _take_clip(store: Store, sensor: int, link: Link) -> bool:
    first = link.ask("clip 0")
    if first.get("clip") is None:
        return False
    data = bytearray(base64.b64decode(first["data"]))
    while len(data) < min(first["size"], MAX_CLIP_BYTES):
        part = link.ask(f"clip {len(data)}")
        if part.get("clip") != first["clip"] or not part["data"]:
            return True  # the sensor dropped it to make room
        data += base64.b64decode(part["data"])
    with store.write() as db:
        try:
            description, samples = read_clip(bytes(data))
        except InputError as error:
            text = f"A clip from the USB sensor was unusable: {error}."
            alarms.raise_alarm(db, f"unusable {sensor}", text, f"/sensors/{sensor}")
        else:
            ingest.take_clip(db, sensor, description, samples)
    link.ask(f"clip done {first['clip']}")
    return True
