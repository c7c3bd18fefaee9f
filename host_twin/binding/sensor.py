"""The C sensor, from Python."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from host_twin.binding._core import ffi, lib
from host_twin.binding.config import Config
from host_twin.binding.core import EVIDENCE, FRAME_SAMPLES, HOP_SAMPLES
from host_twin.binding.event import Event
from host_twin.binding.sensor_port import Callbacks, Port
from host_twin.errors import SettingError


class Progress(NamedTuple):
    stream: int
    samples: int
    settled_samples: int
    delivered: bool


def frames_in(samples: int) -> int:
    """How many frames that many samples complete."""
    return max(0, (samples - FRAME_SAMPLES) // HOP_SAMPLES + 1)


def event_from_record(record: Mapping[str, Any]) -> Event:
    """An `event` record as `replay` would give it."""
    seconds = ("start_s", "end_s", "confirmed_s", "active_s")
    float32s = ("score", "sweep_score", "peak_margin_db", "laeq_db", "lamax_db")
    fields: dict[str, Any] = {name: record[name] for name in ("label", "clipped", "repeat")}
    fields |= {name: float(record[name]) for name in seconds}
    fields |= {name: float(np.float32(record[name])) for name in float32s}
    when = record["time_ms"] and datetime.fromtimestamp(record["time_ms"] / 1000, UTC).astimezone()
    return Event(**fields, time=when)


class Sensor:
    """A running sensor, for one thread.

    An exception in the port is a power cut: the port is not called again, and every call raises it.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._failure: BaseException | None = None
        self._memory = ffi.new("ss_memory *")
        self._c = ffi.cast("ss_sensor *", self._memory)
        self._callbacks = Callbacks(port, lambda: self.progress.samples)
        self._kept = {
            "device_id": ffi.new("char[]", port.device_id.encode()),
            "board": ffi.new("char[]", port.board.encode()),
            "firmware": ffi.new("char[]", port.firmware.encode()),
            "reset_reason": ffi.new("char[]", b"started"),
            "ring": ffi.new("int16_t[]", port.ring_samples),
        }
        for name, field in ffi.typeof("ss_port").fields:
            if field.type.kind == "function" and (method := getattr(self._callbacks, name, None)):
                nothing = {"void": None, "pointer": ffi.NULL}.get(field.type.result.kind, 0)
                self._kept[name] = ffi.callback(
                    field.type, partial(self._enter, method, nothing), onerror=self._fail
                )
        self._c_port = ffi.new("ss_port *", self._kept)
        self._c_port.ring_samples, self._c_port.spare_lines = port.ring_samples, port.spare_lines
        self._c_port.spool_bytes, self._c_port.max_retry_ms = port.spool_bytes, port.max_retry_ms
        if port.model:
            self._model = np.frombuffer(port.model.chip_bytes, np.uint8).copy()  # NumPy aligns it
            self._c_port.builtin_model = ffi.from_buffer(self._model)
            self._c_port.builtin_model_size = len(self._model)
        self._c = self._checked(lib.ss_start(self._memory, self._c_port))

    def _enter(self, method: Callable[..., Any], nothing: Any, _context: Any, *arguments: Any) -> Any:
        return nothing if self._failure else method(*arguments)

    def _fail(self, _type: object, failure: BaseException, _traceback: object) -> None:
        self._failure = failure

    def _checked(self, result: Any) -> Any:
        if self._failure:
            raise self._failure
        return result

    def _take(self, function: Any, ctype: str, values: NDArray[Any], *rest: Any) -> None:
        if values.dtype != np.dtype(ctype) or values.ndim != 1:
            raise TypeError(f"the samples must be a one-dimensional array of {ctype}")
        source = ffi.from_buffer(f"{ctype}_t[]", np.ascontiguousarray(values))
        self._checked(function(self._c, source, len(values), *rest))

    def feed(self, samples: NDArray[np.int16]) -> None:
        self._take(lib.ss_feed, "int16", samples)

    def feed_analysed(self, samples: NDArray[np.int16], config: Config, evidence: NDArray[np.void]) -> None:
        """In place of `feed`, for a whole stream that an `Analyser` with `config` has had."""
        fed = self.progress.samples
        if evidence.dtype != EVIDENCE or evidence.shape != (frames_in(fed + len(samples)) - frames_in(fed),):
            raise TypeError("the evidence must be that of these samples")
        frames = ffi.from_buffer("sd_evidence[]", np.ascontiguousarray(evidence))
        self._take(lib.ss_feed_analysed, "int16", samples, config.c, frames)

    def capture_pdm(self, samples: NDArray[np.int16]) -> None:
        self._take(lib.ss_capture_pdm, "int16", samples)

    def capture_i2s(self, words: NDArray[np.int32]) -> None:
        self._take(lib.ss_capture_i2s, "int32", words)

    def lose(self, count: int) -> None:
        self._checked(lib.ss_lose(self._c, count))

    def serial(self, data: bytes) -> None:
        self._checked(lib.ss_serial(self._c, data, len(data)))

    def poll(self) -> bool:
        return bool(self._checked(lib.ss_poll(self._c)))

    def finish(self) -> None:
        self._checked(lib.ss_finish(self._c))

    def resume(self, stream: int, settled_samples: int) -> None:
        self._checked(lib.ss_resume(self._c, stream, settled_samples))

    @property
    def progress(self) -> Progress:
        progress = ffi.new("ss_progress *")
        lib.ss_get_progress(self._c, progress)
        return Progress(*(getattr(progress, name) for name in Progress._fields))

    def command(self, line: str) -> dict[str, Any]:
        """The reply to a serial command, unseen on the serial line. A refusal is a `SettingError`."""
        lines: list[bytes] = []
        self._callbacks.write_line = lines.append
        try:
            self.serial(line.encode() + b"\n")
        finally:
            self._callbacks.write_line = self._port.serial_write
        for other in lines[:-1]:
            self._port.serial_write(other)
        reply: dict[str, Any] = json.loads(lines[-1])
        if not reply["ok"]:
            raise SettingError(reply["error"])
        return reply

    def set(self, values: Mapping[str, object]) -> None:
        """Store all these settings or none. None restores a default."""
        self.command(f"set {json.dumps(dict(values))}")

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.command("settings")["settings"])

    @property
    def status(self) -> dict[str, Any]:
        return dict(self.command("status")["status"])
