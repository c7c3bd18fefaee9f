import numpy as np
import pytest
import soundfile
from scipy.signal import resample

from host_twin.errors import InputError
from host_twin.study.descriptors import LEVELS, NAMES, cohens_d, describe
from host_twin.study.features import DESCRIPTORS, cut, spread_windows, through_microphone
from host_twin.study.roughness import roughness
from host_twin.synthesis import noise

TIMES = np.arange(32000) / 16000


def tone(hz, level_db, beat_hz=0):
    wave = np.sin(2 * np.pi * hz * TIMES) * (1 + np.sin(2 * np.pi * beat_hz * TIMES))
    return (wave / wave.std() * 20e-6 * 10 ** (level_db / 20)).astype(np.float32)


def described(window):
    return dict(zip(NAMES, describe(window[None])[0].tolist(), strict=True))


def traffic():
    return 0.03 * noise("traffic", 2, np.random.default_rng(0))


def test_the_sounds_that_define_the_units_measure_one():
    assert described(tone(1000, 40))["loudness"] == pytest.approx(1, abs=0.05)
    assert described(tone(1000, 60))["sharpness"] == pytest.approx(1, abs=0.05)
    assert roughness(tone(1000, 60, beat_hz=70)) == pytest.approx(1, abs=0.05)
    assert roughness(tone(1000, 60)) < 0.01


def test_a_slowly_beating_tone_is_described_by_its_pitch_level_and_beat():
    found = described(tone(500, 74, beat_hz=4))
    assert len(found) == 30
    assert found["level_db"] == pytest.approx(-20, abs=0.05)
    assert found["level_a_db"] == pytest.approx(-23.2, abs=0.1)
    assert (found["pitch"], found["spec_peak"], found["am_rate"]) == (500, 500, 4)
    assert found["am_depth"] == pytest.approx(0.5**0.5, abs=0.02)


@pytest.mark.parametrize("window", [tone(250, 70, beat_hz=40), traffic()], ids=["beating", "traffic"])
def test_psychoacoustics_agree_with_mosqito(window):
    from mosqito.sq_metrics import loudness_zwst, roughness_dw, sharpness_din_from_loudness

    sones, specific, _ = loudness_zwst(resample(window.astype(float), 96000), 48000)
    assert described(window)["loudness"] == pytest.approx(sones, rel=0.04)
    assert described(window)["sharpness"] == pytest.approx(
        sharpness_din_from_loudness(sones, specific), rel=0.04
    )
    expected = roughness_dw(window[:6400].astype(float), 16000, 0)[0].mean()
    assert roughness(window[:6400]) == pytest.approx(expected, rel=0.04, abs=0.01)


def test_only_levels_and_the_ear_follow_the_gain():
    soft, loud = described(traffic()), described(4 * traffic())
    moved = {name for name in NAMES if loud[name] != pytest.approx(soft[name], rel=1e-3, abs=1e-3)}
    assert moved - {"sharpness", "roughness"} == set(LEVELS)


def test_a_constant_and_a_click_have_finite_descriptors():
    assert np.isfinite(describe(np.stack([np.ones(32000), TIMES == 1]).astype(np.float32))).all()


def test_cohens_d_is_in_pooled_standard_deviations():
    assert cohens_d(np.array([[1.0, 7], [2, 7], [3, 7]]), np.array([[3.0, 7], [4, 7], [5, 7]])).tolist() == [
        2,
        0,
    ]


def test_windows_are_spread_over_a_long_clip_and_skip_its_padding():
    windows = [np.full(2, float(second < 1000)) for second in range(2000)]
    starts = [start for start, _ in spread_windows(windows, 4)]
    assert starts == pytest.approx([125, 375, 625, 875], abs=130)


def test_a_quiet_float_file_keeps_its_level_and_a_silent_one_is_refused(tmp_path):
    soundfile.write(tmp_path / "quiet.wav", tone(500, 24), 16000, "FLOAT")
    assert cut(str(tmp_path / "quiet.wav"), [DESCRIPTORS], 5).features[DESCRIPTORS][0, 0] == pytest.approx(
        -70, abs=0.1
    )
    soundfile.write(tmp_path / "silent.wav", np.zeros(100), 16000)
    with pytest.raises(InputError, match="only digital silence"):
        cut(str(tmp_path / "silent.wav"), [DESCRIPTORS], 5)


def test_a_simulated_microphone_is_the_same_each_time_and_unlike_another():
    first, again, other = (through_microphone(traffic(), number, 0) for number in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.std(first - other) > 0.1 * np.std(first)
