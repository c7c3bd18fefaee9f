"""The float32 stages against float64 SciPy."""

import numpy as np
import pytest
from hypothesis import assume, given
from scipy import signal

from host_twin.binding import FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ, Analyser, Config
from tests.parity.cases import audio, examples

LEAST_POWER = 1e-15


def analyse(samples):
    return Analyser(Config(model=None)).stages(samples)


def tone(hz, amplitude=32767, offset=0):
    return np.rint(amplitude * np.sin(2 * np.pi * hz * np.arange(4000) / RATE_HZ) + offset).astype(np.int16)


@examples(40)
@given(audio)
def test_spectrum_and_level_are_within_tolerance_of_float64(samples):
    assume(len(samples) >= FRAME_SAMPLES)
    evidence, stages = analyse(samples)
    density = signal.spectrogram(samples / 32768, 1, "hann", FRAME_SAMPLES, HOP_SAMPLES, detrend=False)[2]
    power = density.T / FRAME_SAMPLES + LEAST_POWER
    power[:, [0, -1]] -= LEAST_POWER / 2
    # Each bin's amplitude is right to a millionth of the frame's RMS.
    rms = np.sqrt(power.sum(axis=1, keepdims=True))
    assert (np.abs(np.sqrt(stages["power"]) - np.sqrt(power)) / rms).max() < 1e-6
    summed = stages["power"][:, 3:].sum(axis=1, dtype=float)
    assert np.abs(evidence["level_db"] - 10 * np.log10(summed)).max() < 0.001


def test_a_full_scale_sine_is_minus_3_dbfs_and_clipped():
    evidence, _ = analyse(tone(1000))
    assert evidence["level_db"] == pytest.approx(-3.01, abs=0.01)
    assert evidence["clipped"].all()


@pytest.mark.parametrize(
    ("value", "clipped"), [(32699, 0), (32700, 1), (-32699, 0), (-32700, 1), (-32768, 1)]
)
def test_clipping_starts_at_the_same_height_on_both_sides(value, clipped):
    assert analyse(np.full(512, value, np.int16))[0]["clipped"].tolist() == [clipped]


def test_dc_does_not_lift_the_level():
    levels = [analyse(tone(1000, 10, offset))[0]["level_db"] for offset in (0, 20000)]
    assert levels[1] == pytest.approx(levels[0], abs=0.01)


@pytest.mark.parametrize(
    ("hz", "weight_db"), [(251.2, -8.6), (501.2, -3.2), (1000, 0), (3981, 1), (6310, -0.1)]
)
def test_a_weighting_follows_iec_61672(hz, weight_db):
    evidence, _ = analyse(tone(hz))
    assert 10 * np.log10(evidence["a_power"]) - evidence["level_db"] == pytest.approx(weight_db, abs=0.1)


@pytest.mark.parametrize("hz", [400, 650, 1000, 1700])
def test_a_lone_tone_is_its_own_fundamental(hz):
    noise = np.random.default_rng(1).integers(-30, 30, 4000, np.int16)
    assert np.median(analyse(tone(hz, 8000) + noise)[0]["pitch_hz"]) == pytest.approx(hz, abs=32)
