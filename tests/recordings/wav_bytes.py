"""Builds WAV files byte by byte, as recorders write them."""

import struct

import numpy as np

from host_twin.recordings import open_recording

RAMP = (np.arange(32_000) * 7 % 20_001 - 10_000).astype("<i2")


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)


def wav(audio=RAMP, *, size=None, before=b"", after=b"", magic=b"RIFF", riff_size=None):
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 16_000, 32_000, 2, 16))
    return chunk(magic, b"WAVE" + before + form + chunk(b"data", audio.tobytes(), size) + after, riff_size)


def comment(text):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.encode() + b"\0"))


def guano(*lines):
    return chunk(b"guan", "\n".join(["GUANO|Version:1.0", *lines]).encode())


def decoded(path, **options):
    """The samples and the problem."""
    with open_recording(path) as recording:
        return np.concatenate([RAMP[:0], *recording.blocks(**options)]), recording.problem
