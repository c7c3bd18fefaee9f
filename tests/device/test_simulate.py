"""`simulate`, with real sockets, a real folder and a real broker."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from host_twin.binding import Config
from host_twin.cli import main
from host_twin.device.simulation import simulate
from host_twin.device.simulation.folder import Folder
from host_twin.device.simulation.host import Host
from host_twin.errors import InputError
from tests.sensor.bench import RATE, PowerCutError, Station, siren, street

TOKEN = "secret-token"
NOON = datetime.fromisoformat("2026-05-17T12:00Z")
SIMULATE = [sys.executable, "-m", "host_twin", "simulate"]


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "street.wav", street(), RATE)
    return tmp_path / "street.wav"


@pytest.fixture
def station():
    station = Station()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if not station.up:
                return
            allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
            status, reply = station.answer(self.command, self.path, body) if allowed else (401, b"")
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_POST = do_PUT = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        station.url = f"http://127.0.0.1:{server.server_port}"
        yield station
        server.shutdown()


def run(*arguments, token=TOKEN):
    return CliRunner().invoke(main, list(map(str, arguments)), env={"SIREN_TWIN_TOKEN": token})


def printed(result, without=("reason",)):
    assert result.exit_code == 0, result.output
    rows = map(json.loads, result.stdout.splitlines())
    return [{name: value for name, value in row.items() if name not in without} for row in rows]


def spans(events):
    return [(event["start_s"], event["end_s"]) for event in events]


def replayed(wav):
    return spans(printed(run("replay", wav, "--format", "jsonl")))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("options", [[], ["--model", "none", "--threshold", "0.45"]])
def test_it_prints_and_delivers_the_events_of_replay(wav, tmp_path, station, options):
    options = [wav, "--all", "--format", "jsonl", "--start", "2019-05-17T21:30+02:00", *options]
    expected = printed(run("replay", *options))
    assert len(expected) >= 3
    assert printed(run("simulate", *options, "--state", tmp_path / "s", "--station", station.url)) == expected
    assert spans(station.kept("event")) == spans(expected)
    assert station.heard == [[0, 100]]


def test_a_quiet_deep_file_keeps_its_own_levels_and_does_not_shift_the_next(wav, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", street() / 32768 / 1000, RATE, "PCM_24")
    for path in (tmp_path / "quiet.wav", wav):
        expected = printed(run("replay", path, "--format", "jsonl"))
        found = printed(run("simulate", path, "--state", tmp_path / "s", "--format", "jsonl"))
        assert spans(found) == spans(expected) != []
        assert [row["laeq_db"] for row in found] == pytest.approx(
            [row["laeq_db"] for row in expected], abs=1e-4
        )


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda audio: audio * (np.arange(len(audio)) // RATE % 12 > 2), id="digital silence"),
        pytest.param(lambda audio: (audio * 300.0).clip(-32768, 32767), id="clipped"),
        pytest.param(lambda audio: audio * (36000 / np.abs(audio).max()) // 1 % 65536, id="wrapped"),
        pytest.param(lambda audio: np.rint(audio / 400), id="a few bits"),
        pytest.param(lambda audio: audio[::2].repeat(2), id="doubled"),
    ],
)
def test_audio_that_looks_like_a_faulty_microphone_still_gives_the_events_of_replay(tmp_path, station, spoil):
    soundfile.write(tmp_path / "odd.wav", spoil(siren()).astype(np.int32).astype(np.int16), RATE)
    simulate(tmp_path / "odd.wav", tmp_path / "s", settings={"station": station.url, "token": TOKEN})
    assert spans(station.kept("event")) == replayed(tmp_path / "odd.wav") != []


def test_a_long_file_that_differs_only_in_one_place_is_not_taken_for_another(tmp_path):
    audio = np.zeros(600 * RATE, np.int16)
    soundfile.write(tmp_path / "quiet.wav", audio, RATE)
    audio[10 * RATE : 36 * RATE] = siren()[: 26 * RATE]
    soundfile.write(tmp_path / "siren.wav", audio, RATE)
    for name, labels in (("quiet.wav", set()), ("siren.wav", {"siren"})):
        assert {event.label for event in simulate(tmp_path / name, tmp_path / "s").events} - {
            "other"
        } == labels


def test_an_option_can_set_a_stored_setting_back_to_its_default(tmp_path):
    for name, seconds in (("first.wav", 30), ("second.wav", 29)):
        soundfile.write(tmp_path / name, siren()[: seconds * RATE], RATE)
    options = ["--state", tmp_path / "s", "--format", "jsonl", "--siren-min-active-s"]
    assert printed(run("simulate", tmp_path / "first.wav", *options, 25)) == []
    usual = Config().settings["siren_min_active_s"]
    assert len(printed(run("simulate", tmp_path / "second.wav", *options, usual))) == 1


def test_a_stored_calibration_outlasts_a_file_that_had_to_be_amplified(tmp_path):
    soundfile.write(tmp_path / "quiet.wav", siren() / 32768 / 1000, RATE, "PCM_24")
    soundfile.write(tmp_path / "loud.wav", siren(), RATE)
    for name, options in (("quiet.wav", ["--set", "calibration_db=120"]), ("loud.wav", [])):
        (expected,) = printed(run("replay", tmp_path / name, "--format", "jsonl", "--calibration-db", 120))
        (found,) = printed(
            run("simulate", tmp_path / name, "--state", tmp_path / "s", "--format", "jsonl", *options)
        )
        assert found["laeq_db"] == pytest.approx(expected["laeq_db"], abs=1e-3)


def test_a_file_without_a_time_ends_now(wav, tmp_path):
    last = simulate(wav, tmp_path / "s").events[-1]
    assert last.time.timestamp() + 100 - last.start_s == pytest.approx(time.time(), abs=30)


def test_a_second_run_delivers_what_waits_and_repeats_nothing(wav, tmp_path, station):
    run("simulate", wav, "--state", tmp_path / "s")
    moved = wav.rename(tmp_path / "moved.wav")
    for _ in range(2):
        result = run("simulate", moved, "--state", tmp_path / "s", "--station", station.url)
        assert (result.exit_code, result.stdout) == (0, "")
        assert spans(event for event in station.received if event.get("ended")) == replayed(moved)
    assert len(station.clips) == 2


def test_a_folder_of_the_first_release_goes_on_whole(tmp_path, station):
    """That release heard half of the file, and had no station to tell."""
    with tarfile.open(Path(__file__).with_name("released_state.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    wav, state = tmp_path / "street.wav", tmp_path / "sensor"
    options = ["--model", "none", "--format", "jsonl", "--start", "2026-05-17T21:30+02:00"]
    expected = printed(run("replay", wav, "--refractory-s", 10, *options))
    with Host(state, "simulated", Config(model=None), False, print, print) as host:
        kept = {"name": "Küche", "token": True, "heartbeat_s": 30, "timezone": "CET-1CEST,M3.5.0,M10.5.0/3"}
        assert kept.items() <= host.sensor.settings.items()
        assert host.sensor.command("model previous")["label"] == "owl"
        host.sensor.command("model builtin")
    assert printed(run("simulate", wav, "--state", state, "--station", station.url, *options)) == expected[1:]
    assert spans(station.kept("event")) == spans(expected)
    assert (station.heard, len(station.clips)) == ([[0, 70]], 2)
    assert json.loads((state / "state.blob").read_text())["today"] == 2


def test_threads_change_no_event(wav, tmp_path, monkeypatch):
    soundfile.write(wav, np.tile(street(), 4), RATE)
    monkeypatch.setattr("host_twin.device.simulation.playing.default_jobs", lambda: 6)
    options = [wav, "--all", "--format", "jsonl", "--start", NOON]
    assert printed(run("simulate", *options, "--state", tmp_path / "s")) == printed(run("replay", *options))


@pytest.mark.parametrize("speed", [None, 1e4])
@pytest.mark.parametrize("writes", [1, 3, 80, 165, 200, 310])
def test_a_run_that_is_cut_short_resumes_to_the_same_result(
    wav, tmp_path, station, monkeypatch, writes, speed
):
    append, numbers, shown = Folder.append, count(), []

    def append_until_cut(*arguments):
        append(*arguments)
        if next(numbers) == writes:
            raise PowerCutError
        return True

    play = partial(simulate, wav, tmp_path / "s", speed=speed, on_event=shown.append)
    monkeypatch.setattr("host_twin.device.simulation.playing.BOOKMARK_EVERY_S", 0)
    monkeypatch.setattr(Folder, "append", append_until_cut)
    with pytest.raises(PowerCutError):
        play(settings={"station": station.url, "token": TOKEN}, start=NOON)
    play(start=NOON)
    assert spans(vars(event) for event in shown if event.label == "siren") == replayed(wav)
    assert json.loads((tmp_path / "s/state.blob").read_text())["today"] == 1
    assert spans(station.kept("event")) == replayed(wav)
    assert station.heard == [[0, 100]]
    assert set(station.clips) == {event["id"] for event in station.kept("event")}
    assert all(clip.checksums_agree() for clip in station.clips.values())


def test_a_full_disk_stops_it_and_loses_nothing(wav, tmp_path, station, monkeypatch):
    def full(folder, *_):
        folder.error = OSError(28, "No space left on device")
        return False

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "append", full)
        with pytest.raises(InputError, match="No space left"):
            simulate(wav, tmp_path / "s")
    simulate(wav, tmp_path / "s", settings={"station": station.url, "token": TOKEN})
    assert spans(station.kept("event")) == replayed(wav)


def test_it_waits_for_a_station_that_is_down(wav, tmp_path, station):
    station.up = False
    settings = {"station": station.url, "token": TOKEN}
    simulate(wav, tmp_path / "s", settings=settings, on_message=lambda _: setattr(station, "up", True))
    assert spans(station.kept("event")) == replayed(wav)


def test_a_wrong_token_is_named_and_the_right_one_then_delivers_everything(wav, tmp_path, station):
    arguments = ["simulate", wav, "--state", tmp_path / "s", "--station", station.url.removeprefix("http://")]
    for token, status in ((None, 2), ("wrong", 1)):
        result = run(*arguments, token=token)
        assert result.exit_code == status
        assert "SIREN_TWIN_TOKEN" in result.stderr
    assert run(*arguments).exit_code == 0
    assert spans(station.kept("event")) == replayed(wav)


def test_a_stored_token_is_private_and_never_goes_to_another_station(wav, tmp_path, station):
    run("simulate", wav, "--state", tmp_path / "s", "--station", station.url)
    assert os.name == "nt" or (tmp_path / "s/settings.blob").stat().st_mode & 0o077 == 0
    other = run("simulate", wav, "--state", tmp_path / "s", "--station", f"{station.url}/other", token=None)
    assert other.exit_code == 2


def test_a_stored_login_never_goes_to_another_broker(tmp_path):
    with Host(tmp_path, "simulated", Config(), False, print, print) as host:
        host.configure({"mqtt": "mqtt://127.0.0.1:bad", "mqtt_user": "me", "mqtt_password": "secret"})
        for broker, kept in (("mqtt://127.0.0.1:bad", True), ("mqtt://127.0.0.1:worse", False)):
            host.configure({"mqtt": broker})
            assert host.sensor.settings["mqtt_password"] is kept


def test_a_folder_of_recordings_is_sent_to_the_commands_that_take_one(wav, tmp_path):
    assert "station import" in run("simulate", tmp_path, "--state", tmp_path / "s").stderr


@pytest.mark.heavy
def test_a_streams_password_is_not_printed(wav, tmp_path):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        events = simulate(
            f"http://me:secret@127.0.0.1:{server.server_port}/{wav.name}", tmp_path / "s"
        ).events
        server.shutdown()
    assert {"secret" in event.file for event in events} == {False}


def test_two_sensors_cannot_share_a_folder(wav, tmp_path):
    with closing(Folder(tmp_path / "s")), pytest.raises(InputError, match="another sensor"):
        simulate(wav, tmp_path / "s")


def test_a_truncated_file_gives_its_events_and_says_so_every_time(wav, tmp_path):
    wav.write_bytes(wav.read_bytes()[: 40 * RATE * 2])
    first, second = (run("simulate", wav, "--state", tmp_path / "s", "--format", "jsonl") for _ in range(2))
    assert len(first.stdout.splitlines()) == 1
    for result in (first, second):
        assert result.exit_code == 1
        assert "Error: " + str(wav) in result.stderr


def test_digital_silence_is_no_data(tmp_path, station):
    soundfile.write(
        tmp_path / "gap.wav", np.concatenate([street()[: 8 * RATE], np.zeros(20 * RATE, np.int16)]), RATE
    )
    simulate(tmp_path / "gap.wav", tmp_path / "s", settings={"station": station.url, "token": TOKEN})
    assert station.heard == [[0, pytest.approx(8, abs=1.1)]]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_a_plain_terminal_can_open_the_serial_port_again_and_again(wav, tmp_path):
    port = tmp_path / "s/serial"
    with subprocess.Popen([*SIMULATE, wav, "--state", tmp_path / "s", "--serial"]) as process:
        try:
            wait_until(port.exists)
            for _ in range(2):
                with open(
                    port, "r+b", 0, opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)
                ) as line:
                    for key in b"statx\x7fus\r":
                        line.write(bytes([key]))
                    reply = next(json.loads(text) for text in line if text.startswith(b"{"))
                assert reply["status"]["board"] == "simulated"
        finally:
            process.terminate()
    assert not port.is_symlink()


@contextmanager
def mosquitto(folder, port, *lines):
    program = shutil.which("mosquitto", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    assert program, "this test needs mosquitto"
    settings = [
        f"listener {port} 127.0.0.1",
        "persistence true",
        f"persistence_location {folder}/",
        "user root",
    ]
    (folder / "mosquitto.conf").write_text("\n".join([*settings, *lines]) + "\n")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-c", folder / "mosquitto.conf"], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(listening)
            yield
        finally:
            process.terminate()


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.heavy
def test_mosquitto_receives_every_event_across_a_restart(wav, tmp_path, free_port):
    messages, ready = [], threading.Event()
    client = Client(CallbackAPIVersion.VERSION2, "watcher", clean_session=False)
    client.on_message = lambda _client, _data, message: messages.append((message.topic, message.payload))
    client.on_subscribe = lambda *_: ready.set()

    def on(leaf):
        return [payload for topic, payload in messages if topic.endswith(leaf)]

    def ended():
        return {record["id"]: record for record in map(json.loads, on("/events")) if record["ended"]}.values()

    command = [
        *SIMULATE,
        wav,
        "--state",
        tmp_path / "s",
        "--mqtt",
        f"mqtt://127.0.0.1:{free_port}",
        "--speed",
        "12",
    ]
    with ExitStack() as stack:
        with mosquitto(tmp_path, free_port, "allow_anonymous true"):
            client.connect("127.0.0.1", free_port)
            client.subscribe("#", qos=1)
            client.loop_start()
            stack.callback(client.loop_stop)
            assert ready.wait(60)
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            wait_until(lambda: on("/announcement"))
        for _ in range(3):  # the table's head and both sirens, the second with no broker to tell
            process.stdout.readline()
        assert process.poll() is None
        with mosquitto(tmp_path, free_port, "allow_anonymous true"):
            assert process.wait(120) == 0
            wait_until(lambda: len(ended()) == 2 and on("/availability")[-1] == b"offline")
    assert spans(ended()) == replayed(wav)
    assert len(on("/config")) >= 2
    assert {json.loads(message)["event_type"] for message in on("/announcement")} == {"detected", "repeat"}


@pytest.mark.heavy
def test_a_broker_that_refuses_the_login_is_named(wav, tmp_path, free_port):
    with mosquitto(tmp_path, free_port, "allow_anonymous false"), pytest.raises(InputError, match="password"):
        simulate(wav, tmp_path / "s", settings={"mqtt": f"mqtt://127.0.0.1:{free_port}"})
