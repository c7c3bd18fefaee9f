"""A sensor on the bench: flash that can lose power, a clock to set, and a station that keeps score."""

import json
import random
import zlib
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qs, urlsplit

import numpy as np

from host_twin.binding import Analyser, Config, Detector, default_model
from host_twin.binding.sensor import Sensor
from host_twin.binding.sensor_port import FULL_RING_SAMPLES, HTTP_UNREACHABLE, BrokerState, Port
from host_twin.device.simulation.clock import HostClock
from host_twin.synthesis import RATE, Sound, render

NOON_MS = 1_798_977_600_000
STATION = {"station": "http://station.test", "token": "secret-token"}
OK = b'{"ok":true}'


@cache
def siren():
    """30 s, with a siren from 8 to 20."""
    return render([Sound("wail", 8, 12, 25)], 30, seed=1)


@cache
def street():
    """100 s: a siren, a lorry, and a repeat."""
    sounds = [Sound("wail", 10, 14, 25), Sound("lorry", 40, 12, 22), Sound("wail", 70, 14, 25)]
    return render(sounds, 100, seed=1)


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 100, round(seconds * RATE)).astype(np.int16)


def detect(samples, **options):
    detector = Detector(**options)
    return detector.push(samples) + detector.flush()


class PowerCutError(Exception):
    pass


