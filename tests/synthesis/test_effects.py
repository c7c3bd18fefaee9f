import numpy as np
import pytest
from scipy import signal

from host_twin.synthesis import (
    RATE,
    band_rms,
    distant,
    lossy_codec,
    mix,
    outdoors,
    pass_by,
    reverberate,
    siren,
    small_microphone,
    to_int16,
)

EFFECTS = [pass_by, reverberate, distant, outdoors, small_microphone, lossy_codec]


def rng(seed=0):
    return np.random.default_rng(seed)


def tone(hz, seconds=1):
    return np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE).astype(np.float32)


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("samples", [160, 12_345])
def test_an_effect_changes_the_sound_but_not_its_length_or_rms(effect, samples):
    x = siren("yelp", 1, rng())[:samples]
    x.flags.writeable = False
    for seed in range(4):
        y = effect(x, rng(seed))
        assert (y.dtype, y.shape) == (np.float32, x.shape)
        assert np.linalg.norm(y) == pytest.approx(np.linalg.norm(x), rel=1e-3)
        assert not np.allclose(x, y, atol=1e-3)


@pytest.mark.parametrize("effect", EFFECTS)
def test_silence_stays_silent(effect):
    assert not effect(np.zeros(4000, np.float32), rng()).any()


def test_a_passing_tone_falls_by_what_road_speeds_allow():
    falls = []
    for seed in range(12):
        y = pass_by(tone(1000, 10), rng(seed))
        first, last = (np.abs(np.fft.rfft(part)).argmax() for part in (y[:RATE], y[-RATE:]))
        assert 915 < min(first, last) <= max(first, last) < 1095
        falls.append(first - last)
    assert np.median(falls) > 20


def test_reverberation_follows_a_click_with_the_asked_energy():
    click = np.zeros(2 * RATE, np.float32)
    click[1000] = 1
    y = reverberate(click, rng(), wet_db=6, decay_s=1)
    assert np.abs(y[:1000]).max() < 1e-5
    assert 10 * np.log10(np.sum(y[1001:] ** 2) / y[1000] ** 2) == pytest.approx(6, abs=0.3)


def test_distance_takes_the_high_notes():
    spectrum = np.abs(np.fft.rfft(distant(tone(500) + tone(6000), rng())))
    assert spectrum[6000] < 0.5 * spectrum[500]


@pytest.mark.parametrize("seed", range(4))
def test_a_codec_does_not_delay_the_sound(seed):
    x = siren("wail", 1, rng(seed))
    assert abs(signal.correlate(lossy_codec(x, rng(seed)), x).argmax() - (len(x) - 1)) <= 2


def test_band_rms_hears_only_the_band():
    assert band_rms(tone(1000) + 5 * tone(100) + 5 * tone(4000)) == pytest.approx(0.5**0.5, rel=1e-3)


def test_mix_sets_the_ratio_in_band():
    background = tone(600) + 10 * tone(80)
    added = mix(3 * tone(1000), background, snr_db=-6) - background
    assert 20 * np.log10(band_rms(added) / band_rms(background)) == pytest.approx(-6, abs=0.01)


def test_mix_does_not_blow_up_a_sound_outside_the_band():
    assert np.abs(mix(tone(3100), tone(600), snr_db=0)).max() < 7


def test_to_int16_clips_instead_of_wrapping():
    assert to_int16(np.array([-2, -1, 0.5, 1, 2], np.float32)).tolist() == [
        -32768,
        -32768,
        16384,
        32767,
        32767,
    ]
