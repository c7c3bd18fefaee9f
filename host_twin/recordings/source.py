"""What every decoder offers: a recording's frames at its own rate and channel count."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000

Samples = NDArray[np.int16]
Floats = NDArray[np.float32]

# "short" fits int16 exactly, "deep" can be too quiet for it, and "float" too loud as well.
Depth = Literal["short", "lossy", "deep", "float"]


class UnreadableError(Exception):
    """Why a recording cannot be decoded. `open_recording` adds the file's name."""


class Source(ABC):
    rate: int
    channels: int
    depth: Depth
    frames: int | None = None
    seekable = False  # to the exact frame
    live = False  # frames may arrive no faster than they are recorded
    chunks: Mapping[bytes, bytes] = {}  # WAV metadata, by chunk id
    problem: str | None = None

    @abstractmethod
    def read(self, frames: int) -> NDArray[Any]:
        """The next frames, a row each: int16 if the depth is "short", else float32. Fewer only at the end."""

    def seek(self, frame: int) -> None:
        raise NotImplementedError

    def pieces(self, frames: int) -> Iterator[NDArray[Any]]:
        while len(piece := self.read(frames)):
            yield piece
            if len(piece) < frames:
                return


def truncated(present_s: float, declared_s: float) -> str:
    return f"truncated: it holds {present_s:.1f} s of the {declared_s:.1f} s that its header declares"


def damaged(decoded: int, frames: int | None, rate: int) -> str:
    whole = f" of {frames / rate:.1f} s" if frames and frames > decoded + rate / 10 else ""
    return f"truncated or damaged: {decoded / rate:.1f} s{whole} could be decoded"
