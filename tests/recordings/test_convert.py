import numpy as np
import pytest
import soundfile
import soxr

from host_twin.recordings import open_recording, read, read_span, read_spans
from tests.recordings.wav_bytes import decoded


def tone(seconds=6, rate=16_000, hertz=900):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def noise(*shape):
    return np.random.default_rng(1).normal(0, 0.1, shape)


@pytest.fixture
def written(tmp_path):
    def write(audio, rate=16_000, subtype="PCM_16", name="a.wav"):
        soundfile.write(tmp_path / name, audio, rate, subtype)
        return tmp_path / name

    return write


def restored(path):
    """The samples with the gain taken off again, where 1 is the file's full scale."""
    with open_recording(path) as recording:
        return np.concatenate(list(recording.blocks())) / 32768 / 10 ** (recording.gain_db / 20)


@pytest.mark.parametrize(
    "channels",
    [
        lambda x: [x, x],
        lambda x: [x, -x],
        lambda x: [x, 0 * x],
        lambda x: [0 * x + 0.4, x],
        lambda x: [noise(len(x)) / 1000, x],
        lambda x: [0 * x, x, -x, 0 * x, x, 0 * x],
    ],
    ids=["same", "opposed", "dead", "stuck", "hiss", "six"],
)
def test_dead_and_opposed_channels_leave_the_sound_at_its_level(written, channels):
    sound = tone() / 2
    np.testing.assert_allclose(restored(written(np.transpose(channels(sound)))), sound, atol=1e-4)


@pytest.mark.parametrize(
    "around", [np.tile(tone(hertz=50)[:, None] / 3, 2), noise(96_000, 2)], ids=["hum", "hiss"]
)
def test_an_opposed_sound_survives_louder_noise_that_is_not_opposed(written, around):
    mono = restored(written(around + np.outer(tone(), [0.1, -0.1])))
    assert 2 * np.mean(mono * tone()) == pytest.approx(0.1, rel=0.05)


def test_ordinary_stereo_is_averaged(written):
    audio = noise(96_000, 2)
    np.testing.assert_allclose(restored(written(audio)), audio.mean(axis=1), atol=1e-4)


def test_a_change_of_wiring_is_followed_without_a_click(written):
    sound = np.roll(tone(hertz=50), 80) / 2
    mono = restored(written(np.transpose([sound, np.where(np.arange(96_000) < 32_000, 1, -1) * sound])))
    np.testing.assert_allclose(mono[40_000:], sound[40_000:], atol=1e-4)
    fading = restored(written(np.transpose([sound, np.where(np.arange(96_000) < 32_000, 0, 0.2) * sound])))
    assert abs(np.diff(fading)).max() < 0.011


@pytest.mark.parametrize(("subtype", "name"), [("PCM_24", "a.wav"), ("PCM_24", "a.flac"), ("FLOAT", "a.wav")])
def test_a_sound_under_the_16th_bit_survives_at_its_true_level(written, subtype, name):
    sound = tone() * 1e-5
    sound[:200] = 0.9  # a microphone's start-up pop
    np.testing.assert_allclose(
        restored(written(sound, subtype=subtype, name=name))[200:], sound[200:], atol=2e-7
    )


@pytest.mark.parametrize("peak", [1.5, 40, 32_000])
def test_floats_beyond_full_scale_are_not_clipped_however_late_they_come(written, peak):
    sound = np.concatenate([tone(20) / 2, tone(2) * peak])
    np.testing.assert_allclose(restored(written(sound, subtype="FLOAT")), sound, atol=peak / 30_000)


@pytest.mark.parametrize("peak", [1e-5, 0.5, 8])
def test_a_pipe_takes_its_gain_from_its_first_seconds(written, piped, peak):
    sound = tone(13) * peak
    path = piped(written(sound, subtype="FLOAT").read_bytes())
    np.testing.assert_allclose(restored(path), sound, atol=peak / 100)


def test_one_wild_sample_does_not_turn_the_rest_down(written):
    sound = tone(rate=48_000) / 2
    sound[100] = 1e38
    np.testing.assert_allclose(
        restored(written(sound, 48_000, "FLOAT"))[999:-999], tone()[999:-999] / 2, atol=1e-3
    )


def test_nan_becomes_silence_and_is_reported(written):
    sound = tone() * 4
    sound[[5, 40_000, 70_000]] = np.nan, np.inf, np.nan
    path = written(sound, subtype="FLOAT")
    assert decoded(path)[1] == f"{path}: 3 NaN or infinite samples were read as silence"
    np.testing.assert_allclose(restored(path), np.nan_to_num(sound, posinf=0), atol=1e-3)


@pytest.mark.parametrize(("rate", "seconds"), [(8000, 120.3), (11_025, 120), (44_100, 61.5), (384_000, 1)])
def test_resampling_in_runs_leaves_no_seam(written, rate, seconds):
    path = written(noise(round(rate * seconds)), rate)
    expected = soxr.resample(soundfile.read(path)[0], rate, 16_000) * 32768
    np.testing.assert_allclose(read(path), expected, atol=0.55, rtol=0)


@pytest.mark.parametrize(
    ("rate", "channels", "subtype", "name"),
    [
        (16_000, 1, "PCM_16", "a.wav"),
        (11_025, 2, "FLOAT", "a.wav"),
        (8000, 2, "PCM_24", "a.flac"),
        (8000, 1, "MPEG_LAYER_III", "a.mp3"),
    ],
)
def test_neither_block_size_nor_seeking_changes_a_bit(written, rate, channels, subtype, name):
    audio = noise(rate * 190, channels)
    audio[rate * 119 : rate * 122, 1:] = 0
    path = written(audio, rate, subtype, name)
    whole = read(path)
    np.testing.assert_array_equal(decoded(path, size=777)[0], whole)
    spans = [(-3, 1), (0.5, 9), (1, 2), (120, 124), (121.5, 181), (185, 999), (500, 600)]
    expected = [whole[max(0, round(start * 16_000)) : end * 16_000] for start, end in spans]
    for span, part, wanted in zip(spans, read_spans(path, spans), expected, strict=True):
        np.testing.assert_array_equal(part, wanted)
        np.testing.assert_array_equal(read_span(path, *span), wanted)


def test_blocks_are_contiguous_int16(written):
    with open_recording(written(noise(50_000, 2), 22_050)) as recording:
        kinds = {(block.dtype.name, block.ndim, block.flags.c_contiguous) for block in recording.blocks(100)}
    assert kinds == {("int16", 1, True)}
