"""What the C sensor needs from its board: siren_sensor.h's `ss_port` in Python's terms."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from host_twin.binding._core import ffi, lib
from host_twin.binding.model import Model

HTTP_UNREACHABLE: int = lib.SS_HTTP_UNREACHABLE
HTTP_CERTIFICATE: int = lib.SS_HTTP_CERTIFICATE
PROTOCOL_VERSION: int = lib.SS_PROTOCOL_VERSION
MAX_DATA_BYTES: int = lib.SS_MAX_DATA_BYTES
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
    spare_lines: int = 0


def _text(characters: Any) -> str:
    return str(ffi.string(characters), "utf-8")


def _bytes(pointer: Any, size: int) -> bytes:
    return bytes(ffi.buffer(pointer, size))


def _give(pointer: Any, data: bytes) -> int:
    ffi.memmove(pointer, data, len(data))
    return len(data)


class Callbacks:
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
        method, url, token, content_type = (_text(getattr(request, name)) for name in Request._fields[:4])
        self._unread = body is None
        if body is not None:
            self._port.http.begin(Request(method, url, token, content_type, body, request.reply_capacity))

    def http_result(self, reply_size: Any) -> int:
        result = (HTTP_UNREACHABLE, b"") if self._unread else self._port.http.result()
        if result is None:
            return int(lib.SS_HTTP_PENDING)
        reply_size[0] = _give(self._reply, result[1][:MAX_DATA_BYTES])
        return result[0]

    def mqtt_publish(self, topic: Any, payload: Any, size: int, retain: bool) -> int:
        return self._port.mqtt.publish(_text(topic), _bytes(payload, size), retain)

    def serial_write(self, line: Any, size: int) -> None:
        self.write_line(_bytes(line, size))

    def announce(self, record: Any, size: int) -> None:
        self._port.announce(json.loads(_bytes(record, size)))
