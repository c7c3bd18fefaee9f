"""A sound card as a sensor's microphone."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, Config, Event
from host_twin.binding.sensor import event_from_record
from host_twin.device.simulation.host import POLL_S, Host
from host_twin.errors import InputError, SettingError
from host_twin.recordings.convert import quantise

BLOCK_S = 0.1
QUEUE_S = 60
MAX_LOSS_SAMPLES = 2**32 - 1
FAREWELL_S = 3


def _sounddevice() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(f"{error}. On Debian or Raspberry Pi OS: sudo apt install libportaudio2") from None
    return sounddevice


def list_inputs() -> list[tuple[int, str]]:
    """The number and name of each sound input."""
    devices = _sounddevice().query_devices()
    return [(device["index"], device["name"]) for device in devices if device["max_input_channels"]]


class _Capture:
    """Carries blocks from the sound card's thread, each with the seconds that were lost before it."""

    def __init__(self, rate: float) -> None:
        self.blocks: Queue[tuple[float, NDArray[np.float32]]] = Queue(round(QUEUE_S / BLOCK_S))
        self._rate = rate
        self._lost_s = 0.0
        self._arrived = time.monotonic()

    def __call__(self, frames: NDArray[np.float32], count: int, _times: object, status: Any) -> None:
        before, self._arrived = self._arrived, time.monotonic()
        if status.input_overflow:  # the card does not say by how much
            self._lost_s += max(BLOCK_S, self._arrived - before - count / self._rate)
        try:
            self.blocks.put_nowait((self._lost_s, frames[:, 0].copy()))
            self._lost_s = 0.0
        except Full:
            self._lost_s += count / self._rate


def _open(device: str | None) -> tuple[Any, _Capture, str]:
    """Opens the input at its own rate, which is the only one that every card has."""
    sounddevice = _sounddevice()
    if not list_inputs():
        raise InputError("this computer has no sound input")
    try:
        found = sounddevice.query_devices(int(device) if device and device.isdecimal() else device, "input")
    except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
        raise SettingError(f"sound input {device or 'default'}: {error}; --list shows the inputs") from None
    rate = found["default_samplerate"]
    capture = _Capture(rate)
    try:
        stream = sounddevice.InputStream(
            rate, round(rate * BLOCK_S), found["index"], 1, "float32", latency="high", callback=capture
        )
    except sounddevice.PortAudioError as error:
        raise InputError(f"{found['name']}: {error}") from None
    return stream, capture, found["name"]


def _hear(host: Host, stream: Any, capture: _Capture, stop: threading.Event) -> None:
    resampler = soxr.ResampleStream(stream.samplerate, RATE_HZ, 1, "float32")
    while not stop.is_set() and (stream.active or not capture.blocks.empty()):
        with suppress(Empty):
            lost_s, block = capture.blocks.get(timeout=0.002 if host.has_news else POLL_S)
            if lost_s:
                host.sensor.lose(min(round(lost_s * RATE_HZ), MAX_LOSS_SAMPLES))
            host.sensor.capture_pdm(quantise(resampler.resample_chunk(block * np.float32(32768))))
        host.serve()


def listen(
    state: str | os.PathLike[str],
    stop: threading.Event,
    *,
    device: str | None = None,
    settings: Mapping[str, object] | None = None,
    config: Config | None = None,
    serial: bool = False,
    on_event: Callable[[Event], None] = lambda _: None,
    on_message: Callable[[str], None] = lambda _: None,
) -> None:
    """Run the sensor's C on a sound input, named by its number or part of its name, until `stop` is set.

    Raises `InputError` if the input goes away. The other arguments are `simulate`'s.
    """

    def on_record(record: dict[str, Any]) -> None:
        event = event_from_record(record)
        if record["ended"]:
            on_event(event)
        else:
            on_message(f"Hearing a {event.label}{' again' * event.repeat}.")

    stream, capture, name = _open(device)
    with Host(Path(state), "sound card", config or Config(), serial, on_record, on_message) as host:
        host.watched += ["microphone", "storage"]
        host.configure(settings or {})
        on_message(f"Listening to {name}. Ctrl-C stops.")
        try:
            with stream:
                _hear(host, stream, capture, stop)
        except _sounddevice().PortAudioError as error:
            raise InputError(f"{name}: {error}") from None
        finally:
            host.sensor.finish()
        if not host.deliver(FAREWELL_S):
            on_message(f"What was not delivered is kept in {state}, for the next run.")
    if not stop.is_set():
        raise InputError(f"{name}: the sound input went away")