class Flash:
    """With `cut_at`, power fails in that write, and leaves a random part of whatever was not durable."""

    def __init__(self, cut_at=None):
        self.blobs, self.files, self.slots, self.safe = {}, {}, {}, {}
        self.cut_at, self.writes, self.broken = cut_at, 0, False
        self.durable_records = []

    def _write(self, change):
        self.writes += 1
        if self.writes != self.cut_at:
            change()
            return
        chance = random.Random(self.writes)
        if chance.random() < 0.7:
            change()
        for name, data in self.files.items():
            del data[chance.randint(self.safe.get(name, 0), len(data)) :]
            self.safe[name] = len(data)
        raise PowerCutError

    def save(self, name, data):
        if not self.broken:
            self._write(lambda: self.blobs.update({name: data}))
        return not self.broken

    def load(self, name):
        return self.blobs.get(name, b"")

    def append(self, name, data, durable):
        self._write(
            lambda: self.files.setdefault(name, bytearray()).extend(data[:20] if self.broken else data)
        )
        if durable and not self.broken:
            self.safe[name] = len(self.files[name])
            if name.startswith("e"):
                self.durable_records.append(json.loads(data[data.index(b"{") :]))
        return not self.broken

    def read(self, name, offset, size):
        return bytes(self.files.get(name, b"")[offset : offset + size])

    def size(self, name):
        return len(self.files.get(name, b""))

    def remove(self, name):
        self._write(lambda: (self.files.pop(name, None), self.safe.pop(name, None)))

    def names(self):
        return list(self.files)

    def write_model(self, slot, offset, data):
        self._write(lambda: self.slots.update({slot: self.read_model(slot)[:offset] + data}))
        return True

    def read_model(self, slot):
        return self.slots.get(slot, b"")

    @property
    def used(self):
        return sum(-(-len(data) // 4096) * 4096 for data in self.files.values())


@dataclass
class Clip:
    samples: np.ndarray
    about: dict

    @classmethod
    def parse(cls, data):
        end = len(data) - 4 - int.from_bytes(data[-4:], "little")
        return cls(np.frombuffer(data[:end], "<i2"), json.loads(data[end:-4]))

    def checksums_agree(self):
        about = self.about
        evidence = Analyser(Config(settings=about["settings"])).analyse(self.samples)
        checked = evidence[about["first_frame"] :][: about["frames"]]
        return (
            len(self.samples) == about["samples"]
            and len(checked) == about["frames"]
            and f"{zlib.crc32(self.samples):08x}" == about["audio_checksum"]
            and f"{zlib.crc32(checked.tobytes()):08x}" == about["evidence_checksum"]
        )


@dataclass
class Station:
    """`interfere(request)` may reply instead. With `loses_reply`, the request is still taken."""

    up: bool = True
    orders: dict = field(default_factory=dict)
    models: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    received: list = field(default_factory=list)
    clips: dict = field(default_factory=dict)
    interfere: object = lambda _: None
    loses_reply: object = lambda: False
    stalls: bool = False

    def begin(self, request):
        self.requests.append(request)
        self._result = HTTP_UNREACHABLE, b""
        if self.up:
            reply = self.interfere(request) or self.answer(request.method, request.url, request.body)
            self._result = self._result if self.loses_reply() else reply

    def result(self):
        return None if self.stalls else self._result

    def answer(self, method, address, body):
        url = urlsplit(address)
        name = url.path.rpartition("/")[2]
        if method == "PUT":
            self.clips[name] = Clip.parse(body)
            return 200, OK
        if method == "GET":
            offset, size = (int(parse_qs(url.query)[key][0]) for key in ("offset", "size"))
            return (200, self.models[name][offset : offset + size]) if name in self.models else (404, b"")
        self.received += json.loads(body)["records"]
        return 200, json.dumps({"ok": True, "version": 1} | self.orders).encode()

    def kept(self, kind):
        """One record an id, as a receiver keeps them."""
        kept = {}
        for record in self.received:
            if record["type"] == kind and not kept.get(record["id"], {}).get("ended"):
                kept[record["id"]] = record
        return list(kept.values())

    @property
    def heard(self):
        """The heard spans, joined where they abut."""
        spans = []
        for record in self.kept("heard"):
            if spans and spans[-1][1] == record["start_s"]:
                spans[-1][1] = record["end_s"]
            else:
                spans.append([record["start_s"], record["end_s"]])
        return spans


class Broker:
    def __init__(self):
        self.state, self.session, self.acked = BrokerState.UP, 1, 0
        self.messages, self.connections, self.swallows = [], None, False

    def connect(self, connections):
        self.connections = connections

    def publish(self, topic, payload, retain):
        if self.swallows:
            return 60_000
        self.messages.append((topic, payload.decode(), retain))
        self.acked = len(self.messages)
        return self.acked

    def on(self, leaf):
        return [json.loads(payload) for topic, payload, _ in self.messages if topic.endswith(f"/{leaf}")]


class Bench:
    """`boot_ms` is the Unix time at which the sensor started, or 0 while its clock is not set."""

    utc_offset_s = HostClock().utc_offset_s

    def __init__(self, settings=STATION, *, flash=None, boot_ms=NOON_MS, **port):
        self.flash, self.station, self.broker = flash or Flash(), Station(), Broker()
        self.boot_ms, self.waited_ms, self.sensor = boot_ms, 0, None
        self.lines, self.announced, self.right_slot = [], [], False
        self._port = {
            "spool_bytes": 2_500_000,
            "ring_samples": FULL_RING_SAMPLES,
            "model": default_model(),
        } | port
        self.restart()
        if settings:
            self.sensor.set(settings)

    def restart(self):
        if self.sensor and self.boot_ms:
            self.boot_ms += self.uptime_ms()
        self.sensor, self.waited_ms = None, 0
        self.sensor = Sensor(
            Port(
                device_id="bench",
                board="bench",
                firmware="1.0",
                max_retry_ms=60_000,
                clock=self,
                storage=self.flash,
                http=self.station,
                mqtt=self.broker,
                random=lambda: random.SystemRandom().getrandbits(32),
                serial_write=lambda line: self.lines.append(line.decode()),
                announce=self.announced.append,
                select_slot=lambda right: setattr(self, "right_slot", right),
                **self._port,
            )
        )

    def uptime_ms(self):
        return self.waited_ms + (self.sensor.progress.samples // 16 if self.sensor else 0)

    def unix_ms(self, _samples):
        return self.boot_ms + self.uptime_ms()

    def poll(self):
        while self.sensor.poll():
            pass

    def play(self, samples, piece=8000, take="feed"):
        for at in range(0, len(samples), piece):
            getattr(self.sensor, take)(samples[at : at + piece])
            self.poll()
        return self

    def wait(self, seconds):
        self.waited_ms += round(seconds * 1000)
        self.poll()

    def finish(self):
        self.sensor.finish()
        for _ in range(500):
            self.poll()
            if self.sensor.progress.delivered:
                return self
            self.waited_ms += 60_000
        raise AssertionError(f"never delivered: {self.status}")

    def type(self, line):
        """The reply to a command, sent as a terminal sends it."""
        self.sensor.serial((line if isinstance(line, bytes) else line.encode()) + b"\r\n")
        return json.loads(self.lines[-1])

    def push_model(self, data):
        self.type(f"model begin {len(data)}")
        for at in range(0, len(data), 2048):
            self.type(f"model data {at} {b64encode(data[at : at + 2048]).decode()}")
        return self.type("model end")

    def said(self, kind):
        return [json.loads(line) for line in self.lines if line.startswith(f'{{"type":"{kind}"')]

    @property
    def status(self):
        return self.sensor.status
