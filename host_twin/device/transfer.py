"""Bulk data over the serial line: a model in, audio out."""

import base64
import time
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from host_twin.binding import RATE_HZ, Model
from host_twin.binding.sensor_port import MAX_DATA_BYTES
from host_twin.device.link import Link, encode
from host_twin.errors import InputError, SettingError

Progress = Callable[[int], object]

SAMPLE_BYTES = 2
SILENCE_S = 5.0


def push_model(link: Link, model: Model, progress: Progress = lambda _: None) -> None:
    """Make the sensor run `model`. If this fails at any point, the old one runs on."""
    data = model.chip_bytes
    link.ask(f"model begin {len(data)}")
    for offset in range(0, len(data), MAX_DATA_BYTES):
        part = data[offset : offset + MAX_DATA_BYTES]
        link.ask(f"model data {offset} {encode(part)}")
        progress(len(part))
    running = link.ask("model end")["model"]
    if running != f"{model.checksum:08x}":
        raise InputError(f"{link.port}: the sensor runs model {running}, not {model.name}")


@dataclass
class Recorded:
    samples: int = 0
    lost_samples: int = 0  # written as silence, so that times stay true
    problem: str | None = None  # why it ended early


def _pieces(link: Link, samples: int) -> Iterator[tuple[int, bytes]]:
    """Each piece of audio with the number of samples lost before it. A damaged line counts as lost."""
    position, deadline = 0, time.monotonic() + SILENCE_S
    while position < samples:
        line = link.read(deadline - time.monotonic())
        if line is None:
            raise InputError(f"{link.port}: no audio comes; the microphone is {link.status()['microphone']}")
        if not isinstance(line, dict) or line.get("type") != "audio":
            continue
        try:
            start, data = int(line["sample"]), base64.b64decode(line["data"], validate=True)
        except (KeyError, TypeError, ValueError):
            continue
        end = start + len(data) // SAMPLE_BYTES
        if position <= start < end <= samples and len(data) % SAMPLE_BYTES == 0:
            yield start - position, data
            position, deadline = end, time.monotonic() + SILENCE_S


def record(link: Link, path: Path, seconds: int, progress: Progress = lambda _: None) -> Recorded:
    """Write the detector's input to a WAV file. What came before a fault or Ctrl-C is kept."""
    if path.suffix.lower() != ".wav":
        raise SettingError(f"{path}: the name of the output must end in .wav")
    if path.exists():
        raise InputError(f"{path}: it exists, and a recording cannot be made twice; choose another name")
    result = Recorded()
    with path.open("xb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, SAMPLE_BYTES, RATE_HZ, 0, "NONE", ""))
        try:
            with link.mode(f"record {seconds}", "record 0") as reply:
                for lost, data in _pieces(link, reply["samples"]):
                    wav.writeframes(bytes(lost * SAMPLE_BYTES) + data)
                    result.lost_samples += lost
                    progress(wav.tell() - result.samples)
                    result.samples = wav.tell()
        except InputError as error:
            result.problem = str(error)
        except KeyboardInterrupt:
            result.problem = "interrupted"
    if not result.samples:
        path.unlink()
        raise InputError(str(result.problem))
    return result
