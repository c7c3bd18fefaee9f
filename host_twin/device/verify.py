"""Streams audio through a sensor, and compares its bits with the twin's."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, Analyser, Config, Decider, Event, Model, default_model
from host_twin.device.link import MAX_DATA_BYTES, Link, Message, encode
from host_twin.device.transfer import SAMPLE_BYTES, Progress
from host_twin.errors import InputError

Samples = NDArray[np.int16]

LINE_SAMPLES = MAX_DATA_BYTES // SAMPLE_BYTES
EXACT_FIELDS = ("start_s", "end_s", "confirmed_s", "active_s", "label", "clipped", "repeat")
FLOAT32_FIELDS = ("score", "sweep_score", "peak_margin_db", "laeq_db", "lamax_db")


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


def _lines(blocks: Iterable[Samples]) -> Iterator[Samples]:
    for block in blocks:
        for start in range(0, len(block), LINE_SAMPLES):
            yield block[start : start + LINE_SAMPLES]


def _compare_events(port: str, records: list[Message], events: list[Event]) -> None:
    ended = [record for record in records if record["type"] == "event" and record["ended"]]
    for record, event in zip_longest(ended, events):
        if record is None or event is None:
            raise InputError(
                f"{port}: DIFFERENT: the sensor found {len(ended)} events, the twin {len(events)}"
            )
        for name in EXACT_FIELDS + FLOAT32_FIELDS:
            theirs = float(np.float32(record[name])) if name in FLOAT32_FIELDS else record[name]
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
        config = _twin_config(link.port, begun, model)
        analyser, decider = Analyser(config), Decider(config)
        records: list[Message] = []
        events: list[Event] = []
        audio_checksum = evidence_checksum = samples = frames = 0
        for line in _lines(blocks):
            data = line.astype("<i2").tobytes()
            reply = link.ask(f"verify data {encode(data)}", records.append)
            evidence = analyser.analyse(line)
            events += decider.decide(evidence)
            audio_checksum = zlib.crc32(data, audio_checksum)
            evidence_checksum = zlib.crc32(evidence.tobytes(), evidence_checksum)
            samples, frames = samples + len(line), frames + len(evidence)
            where = f"by {samples / RATE_HZ:.3f} s"
            if reply["audio_checksum"] != f"{audio_checksum:08x}":
                raise InputError(f"{link.port}: the line damaged the audio {where}; try another cable")
            if reply["evidence_checksum"] != f"{evidence_checksum:08x}":
                raise InputError(
                    f"{link.port}: DIFFERENT: the evidence differs {where}; "
                    "was the firmware built from this checkout?"
                )
            progress(len(line))
        link.ask("verify end", records.append)
    events += decider.finish()
    _compare_events(link.port, records, events)
    return Agreement(samples / RATE_HZ, frames, len(events), evidence_checksum)
