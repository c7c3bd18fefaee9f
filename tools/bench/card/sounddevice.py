"""Stands in for the sound card's library under `listen`. An input's name is a recording, played flat out."""

import signal
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Self

import soundfile

PortAudioError = OSError


def query_devices(device: str | None = None, kind: str | None = None) -> Any:
    card = {"index": device, "name": "A recording", "max_input_channels": 1}
    return card | {"default_samplerate": soundfile.info(device).samplerate} if kind else [card]


class InputStream:
    def __init__(
        self, samplerate: int, blocksize: int, device: str, *_: Any, callback: Callable[..., None], **__: Any
    ) -> None:
        self.samplerate, self._callback = samplerate, callback
        self._blocks = soundfile.blocks(device, blocksize, dtype="float32", always_2d=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.close()

    @property
    def active(self) -> bool:
        """A block arrives each time the listener asks, so that it neither waits nor falls behind."""
        if (block := next(self._blocks, None)) is None:
            signal.raise_signal(signal.SIGINT)
            return False
        self._callback(block, len(block), None, SimpleNamespace(input_overflow=False))
        return True
