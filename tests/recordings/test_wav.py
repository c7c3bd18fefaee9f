import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from host_twin.errors import InputError
from host_twin.recordings import open_recording, read, read_span
from tests.recordings.wav_bytes import RAMP, chunk, comment, decoded, guano, wav

METADATA = guano("Timestamp:2024-05-01T10:00:00Z") + comment("odd")


def ds64(size):
    return chunk(b"ds64", struct.pack("<QQQI", size + 72, size, size // 2, 0))


WHOLE = {
    "plain": wav(),
    "junk before the format": wav(before=chunk(b"JUNK", bytes(27))),
    "rf64": wav(magic=b"RF64", before=ds64(RAMP.nbytes), size=0xFFFF_FFFF, riff_size=0xFFFF_FFFF),
    "rf64 left at zero": wav(magic=b"RF64", before=ds64(0), size=0xFFFF_FFFF),
    "metadata after the audio": wav(after=METADATA),
    "cover art after the audio": wav(after=chunk(b"id3 ", bytes(300_000))),
    "metadata cut short": wav(after=guano("Note:" + "x" * 900))[:-100],
    "a tag after the file": wav() + b"TAG" + bytes(125),
    "size zero": wav(size=0, riff_size=36),
    "size zero and metadata": wav(size=0, after=METADATA, riff_size=0),
    "size stale": wav(size=8000, riff_size=8036),
    "unknown length from ffmpeg": wav(size=0xFFFF_FFFF, riff_size=0xFFFF_FFFF),
    "unknown length from sox": wav(size=0x7FFF_F000),
    "unknown length from arecord": wav(size=0x8000_0000),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_the_audio_and_nothing_else_passes_bit_for_bit(delivered, kind):
    samples, problem = decoded(delivered(WHOLE[kind]))
    np.testing.assert_array_equal(samples, RAMP)
    assert problem is None


@pytest.mark.parametrize("at", [0, 1000, 31_000])
def test_audio_that_spells_a_chunk_is_still_audio_after_a_crash(delivered, at):
    audio = RAMP.copy()
    audio[at : at + 8] = np.frombuffer(chunk(b"LIST", b"INFOabcd"), "<i2")
    np.testing.assert_array_equal(decoded(delivered(wav(audio, size=0)))[0], audio)


def test_a_truncated_file_gives_what_it_has_and_says_so(delivered):
    path = delivered(wav()[: 44 + 16_001])
    samples, problem = decoded(path)
    np.testing.assert_array_equal(samples, RAMP[:8000])
    assert problem == f"{path}: truncated: it holds 0.5 s of the 2.0 s that its header declares"


def test_read_refuses_to_pass_off_a_part_as_the_whole(saved):
    with pytest.raises(InputError, match="truncated"):
        read(saved(wav()[:5000]))


def test_two_files_joined_end_to_end_are_not_taken_for_one(delivered):
    assert "a second WAV file follows" in decoded(delivered(wav() + wav()))[1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize(
    ("style", "after"),
    [
        ("wrapped", b""),
        ("wrapped", chunk(b"levl", bytes(64)) + METADATA),
        ("clamped", b""),
        ("clamped", METADATA),
        ("rf64", METADATA),
    ],
    ids=["wrapped", "wrapped, metadata", "clamped", "clamped, metadata", "rf64"],
)
def test_a_file_past_4_gib_is_read_to_its_last_second(tmp_path, style, after):
    size = 2**32 + 32_000
    header = wav(
        RAMP[:0],
        size=size % 2**32 if style == "wrapped" else 0xFFFF_FFFF,
        **({"magic": b"RF64", "before": ds64(size)} if style == "rf64" else {}),
    )
    path = tmp_path / "day.wav"
    with path.open("wb") as file:
        file.write(header)
        file.seek(len(header) + size - RAMP.nbytes)
        file.write(RAMP.tobytes() + after)
    with open_recording(path) as recording:
        assert (recording.seconds, recording.problem) == (size / 32_000, None)
        assert (recording.start is not None) == bool(after)
    np.testing.assert_array_equal(read_span(path, size / 32_000 - 2, 1e6), RAMP)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_every_sample_format_agrees_with_libsndfile(tmp_path, delivered, container, subtype):
    path = tmp_path / "made.wav"
    soundfile.write(path, np.sin(np.arange(4001) / 9) * 0.7, 16_000, subtype, format=container)
    samples, problem = decoded(delivered(path.read_bytes()))
    np.testing.assert_allclose(samples, soundfile.read(path)[0] * 32768, atol=0.502, rtol=0)
    assert problem is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"path,label\n" * 100, "not audio"),
        (wav()[:30], "ends before any audio"),
        (wav()[:22] + bytes(2) + wav()[24:], "is zero"),
        (wav()[:24] + struct.pack("<I", 100) + wav()[28:], "under the limit"),
        (wav()[:24] + struct.pack("<I", 2**31) + wav()[28:], "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_input_gets_one_line_with_its_name_and_the_cause(delivered, content, cause):
    path = delivered(content)
    with pytest.raises(InputError, match=cause) as raised:
        open_recording(path)
    assert str(raised.value).startswith(f"{path}: ")
    assert "\n" not in str(raised.value)


def test_a_header_without_audio_is_empty(saved):
    with pytest.raises(InputError, match="empty"):
        open_recording(saved(wav(RAMP[:0], after=METADATA)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.wav: no such file"):
        open_recording(tmp_path / "gone.wav")


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.integers(12, 43), st.integers(0, 255), max_size=4), st.integers(0, 400))
def test_a_corrupt_header_gives_samples_or_an_input_error(tmp_path_factory, changes, length):
    content = bytearray(wav(RAMP[:100], after=METADATA))
    for at, value in changes.items():
        content[at] = value
    path = tmp_path_factory.getbasetemp() / "corrupt.wav"
    path.write_bytes(content[:length])
    try:
        outcome = str(decoded(path)[0].dtype)
    except InputError as error:
        outcome = str(error)
    assert outcome == "int16" or outcome.startswith(f"{path}: ")


def test_memory_does_not_grow_with_the_recording(saved):
    path = saved(wav(size=0))
    with path.open("r+b") as file:
        file.truncate(200 << 20)
    tracemalloc.start()
    with open_recording(path) as recording:
        count = sum(map(len, recording.blocks()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == ((200 << 20) - 44) // 2
    assert peak < 5 << 20


def test_reading_plain_wav_loads_no_codec_or_resampler(saved):
    script = "import sys, host_twin.recordings as r; r.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, saved(wav())], text=True).split()
    assert not {"soxr", "scipy", "soundfile"} & set(loaded)


def test_a_wrong_frame_size_in_a_home_made_header_is_ignored(delivered):
    content = wav().replace(struct.pack("<IHH", 32_000, 2, 16), struct.pack("<IHH", 64_000, 4, 16))
    samples, problem = decoded(delivered(content))
    np.testing.assert_array_equal(samples, RAMP)
    assert problem is None


def test_audio_that_starts_like_a_list_of_just_its_own_length_is_audio(saved):
    audio = np.frombuffer(chunk(b"LIST", RAMP.tobytes()), "<i2")
    np.testing.assert_array_equal(decoded(saved(wav(audio, size=0)))[0], audio)
