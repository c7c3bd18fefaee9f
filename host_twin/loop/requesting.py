"""Collects from a sensor that reports to the station, by asking it to record."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from host_twin.errors import InputError
from host_twin.loop import deployment
from host_twin.loop.collecting import Collector, Take, near_at
from host_twin.loop.truth import Truth
from host_twin.station import clips, sensors, upkeep
from host_twin.station.store import Db, now_ms

TICK_S = 0.25
HEARTBEAT_S = 2  # orders travel in replies, so the sensor must call often
OFFER_S = 10.0  # an order that is not taken up by then is withdrawn
PATIENCE_S = 600.0  # for the audio


@dataclass
class _Request:
    number: int
    take: Take  # as asked for
    begun_by: float | None = None


class Requester:
    """One recording at a time. A negative stands only if the truth stayed clear until it had surely ended."""

    def __init__(self, collector: Collector, truth: Truth) -> None:
        self._collector, self._truth, self._store = collector, truth, collector.store
        self._requests: list[_Request] = []
        self._free_at = self._negative_due = 0.0

    def run(self, seconds: float | None, say: Callable[[str], None]) -> None:
        """For that long, or until interrupted."""
        began, said = time.monotonic(), None
        with self._attending():
            while seconds is None or time.monotonic() - began < seconds:
                time.sleep(TICK_S)
                if (news := self.step(time.time())) != said:
                    say(said := news)

    def step(self, now: float) -> str:
        """Do what is due, and say how things stand."""
        sensor = _willing(self._store.db, self._collector.sensor)
        status = sensor["status"]
        self._requests = [request for request in self._requests if not self._settle(request, status, now)]
        if now - (sensor["seen_ms"] or 0) / 1000 > OFFER_S:
            return f"Waiting for {sensor['name']} to call. `station serve` must be running."
        if now >= self._free_at and all(request.begun_by for request in self._requests):
            self._ask(now)
        return "Collecting." if self._truth.is_watching(now) else "Waiting for the truth sensor."

    def _ask(self, now: float) -> None:
        rules, truth = self._collector.rules, self._truth
        if near_at(truth, now):
            take = Take(now, rules.positive_s, True)
        elif (
            now >= self._negative_due
            and truth.is_watching(now)
            and truth.saw_nothing(now, now + rules.negative_s)
        ):
            take = Take(now, rules.negative_s, False)
            self._negative_due = take.end + rules.pause_s
        else:
            return
        self._requests.append(request := _Request(1 + secrets.randbelow(2**32 - 1), take))
        self._order({"id": request.number, "seconds": take.seconds})

    def _order(self, record: object) -> None:
        with self._store.write() as db:
            sensors.set_orders(db, self._collector.sensor, record=record)

    def _settle(self, request: _Request, status: dict[str, Any], now: float) -> bool:
        """Whether the request is finished with."""
        take, truth = request.take, self._truth
        if request.begun_by is None:
            if status["recording"] == request.number or now > take.start + OFFER_S:
                request.begun_by, self._free_at = now, now + take.seconds - HEARTBEAT_S
                self._order(None)
            return False
        clip = self._store.db.execute(
            "SELECT id, time_ms FROM clips WHERE sensor = ? AND request = ?",
            (self._collector.sensor, request.number),
        ).fetchone()
        ended_by = request.begun_by + take.seconds
        if clip is None:
            if is_lost := now > ended_by + PATIENCE_S:
                self._collector.count(take, "lost")
            return is_lost
        if not take.positive and truth.is_watching(now) and not truth.watched.first(ended_by, now + 1):
            return False
        samples = clips.samples_of(self._store.db, clip["id"])
        if samples is not None and (take.positive or truth.is_clear(take.start, ended_by)):
            start = min(max(clip["time_ms"] / 1000, take.start), request.begun_by)  # its clock may be off
            self._collector.file(replace(take, start=start), samples, truth, clip["id"])
        else:
            with self._store.write() as db:
                upkeep.remove_audio(db, [clip["id"]])
            self._collector.count(take, "unknown")
        return True

    @contextmanager
    def _attending(self) -> Iterator[None]:
        sensor = self._collector.sensor
        with self._store.write() as db:
            usual_s = _willing(db, sensor)["status"].get("heartbeat_s")
            if hurries := not usual_s or usual_s > HEARTBEAT_S:
                _order_heartbeat(db, sensor, HEARTBEAT_S)
            deployment.enrol(db, sensor, self._collector.target)
        try:
            yield
        finally:
            with self._store.write() as db:
                sensors.set_orders(db, sensor, record=None)
                if hurries:
                    _order_heartbeat(db, sensor, usual_s)


def _willing(db: Db, number: int) -> dict[str, Any]:
    (sensor,) = sensors.health(db, now_ms(), sensor=number)
    if sensor["seen_ms"] and not sensor["status"]["allow_recording"]:
        raise InputError(f"{sensor['name']} refuses to record: over serial, `set allow_recording yes`")
    return sensor


def _order_heartbeat(db: Db, sensor: int, seconds: int | None) -> None:
    standing = sensors.orders(db, sensor).get("settings", {"revision": 0, "values": {}})
    status = sensors.health(db, now_ms(), sensor=sensor)[0]["status"]
    revision = 1 + max(standing["revision"], status.get("settings_revision", 0))
    values = standing["values"] | {"heartbeat_s": seconds}
    sensors.set_orders(db, sensor, settings={"revision": revision, "values": values})
