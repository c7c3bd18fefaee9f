"""The spool and the link to a station, when power, space and the network fail."""

import json
import random
from contextlib import suppress
from itertools import count, pairwise

import pytest

from tests.sensor.bench import NOON_MS, OK, RATE, STATION, Bench, Flash, PowerCutError, hiss, siren, street

HOUR = 3600 * RATE


def keys(records):
    return {(record["id"], record.get("ended")) for record in records}


def add_records(bench, number):
    return [bench.sensor.command("test")["id"] for _ in range(number)]


def after_each_power_cut(life, settings=STATION, **port):
    """Runs `life` with the power cut in its first write, then its second, and so on. Gives each restart."""
    for step in count(1):
        bench = Bench(settings, **port)
        bench.flash.cut_at = bench.flash.writes + step
        with suppress(PowerCutError):
            life(bench)
            assert step > 20
            return
        bench.restart()
        bench.station.up = True
        yield bench


def test_after_a_power_cut_at_any_step_every_spooled_record_arrives_and_no_clip_is_damaged():
    def life(bench):
        bench.play(siren()[6 * RATE : 18 * RATE], piece=4 * RATE).finish()

    for bench in after_each_power_cut(life):
        (later,) = add_records(bench, 1)
        station = bench.finish().station
        assert keys(bench.flash.durable_records) | keys(bench.announced[:1]) <= keys(station.received)
        assert station.received[-1]["id"] == later
        assert len(station.kept("event")) <= 1
        assert all(clip.checksums_agree() for clip in station.clips.values())
        assert bench.status["lost"]["records"] == 0
        assert not any(name.startswith("c") for name in bench.flash.files)


def test_a_power_cut_while_a_full_spool_makes_room_loses_only_what_is_counted():
    def life(bench):
        bench.station.up = False
        add_records(bench, 230)
        bench.station.up = True
        bench.finish()

    for bench in after_each_power_cut(life, spool_bytes=24_000, model=None):
        missing = keys(bench.flash.durable_records) - keys(bench.finish().station.received)
        assert len(missing) == bench.status["lost"]["records"]


def test_a_week_offline_loses_no_event_and_tells_exactly_which_hours_were_heard():
    bench = Bench()
    bench.station.up = False
    hours = 7 * 24
    for _ in range(hours):
        bench.play(siren(), piece=15 * RATE).sensor.lose(HOUR - len(siren()))
    assert bench.flash.used <= 2_500_000
    bench.station.up = True
    station = bench.finish().station
    events = station.kept("event")
    assert [(event["time_ms"] - NOON_MS) // 3_600_000 for event in events] == list(range(hours))
    assert all(event["ended"] for event in events)
    assert station.heard == [[hour * 3600, hour * 3600 + 30] for hour in range(hours)]
    assert list(station.clips) == [event["id"] for event in events[-len(station.clips) :]]
    assert len(station.clips) >= 5
    assert (bench.status["lost"]["records"], bench.status["lost"]["clips"]) == (0, hours - len(station.clips))
    assert bench.status["spool_bytes"] == bench.flash.used <= 16384


def test_a_power_cut_forgets_at_most_five_quiet_minutes():
    bench = Bench()
    minute = hiss(60)
    for _ in range(14):
        bench.play(minute, piece=len(minute))
    bench.restart()
    ((start_s, end_s),) = bench.finish().station.heard
    assert start_s == 0
    assert 9 * 60 < end_s <= 14 * 60


def test_lost_replies_repeat_records_but_their_ids_keep_them_once():
    bench, chance = Bench(), random.Random(1)
    bench.station.loses_reply = lambda: chance.random() < 0.7
    station = bench.play(street()).finish().station
    assert len(station.received) > len(bench.flash.durable_records) == len(keys(station.received))
    assert station.kept("event") == [
        event for event in bench.announced if event["ended"] and event["label"] != "other"
    ]
    assert station.heard == [[0, 100]]
    assert set(station.clips) == {event["id"] for event in station.kept("event")}


def test_the_back_off_doubles_up_to_its_limit():
    bench, tries = Bench(), []
    bench.station.interfere = lambda _: tries.append(bench.uptime_ms() // 1000) or (503, b"")
    for _ in range(200):
        bench.wait(1)
    assert [later - earlier for earlier, later in pairwise(tries)] == [1, 2, 4, 8, 16, 32, 60, 60]


def test_a_quiet_sensor_sends_a_heartbeat_every_minute():
    bench = Bench()
    for seed in range(250):
        bench.play(hiss(1, seed), piece=RATE)
    assert [json.loads(request.body)["status"]["uptime_s"] for request in bench.station.requests] == [
        1,
        61,
        121,
        181,
        241,
    ]


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ((200, b"<html>Welcome to the hotel</html>"), "not_a_station"),
        ((200, b'{"ok":true'), "not_a_station"),
        ((200, b'{"ok":true,"version":2}'), "not_a_station"),
        ((302, OK), "not_a_station"),
        ((401, b""), "wrong_token"),
        ((507, b""), "busy"),
        ((-1, b""), "unreachable"),
        ((-2, b""), "certificate"),
    ],
)
def test_only_a_stations_acknowledgement_releases_a_record(reply, state):
    bench = Bench()
    bench.station.interfere = lambda _: reply
    (name,) = add_records(bench, 1)
    bench.poll()
    assert (bench.status["station"], bench.status["waiting"]["records"]) == (state, True)
    bench.station.interfere = lambda _: None
    assert [record["id"] for record in bench.finish().station.received] == [name]
    assert bench.status["station"] == "ok"


