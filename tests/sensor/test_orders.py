"""Settings, models and recordings, from a station or over serial."""

import json
import random
from contextlib import suppress
from functools import cache
from itertools import count

import numpy as np
import pytest

from host_twin.binding import Model, default_model
from host_twin.binding.model_file import LayerShape, ModelParts, encode, quantise
from tests.sensor.bench import RATE, STATION, Bench, PowerCutError, hiss


@cache
def model(label):
    """A few kilobytes that load and find nothing."""
    shapes = [
        (LayerShape(16, stride=(8, 1), pool=True), 2),
        (LayerShape(64), 16),
        (LayerShape(8, relu=False), 64),
    ]
    net = [
        quantise(shape, np.full((shape.channels, 1, 1, inputs), 1e-4), np.full(shape.channels, -2.0))
        for shape, inputs in shapes
    ]
    return Model(encode(ModelParts(label, net, settings={"threshold": 0.75})))


def checksum(model):
    return f"{model.checksum:08x}"


def order(bench, **orders):
    bench.station.orders = orders
    bench.wait(60)
    return bench.status


def offer(bench, model, data=None):
    bench.station.models[checksum(model)] = data or model.chip_bytes
    return order(bench, model={"checksum": checksum(model), "size": len(model.chip_bytes)})


def settings(bench):
    return bench.type("settings")["settings"]


def test_a_stations_settings_apply_once_and_survive_a_restart():
    bench = Bench()
    revision = {"revision": 3, "values": {"threshold": 0.61, "heartbeat_s": 5}}
    order(bench, settings=revision)
    writes = bench.flash.writes
    assert order(bench, settings=revision)["settings_revision"] == 3
    assert bench.flash.writes == writes
    bench.restart()
    assert (settings(bench)["threshold"], settings(bench)["heartbeat_s"]) == (0.61, 5)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("clips", "all"),
        ("allow_recording", True),
        ("station", "http://other.test"),
        ("release", 7),
        ("nonesuch", 1),
    ],
)
def test_a_station_cannot_set_what_is_the_owners_or_out_of_range(name, value):
    bench = Bench()
    before = settings(bench)
    status = order(bench, settings={"revision": 1, "values": {"threshold": 0.61, name: value}})
    assert (status["settings_revision"], status["settings_refused"]) == (1, name)
    assert settings(bench) == before
    assert order(bench, settings={"revision": 2, "values": {}})["settings_refused"] is None


@pytest.mark.parametrize(
    ("allowed", "seconds", "recorded"), [("yes", 60, True), ("yes", 61, False), ("no", 5, False)]
)
def test_a_recording_is_made_once_and_only_if_the_owner_allows(allowed, seconds, recorded):
    bench, audio = Bench(STATION | {"allow_recording": allowed, "heartbeat_s": 1}), hiss(70)
    bench.station.orders = {"record": {"id": 17, "seconds": seconds}}
    clips = bench.play(audio).finish().station.clips.values()
    assert len(clips) == recorded
    for clip in clips:
        assert clip.about["request"] == bench.status["recording"] == 17
        assert np.array_equal(clip.samples, audio[round(clip.about["start_s"] * RATE) :][: 60 * RATE])
        assert clip.checksums_agree()


def test_an_offered_model_is_fetched_runs_with_its_own_settings_and_survives_a_restart():
    bench = Bench(STATION | {"release": 0.25})
    offer(bench, model("aircraft"))
    bench.restart()
    status = bench.status
    assert (status["model"], status["label"], status["model_source"]) == (
        checksum(model("aircraft")),
        "aircraft",
        "slot",
    )
    assert (settings(bench)["threshold"], settings(bench)["release"]) == (0.75, 0.25)


def test_going_back_to_the_previous_or_built_in_model_needs_no_download():
    bench = Bench()
    offer(bench, model("one"))
    offer(bench, model("two"))
    bench.station.requests.clear()
    assert offer(bench, model("one"))["label"] == "one"
    assert offer(bench, default_model())["model_source"] == "builtin"
    assert {request.method for request in bench.station.requests} == {"POST"}


def test_a_model_that_keeps_arriving_damaged_is_refused_and_then_left_alone():
    bench, damaged = Bench(), model("one").chip_bytes[:-1] + b"\x55"
    for _ in range(6):
        status = offer(bench, model("one"), damaged)
    assert (status["model"], status["model_refused"]) == (checksum(default_model()), checksum(model("one")))
    assert sum("offset=0&" in request.url for request in bench.station.requests) == 3


def test_a_model_other_than_the_one_offered_is_refused():
    assert offer(Bench(), model("one"), model("two").chip_bytes)["model_source"] == "builtin"


def test_a_model_that_the_station_lacks_holds_up_no_delivery():
    bench = Bench()
    order(bench, model={"checksum": "12345678", "size": 5000})
    assert bench.sensor.progress.delivered


def test_damaged_model_bytes_never_replace_the_running_model():
    bench, chance = Bench(), random.Random(0)
    assert bench.push_model(model("one").chip_bytes)["label"] == "one"
    for _ in range(200):
        data = bytearray(model("two").chip_bytes)
        data[chance.randrange(chance.choice([64, len(data)]))] ^= 1 << chance.randrange(8)
        assert not bench.push_model(data)["ok"]
    assert not bench.push_model(model("two").chip_bytes[:-4])["ok"]
    bench.restart()
    assert bench.status["label"] == "one"


def test_a_slot_that_rots_falls_back_to_the_previous_model_and_then_the_built_in_one():
    bench = Bench()
    bench.push_model(model("one").chip_bytes)
    bench.push_model(model("two").chip_bytes)
    for slot, label in ((1, "one"), (0, "siren")):
        bench.flash.slots[slot] = bench.flash.slots[slot][:100]
        bench.restart()
        assert bench.status["label"] == label


def test_a_power_cut_at_any_step_of_an_update_leaves_the_old_model_or_the_new():
    found = []
    for step in count(1):
        bench = Bench()
        offer(bench, model("older"))
        offer(bench, model("old"))
        bench.flash.cut_at = bench.flash.writes + step
        with suppress(PowerCutError):
            offer(bench, model("new"))
            break
        bench.restart()
        found.append(bench.status["label"])
        assert offer(bench, model("new"))["label"] == "new"
    assert len(found) > 4
    assert set(found[:-1]) == {"old"}
    assert found[-1] in ("old", "new")


def test_model_previous_and_builtin_switch_back():
    bench = Bench()
    for label in ("one", "two"):
        bench.push_model(model(label).chip_bytes)
    labels = [
        bench.type(f"model {which}")["label"] for which in ("previous", "previous", "builtin", "previous")
    ]
    assert labels == ["one", "two", "siren", "two"]


def test_secrets_are_stored_and_used_but_never_shown():
    secrets = {"wifi_password": 'p "q" \\ é🚒', "mqtt_password": "hunter2", "token": "secret-token"}
    bench = Bench(STATION | {"mqtt": "mqtt://broker.test"})
    assert bench.type(f"set {json.dumps(secrets)}")["ok"]
    assert not bench.type("set token secret-token hunter2")["ok"]
    bench.restart()
    bench.poll()
    assert bench.broker.connections["wifi_password"] == secrets["wifi_password"]
    assert bench.station.requests[0].token == "secret-token"
    assert [settings(bench)[name] for name in secrets] == [True] * 3
    shown = f"{bench.lines} {bench.broker.messages} {bench.station.requests[0].body}"
    assert not any(part in shown for part in ("hunter2", "secret-token", "🚒"))
