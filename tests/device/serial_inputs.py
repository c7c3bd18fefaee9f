"""Inputs for the tests that talk to a sensor over serial."""

import zlib

import numpy as np

from host_twin.binding import RATE_HZ, Model, default_model
from host_twin.synthesis import band_rms, siren, to_int16


def street_with_a_siren():
    """20 s of hiss, with a loud siren from 3 s to 13 s."""
    rng = np.random.default_rng(1)
    audio, sound = rng.normal(0, 0.002, 20 * RATE_HZ), siren("german", 10, rng)
    audio[3 * RATE_HZ : 13 * RATE_HZ] += 0.1 * sound / band_rms(sound)
    return to_int16(audio.astype(np.float32))


def relabelled_model(label):
    data = bytearray(default_model().chip_bytes)
    data[16:40] = label.encode().ljust(24, b"\0")
    data[12:16] = zlib.crc32(data[16:]).to_bytes(4, "little")
    return Model(bytes(data), label)
