"""Plays a recording to a sensor, and remembers how far it got."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, Config, Event
from host_twin.device.simulation.host import Host, event_from_record
from host_twin.errors import InputError, SettingError
from host_twin.recordings import Recording, open_recording

BOOKMARK_VERSION = 1
PACED_SAMPLES = 1024

Samples = NDArray[np.int16]


@dataclass(frozen=True)
class Outcome:
    events: list[Event]
    """Those that ended in this run, `other` included."""
    resumed_s: float
    """How much of the recording an earlier run had covered."""
    problem: str | None


@dataclass(frozen=True)
class Bookmark:
    stream: int
    start_ms: int
    settled_samples: int = 0
    finished: bool = False
    problem: str | None = None
    version: int = BOOKMARK_VERSION


def _bookmark_name(path: str) -> str:
    """By content, so that a recording is known again after it is moved or copied."""
    with Path(path).open("rb") as file:
        return f"played-{hashlib.file_digest(file, 'sha256').hexdigest()[:24]}"


def _load_bookmark(host: Host, name: str) -> Bookmark | None:
    if not (data := host.folder.load(name)):
        return None
    try:
        fields = json.loads(data)
        if fields["version"] <= BOOKMARK_VERSION:
            return Bookmark(**fields)
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"{host.folder.path}: {name} is damaged; delete it to play the file afresh"
        ) from None
    raise InputError(f"{host.folder.path}: a later version of siren-twin wrote this folder")


def _save_bookmark(host: Host, name: str, bookmark: Bookmark) -> None:
    host.check_storage()  # never pass over what could not be spooled
    host.folder.save(name, json.dumps(asdict(bookmark)).encode())
    host.check_storage()


def _paced(host: Host, blocks: Iterable[Samples], speed: float | None) -> Iterator[Samples]:
    """What an earlier run covered goes at full speed."""
    progress = host.sensor.progress
    due, ahead = time.monotonic(), progress.settled_samples - progress.samples
    for block in blocks:
        if speed is None:
            yield block
            continue
        step = PACED_SAMPLES * max(1, round(speed))
        for piece in (block[at : at + step] for at in range(0, len(block), step)):
            ahead -= len(piece)
            due = time.monotonic() if ahead >= 0 else due + len(piece) / RATE_HZ / speed
            while (left := due - time.monotonic()) > 0:
                host.wait(left)
                host.serve()
            yield piece


def _start_ms(recording: Recording, speed: float | None) -> int:
    """A recording without a time of its own is taken to end when its playing does."""
    if recording.start:
        return round(recording.start.timestamp() * 1000)
    lead_s = (recording.seconds or 0) * (1 - 1 / speed if speed else 1)
    return round((time.time() - lead_s) * 1000)


def _play_file(host: Host, recording: Recording, speed: float | None) -> Bookmark | None:
    """Returns how far an earlier run had got."""
    name = _bookmark_name(recording.path)
    if recording.start:
        name += f"-{_start_ms(recording, speed)}"
    earlier = _load_bookmark(host, name)
    bookmark = earlier or Bookmark(host.sensor.progress.stream, _start_ms(recording, speed))
    if not bookmark.finished:
        host.clock.start_ms = bookmark.start_ms
        host.sensor.resume(bookmark.stream, bookmark.settled_samples)
        _save_bookmark(host, name, bookmark)
        for block in _paced(host, recording.blocks(), speed):
            host.sensor.feed(block)
            progress = host.sensor.progress
            if host.folder.changed and progress.settled_samples == progress.samples:
                host.folder.changed = False
                _save_bookmark(host, name, replace(bookmark, settled_samples=progress.samples))
            host.serve()
        host.sensor.finish()
        bookmark = replace(bookmark, settled_samples=host.sensor.progress.samples, finished=True)
        _save_bookmark(host, name, replace(bookmark, problem=recording.problem))
    return earlier


def _repeated(recording: Recording) -> Iterator[Samples]:
    yield from recording.blocks()
    while recording.seconds:
        with open_recording(recording.path) as again:
            yield from again.blocks()


def _play_live(host: Host, recording: Recording, speed: float | None, loop: bool) -> None:
    """Like a board, this begins a new stream each time."""
    if recording.start or (speed != 1 and not recording.live):
        host.clock.start_ms = _start_ms(recording, speed)
    for block in _paced(host, _repeated(recording) if loop else recording.blocks(), speed):
        host.sensor.feed(block)
        host.serve()
    while host.terminal:
        host.wait()
        host.serve()
    host.sensor.finish()
    host.check_storage()


def simulate(
    path: str | os.PathLike[str],
    state: str | os.PathLike[str],
    *,
    settings: Mapping[str, object] | None = None,
    config: Config | None = None,
    start: datetime | None = None,
    recorder_tz: tzinfo | None = None,
    speed: float | None = None,
    serial: bool = False,
    loop: bool = False,
    on_event: Callable[[Event], None] = lambda _: None,
    on_message: Callable[[str], None] = lambda _: None,
) -> Outcome:
    """Run the sensor's C on a recording, and return once everything is delivered.

        simulate("day.wav", "sensor", settings={"station": "http://127.0.0.1:8000", "token": token})

    `settings` are the sensor's (docs/protocol.md), and stay in the folder `state`. So does how far each
    recording was played: the same one goes on from there. `speed` is a multiple of real time; None is as fast
    as possible. With `serial` (a port at `state`/serial) or `loop`, it runs until interrupted, by default in
    real time.
    """
    events: list[Event] = []
    speed = speed or (1 if serial or loop else None)

    def on_record(record: dict[str, Any]) -> None:
        if record["ended"]:
            event = replace(event_from_record(record), file=os.fspath(path))
            if event.time and recording.start:
                event = replace(event, time=event.time.astimezone(recording.start.tzinfo))
            if not loop:
                events.append(event)
            on_event(event)

    with open_recording(path, start=start, recorder_tz=recorder_tz) as recording:
        if loop and recording.live:
            raise SettingError("--loop needs a file, not a pipe or a stream")
        with Host(
            Path(state),
            "simulated",
            config or Config(),
            serial=serial,
            on_record=on_record,
            on_message=on_message,
        ) as host:
            host.configure(settings or {}, recording.gain_db)
            lost = host.sensor.status["lost"]
            earlier = None
            if host.terminal:
                on_message(f"The serial port is {host.terminal.link}")
            if serial or loop or not Path(path).is_file():
                _play_live(host, recording, speed, loop)
            else:
                earlier = _play_file(host, recording, speed)
            host.deliver()
            records_lost = host.sensor.status["lost"]["records"] - lost["records"]
    overflow = f"{state}: the spool was full, and {records_lost} records were lost" if records_lost else None
    resumed_s = earlier.settled_samples / RATE_HZ if earlier else 0.0
    return Outcome(events, resumed_s, recording.problem or (earlier.problem if earlier else None) or overflow)
