"""What the `device` library makes of a line that loses or damages messages."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import soundfile

from host_twin.device.link import encode
from host_twin.device.setup import posix_zone
from host_twin.device.transfer import record
from host_twin.errors import InputError
from host_twin.recordings import parse_zone


def audio(sample, value):
    return {"type": "audio", "sample": sample, "data": encode(bytes([value, 0]) * 2)}


def link_that_says(*lines):
    said = iter(lines)
    return SimpleNamespace(
        port="port",
        mode=lambda begin, end: nullcontext({"samples": 6}),
        read=lambda timeout_s: next(said, None),
        status=lambda: {"microphone": "dead"},
    )


@pytest.mark.parametrize("middle", ['{"type":"aud', audio(2, 9) | {"data": "A?"}, audio(20, 9), audio(0, 9)])
def test_a_damaged_line_becomes_counted_silence(tmp_path, middle):
    made = record(link_that_says(audio(0, 1), middle, audio(4, 3)), tmp_path / "a.wav", 1)
    assert (made.samples, made.lost_samples) == (6, 2)
    assert soundfile.read(tmp_path / "a.wav", dtype="int16")[0].tolist() == [1, 1, 0, 0, 3, 3]


def test_a_recording_that_breaks_off_is_kept_and_an_empty_one_is_not(tmp_path):
    assert "dead" in record(link_that_says(audio(0, 1)), tmp_path / "a.wav", 1).problem
    assert soundfile.info(tmp_path / "a.wav").frames == 2
    with pytest.raises(InputError, match="the microphone is dead"):
        record(link_that_says(), tmp_path / "b.wav", 1)
    assert not (tmp_path / "b.wav").exists()


@pytest.mark.parametrize(
    ("typed", "rule"),
    [("UTC+1", "<+0100>-1:00"), ("-03:30", "<-0330>+3:30"), ("America/New_York", "EST5EDT,M3.2.0,M11.1.0")],
)
def test_zones_become_posix_rules_which_count_westwards(typed, rule):
    assert posix_zone(parse_zone(typed)) == rule
