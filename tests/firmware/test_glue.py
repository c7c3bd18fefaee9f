"""The real glue and the real sensor, on the doubles of ESP-IDF."""

import json
from zoneinfo import ZoneInfo

import pytest

from host_twin.binding import RATE_HZ, default_model
from host_twin.device import setup
from host_twin.device.transfer import push_model, record
from host_twin.device.verify import verify
from host_twin.errors import InputError
from tests.device.serial_inputs import relabelled_model, street_with_a_siren

WIFI = {"wifi_ssid": "street", "wifi_password": "correct horse"}
STATION = {"station": "http://station.invalid:8000", "token": "right"}
BROKER = {"mqtt": "mqtt://broker.invalid"}


def until_status(board, link, /, **wanted):
    board.until(lambda: wanted.items() <= link.status().items())


def published(board, topic):
    return [line.split(" ", 5)[5] for line in board.traced("mqtt publish") if line.split()[2].endswith(topic)]


def bodies(board, method):
    return [(board.folder / line.split()[-1]).read_bytes() for line in board.traced(f"http {method}")]


@pytest.mark.parametrize(
    ("name", "socket", "world", "expected"),
    [
        ("devkitc", "UART", [], ["i2s 16000 Hz mclk -1 bclk 4 ws 5 dout -1 din 6", "pull down 6"]),
        ("devkitc", "USB", [], ["allocate 81920 internal"]),
        ("xiao_sense", "USB", ["psram"], ["pdm 16000 Hz clk 42 din 41", "allocate 221184 psram"]),
        ("xiao_sense", "USB", [], ["allocate 81920 internal"]),
    ],
)
def test_a_new_board_listens_without_any_set_up(boot, name, socket, world, expected):
    board, link = boot(*world, name=name, socket=socket)
    until_status(board, link, microphone="ok", self_test=True, storage="ok", network="off", board=name)
    status = link.status()
    assert (status["device"], status["model"]) == ("020000abcdef", f"{default_model().checksum:08x}")
    assert status["self_test_cycles"] > 0
    assert {*expected, "task sensor core 1", "watchdog on", "watchdog fed"} <= set(board.traced())
    assert set(board.traced("task")) == {"task sensor core 1", "task network core 0", "task http core 0"}
    assert int(board.traced("audio queue")[0].split()[2]) >= 500


def test_a_stream_is_named_with_real_entropy_before_the_radio_starts(boot):
    board, link = boot()
    first = link.status()["stream"]
    board.until(lambda: board.traced("radio on"))
    assert board.traced(("entropy", "radio")) == ["entropy on", "entropy off", "radio on"]
    board.cut_power()
    assert boot()[1].status()["stream"] != first


@pytest.mark.parametrize("name", ["devkitc", "xiao_sense"])
def test_a_siren_is_shown_survives_a_power_cut_and_is_delivered_with_its_clip(boot, tmp_path, name):
    street_with_a_siren().tofile(tmp_path / "audio.raw")
    board, link = boot(name=name)
    board.until(lambda: "siren ended" in str(link.read(1)))
    board.until(lambda: link.status()["position_s"] > 20.5)
    board.cut_power()
    (tmp_path / "audio.raw").unlink()

    board, link = boot(name=name)
    setup.configure(link, WIFI | STATION)
    [clip] = board.until(lambda: bodies(board, "PUT"))
    records = [record for body in bodies(board, "POST") for record in json.loads(body)["records"]]
    [event] = [record for record in records if record["type"] == "event" and record["ended"]]
    description = json.loads(clip[-4 - int.from_bytes(clip[-4:], "little") : -4])
    assert event["start_s"] < 8 < event["end_s"]
    assert description["id"] == event["id"]
    assert description["samples"] > 8 * RATE_HZ
    board.until(lambda: not list((tmp_path / "spool").glob("c1-*")))


@pytest.mark.parametrize("name", ["devkitc", "xiao_sense"])
def test_a_microphone_in_the_right_slot_is_found(boot, name):
    board, link = boot("right_slot", name=name)
    until_status(board, link, microphone="ok", slot="right")


def test_buffers_that_the_driver_drops_are_counted(boot):
    board, link = boot("overflow")
    until_status(board, link, microphone="ok", lost={"samples": 3 * 512, "records": 0, "clips": 0})


def test_the_longest_lines_cross_the_uart_while_nobody_reads_usb(boot, tmp_path):
    board, link = boot(socket="UART")
    until_status(board, link, microphone="ok")
    made = record(link, tmp_path / "heard.wav", 1)
    assert (made.samples, made.lost_samples, made.problem) == (RATE_HZ, 0, None)
    assert verify(link, [street_with_a_siren()[3 * RATE_HZ : 4 * RATE_HZ]]).frames == 61
    assert len(board.traced("usb waited")) < 5
    assert not board.traced("uart waited")


