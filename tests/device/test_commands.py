"""The `device` commands, against the serial port of `simulate`."""

import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from host_twin.binding import RATE_HZ, Config, default_model
from host_twin.cli import main
from host_twin.device import link as link_module
from host_twin.device.link import Link
from tests.device.serial_inputs import relabelled_model, street_with_a_siren

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="simulate --serial needs a pseudo-terminal")


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "street.wav"
    soundfile.write(path, street_with_a_siren(), RATE_HZ)
    return path


@pytest.fixture(scope="module")
def state(tmp_path_factory, street):
    folder = tmp_path_factory.mktemp("state")
    arguments = ["simulate", street, "--state", folder, "--serial", "--loop", "--speed", "10"]
    with subprocess.Popen(
        [sys.executable, "-m", "host_twin", *arguments], stdout=subprocess.DEVNULL
    ) as process:
        try:
            while not (folder / "serial").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield folder
        finally:
            process.terminate()


@pytest.fixture
def device(state):
    def run(*arguments, status=0, port=state, **options):
        result = CliRunner().invoke(main, ["device", *map(str, arguments), "--port", str(port)], **options)
        assert result.exit_code == status, result.output or result.exception
        return result.output

    yield run
    with Link(state) as link:
        link.ask("set " + json.dumps(dict.fromkeys(link.ask("settings")["settings"])))
        link.ask("model builtin")


def settings_of(device):
    return json.loads(device("status", "--format", "json"))["settings"]


def test_status_and_list_name_the_sensor(device):
    assert f"model       {default_model().checksum:08x} (siren, builtin)" in device("status")
    assert "Siren Twin" in device("list")


def test_monitor_shows_levels_and_then_the_siren(state):
    from host_twin.device.status import watch

    with Link(state) as link:
        messages = watch(link, 60)
        assert next(each for each in messages if each["type"] == "level")["floor_db"] < 0
        assert next(each for each in messages if each["type"] == "event" and each["label"] == "siren")
        messages.close()


def test_monitor_writes_lines_for_people_or_programs(device):
    assert "dBFS  floor" in device("monitor", "--seconds", 1.2)
    lines = device("monitor", "--seconds", 1.2, "--format", "jsonl").splitlines()
    assert "level" in {json.loads(line)["type"] for line in lines}


def test_record_saves_the_detectors_input_bit_for_bit_and_overwrites_nothing(device, tmp_path):
    device("record", tmp_path / "heard.wav", "--seconds", 2)
    heard, rate = soundfile.read(tmp_path / "heard.wav", dtype="int16")
    assert (len(heard), rate) == (2 * RATE_HZ, RATE_HZ)
    assert heard.tobytes() in np.tile(street_with_a_siren(), 2).tobytes()
    assert "it exists" in device("record", tmp_path / "heard.wav", status=1)


def test_verify_agrees_under_the_sensors_own_settings(device, street):
    device("setup", "--set", "smoothing_s=1.3", "--set", "calibration-db=120.1")
    assert "Identical over 20 s: frames: 1,249, events: 1," in device("verify", street)
    assert "Identical over 1 s" in device("verify", street, "--seconds", 1)


@pytest.mark.parametrize(
    ("twin", "message"),
    [
        (lambda model, settings: Config(model=None, settings=settings), "the evidence differs by 0.064 s"),
        (
            lambda model, settings: Config(model=model, settings=settings | {"calibration_db": 1}),
            "has laeq_db",
        ),
    ],
)
def test_verify_fails_when_the_twin_differs(device, street, monkeypatch, twin, message):
    monkeypatch.setattr("host_twin.device.verify.Config", twin)
    assert message in device("verify", street, status=1)


def test_verify_tells_a_bad_cable_from_bad_arithmetic(device, street, monkeypatch):
    monkeypatch.setattr("host_twin.device.verify.encode", lambda data: link_module.encode(data[::-1]))
    assert "try another cable" in device("verify", street, status=1)


def test_a_pushed_model_runs_and_can_be_taken_back(device, street, tmp_path):
    (path := tmp_path / "owl.sdm").write_bytes(relabelled_model("owl").data)
    assert "(owl, slot)" in device("push-model", path)
    assert "give its file with --model" in device("verify", street, status=1)
    assert "Identical" in device("verify", street, "--model", path, "--seconds", 1)
    path.write_bytes(path.read_bytes()[:-9])
    assert "damaged" in device("push-model", path, status=1)
    assert "(siren, builtin)" in device("push-model", "--previous")


def test_a_settings_file_replaces_earlier_tuning_and_brings_its_model(device, tmp_path):
    device("setup", "--set", "refractory_s=5", "--name", 'Café "Nord"', "--tz", "Europe/Berlin")
    (tmp_path / "owl.sdm").write_bytes(relabelled_model("owl").data)
    (path := tmp_path / "tuned.toml").write_text('threshold = 0.35\nmodel = "owl.sdm"\n')
    device("setup", "--settings", path)
    settings = settings_of(device)
    assert Config(settings={"threshold": 0.35}).settings.items() <= settings.items()
    assert (settings["name"], settings["timezone"]) == ('Café "Nord"', "CET-1CEST,M3.5.0,M10.5.0/3")
    assert "(owl, slot)" in device("status")


def test_a_refused_setting_changes_nothing(device, tmp_path):
    assert "threshold must be" in device("setup", "--name", "New", "--set", "threshold=7", status=2)
    (path := tmp_path / "baseline.toml").write_text('preset = "v3"')
    assert "default preset" in device("setup", "--name", "New", "--settings", path, status=2)
    assert settings_of(device)["name"] == "Siren Twin"


def test_secrets_are_asked_for_and_never_shown(device):
    shown = device("setup", "--wifi", "street", input="correct horse\n") + device(
        "status", "--format", "json"
    )
    assert "correct horse" not in shown
    assert settings_of(device)["wifi_password"] is True
    device("setup", "--wifi", "")
    assert settings_of(device)["wifi_password"] is False


def test_a_token_is_not_carried_over_to_another_station(device):
    device("setup", "--token", "old")
    device("setup", "--station", "usb")
    assert settings_of(device)["token"] is False


def test_ports_that_cannot_be_used_say_why(device, state, tmp_path, monkeypatch):
    assert "no such port" in device("status", port=tmp_path / "ttyUSB9", status=1)
    assert "simulate --serial" in device("status", port=tmp_path, status=1)
    with Link(state):
        assert "another program" in device("status", status=1)
    monkeypatch.setattr(link_module, "BOOT_S", 0.5)
    far, near = os.openpty()
    assert "no sensor answers" in device("status", port=os.ttyname(near), status=1)
    os.close(far)
    os.close(near)


def test_the_only_board_is_chosen_and_one_of_two_never_is(state, monkeypatch):
    board = SimpleNamespace(device=str(state / "serial"))
    for ports, expected in [([], "no board"), ([board], "passed"), ([board, board], "choose one")]:
        monkeypatch.setattr(link_module, "candidate_ports", ports.copy)
        assert expected in CliRunner().invoke(main, ["device", "status"]).output
