import functools
import http.client
import http.server
import io
import socket
import struct
import subprocess
import threading

import numpy as np
import pytest
import soundfile

from host_twin.errors import InputError
from host_twin.recordings import ffmpeg, find_recordings, open_recording, read
from tests.recordings.wav_bytes import RAMP, decoded, wav

NOISE = np.random.default_rng(0).normal(0, 0.1, 160_000)


def encoded(container, audio=NOISE, **options):
    file = io.BytesIO()
    soundfile.write(file, audio, 16_000, format=container, **options)
    return file.getvalue()


@pytest.mark.parametrize("container", ["FLAC", "MP3", "OGG", "AIFF", "AU", "W64"])
def test_other_formats_are_read_whole_and_their_truncation_is_reported(delivered, container, capfd):
    content = encoded(container)
    samples, problem = decoded(delivered(content))
    assert (len(samples), problem) == (160_000, None)
    assert np.corrcoef(samples, NOISE)[0, 1] > 0.7
    part, problem = decoded(delivered(content[: len(content) * 3 // 4]))
    assert "truncated" in problem
    assert 60_000 < len(part) < 130_000
    np.testing.assert_array_equal(part, samples[: len(part)])
    assert capfd.readouterr().err == ""


def test_a_variable_rate_mp3_without_a_length_tag_is_read_to_its_end(saved):
    content = encoded("MP3", np.concatenate([NOISE[:16_000], np.zeros(160_000)]), bitrate_mode="VARIABLE")
    untagged = content[content.index(content[:2], content.index(b"LAME")) :]
    assert len(read(saved(b"ID3\4\0\0\0\0\1\0" + bytes(128) + untagged, "a.mp3"))) >= 176_000


def test_mp3_files_joined_end_to_end_are_read_whole(saved):
    assert len(read(saved(encoded("MP3") * 2, "a.mp3"))) >= 320_000


def test_an_mp3_can_be_closed_half_read(saved):
    threads = threading.active_count()
    with open_recording(saved(encoded("MP3") * 20, "a.mp3")) as recording:
        next(recording.blocks(100))
    assert threading.active_count() == threads


def test_without_ffmpeg_a_phone_file_says_to_install_it(saved, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"memo\.m4a: .*install ffmpeg"):
        open_recording(saved(b"\0\0\0\x20ftypM4A " + bytes(99), "memo.m4a"))


def test_folders_are_walked_in_natural_order_without_clutter(saved, tmp_path):
    wanted = ["part2.WAV", "part10.wav", "a/x.m4a", "b/c/y.flac"]
    for name in [*wanted, "notes.txt", "._part2.WAV", ".Trashes/z.wav", "$RECYCLE.BIN/z.wav"]:
        saved(b"", name)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    found = find_recordings([tmp_path, "-", "gone.txt"])
    assert list(found) == [*(str(tmp_path / name) for name in wanted), "-", "gone.txt"]


def test_hexadecimal_times_are_walked_in_order(saved, tmp_path):
    wanted = [str(saved(b"", f"{at:X}.WAV")) for at in (0x5E900999, 0x5E9009D5, 0x5E900A11)]
    assert list(find_recordings([tmp_path])) == wanted


def test_a_folder_without_recordings_is_reported(tmp_path):
    (path,) = find_recordings([tmp_path])
    with pytest.raises(InputError, match="no recordings in this folder"):
        open_recording(path)


def convert(source, target, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options, target], check=True)
    return target


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["a b:c.m4a", "-a.mp4", "a.webm"])
def test_phone_files_are_read_and_their_truncation_is_reported(saved, tmp_path, name):
    sound = np.sin(np.arange(160_000) / 3) / 4
    source = saved(encoded("WAV", np.transpose([sound, -sound])))
    path = convert(source, tmp_path / name, "-ar", "48000", "-movflags", "faststart")
    with open_recording(path) as recording:
        assert recording.seconds == pytest.approx(10, abs=0.1)
    assert read(path).std() / 32768 == pytest.approx(sound.std(), rel=0.1)
    part, problem = decoded(saved(path.read_bytes()[: path.stat().st_size // 2], "cut" + path.suffix))
    assert "truncated" in problem
    assert 50_000 < len(part) < 110_000


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["a.ts", "a.oga", "a.caf", "a.ac3"])
def test_a_cut_is_reported_though_ffmpeg_does_not_call_it_an_error(saved, tmp_path, name):
    path = convert(saved(encoded("WAV")), tmp_path / name, "-ar", "32000")
    assert decoded(path)[1] is None
    part, problem = decoded(saved(path.read_bytes()[: path.stat().st_size * 3 // 4 + 9], f"cut{path.suffix}"))
    assert "truncated" in problem
    assert len(part) > 90_000


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "codec", "peak"), [("a.m4a", "alac", 1e-5), ("a.wv", "wavpack", 40)])
def test_lossless_files_keep_their_range_through_ffmpeg(saved, tmp_path, name, codec, peak):
    sound = np.sin(np.arange(320_000) / 3) * np.repeat([peak / 1000, peak], [240_000, 80_000])
    path = convert(saved(encoded("WAV", sound, subtype="FLOAT")), tmp_path / name, "-c:a", codec)
    with open_recording(path) as recording:
        samples = np.concatenate(list(recording.blocks())) / 32768 / 10 ** (recording.gain_db / 20)
    np.testing.assert_allclose(samples, sound, atol=peak / 50)


@pytest.mark.heavy
@pytest.mark.parametrize("size", [0, 10_240])
@pytest.mark.parametrize("subtype", ["ULAW", "IMA_ADPCM"])
def test_a_compressed_wav_left_by_a_crash_is_read_to_its_end(saved, subtype, size):
    head, _, audio = encoded("WAV", subtype=subtype).partition(b"data")
    samples, problem = decoded(saved(head + b"data" + struct.pack("<I", size) + audio[4:]))
    assert (len(samples), problem) == (pytest.approx(160_000, abs=1024), None)


@pytest.mark.heavy
def test_a_video_without_sound_says_so(tmp_path):
    path = tmp_path / "mute.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=16x16:d=0.1", path], check=True)
    with pytest.raises(InputError, match="no sound track"):
        open_recording(path)


@pytest.mark.heavy
def test_every_link_of_an_ogg_chain_is_read(saved):
    assert len(read(saved(encoded("OGG") + encoded("OGG"), "radio.ogg"))) == pytest.approx(320_000, abs=2000)


@pytest.fixture
def address(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://me:secret@127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.heavy
def test_an_http_stream_is_read_and_errors_hide_its_password(saved, address):
    saved(wav())
    np.testing.assert_array_equal(read(f"{address}/a.wav"), RAMP)
    with pytest.raises(InputError, match="404") as raised:
        read(f"{address}/gone.wav")
    assert "secret" not in str(raised.value)


@pytest.mark.heavy
@pytest.mark.parametrize("container", ["WAV", "RF64", "MP3", "FLAC"])
def test_a_cut_file_on_a_server_is_reported(saved, address, container):
    content = encoded(container)
    assert decoded(f"{address}/{saved(content, 'whole').name}")[1] is None
    assert "truncated" in decoded(f"{address}/{saved(content[: len(content) // 4 * 2], 'cut').name}")[1]


@pytest.mark.heavy
def test_a_very_quiet_file_on_a_server_is_turned_up(saved, address):
    saved(encoded("WAV", NOISE / 10_000, subtype="PCM_24"))
    assert read(f"{address}/a.wav").std() > 5


@pytest.mark.heavy
@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_silent_server_is_given_up(monkeypatch, scheme):
    monkeypatch.setattr(ffmpeg, "STALL_S", 1)
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(InputError, match="nothing arrived"):
        open_recording(f"{scheme}://127.0.0.1:{server.getsockname()[1]}/live")


def serve_rtsp(server):
    """A camera that sends RAMP as uncompressed RTP over its control connection, and hangs up."""
    sdp = "v=0\r\ns=camera\r\nm=audio 0 RTP/AVP 96\r\na=rtpmap:96 L16/16000/1\r\na=control:sound\r\n"
    connection, _ = server.accept()
    with connection, connection.makefile("rb") as requests:
        method = None
        while method != b"PLAY":
            method = requests.readline().split()[0]
            number = http.client.parse_headers(requests)["CSeq"]
            body = sdp if method == b"DESCRIBE" else ""
            transport = "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
            head = f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\n{transport}\r\nContent-Length: {len(body)}"
            connection.sendall(f"{head}\r\n\r\n{body}".encode())
        for index, samples in enumerate(RAMP.astype(">i2").reshape(-1, 320)):
            packet = struct.pack(">BBHII", 0x80, 96, index, index * 320, 1) + samples.tobytes()
            connection.sendall(b"$\0" + struct.pack(">H", len(packet)) + packet)


@pytest.mark.heavy
def test_an_rtsp_stream_is_read():
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve_rtsp, args=(server,), daemon=True).start()
        samples, _ = decoded(f"rtsp://127.0.0.1:{server.getsockname()[1]}/live")
    np.testing.assert_array_equal(samples, RAMP)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["piece.mka", "piece.m4a"])
def test_a_piece_whose_timestamps_start_late_is_whole(tmp_path, name):
    command = ["ffmpeg", "-v", "error", "-i", "-", "-output_ts_offset", "30", tmp_path / name]
    subprocess.run(command, input=encoded("WAV"), check=True)
    samples, problem = decoded(tmp_path / name)
    assert (round(len(samples) / 16_000), problem) == (10, None)
