"""Timed events from a camera, a schedule or a dispatch log, in a table or over MQTT."""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from host_twin.errors import InputError, SettingError
from host_twin.evaluation.manifest import Target, some_of
from host_twin.evaluation.timed import is_positive
from host_twin.loop.truth import Feed, Span, Truth
from host_twin.recordings.clock import UnclearTimeError, fix_offset
from host_twin.recordings.dates import DateReader
from host_twin.recordings.formats import without_password
from host_twin.recordings.tables import Row, read_table

USUAL_S = 10.0  # the length of an event that gives none
SHORTEST_S, LONGEST_S = 2.0, 86_400.0
LOG_SILENCE_S = 86_400.0
MQTT_SILENCE_S = 120.0
LONGEST_MESSAGE = 1 << 16
UNIX_SECONDS = (6e8, 7e9)  # 1989 to 2191
ALIVE = "alive"

_ALIASES = {
    **dict.fromkeys(("time", "timestamp", "start_time", "begin", "start_s", "onset"), "start"),
    **dict.fromkeys(("end_time", "stop", "end_s", "offset"), "end"),
    **dict.fromkeys(("duration", "seconds"), "duration_s"),
    **dict.fromkeys(("class", "type", "event", "event_label"), "label"),
}
_HAS_TIME = re.compile(r"\d:\d|\d{4}-?\d\d-?\d\d[T ]\d")


@dataclass(frozen=True)
class Watch:
    """An event has no label, or one that is `wanted` as in `evaluate`. Negatives keep `margin_s` away."""

    wanted: Target | str
    zone: tzinfo
    margin_s: float = 30.0
    dates: DateReader = field(default_factory=DateReader)

    def wants(self, label: str) -> bool:
        return not label.strip() or is_positive(label, self.wanted)

    def mark(self, truth: Truth, start: float, end: float) -> None:
        if not 0 <= end - start <= LONGEST_S:
            raise ValueError("an event must end after it starts, and within a day")
        truth.near.add(start, max(end, start + SHORTEST_S) if end > start else start + USUAL_S)
        truth.around.add(start - self.margin_s, max(end, start + USUAL_S) + self.margin_s)

    def clock_time(self, text: str) -> float:
        try:
            moment = self.dates.read(text if _HAS_TIME.search(text) else "")
        except ValueError:
            raise ValueError(
                f"cannot read the time {text!r}: write it like 2026-05-17T21:30:00+02:00"
            ) from None
        try:
            return fix_offset(moment, self.zone).timestamp()
        except UnclearTimeError:
            raise ValueError(f"daylight-saving time repeats or skips {text}: add its offset") from None


def read_log(path: Path, watch: Watch, recording: Span | None = None) -> Truth:
    """A log watches from its first row to its last; or all of `recording`, if it counts from its start."""
    truth, times, labels = Truth(LOG_SILENCE_S), [], set()
    rows = list(read_table(path, ["start"], aliases=_ALIASES, headerless=["start", "end", "label"]))
    dates = DateReader(row.text("date") or row.text("start") for row in rows if ":" in row.text("start"))
    watch = replace(watch, dates=dates)
    for row in rows:
        if row.text("start") == "\\":  # Audacity's frequency ranges
            continue
        try:
            start = _time_in(row, "start", watch, truth, recording)
            end = start + row.number("duration_s", 0.0)
            if row.text("end"):
                end = _time_in(row, "end", watch, truth, recording)
            if watch.wants(row.text("label")):
                watch.mark(truth, start, end)
        except InputError:
            raise
        except ValueError as error:  # skipping it would turn an event into a negative
            raise row.error(str(error)) from None
        times += [start, end]
        labels.add(row.text("label").casefold())
    if not truth.near.extent() and (others := sorted(labels - {ALIVE})):
        raise InputError(
            f"{path}: no event has the label that is wanted; choose among {some_of(others)} with --match"
        )
    for moment in sorted(times):
        truth.note_alive(moment)
    return truth