def test_a_request_that_hangs_costs_no_audio_and_no_event():
    bench = Bench()
    bench.station.stalls = True
    bench.play(street())
    assert len(bench.station.requests) == 1
    bench.station.stalls = False
    assert len(bench.finish().station.kept("event")) == len(bench.station.clips) == 2


def test_a_clip_that_the_station_refuses_is_counted_and_holds_nothing_up():
    bench = Bench()
    bench.station.interfere = lambda request: (413, b"") if request.method == "PUT" else None
    assert bench.play(street()).finish().status["lost"] == {"samples": 0, "records": 0, "clips": 2}


def test_a_clip_that_cannot_fit_is_counted_and_its_event_is_kept():
    bench = Bench(spool_bytes=100_000).play(siren()).finish()
    assert (len(bench.station.kept("event")), bench.station.clips, bench.status["lost"]["clips"]) == (
        1,
        {},
        1,
    )


def test_other_sounds_audio_never_displaces_a_sirens():
    bench = Bench(STATION | {"clips": "all"}, spool_bytes=400_000)
    bench.station.up = False
    bench.play(street()[: 65 * RATE]).station.up = True
    station = bench.finish().station
    assert [event["label"] for event in station.kept("event") if event["id"] in station.clips] == ["siren"]


def test_failing_flash_is_reported_and_counted_and_spoils_no_later_record():
    bench = Bench()
    bench.flash.broken = True
    assert not bench.type("test")["ok"]
    assert not bench.type("set name Kitchen")["ok"]
    assert (bench.status["storage"], bench.status["lost"]["records"]) == ("failing", 1)
    bench.flash.broken = False
    names = add_records(bench, 2)
    assert [record["id"] for record in bench.finish().station.received] == names
    assert bench.status["storage"] == "ok"


def test_a_damaged_record_is_skipped_and_its_neighbours_arrive():
    bench = Bench()
    first, _, last = add_records(bench, 3)
    (log,) = bench.flash.files.values()
    log[log.index(b'"start_s":0', len(log) // 3) + 10] ^= 1
    assert [record["id"] for record in bench.finish().station.received] == [first, last]


def test_erasing_the_files_but_not_the_ledger_hides_no_new_record():
    bench = Bench()
    add_records(bench, 3)
    bench.finish().flash.files.clear()
    bench.restart()
    names = add_records(bench, 5)
    bench.restart()
    assert [record["id"] for record in bench.finish().station.received[3:]] == names


def test_storage_from_a_later_version_is_left_alone():
    flash = Flash()
    flash.blobs["state"], flash.files["e1-00000001"] = b'{"version":2}', bytearray(b"theirs")
    bench = Bench(None, flash=flash).play(siren())
    assert (bench.status["storage"], flash.writes) == ("newer", 0)
    assert not bench.type("set name Kitchen")["ok"]


def test_a_station_with_no_room_for_audio_still_hears_of_a_siren_at_once():
    bench = Bench(STATION | {"heartbeat_s": 3600})
    bench.station.interfere = lambda request: (507, b"") if request.method == "PUT" else None
    bench.play(siren())
    for _ in range(6):
        bench.wait(60)
    bench.play(siren()[: 14 * RATE])
    assert len(bench.station.kept("event")) == 2


@pytest.mark.parametrize(("answers", "joins"), [(False, 2), (True, 0)])
def test_a_network_on_which_nobody_answers_is_joined_afresh_every_half_hour(answers, joins):
    bench, connections = Bench(), []
    bench.broker.connect, bench.station.up = connections.append, answers
    for _ in range(70):
        bench.wait(60)
    assert len(connections) == joins
