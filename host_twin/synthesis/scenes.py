"""Sounds placed on a bed of traffic, mixed block by block."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from host_twin.errors import SettingError
from host_twin.synthesis.audio import (
    BAND_HZ,
    GRID_HZ,
    RATE,
    Audio,
    at_level,
    filtered,
    high_pass,
    hiss,
    low_pass,
    to_int16,
    upsample,
)
from host_twin.synthesis.catalogue import NOISES, SIRENS, check, make
from host_twin.synthesis.controls import CONTROL_RATE, arch, clock, from_db, smooth, wander
from host_twin.synthesis.effects import doppler, reverberate
from host_twin.synthesis.noises import road_spectrum

BACKGROUND_DB = -50.0
BLOCK = 8 * RATE

_CROSSFADE = 2048
_ECHO_S = 0.8
_EDGE = 160  # samples over which a sound is faded in and out, so that it does not click
_GRADUAL = {"rain", "wind", "howling_wind", "drone", "motorbike", "motor_up", "motor_down"}
_MOVING = {*SIRENS, "motorbike", "train_horn"} - {"civil_defence"}


@dataclass(frozen=True)
class Label:
    start_s: float
    end_s: float
    label: str  # "siren" or "other"
    kind: str


@dataclass(frozen=True)
class Sound:
    """One of SIRENS, LOOKALIKES or NOISES at its place in a scene."""

    kind: str
    start_s: float
    seconds: float
    snr_db: float = 15.0  # its mean level over the traffic bed's, between 400 and 2500 Hz
    dry: bool = False  # without Doppler shift and echoes

    def __post_init__(self) -> None:
        check(self.kind, self.seconds)
        if not math.isfinite(self.start_s) or not -100 <= self.snr_db <= 100:
            raise SettingError(f"{self.kind} needs a finite start_s, and snr_db from -100 to 100")

    @property
    def label(self) -> Label:
        label = "siren" if self.kind in SIRENS else "other"
        return Label(self.start_s, self.start_s + self.seconds, label, self.kind)


def _levelled(x: Audio, count: int, window_s: float) -> Audio:
    """Replace the slow swings of in-band level in the first `count` samples by one gentle swell."""
    step = RATE // CONTROL_RATE
    band = filtered(x, high_pass(BAND_HZ[0], 12) * low_pass(BAND_HZ[1], 24))
    power = np.square(band[: count - count % step]).reshape(-1, step).mean(axis=1)
    margin = int(window_s * CONTROL_RATE)
    slow = smooth(np.pad(power, margin, mode="reflect"), window_s)[margin:-margin]
    gain = from_db(3 * arch(np.linspace(0, 1, len(slow)), 1)) / np.sqrt(slow + 0.003 * slow.mean())
    return x * upsample(np.pad(gain, (0, len(x) // step + 2 - len(gain)), mode="edge"))[: len(x)]


def _as_heard(sound: Sound, rng: Generator, background: float) -> Audio:
    x = make(sound.kind, sound.seconds, rng)
    count = len(x)
    if sound.kind in _MOVING and not sound.dry:
        x = doppler(x, rng)
    edge = np.linspace(0, 1, min(2 * RATE, count // 4) if sound.kind in _GRADUAL else _EDGE, dtype=np.float32)
    x[-len(edge) :] *= edge[::-1]
    if sound.kind != "door_slam":
        x[: len(edge)] *= edge
    if sound.kind not in NOISES and not sound.dry:
        x = reverberate(
            np.pad(x, (0, int(_ECHO_S * RATE))), rng, rng.uniform(-12, 0), rng.uniform(0.4, _ECHO_S)
        )
    if sound.kind in SIRENS:
        x = _levelled(x, count, 5.0 if sound.kind == "french_ambulance" else 0.8)
    return at_level(x, background * 10 ** (sound.snr_db / 20) * math.sqrt(count / len(x)))


def _bed(rng: Generator, level: float) -> Iterator[Audio]:
    """Endless distant traffic at an in-band RMS, in blocks that fade into each other."""
    spectrum = road_spectrum(rng)
    in_band = (BAND_HZ[0] <= GRID_HZ) & (BAND_HZ[1] >= GRID_HZ)
    level *= float(np.linalg.norm(spectrum) / np.linalg.norm(spectrum[in_band]))
    fade = np.sin(np.linspace(0, np.pi / 2, _CROSSFADE, dtype=np.float32))
    t = clock((BLOCK + _CROSSFADE) / RATE)
    carried = None
    while True:
        swell = upsample(level * from_db(0.7 * wander(t, rng, 0.4)))
        piece = hiss(len(swell), rng, spectrum) * swell
        if carried is not None:
            piece[:_CROSSFADE] = piece[:_CROSSFADE] * fade + carried * fade[::-1]
        carried = piece[BLOCK : BLOCK + _CROSSFADE]
        yield piece[:BLOCK]


def stream(
    sounds: Iterable[Sound], seconds: float, seed: int, background_db: float = BACKGROUND_DB
) -> Iterator[NDArray[np.int16]]:
    """The blocks of a scene. Only the sounds that are playing are held in memory."""
    background = 10 ** (background_db / 20)
    total = round(seconds * RATE)
    waiting = deque(sorted(sounds, key=lambda sound: sound.start_s))
    playing: list[tuple[int, Audio]] = []
    bed = _bed(np.random.default_rng(seed), background)
    for first in range(0, total, BLOCK):
        block = next(bed)[: total - first]
        end = first + len(block)
        while waiting and (start := round(waiting[0].start_s * RATE)) < end:
            sound = waiting.popleft()
            # Seeded by what and when it is, so that adding a sound to a scene changes no other.
            rng = np.random.default_rng([seed, abs(start), *sound.kind.encode()])
            playing.append((start, _as_heard(sound, rng, background)))
        for start, x in playing:
            part = x[max(first - start, 0) : end - start]
            block[max(start - first, 0) :][: len(part)] += part
        playing = [(start, x) for start, x in playing if start + len(x) > end]
        yield to_int16(block)


def render(
    sounds: Sequence[Sound], seconds: float, seed: int = 0, background_db: float = BACKGROUND_DB
) -> NDArray[np.int16]:
    """A whole scene, over traffic whose in-band level is `background_db` dBFS.

    A sound may begin before the scene or end after it.

    >>> render([Sound("wail", start_s=5, seconds=10, snr_db=20)], seconds=20, seed=1).shape
    (320000,)
    """
    if not 1 / RATE <= seconds <= 86_400:
        raise SettingError(f"a scene held in memory lasts from one sample to a day, not {seconds:g} seconds")
    return np.concatenate(list(stream(sounds, seconds, seed, background_db)))
