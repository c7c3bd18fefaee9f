"""Faults that people report with I2S and PDM microphones: each gives the right samples or a named fault."""

from base64 import b64decode

import numpy as np
import pytest

from tests.sensor.bench import RATE, Bench, detect, hiss, siren

WARM_UP = 4800


def words(samples):
    return np.asarray(samples).astype(np.int32) << 16


def tone(seconds, amplitude, hz=1000):
    return np.rint(amplitude * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE + 0.1))


def capture(stream, take="capture_i2s"):
    return Bench().play(stream, 1000, take)


def converted(stream, take="capture_i2s"):
    """The first second of the detector's input."""
    bench = Bench()
    bench.type("record 1")
    audio = bench.play(stream, 1000, take).said("audio")
    return np.frombuffer(b"".join(b64decode(line["data"]) for line in audio), "<i2").astype(float)


def sirens(bench):
    return [record for record in bench.finish().announced if record["ended"] and record["label"] == "siren"]


@pytest.mark.parametrize(
    ("stream", "fault"),
    [
        pytest.param(np.zeros(3 * RATE, np.int32), "dead", id="zeros"),
        pytest.param(-np.random.default_rng(0).integers(0, 2, 3 * RATE, np.int32), "dead", id="0 or -1"),
        pytest.param(np.ones(3 * RATE, np.int32), "dead", id="only 1"),
        pytest.param(np.full(3 * RATE, -30935, np.int16), "stuck", id="PDM stuck"),
        pytest.param(words(tone(3, 23170)) << 1, "wrapped", id="shifted one bit"),
        pytest.param(words(tone(3, 3000)[::2].repeat(2)), "doubled", id="alternate samples repeated"),
        pytest.param(words(hiss(1.5).repeat(2)[1:]), "doubled", id="the same, out of step"),
    ],
)
def test_a_faulty_microphone_is_named_and_its_time_is_not_heard(stream, fault):
    bench = capture(stream, "capture_pdm" if stream.dtype == np.int16 else "capture_i2s")
    assert bench.status["microphone"] == fault
    assert f"Microphone {fault}: " in "".join(bench.lines)
    assert bench.finish().station.heard == []


