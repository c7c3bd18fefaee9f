"""What a build is asked to run, and its encoding for job.h."""

import struct
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import Config
from host_twin.binding.config import PRESETS
from tools.compilers import ToolError, missing

Samples = NDArray[np.int16]

PIECE_SAMPLES = 65536
JOB_CHUNKS = 8
END = bytes(4)


@dataclass(frozen=True)
class Job:
    config: Config
    chunks: tuple[int, ...] = (PIECE_SAMPLES,)  # samples in each call, in turn
    first_frame: int = 0  # as if the detector had run for this long

    def encode(self) -> bytes:
        model = self.config.model.chip_bytes if self.config.model else b""
        chunks = islice(cycle(self.chunks), JOB_CHUNKS)
        preset = PRESETS[self.config.preset]
        header = struct.pack(f"<Q{JOB_CHUNKS}III", self.first_frame, *chunks, preset, len(model))
        return header + np.array(list(self.config.settings.values()), "<f4").tobytes() + model


def cut(samples: Samples, sizes: tuple[int, ...] = (PIECE_SAMPLES,)) -> Iterator[Samples]:
    turns = cycle(sizes)
    while len(samples):
        size = next(turns)
        yield samples[:size]
        samples = samples[size:]


def encode_piece(piece: Samples) -> bytes:
    return struct.pack("<I", len(piece)) + piece.tobytes()


def run_whole(command: Sequence[str], job: Job, samples: Samples) -> bytes:
    """The output of a program that takes a single job."""
    data = b"".join([job.encode(), *map(encode_piece, cut(samples)), END])
    try:
        done = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=False)
    except OSError as error:
        raise missing(command[0]) from error
    if done.returncode:
        raise ToolError(f"{command[0]} stopped with status {done.returncode}")
    return done.stdout
