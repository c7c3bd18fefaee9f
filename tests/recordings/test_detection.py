"""However a scene was recorded, the detector finds its siren, at the level that it has in the file."""

import numpy as np
import pytest
import soundfile
import soxr

import host_twin
from host_twin.synthesis import Sound, render


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "a.wav"
    soundfile.write(
        path, render([Sound("wail", start_s=15, seconds=15, snr_db=25)], seconds=40, seed=2), 16_000
    )
    (event,) = host_twin.replay(path)
    return soundfile.read(path)[0], event


@pytest.mark.parametrize(
    ("rate", "subtype", "wiring", "gain_db"),
    [
        (48_000, "PCM_16", [0, 1], 0),
        (44_100, "PCM_16", [1, -1], 0),
        (8000, "ULAW", [1], 0),
        (48_000, "PCM_24", [1], -70),
        (16_000, "FLOAT", [1], 40),
        (16_000, "FLOAT", [1, 1], 90),
    ],
    ids=["dead channel", "opposite phase", "telephone", "quiet 24-bit", "loud float", "float at int16 scale"],
)
def test_an_awkward_recording_gives_the_same_siren(original, tmp_path, rate, subtype, wiring, gain_db):
    audio, expected = original
    path = tmp_path / "a.wav"
    soundfile.write(
        path, np.outer(soxr.resample(audio, 16_000, rate), wiring) * 10 ** (gain_db / 20), rate, subtype
    )
    (event,) = host_twin.replay(path)
    assert (event.start_s, event.end_s) == pytest.approx((expected.start_s, expected.end_s), abs=1)
    assert event.laeq_db == pytest.approx(expected.laeq_db + gain_db, abs=0.5)
    assert not event.clipped
