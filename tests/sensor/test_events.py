"""Events, clips, heard time and wall time."""

from dataclasses import replace

import numpy as np
import pytest

from host_twin.binding import ALIGN_FRAMES, HOP_SAMPLES, Analyser, Config
from host_twin.binding.sensor import event_from_record
from host_twin.binding.sensor_port import MIN_RING_SAMPLES
from tests.sensor.bench import NOON_MS, RATE, STATION, Bench, detect, hiss, siren, street

HOUR_MS = 3_600_000


@pytest.mark.parametrize("piece", [333, 4096, 10**7])
def test_the_station_gets_exactly_the_detectors_events(piece):
    station = Bench(STATION | {"events": "all"}).play(street(), piece).finish().station
    expected = [replace(event, reason=None) for event in detect(street(), all=True)]
    assert {event.label for event in expected} == {"siren", "other"}
    assert [replace(event_from_record(record), time=None) for record in station.kept("event")] == expected
    assert station.heard == [[0, 100]]


def test_a_siren_is_announced_while_it_sounds_and_completed_under_the_same_id():
    bench = Bench().play(siren()[: 19 * RATE])
    (first,) = bench.station.kept("event")
    assert not first["ended"]
    assert bench.status["siren"]
    (last,) = bench.play(siren()[19 * RATE :]).finish().station.kept("event")
    assert last["ended"]
    assert last["id"] == first["id"]


def test_a_sensor_without_settings_tells_a_person_about_sirens():
    text = "".join(Bench(None).play(street()).lines)
    for phrase in (
        "Self-test passed",
        "siren, number 1 today",
        "siren ended after",
        "siren again, not counted",
    ):
        assert phrase in text


def test_ids_do_not_repeat_after_the_flash_is_erased():
    first, second = (Bench().play(siren()).finish().station.received for _ in range(2))
    assert not {record["id"] for record in first} & {record["id"] for record in second}


@pytest.mark.parametrize("piece", [256, 10**7])
def test_a_clip_is_ten_seconds_of_the_input_from_two_before_its_siren(piece):
    station = Bench().play(siren(), piece).finish().station
    (event,) = station.kept("event")
    clip = station.clips[event["id"]]
    start = round(clip.about["start_s"] * RATE)
    assert 2 <= event["start_s"] - clip.about["start_s"] < 2.3
    assert start % (ALIGN_FRAMES * HOP_SAMPLES) == 0
    assert np.array_equal(clip.samples, siren()[start : start + 10 * RATE])
    assert clip.about["frames"] > 0
    assert clip.checksums_agree()


def test_the_smallest_ring_keeps_a_whole_clip_even_if_it_is_never_polled():
    bench = Bench(STATION | {"sweep_salience_db": 11.3}, ring_samples=MIN_RING_SAMPLES)
    bench.sensor.feed(siren())
    (clip,) = bench.finish().station.clips.values()
    start = round(clip.about["start_s"] * RATE)
    assert bench.announced[0]["confirmed_s"] - clip.about["start_s"] >= 2
    assert np.array_equal(clip.samples, siren()[start : start + 10 * RATE])
    assert clip.checksums_agree()


def test_the_smallest_ring_holds_the_whole_pre_roll_of_a_street_at_a_microphones_gain():
    quiet = siren() // 8
    station = Bench(ring_samples=MIN_RING_SAMPLES).play(quiet, 500).finish().station
    ((event,), (clip,)) = station.kept("event"), station.clips.values()
    assert event["lamax_db"] + 123 > 70  # dB SPL, through an INMP441
    assert event["start_s"] - clip.about["start_s"] >= 2
    assert np.array_equal(clip.samples, quiet[round(clip.about["start_s"] * RATE) :][: 10 * RATE])


def test_the_smallest_ring_keeps_samples_of_every_size_exactly():
    rng = np.random.default_rng(0)
    audio = (rng.integers(-32768, 32768, (1500, 256)) >> rng.integers(0, 17, (1500, 1))).astype(np.int16)
    audio[300:900], audio[1000] = 0, np.resize([-32768, 32767, 0], 256)
    bench = Bench(STATION | {"allow_recording": "yes"}, ring_samples=MIN_RING_SAMPLES)
    bench.station.orders = {"record": {"id": 1, "seconds": 24}}
    bench.poll()
    bench.sensor.feed(audio.ravel())
    (clip,) = bench.finish().station.clips.values()
    assert np.array_equal(clip.samples, audio.ravel())


def test_a_backlog_of_audio_costs_no_more_flash_writes_than_its_own_length():
    bench = Bench()
    for at in range(0, len(siren()), 2048):
        before = bench.flash.used
        bench.sensor.feed(siren()[at : at + 2048])
        assert bench.flash.used - before <= 3 * 4096
    assert bench.flash.used > 10 * RATE * 2


def test_a_clip_cut_short_by_the_end_still_checks():
    (clip,) = Bench().play(siren()[: 15 * RATE]).finish().station.clips.values()
    assert len(clip.samples) < 10 * RATE
    assert clip.checksums_agree()


@pytest.mark.parametrize(
    ("settings", "events", "clips"),
    [
        ({}, {"siren"}, {"siren"}),
        ({"events": "all"}, {"siren", "other"}, {"siren"}),
        ({"clips": "all"}, {"siren", "other"}, {"siren", "other"}),
        ({"clips": "none"}, {"siren"}, set()),
    ],
)
def test_only_sirens_audio_leaves_unless_the_owner_says(settings, events, clips):
    station = Bench(STATION | settings).play(street()).finish().station
    labels = {record["id"]: record["label"] for record in station.kept("event")}
    assert set(labels.values()) == events
    assert set(station.clips) == {name for name, label in labels.items() if label in clips}
    assert all(clip.checksums_agree() for clip in station.clips.values())


