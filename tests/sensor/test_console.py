"""The serial commands, as programs and people use them."""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace

import numpy as np
import pytest

from host_twin.binding import SETTINGS, Analyser, Config
from host_twin.binding.sensor import event_from_record
from tests.sensor.bench import RATE, Bench, Clip, detect, hiss, siren


def settings(bench):
    return bench.type("settings")["settings"]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (b"set name Kitchen window", "Kitchen window"),
        (b"\0  SET\tName   Kitchen  ", "Kitchen"),
        (b"set name Kitx\x7fchem\bn", "Kitchen"),
        (b'set name " K\\u00fcche\\"s "', ' Küche"s '),
        ("set name Küche".encode(), "Küche"),
        (b'set name "Big" Ben', '"Big" Ben'),
        (b'set {"name": "\\ud83d\\ude92", "threshold": null}', "🚒"),
    ],
)
def test_a_command_may_be_typed_as_people_type(typed, name):
    bench = Bench()
    assert bench.type(typed) == {"reply": "set", "ok": True}
    assert settings(bench)["name"] == name


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        (b"sirens", "try help"),
        (b"set name", "usage: set NAME VALUE"),
        (b"set treshold 0.5", "treshold is not a setting"),
        (b"set threshold 0,5", "threshold must be a number from"),
        (b"set threshold nan", "threshold must be a number from"),
        (b"set name K\xfcche", "name must be text"),
        (b"set name " + b"x" * 33, "limit in bytes is 32"),
        (b"set timezone Europe/Berlin", "POSIX TZ"),
        (b"set timezone Etc/GMT+1", "POSIX TZ"),
        (b"set station station.test:8000", "http://host:port"),
        (b"set mqtt mqtt://me:hunter2@broker.test", "with no password"),
        (b'set {"token": "a\\r\\nHost: b"}', "token must be"),
        (b'set {"name": "Kitchen", "heartbeat_s": 0}', "1 to 3600"),
        (b'set {"name": ' + b"[" * 2000, "not a JSON object"),
        (b"set name " + b"x" * 9000, "over the limit"),
        (b"verify data AAAA", "not begun"),
        (b"model begin 9999999", "model"),
        (b"model data 0 AAAA", "no upload"),
        (b"record 3601", "usage"),
        (b"ack 0", "receipt"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_a_wrong_command_says_why_and_changes_nothing(typed, complaint):
    bench = Bench()
    before = settings(bench)
    assert complaint in bench.type(typed)["error"]
    assert settings(bench) == before


def test_every_command_that_help_lists_exists():
    bench = Bench()
    bench.type("help")
    names = [line.split()[0] for line in bench.lines if line.startswith("  ")]
    assert len(names) > 10
    assert [bench.type(name)["reply"] for name in names] == names


def test_the_defaults_are_the_twins_and_unset_restores_them():
    bench = Bench()
    bench.type("set threshold 0.123")
    bench.type("unset threshold")
    assert {name: settings(bench)[name] for name in SETTINGS} == pytest.approx(Config().settings)


def test_numbers_are_read_and_written_exactly():
    bench, rng = Bench(), np.random.default_rng(0)
    values = rng.uniform(-1, 1, 600) * 10 ** rng.uniform(-5, 2.3, 600)
    for value in np.float32([*values, *2.0 ** np.arange(-16, 8), 0, 0.1, 1 - 2**-24]):
        for typed in (repr(float(value)), str(value)):
            assert bench.type(f"set calibration_db {typed}")["ok"]
            assert settings(bench)["calibration_db"] == float(str(value))


def test_the_longest_settings_fit_every_message():
    long = {"name": '"' * 32, "wifi_ssid": '"' * 32, "wifi_password": '"' * 64, "time_server": '"' * 64}
    long |= {"station": "http://" + '"' * 121, "token": '"' * 96, "mqtt": "mqtt://" + '"' * 121}
    long |= {"mqtt_user": '"' * 64, "mqtt_password": '"' * 96, "timezone": "AAA0" + '"' * 60}
    bench = Bench(long)
    bench.sensor.set(
        {name: each.minimum + (each.maximum - each.minimum) / 7001 for name, each in SETTINGS.items()}
    )
    before = settings(bench)
    bench.restart()
    bench.type("test")
    assert bench.type("pull")["report"]["records"]
    assert bench.finish().broker.on("config")[0]["device"]["name"] == long["name"]
    assert settings(bench) == before


def test_monitor_streams_levels_and_events_until_it_is_turned_off():
    bench = Bench()
    bench.type("monitor on")
    bench.play(siren(), piece=1000).type("monitor off")
    levels = bench.play(hiss(2)).said("level")
    assert len(levels) == len(siren()) // 4096
    assert any(level["siren"] and level["level_db"] > level["floor_db"] + 10 for level in levels)
    assert bench.said("event") == bench.announced


def test_record_gives_the_detectors_input_and_shows_a_gap():
    bench, audio = Bench().play(hiss(1)), hiss(9, seed=1)
    assert bench.type("record 10")["samples"] == 10 * RATE
    bench.play(audio[:2048], piece=300).sensor.lose(2 * RATE)
    lines = bench.play(audio[2048:], piece=300).said("audio")
    assert [line["sample"] for line in lines[:3]] == [0, 1024, 2048 + 2 * RATE]
    assert b"".join(b64decode(line["data"]) for line in lines) == audio[: 8 * RATE].tobytes()


def test_verify_gives_the_twins_bits_and_events_and_neither_counts_nor_hears_meanwhile():
    bench = Bench().play(hiss(2))
    bench.type("verify begin")
    for at in range(0, len(siren()), 1000):
        assert bench.type(b"verify data " + b64encode(siren()[at : at + 1000]))["ok"]
        bench.play(siren()[at : at + 100])
    reply = bench.type("verify end")
    assert reply["evidence_checksum"] == f"{zlib.crc32(Analyser(Config()).analyse(siren()).tobytes()):08x}"
    assert reply["audio_checksum"] == f"{zlib.crc32(siren()):08x}"
    ended = [
        replace(event_from_record(record), time=None) for record in bench.said("event") if record["ended"]
    ]
    assert ended == detect(siren(), all=True)
    station = bench.play(hiss(2)).finish().station
    assert (station.kept("event"), station.heard, bench.status["today"]) == ([], [[0, 2], [5, 7]], 0)


def test_an_abandoned_verify_goes_back_to_listening():
    bench = Bench()
    bench.type("verify begin")
    assert len(bench.play(hiss(11)).play(siren()).finish().station.kept("event")) == 1


def test_a_station_on_usb_takes_records_and_clips_and_gives_orders():
    bench = Bench({"station": "usb", "mqtt": "mqtt://broker.test"}).play(siren())
    for _ in range(30):
        bench.type("test")
    stale, records = bench.type("pull")["receipt"], []
    while (pulled := bench.type("pull"))["report"]["records"]:
        assert not bench.type(f"ack {stale}")["ok"]
        records += pulled["report"]["records"]
        orders = {"settings": {"revision": 1, "values": {"heartbeat_s": 7}}}
        assert bench.type(f"ack {pulled['receipt']} {json.dumps(orders)}")["ok"]
    assert records == bench.flash.durable_records
    assert bench.status["heartbeat_s"] == 7
    data = b""
    while len(data) < (part := bench.type(f"clip {len(data)}"))["size"]:
        data += b64decode(part["data"])
    assert Clip.parse(data).checksums_agree()
    bench.type(f"clip done {part['clip']}")
    assert bench.type("clip 0")["clip"] is None
