"""The C sensor, from Python. `Port` is siren_sensor.h's `ss_port` in Python's terms."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from host_twin.binding._core import ffi, lib
from host_twin.binding.model import Model
from host_twin.errors import SettingError

HTTP_UNREACHABLE: int = lib.SS_HTTP_UNREACHABLE
HTTP_CERTIFICATE: int = lib.SS_HTTP_CERTIFICATE
MAX_LINE_BYTES: int = lib.SS_MAX_LINE_BYTES
MIN_RING_SAMPLES: int = lib.SS_MIN_RING_SAMPLES
FULL_RING_SAMPLES: int = lib.SS_FULL_RING_SAMPLES


class BrokerState(IntEnum):
    JOINING = lib.SS_BROKER_JOINING
    UNREACHABLE = lib.SS_BROKER_UNREACHABLE
    WRONG_PASSWORD = lib.SS_BROKER_WRONG_PASSWORD
    UP = lib.SS_BROKER_UP


class Request(NamedTuple):
    method: str
    url: str
    token: str
    content_type: str
    body: bytes
    reply_capacity: int


class Progress(NamedTuple):
    stream: int
    samples: int
    settled_samples: int
    delivered: bool


class Clock(Protocol):
    def uptime_ms(self) -> int: ...
    def unix_ms(self, samples: int) -> int: ...
    def utc_offset_s(self, zone: str, unix_s: int) -> int: ...


class Storage(Protocol):
    def save(self, name: str, data: bytes) -> bool: ...
    def load(self, name: str) -> bytes: ...
    def append(self, name: str, data: bytes, durable: bool) -> bool: ...
    def read(self, name: str, offset: int, size: int) -> bytes | None: ...
    def size(self, name: str) -> int: ...
    def remove(self, name: str) -> None: ...
    def names(self) -> Iterable[str]: ...
    def write_model(self, slot: int, offset: int, data: bytes) -> bool: ...
    def read_model(self, slot: int) -> bytes: ...


class Http(Protocol):
    def begin(self, request: Request) -> None: ...
    def result(self) -> tuple[int, bytes] | None: ...


class Mqtt(Protocol):
    state: BrokerState
    session: int
    acked: int

    def connect(self, connections: Mapping[str, str]) -> None: ...
    def publish(self, topic: str, payload: bytes, retain: bool) -> int: ...


@dataclass(frozen=True, kw_only=True)
class Port:
    device_id: str
    board: str
    firmware: str
    model: Model | None
    spool_bytes: int
    max_retry_ms: int
    clock: Clock
    storage: Storage
    http: Http
    mqtt: Mqtt
    random: Callable[[], int]
    serial_write: Callable[[bytes], None]
    announce: Callable[[dict[str, Any]], None]
    select_slot: Callable[[bool], None] | None = None
    ring_samples: int = FULL_RING_SAMPLES


def _text(characters: Any) -> str:
    return str(ffi.string(characters), "utf-8")


def _bytes(pointer: Any, size: int) -> bytes:
    return bytes(ffi.buffer(pointer, size))


def _give(pointer: Any, data: bytes) -> int:
    ffi.memmove(pointer, data, len(data))
    return len(data)


class _Callbacks:
    """A method for each function of `ss_port`, without its context."""

    def __init__(self, port: Port, samples: Callable[[], int]) -> None:
        self._port, self._storage, self._samples = port, port.storage, samples
        self._reply, self._unread = ffi.NULL, False
        self._slots = [ffi.new("uint32_t[]", lib.SD_MAX_MODEL_BYTES // 4) for _ in range(lib.SS_MODEL_SLOTS)]
        for slot, memory in enumerate(self._slots):
            _give(memory, port.storage.read_model(slot)[: lib.SD_MAX_MODEL_BYTES])
        self.uptime_ms, self.random, self.select_slot = port.clock.uptime_ms, port.random, port.select_slot
        self.write_line = port.serial_write

    def unix_ms(self) -> int:
        return self._port.clock.unix_ms(self._samples())

    def utc_offset_s(self, zone: Any, unix_s: int) -> int:
        return self._port.clock.utc_offset_s(_text(zone), unix_s)

    def save(self, name: Any, data: Any, size: int) -> bool:
        return self._storage.save(_text(name), _bytes(data, size))

    def load(self, name: Any, data: Any, capacity: int) -> int:
        return _give(data, self._storage.load(_text(name))[:capacity])

    def append(self, name: Any, data: Any, size: int, durable: bool) -> bool:
        return self._storage.append(_text(name), _bytes(data, size), durable)

    def read(self, name: Any, offset: int, data: Any, size: int) -> int:
        found = self._storage.read(_text(name), offset, size)
        return -1 if found is None else _give(data, found[:size])

    def size(self, name: Any) -> int:
        return self._storage.size(_text(name))

    def remove(self, name: Any) -> None:
        self._storage.remove(_text(name))

    def list(self, visit: Any, visitor: Any) -> None:
        for name in self._storage.names():
            visit(visitor, name.encode(), self._storage.size(name))

    def model_write(self, slot: int, offset: int, data: Any, size: int) -> bool:
        ffi.buffer(self._slots[slot])[offset : offset + size] = _bytes(data, size)
        return self._storage.write_model(slot, offset, _bytes(data, size))

    def model_map(self, slot: int) -> Any:
        return self._slots[slot]

    def connect(self, connections: Any) -> None:
        self._port.mqtt.connect({name: _text(getattr(connections, name)) for name in dir(connections)})

    def vitals(self, vitals: Any) -> None:
        mqtt = self._port.mqtt
        vitals.network = lib.SS_NETWORK_UP
        vitals.broker, vitals.mqtt_session, vitals.mqtt_acked = mqtt.state, mqtt.session, mqtt.acked

    def http_begin(self, request: Any) -> None:
        size, self._reply = request.body_size, request.reply
        body = (
            self._storage.read(_text(request.file), 0, size) if request.file else _bytes(request.body, size)
        )
        texts = map(_text, (request.method, request.url, request.token, request.content_type))
        method, url, token, content_type = texts
        self._unread = body is None
        if body is not None:
            self._port.http.begin(Request(method, url, token, content_type, body, request.reply_capacity))

    def http_result(self, reply_size: Any) -> int:
        result = (HTTP_UNREACHABLE, b"") if self._unread else self._port.http.result()
        if result is None:
            return int(lib.SS_HTTP_PENDING)
        reply_size[0] = _give(self._reply, result[1][: lib.SS_MAX_DATA_BYTES])
        return result[0]

    def mqtt_publish(self, topic: Any, payload: Any, size: int, retain: bool) -> int:
        return self._port.mqtt.publish(_text(topic), _bytes(payload, size), retain)

    def serial_write(self, line: Any, size: int) -> None:
        self.write_line(_bytes(line, size))

    def announce(self, record: Any, size: int) -> None:
        self._port.announce(json.loads(_bytes(record, size)))


class Sensor:
    """A running sensor, for one thread.

    An exception in the port is a power cut: the port is not called again, and every call raises it.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._failure: BaseException | None = None
        self._memory = ffi.new("ss_memory *")
        self._c = ffi.cast("ss_sensor *", self._memory)
        self._callbacks = _Callbacks(port, lambda: self.progress.samples)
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
        self._c_port.ring_samples = port.ring_samples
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

    def _take(self, function: Any, ctype: str, values: NDArray[Any]) -> None:
        if values.dtype != np.dtype(ctype) or values.ndim != 1:
            raise TypeError(f"the samples must be a one-dimensional array of {ctype}")
        self._checked(
            function(self._c, ffi.from_buffer(f"{ctype}_t[]", np.ascontiguousarray(values)), len(values))
        )

    def feed(self, samples: NDArray[np.int16]) -> None:
        self._take(lib.ss_feed, "int16", samples)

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
        lib.ss_resume(self._c, stream, settled_samples)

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
    def status(self) -> dict[str, Any]:
        return dict(self.command("status")["status"])