def test_models_go_into_both_slots_and_over_old_ones(boot):
    board, link = boot()
    for label in ("first", "second", "third"):
        push_model(link, relabelled_model(label))
    board.cut_power()
    board, link = boot()
    assert link.status()["label"] == "third"
    assert link.ask("model previous")["label"] == "second"


def test_settings_outlive_a_restart_on_flash_that_another_firmware_used(boot):
    board, link = boot("foreign_nvs")
    link.ask("set name Harbour")
    link.ask("restart")
    assert board.process.wait(30) == 0
    assert boot()[1].status()["name"] == "Harbour"


def test_a_spool_that_cannot_mount_is_reported(boot):
    _, link = boot("broken_spool")
    with pytest.raises(InputError, match="cannot be stored"):
        link.ask("test")
    assert link.status()["storage"] == "failing"


def test_set_up_reaches_a_station_and_a_broker(boot):
    board, link = boot()
    setup.configure(link, WIFI | STATION | BROKER)
    assert [line.split(":")[0] for line in setup.prove(link, 60)] == [
        "network",
        "station",
        "broker",
        "microphone",
    ]
    assert any(b'"type":"test"' in body for body in bodies(board, "POST"))
    assert any('"type":"test"' in payload for payload in published(board, "/events"))
    assert board.traced("mqtt will")[0].endswith("/availability retain 1 offline")
    assert {"sntp pool.ntp.org", "mqtt subscribe homeassistant/status"} <= set(board.traced())
    assert link.status()["rssi_dbm"] == -61


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"wifi_ssid": "s" * 32}, "network failed: no such network"),
        ({"wifi_ssid": None}, "network failed: no Wi-Fi network is set"),
        ({"wifi_password": "p" * 64}, "password failed: the Wi-Fi"),
        ({"station": "http://nowhere.invalid"}, "address failed: the station does not answer"),
        ({"station": "https://selfsigned.invalid"}, "address failed: the station's certificate"),
        ({"station": "http://portal.invalid"}, "address failed: something answers"),
        ({"token": "stale"}, "token failed"),
        ({"mqtt": "mqtt://nowhere.invalid"}, "address failed: the MQTT broker does not answer"),
        ({"mqtt_user": "me", "mqtt_password": "wrong"}, "password failed: the MQTT broker"),
    ],
)
def test_set_up_names_the_step_that_failed_and_works_once_it_is_mended(boot, monkeypatch, mistake, message):
    _, link = boot()
    right = WIFI | STATION | BROKER | {"mqtt_password": None}
    setup.configure(link, right | mistake)
    with monkeypatch.context() as patch:
        patch.setattr(setup, "PATIENCE_S", dict.fromkeys(setup.PATIENCE_S, 0))
        with pytest.raises(InputError, match=message):
            list(setup.prove(link, 60))
    setup.configure(link, right)
    assert len(list(setup.prove(link, 60))) == 4


def test_wifi_comes_back_by_itself_and_the_log_keeps_to_whole_lines(boot, tmp_path):
    board, link = boot()
    setup.configure(link, WIFI)
    until_status(board, link, network="up")
    (tmp_path / "router_off").touch()
    assert board.until(lambda: link.read(1) == "E (1234) wifi: " + "0" * 110)
    until_status(board, link, network="not_found", rssi_dbm=0)
    (tmp_path / "router_off").unlink()
    until_status(board, link, network="up")


def test_a_hanging_broker_does_not_stop_the_listening(boot, tmp_path):
    board, link = boot("broker_hangs")
    setup.configure(link, WIFI | BROKER)
    board.until(lambda: published(board, "/config"))
    position_s = link.status()["position_s"]
    board.until(lambda: link.status()["position_s"] > position_s + 0.5)
    assert not published(board, "/state")
    (tmp_path / "broker_hangs").unlink()
    board.until(lambda: published(board, "/state"))


def test_discovery_is_repeated_for_a_new_home_assistant_and_leaving_says_offline(boot):
    board, link = boot("birth")
    setup.configure(link, WIFI | BROKER)
    board.until(lambda: len(published(board, "/config")) == 2 and published(board, "/state"))
    link.ask("unset mqtt")
    board.until(lambda: published(board, "/availability")[-1] == "offline")
    board.until(lambda: board.traced("sntp stops") == ["sntp stops pool.ntp.org"])


def test_todays_count_follows_the_sites_zone(boot, tmp_path):
    """These two zones are 25 hours apart, so they never share a date."""
    street_with_a_siren().tofile(tmp_path / "audio.raw")
    (tmp_path / "settings").write_text('{"version":1,"values":{"timezone":"<-11>11"}}')
    board, link = boot()
    until_status(board, link, today=1)
    setup.configure(link, {"timezone": setup.posix_zone(ZoneInfo("Pacific/Kiritimati"))})
    assert link.status()["today"] == 0


def test_a_client_that_found_no_memory_is_started_again(boot):
    board, link = boot("no_memory")
    setup.configure(link, WIFI | BROKER)
    until_status(board, link, broker="up")
    assert not (board.folder / "no_memory").exists()
