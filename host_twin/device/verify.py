"""Streams audio through a sensor, and compares its bits with the twin's."""

import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import EVIDENCE, RATE_HZ, Analyser, Config, Decider, Event, Model, default_model
from host_twin.binding.sensor import event_from_record, frames_in
from host_twin.binding.sensor_port import MAX_DATA_BYTES
from host_twin.device.link import Link, Message, encode
from host_twin.device.transfer import SAMPLE_BYTES, Progress
from host_twin.errors import InputError

Samples = NDArray[np.int16]

LINE_SAMPLES = MAX_DATA_BYTES // SAMPLE_BYTES


@dataclass(frozen=True)
class Agreement:
    seconds: float
    frames: int
    events: int
    evidence_checksum: int


def _twin_config(port: str, begun: Message, model: Model | None) -> Config:
    if begun["model"] is None and model is None:
        return Config(model=None, settings=begun["settings"])
    model = model or default_model()
    if f"{model.checksum:08x}" != begun["model"]:
        raise InputError(
            f"{port}: the sensor runs model {begun['model']}, but {model.name} is {model.checksum:08x}; "
            "give its file with --model"
        )
    return Config(model=model, settings=begun["settings"])


def _pieces(samples: Samples, size: int) -> list[Samples]:
    return [samples[start : start + size] for start in range(0, len(samples), size)]


class _Twin:
    """Hears what the sensor hears, and checks its running totals."""

    def __init__(self, port: str, config: Config) -> None:
        self._port, self._analyser, self._decider = port, Analyser(config), Decider(config)
        self._unchecked = b""
        self._events: list[Event] = []
        self._audio_checksum = self.evidence_checksum = self.samples = self.frames = 0

    def hear(self, samples: Samples) -> None:
        evidence = self._analyser.analyse(samples)
        self._events += self._decider.decide(evidence)
        self._unchecked += evidence.tobytes()

    def check(self, line: bytes, reply: Message) -> None:
        self.samples += len(line) // SAMPLE_BYTES
        self._audio_checksum = zlib.crc32(line, self._audio_checksum)
        size = (frames_in(self.samples) - self.frames) * EVIDENCE.itemsize
        self.evidence_checksum = zlib.crc32(self._unchecked[:size], self.evidence_checksum)
        self._unchecked, self.frames = self._unchecked[size:], frames_in(self.samples)
        where = f"by {self.samples / RATE_HZ:.3f} s"
        if reply["audio_checksum"] != f"{self._audio_checksum:08x}":
            raise InputError(f"{self._port}: the line damaged the audio {where}; try another cable")
        if reply["evidence_checksum"] != f"{self.evidence_checksum:08x}":
            raise InputError(
                f"{self._port}: DIFFERENT: the evidence differs {where}; "
                "was the firmware built from this checkout?"
            )

    def finish(self) -> list[Event]:
        return self._events + self._decider.finish()


def _compare_events(port: str, records: list[Message], events: list[Event]) -> None:
    ended = [event_from_record(record) for record in records if record["type"] == "event" and record["ended"]]
    if len(ended) != len(events):
        raise InputError(f"{port}: DIFFERENT: the sensor found {len(ended)} events, the twin {len(events)}")
    for found, event in zip(ended, events, strict=True):
        for name, theirs in asdict(replace(found, time=None, reason=event.reason)).items():
            if theirs != (ours := getattr(event, name)):
                raise InputError(
                    f"{port}: DIFFERENT: the event at {event.start_s:.3f} s has {name} {theirs} "
                    f"on the sensor, {ours} on the twin"
                )


def verify(
    link: Link, blocks: Iterable[Samples], model: Model | None = None, progress: Progress = lambda _: None
) -> Agreement:
    """Compare every frame's evidence and every event, under the sensor's own settings.

    Raises `InputError` at the first difference. The sensor does not listen meanwhile.
    """
    with link.mode("verify begin", "verify end") as begun:
        twin = _Twin(link.port, _twin_config(link.port, begun, model))
        records: list[Message] = []
        at_once = LINE_SAMPLES * (1 + begun.get("spare_lines", 0))
        for batch in (batch for block in blocks for batch in _pieces(block, at_once)):
            lines = [line.tobytes() for line in _pieces(batch.astype("<i2"), LINE_SAMPLES)]
            link.send(*(f"verify data {encode(line)}" for line in lines))
            twin.hear(batch)
            for line in lines:
                twin.check(line, link.reply("verify", records.append))
            progress(len(batch))
        link.ask("verify end", records.append)
    events = twin.finish()
    _compare_events(link.port, records, events)
    return Agreement(twin.samples / RATE_HZ, twin.frames, len(events), twin.evidence_checksum)