@pytest.mark.parametrize(
    ("samples", "health"),
    [
        pytest.param(hiss(3) // 70, "ok", id="a microphone's own noise"),
        pytest.param(tone(3, 23170), "ok", id="a tone at -3 dBFS"),
        pytest.param(tone(3, 400_000).clip(-32768, 32767), "clipping", id="a hard-clipped tone"),
    ],
)
def test_very_quiet_and_very_loud_streets_are_heard(samples, health):
    bench = capture(words(samples))
    assert bench.status["microphone"] == health
    assert bench.finish().station.heard == [[0, 2.7]]


def test_the_sensor_finds_the_slot_that_has_the_microphone_and_follows_it():
    bench = Bench()
    for right in (True, False):
        for seed in range(80):
            bench.play(words(hiss(0.1, seed) * (bench.right_slot == right)), take="capture_i2s")
        assert (bench.status["microphone"], bench.status["slot"]) == ("ok", "right" if right else "left")
    first, second = bench.finish().station.heard
    assert first[0] > 3
    assert second[0] > first[1] + 2


def test_a_microphone_stuck_differently_in_each_slot_is_never_heard():
    bench = Bench()
    for _ in range(200):
        bench.play(words(np.full(1500, 900 if bench.right_slot else -30935)), take="capture_i2s")
    assert bench.finish().station.heard == []


def test_words_convert_at_unity_gain_whatever_their_low_byte():
    samples = tone(2, 20000, hz=3000)
    clean = converted(words(samples))
    assert np.array_equal(converted(words(samples) | 0xFF), clean)
    assert np.array_equal(converted(samples.astype(np.int16), "capture_pdm"), clean)
    assert clean.std() == pytest.approx(samples.std(), rel=2e-4)


@pytest.mark.parametrize(("word", "value"), [(0x000001FF, 1), (-256, -1)])
def test_the_top_24_bits_are_the_sample(word, value):
    """Next to half a 16-bit step, the last of the 24 bits decides the rounding."""
    swing = np.resize([1, -1], 2 * RATE) * 256 * 100
    base = np.resize([0, 0, 0, 0, 0, 0, 128 * 40, 0], 2 * RATE) + np.arange(2 * RATE) % 257

    def stream(extra):
        return ((swing + base) * 256 + np.resize([extra, 0], 2 * RATE)).astype(np.int32)

    assert np.array_equal(converted(stream(word)), converted(stream(value * 256)))
    assert not np.array_equal(converted(stream(word)), converted(stream(0)))


@pytest.mark.parametrize("offset", [0.03, -0.03, 0.9])
def test_dc_does_not_lift_the_floor(offset):
    stream = words(hiss(3) + round(offset * 32768))
    assert abs(converted(stream).mean()) < 1
    assert capture(stream).status["floor_db"] == pytest.approx(
        capture(words(hiss(3))).status["floor_db"], abs=0.2
    )


@pytest.mark.parametrize(("before", "after"), [(0, 328), (0, -328), (-32000, 32000), (32000, -32000)])
def test_a_dc_step_is_gone_in_a_tenth_of_a_second_and_never_overflows(before, after):
    output = converted(words([before] * (WARM_UP + 1000) + [after] * RATE))
    assert np.all(output[1000:] * np.sign(after) >= 0)
    assert abs(output[1000]) > 300
    assert np.all(output[2600:] == 0)


def test_the_start_up_pop_never_reaches_the_detector():
    pop = 32000 * np.exp(-np.arange(2 * RATE) / (0.02 * RATE))
    assert np.abs(converted(words(pop + hiss(2) // 10))).max() < 60


def test_clipping_survives_the_removal_of_dc():
    (event,) = sirens(capture(words((siren() * 40.0 + 3000).clip(-32768, 32767))))
    assert event["clipped"]


@pytest.mark.parametrize("gain_db", [-18, -5, 5])
def test_a_quiet_microphone_or_a_floor_that_moves_between_boots_finds_the_same_siren(gain_db):
    (expected,) = detect(siren(), all=False)
    quiet = np.rint(np.concatenate([hiss(0.3), siren()]) * 10 ** (gain_db / 20)).astype(np.int16)
    (event,) = sirens(capture(quiet, "capture_pdm"))
    assert event["start_s"] == pytest.approx(expected.start_s, abs=1)
    assert event["peak_margin_db"] == pytest.approx(expected.peak_margin_db, abs=1.5)


def test_wifi_clicks_and_bursts_are_no_siren_and_hide_none():
    noise = np.zeros(len(siren()))
    noise[np.arange(0, len(noise), 0.1024 * RATE).astype(int)] = 3000
    for second in (3, 12, 25):
        noise[second * RATE :][: RATE // 4] += hiss(0.25) * 5
    assert sirens(capture(words(hiss(30) + noise))) == []
    bench = capture(words(siren() + noise))
    assert bench.status["microphone"] == "ok"
    assert len(sirens(bench)) == 1


def test_a_short_loss_is_counted_and_does_not_split_a_siren():
    bench = Bench().play(siren()[: 14 * RATE])
    bench.sensor.lose(1200)
    (event,) = sirens(bench.play(siren()[14 * RATE + 1200 :]))
    assert event["end_s"] == pytest.approx(detect(siren(), all=False)[0].end_s, abs=0.5)
    assert bench.status["lost"]["samples"] == 1200
    assert all(clip.checksums_agree() for clip in bench.station.clips.values())


def test_a_long_loss_is_a_gap_in_what_was_heard():
    bench = Bench().play(hiss(5))
    bench.sensor.lose(60 * RATE)
    (event,) = sirens(bench.play(siren()))
    assert event["start_s"] == pytest.approx(65 + detect(siren(), all=False)[0].start_s)
    assert bench.station.heard == [[0, 5], [65, 95]]


def test_audio_that_is_mostly_lost_is_not_heard():
    bench = Bench()
    for seed in range(40):
        bench.play(hiss(0.1, seed)).sensor.lose(4000)
    assert bench.status["microphone"] == "stalled"
    assert bench.finish().station.heard == []


def test_when_audio_stops_coming_the_siren_ends_and_the_fault_is_named():
    bench = Bench().play(siren()[: 18 * RATE])
    for _ in range(40):
        bench.wait(0.1)
    assert (bench.status["microphone"], bench.status["siren"]) == ("stalled", False)
    assert bench.station.kept("event")[0]["ended"]
    assert bench.play(hiss(2)).status["microphone"] == "ok"


def test_a_siren_that_a_long_loss_cuts_in_two_is_counted_once():
    bench = Bench().play(siren()[: 16 * RATE])
    bench.sensor.lose(RATE)
    bench.play(siren()[8 * RATE :]).play(hiss(5)).sensor.lose(100 * RATE)
    assert [event["repeat"] for event in sirens(bench.play(siren()))] == [False, True, False]
    assert bench.status["today"] == 2


def test_a_fault_during_a_siren_neither_splits_it_nor_hides_it_from_home_assistant():
    doubled = siren()[::2].repeat(2)
    bench = Bench({"mqtt": "mqtt://broker.test"}).play(doubled[: 16 * RATE])
    assert bench.status["microphone"] == "doubled"
    assert bench.broker.on("state")[-1]["siren"] == "ON"
    bench.sensor.lose(512)
    (event,) = sirens(bench.play(doubled[16 * RATE + 512 :]))
    assert event["end_s"] > 19


def test_a_loose_wire_cannot_fill_the_spool_or_wear_the_flash():
    flicker = np.concatenate([hiss(1.024), np.zeros(16384, np.int16)])
    bench = Bench(model=None).play(np.tile(flicker, 100), 10**6).play(hiss(70), 10**6)
    spans = bench.play(flicker).finish().station.heard
    assert 60 <= len(spans) <= 66
    assert spans[-1][1] - spans[-1][0] > 69
