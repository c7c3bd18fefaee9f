"""Recordings and the sensor's own C, against what `replay` finds."""

import json
import shutil
import subprocess
import sys
from datetime import datetime

import pytest

from host_twin.device.simulation import simulate
from host_twin.station import events
from tests.station.support import column, exported, run, station, wait_until
from tools.station_client import running_station

START = "2026-05-17T23:59:30+02:00"


def replayed(street):
    lines = run("replay", street, "--format", "jsonl", "--start", START).stdout.splitlines()
    assert len(lines) >= 2
    return [json.loads(line) for line in lines]


def without(events, *names):
    return [{name: value for name, value in event.items() if name not in names} for event in events]


def listened_s(store):
    return column(store, "SELECT total(recorded_s) FROM slots WHERE sensor = 0")[0]


def test_an_import_exports_as_replay_prints_and_a_second_adds_nothing(store, street, tmp_path):
    assert station(store, "import", street, "--start", START).exit_code == 0
    again = station(store, "import", shutil.copy(street, tmp_path), "--start", START)
    assert "New events: 0" in again.stderr
    assert without(exported(store), "sensor", "ended") == replayed(street)
    assert listened_s(store) == 90
    assert len(column(store, "SELECT clip FROM audio")) == len(replayed(street))
    assert len(exported(store, "--to", "2026-05-17")) + len(
        exported(store, "--from", "2026-05-18", "--to", "9999-12-31")
    ) == len(replayed(street))


def test_an_overlapping_import_adds_only_the_new_time(store, street):
    station(store, "import", street, "--start", START)
    assert "New events: 0" in station(store, "import", street, "--start", "2026-05-17T23:59:50+02:00").stderr
    assert listened_s(store) == 110


def test_an_interrupted_import_can_be_run_again(store, street, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(events, "add_heard", lambda *_, **__: sys.exit(9))
        assert station(store, "import", street, "--start", START).exit_code == 9
    station(store, "import", street, "--start", START)
    assert (len(exported(store)), listened_s(store)) == (len(replayed(street)), 90)


def test_a_file_without_a_time_is_listed_once_and_a_bad_one_does_not_stop_it(
    store, street, browser, tmp_path
):
    (tmp_path / "bad.wav").write_text("not audio")
    result = station(store, "import", tmp_path / "bad.wav", street, shutil.copy(street, tmp_path))
    assert (result.exit_code, "bad.wav" in result.stderr, "no clock time" in result.stderr) == (1, True, True)
    assert [event["time"] for event in exported(store)] == [None] * len(replayed(street))
    assert "Time unknown" in browser.get("/events").text
    assert listened_s(store) == 0


def test_two_files_without_a_time_that_begin_alike_are_both_listed(store, street, tmp_path):
    other = tmp_path / "other.wav"
    other.write_bytes(street.read_bytes()[:-2] + b"\x34\x12")
    assert station(store, "import", street, other).exit_code == 0
    assert len(exported(store)) == 2 * len(replayed(street))


def check_against_replay(store, street):
    assert without(exported(store), "file", "sensor", "ended") == without(replayed(street), "file")
    assert column(store, "SELECT parity FROM clips") == ["same"] * len(replayed(street))


def test_a_simulated_sensor_delivers_what_replay_finds(store, token, street, tmp_path):
    with running_station(store.folder) as server:
        settings = {"station": server.url, "token": token}
        simulate(street, tmp_path / "sensor", settings=settings, start=datetime.fromisoformat(START))
    check_against_replay(store, street)
    assert listened_s(store) == pytest.approx(90, abs=2)


@pytest.mark.heavy
def test_a_sensor_on_usb_is_found_late_and_delivers_what_replay_finds(store, street, tmp_path):
    command = [sys.executable, "-m", "host_twin", "simulate", street, "--state", tmp_path / "sensor"]
    command += ["--serial", "--speed", "1000", "--start", START, "--set", "station=usb"]
    with (
        running_station(store.folder, "--usb", f"Desk={tmp_path}/sensor/serial"),
        subprocess.Popen(command) as sensor,
    ):
        try:
            count = len(replayed(street))
            wait_until(lambda: len(column(store, "SELECT id FROM clips")) == count)
        finally:
            sensor.terminate()
    check_against_replay(store, street)
    assert column(store, "SELECT name FROM sensors") == ["Desk"]