def test_the_audio_of_a_siren_that_is_never_confirmed_is_deleted():
    bench = Bench(STATION | {"siren_min_active_s": 25}).play(siren()[: 19 * RATE])
    assert any(name.startswith("c") for name in bench.flash.files)
    bench.play(siren()[19 * RATE :]).play(hiss(10))
    assert not any(name.startswith("c") for name in bench.flash.files)
    assert not bench.finish().station.clips


def test_a_late_clock_is_followed_at_once_by_a_record_that_dates_the_stream():
    bench = Bench(boot_ms=0)
    bench.station.up = False
    bench.play(siren())
    bench.boot_ms = NOON_MS
    bench.play(hiss(2))
    bench.restart()
    bench.station.up = True
    station = bench.finish().station
    (event,) = station.kept("event")
    anchor = station.received[-1]
    assert event["time_ms"] is None
    assert anchor["stream"] == event["stream"]
    assert anchor["time_ms"] - round(anchor["start_s"] * 1000) == NOON_MS


@pytest.mark.parametrize("step_ms", [HOUR_MS, -HOUR_MS])
def test_a_stepped_clock_changes_no_duration(step_ms):
    bench = Bench().play(siren()[: 16 * RATE])
    bench.boot_ms += step_ms
    (event,) = bench.play(siren()[16 * RATE :]).finish().station.kept("event")
    (expected,) = detect(siren(), all=False)
    assert (event["start_s"], event["end_s"]) == (expected.start_s, expected.end_s)
    assert event["time_ms"] == NOON_MS + step_ms + round(expected.start_s * 1000)


def test_a_sensor_without_a_time_server_takes_the_stations_time():
    bench = Bench(boot_ms=0)
    bench.station.orders = {"time_ms": NOON_MS}
    bench.poll()
    assert bench.play(hiss(2)).status["time_ms"] == NOON_MS + 2000


def test_todays_count_leaves_out_repeats_survives_a_restart_and_turns_at_local_midnight():
    bench = Bench({"timezone": "CET-1CEST,M3.5.0,M10.5.0/3"}).play(street())
    bench.restart()
    assert bench.status["today"] == 1
    bench.boot_ms = NOON_MS + 11 * HOUR_MS - 1
    assert bench.status["today"] == 1
    bench.boot_ms += 1
    assert bench.status["today"] == 0


def test_a_siren_heard_before_the_clock_is_set_counts_for_the_new_day_alone():
    bench = Bench().play(siren()).play(hiss(90))
    bench.boot_ms = 0
    bench.restart()
    bench.play(siren())
    bench.boot_ms = NOON_MS + 24 * HOUR_MS
    assert bench.status["today"] == 1


def counted_across_a_power_cut(before, off_s, after, clock_set=True):
    bench = Bench().play(before)
    bench.boot_ms += 1000 * off_s
    bench.restart()
    bench.boot_ms *= clock_set
    events = bench.play(after).finish().station.kept("event")
    assert len(events) == 2
    assert bench.status["today"] == sum(not event["repeat"] for event in events)
    return bench.status["today"]


@pytest.mark.parametrize(
    ("off_s", "clock_set", "count"),
    [(1, True, 1), (1, False, 1), (60, True, 1), (600, True, 2), (-600, True, 2)],
)
def test_a_siren_that_sounds_across_a_power_cut_counts_once(off_s, clock_set, count):
    assert counted_across_a_power_cut(siren()[: 14 * RATE], off_s, siren()[14 * RATE :], clock_set) == count


def test_so_does_one_that_had_sounded_for_longer_than_the_refractory():
    endless = np.tile(siren()[9 * RATE : 19 * RATE], 15)
    assert counted_across_a_power_cut(endless, 1, siren()[9 * RATE :]) == 1


@pytest.mark.parametrize(
    ("quiet_s", "off_s", "clock_set", "count"), [(0, 50, True, 1), (0, 80, True, 2), (90, 1, False, 2)]
)
def test_the_refractory_runs_on_while_the_power_is_off(quiet_s, off_s, clock_set, count):
    before = np.concatenate([siren(), hiss(quiet_s)])
    assert counted_across_a_power_cut(before, off_s, siren(), clock_set) == count


@pytest.mark.parametrize(
    ("early", "late"), [({}, {}), ({"sweep_salience_db": 3}, {}), ({}, {"threshold": 0.6})]
)
def test_audio_that_the_host_has_analysed_gives_the_same_records_and_clips(early, late):
    config, made = Config(), []
    for analysed in (False, True):
        bench, analyser = Bench(STATION | early), Analyser(config)
        for number, piece in enumerate(np.split(street(), [100, 300, 777_777, 1_000_001])):
            if analysed:
                bench.sensor.feed_analysed(piece, config, analyser.analyse(piece))
            else:
                bench.sensor.feed(piece)
            bench.sensor.set(late if number == 2 else {})
        station = bench.finish().station
        described = [*station.received, *(clip.about for clip in station.clips.values())]
        made.append([each | {"id": None, "stream": None} for each in described])
        assert len(station.clips) == 2
    assert made[0] == made[1]


def test_changing_a_setting_in_a_siren_ends_it_and_keeps_the_streams_positions():
    bench = Bench().play(siren()[: 19 * RATE])
    bench.sensor.set({"calibration_db": 123})
    first, second = bench.play(hiss(1)).play(siren()).finish().station.kept("event")
    assert first["ended"]
    assert second["start_s"] == pytest.approx(20 + first["start_s"], abs=1.5)
    assert second["lamax_db"] == pytest.approx(first["lamax_db"] + 123, abs=2)
    assert bench.station.heard == [[0, 50]]
    assert all(clip.checksums_agree() for clip in bench.station.clips.values())