def _time_in(row: Row, column: str, watch: Watch, truth: Truth, recording: Span | None) -> float:
    if not re.fullmatch(r"[\d.,\s]+", row.text(column)):
        is_time_of_day = "date" in row and ":" in row.text(column)[1:3]
        return watch.clock_time(f"{row.text('date')} " * is_time_of_day + row.text(column))
    seconds = row.number(column)
    if UNIX_SECONDS[0] <= seconds <= UNIX_SECONDS[1]:
        return seconds
    if not recording or (column == "start" and recording[0] + seconds > recording[1]):
        raise ValueError(f"{seconds:g} is neither a Unix time in seconds nor inside one given recording")
    if any(name in row for name in ("file", "filename", "path")):
        raise ValueError("seconds must count into the one recording given, so leave out the column of files")
    truth.watched.add(*recording)
    return recording[0] + seconds


class Schedule:
    """A table of what is to come."""

    def __init__(self, path: Path, watch: Watch) -> None:
        self.name, self.truth = str(path), read_log(path, watch)

    def listen(self, stop: threading.Event, connected: Callable[[], None]) -> None:
        stop.wait()


class MqttFeed:
    """A broker that answers says nothing about the camera behind it, so only messages are signs of life."""

    def __init__(self, source: str, watch: Watch) -> None:
        self.name = without_password(source)
        self.truth = Truth(MQTT_SILENCE_S, watch.margin_s, watch.margin_s)
        self._watch = watch
        try:
            self._url = url = urlsplit(source, allow_fragments=False)
            self._port = url.port or (8883 if url.scheme == "mqtts" else 1883)
        except ValueError as error:
            raise SettingError(f"{self.name}: {error}") from None
        self._topic = unquote(url.path[1:])
        if not (url.hostname and re.fullmatch(r"(([^+#/]*|\+)/)*([^+#/]+|[+#])", self._topic)):
            raise SettingError(f"{self.name}: write mqtt://HOST:PORT/TOPIC")
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        self._client = Client(CallbackAPIVersion.VERSION2)
        if url.username:
            password = os.environ.get("SIREN_TWIN_MQTT_PASSWORD", unquote(url.password or ""))
            self._client.username_pw_set(unquote(url.username), password)
        if url.scheme == "mqtts":
            self._client.tls_set()

    def listen(self, stop: threading.Event, connected: Callable[[], None]) -> None:
        def on_connect(_client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
            if reason.is_failure:
                raise ConnectionError(f"the broker refused: {reason}")
            client.subscribe(self._topic, qos=1)
            connected()

        def on_message(_client: Any, _data: Any, message: Any) -> None:
            if not message.retain:  # a retained one is old news
                self.take(message.payload, time.time())

        client = self._client
        client.on_connect, client.on_message = on_connect, on_message
        client.connect(self._url.hostname or "", self._port, keepalive=15)
        try:
            while not stop.is_set():
                if client.loop(0.5):
                    raise ConnectionError("the connection to the broker was lost")
        finally:
            client.disconnect()
            self.truth.note_lost()

    def take(self, payload: bytes, arrival: float) -> None:
        try:
            fields = {_ALIASES.get(key, key): it for key, it in json.loads(payload[:LONGEST_MESSAGE]).items()}
            if self._watch.wants(fields.get("label", "")):
                start = self._time(fields, "start", arrival)
                end = self._time(fields, "end", start + float(fields.get("duration_s", 0)))
                self._watch.mark(self.truth, start, end)
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            self.truth.malformed += 1
            margin_s = self._watch.margin_s
            self.truth.around.add(
                arrival - margin_s, arrival + USUAL_S + margin_s
            )  # it may have been an event
        else:
            self.truth.note_alive(arrival)

    def _time(self, fields: Mapping[str, Any], name: str, default: float) -> float:
        if (value := fields.get(name)) is None:
            return default
        if isinstance(value, str):
            return self._watch.clock_time(value)
        if not UNIX_SECONDS[0] <= value <= UNIX_SECONDS[1]:
            raise ValueError(value)
        return float(value)


def feed(source: str, watch: Watch) -> Feed:
    """From `mqtt://HOST[:PORT]/TOPIC`, or a table's path."""
    is_mqtt = source.startswith(("mqtt://", "mqtts://"))
    return MqttFeed(source, watch) if is_mqtt else Schedule(Path(source), watch)
