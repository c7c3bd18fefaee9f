"""Plays a recording to a sensor."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, Config, Event
from host_twin.binding.sensor import event_from_record
from host_twin.device.simulation.bookmark import Bookmark, find_bookmark
from host_twin.device.simulation.host import Host
from host_twin.errors import InputError, SettingError
from host_twin.recordings import Recording, open_recording
from host_twin.recordings.formats import without_password
from host_twin.replaying.reading import SHARED_BLOCK_SAMPLES, analyse_blocks, block_samples
from host_twin.replaying.scanning import default_jobs

BOOKMARK_EVERY_S = 0.5  # at full speed
PACED_SAMPLES = 1024

Samples = NDArray[np.int16]


@dataclass(frozen=True)
class Outcome:
    events: list[Event]
    """Those that ended in this run, `other` included."""
    resumed_s: float
    """How much of the recording an earlier run had covered."""
    problem: str | None


def _paced(host: Host, blocks: Iterable[Samples], speed: float) -> Iterator[Samples]:
    """What an earlier run covered goes at full speed."""
    due, ahead = time.monotonic(), host.sensor.progress.settled_samples
    step = PACED_SAMPLES * max(1, round(speed))
    for piece in (block[at : at + step] for block in blocks for at in range(0, len(block), step)):
        ahead -= len(piece)
        due = time.monotonic() if ahead >= 0 else due + len(piece) / RATE_HZ / speed
        while (left := due - time.monotonic()) > 0:
            host.wait(left)
            host.serve()
        yield piece


def _feed(host: Host, recording: Recording, speed: float | None, loop: bool = False) -> Iterator[None]:
    """Pauses after each piece of audio. At full speed, threads analyse it as they do for `replay`."""
    if speed:
        for piece in _paced(host, _repeated(recording) if loop else recording.blocks(), speed):
            host.sensor.feed(piece)
            yield
        return
    short = recording.live or (recording.seconds or math.inf) * RATE_HZ <= SHARED_BLOCK_SAMPLES
    config, threads = host.config, 1 if short else default_jobs()
    for analysed in analyse_blocks(recording.blocks(block_samples(threads)), config, threads):
        host.sensor.feed_analysed(analysed.samples, config, analysed.evidence)
        yield


def _repeated(recording: Recording) -> Iterator[Samples]:
    yield from recording.blocks()
    while recording.seconds:
        with open_recording(recording.path) as again:
            yield from again.blocks()


def _start_ms(recording: Recording, speed: float | None) -> int:
    """A recording without a time of its own is taken to end when its playing does."""
    if recording.start:
        return round(recording.start.timestamp() * 1000)
    lead_s = (recording.seconds or 0) * (1 - 1 / speed if speed else 1)
    return round((time.time() - lead_s) * 1000)


def _play_file(
    host: Host, recording: Recording, speed: float | None, tell: Callable[[], None]
) -> Bookmark | None:
    """Returns how far an earlier run had got. It tells of events once no later run will hear them again."""
    folder, sensor, start_ms = host.folder, host.sensor, _start_ms(recording, speed)
    name, earlier = find_bookmark(folder, Path(recording.path), start_ms if recording.start else None)
    bookmark = earlier or Bookmark(sensor.progress.stream, start_ms)
    host.clock.start_ms = None if bookmark.finished else bookmark.start_ms
    if bookmark.finished:
        return earlier
    sensor.resume(bookmark.stream, bookmark.settled_samples)
    bookmark.save(folder, name)
    folder.batching = not speed
    saved_at = time.monotonic()
    for _ in _feed(host, recording, speed):
        progress = sensor.progress
        due = folder.changed and (speed or time.monotonic() - saved_at >= BOOKMARK_EVERY_S)
        if due and progress.settled_samples == progress.samples:
            replace(bookmark, settled_samples=progress.samples).save(folder, name)
            saved_at = time.monotonic()
            tell()
        host.serve()
    sensor.finish()
    ended = replace(
        bookmark, settled_samples=sensor.progress.samples, finished=True, problem=recording.problem
    )
    ended.save(folder, name)
    folder.batching = False
    return earlier


def _play_live(
    host: Host, recording: Recording, speed: float | None, loop: bool, tell: Callable[[], None]
) -> None:
    """Like a board, this begins a new stream each time."""
    own_time = recording.start or (speed != 1 and not recording.live)
    host.clock.start_ms = _start_ms(recording, speed) if own_time else None
    if recording.seconds and not (loop or host.terminal):  # a file in a pipe follows no earlier run's siren
        host.sensor.resume(host.sensor.progress.stream, 0)
    for _ in _feed(host, recording, speed, loop):
        host.serve()
        tell()
    while host.terminal:
        host.wait()
        host.serve()
        tell()
    host.sensor.finish()


def _event_in(recording: Recording, record: dict[str, Any]) -> Event:
    event = event_from_record(record)
    when = event.time.astimezone(recording.start.tzinfo) if event.time and recording.start else event.time
    return replace(event, file=without_password(recording.path), time=when)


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
    if Path(path).is_dir():
        raise InputError(f"{path}: a sensor hears one recording; `replay` and `station import` take folders")
    events: list[Event] = []
    untold: list[dict[str, Any]] = []
    speed = speed or (1 if serial or loop else None)

    def tell() -> None:
        for event in (_event_in(recording, record) for record in untold if record["ended"]):
            if not loop:
                events.append(event)
            on_event(event)
        untold.clear()

    with ExitStack() as stack:
        recording = stack.enter_context(open_recording(path, start=start, recorder_tz=recorder_tz))
        if loop and recording.live:
            raise SettingError("--loop needs a file, not a pipe or a stream")
        host = Host(Path(state), "simulated", config or Config(), serial, untold.append, on_message)
        stack.enter_context(host)
        host.clock.start_ms = 0  # not set yet, or today's date would end the count of the recording's day
        host.configure(settings or {}, recording.gain_db)
        lost_before, earlier = host.sensor.status["lost"]["records"], None
        if serial or loop or not Path(path).is_file():
            _play_live(host, recording, speed, loop, tell)
        else:
            earlier = _play_file(host, recording, speed, tell)
        tell()
        host.folder.check()
        host.deliver()
        lost = host.sensor.status["lost"]["records"] - lost_before
    overflow = f"{state}: the spool was full, and {lost} records were lost" if lost else None
    resumed_s = earlier.settled_samples / RATE_HZ if earlier else 0.0
    return Outcome(events, resumed_s, recording.problem or (earlier.problem if earlier else None) or overflow)
