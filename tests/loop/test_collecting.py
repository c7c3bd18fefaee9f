import json
from collections import Counter

import numpy as np
import pytest
from fastapi.testclient import TestClient

from host_twin.errors import InputError
from host_twin.loop import deployment
from host_twin.loop.collecting import Collector, Rules, Take
from host_twin.loop.requesting import Requester
from host_twin.loop.truth import Truth
from host_twin.station import alarms, clips, sensors
from host_twin.station.messages import Status
from host_twin.station.web.app import create_app


@pytest.fixture
def collector(store, model, monkeypatch):
    def make(incumbent, **rules):
        monkeypatch.setattr(deployment, "incumbent", lambda *_: incumbent)
        with store.write() as db:
            return Collector(store, sensors.find_or_add(db, "roof"), "aircraft", Rules(**rules))

    return make


def file_negatives(collector, samples, count, start):
    return Counter(collector.file(Take(start + 2 * at, 2, False), samples, Truth(1)) for at in range(count))


def test_a_recording_with_its_adsb_log(tmp_path, store, loop, sound, noon):
    (wav := tmp_path / "20260501_120000.wav").write_bytes(clips.as_wav(samples := sound(False, 300)))
    with (log := tmp_path / "aircraft.jsonl").open("w") as file:
        for second in range(220):  # then the receiver dies
            plane = {"hex": "abc123", "lat": 0 if 100 <= second < 130 else 1, "lon": 0, "alt_baro": 1125.328}
            print(json.dumps({"now": noon + second, "aircraft": [plane]}) if second != 50 else "{", file=file)
    result = loop("collect", wav, "--adsb", log, "--position", "0,0", "--trust")
    assert result.exit_code == 0, result.output
    assert "1  malformed" in result.stdout
    rows = store.db.execute("SELECT * FROM clips ORDER BY id").fetchall()
    found = [(row["time_ms"] / 1000 - noon, row["samples"] / 16000, row["answer"]) for row in rows]
    assert found == [
        (30, 20, "no"),
        (50, 20, "no"),
        (70, 20, "no"),
        (101, 60, "yes"),
        (161, 20, "no"),
        (181, 20, "no"),
    ]
    assert rows[3]["trim_end_s"] == pytest.approx(31, abs=0.01)
    assert np.array_equal(clips.samples_of(store.db, rows[3]["id"]), samples[101 * 16000 : 161 * 16000])

    assert "collected before" in loop("collect", wav, "--adsb", log, "--position", "0,0").stdout
    assert store.db.execute("SELECT count(*) FROM clips").fetchone()[0] == len(rows)
    elsewhen = loop("collect", wav, "--adsb", log, "--position", "0,0", "--recorder-tz", "UTC+2")
    assert elsewhen.exit_code == 1
    assert "tells of 2026-05-01 14:00" in elsewhen.stderr


def test_negatives_are_kept_for_their_score_or_by_lot(store, collector, model, sound, noon):
    mining = collector(model(), random_share=0.2)
    quiet, loud = (
        file_negatives(mining, sound(False), 100, noon),
        file_negatives(mining, sound(True), 10, noon + 500),
    )
    assert set(quiet) == {"dropped", "random"}
    assert 10 <= quiet["random"] <= 30
    assert "mined" in loud
    assert "dropped" not in loud
    assert store.db.execute("SELECT count(*) FROM audio").fetchone()[0] == quiet["random"] + 10
    assert not alarms.raised(store.db)


def test_without_a_model_only_some_negatives_are_kept(collector, sound, noon):
    assert file_negatives(collector(None), sound(False), 20, noon) == {"random": 15, "surplus": 5}


def test_a_dead_microphone_gives_no_clip(collector, noon):
    assert collector(None).file(Take(noon, 2, True), np.zeros(32000, np.int16), Truth(1)) == "silent"


def test_the_page_shows_an_alarm_when_the_drop_rate_collapses(store, collector, model, sound, noon):
    file_negatives(collector(model(), random_share=0), sound(False), 60, noon)
    with TestClient(create_app(store, public=False), "http://127.0.0.1") as client:
        assert "100%" in client.get("/loop").text
        assert "collapsed" not in client.get("/loop").text
        file_negatives(collector(model(100)), sound(False), 20, noon + 500)
        assert "drop rate has collapsed at roof" in client.get("/loop").text


@pytest.mark.parametrize(
    ("trouble", "fate"), [(None, "random"), ("aircraft", "unknown"), ("silence", "unknown")]
)
def test_a_requested_negative_stands_only_if_the_sky_stayed_clear(
    store, collector, sound, noon, trouble, fate
):
    truth, asking = Truth(10), collector(None, pause_s=300)
    requester, number = Requester(asking, truth), 0
    for second in range(50):
        now = noon + second
        if trouble != "silence" or second < 10:
            truth.note_alive(now)
        if trouble == "aircraft" and second == 15:
            truth.around.add(now, now + 30)
        with store.write() as db:
            number = sensors.orders(db, asking.sensor).get("record", {"id": number})["id"]
            sensors.note_report(
                db, asking.sensor, Status(allow_recording=True, recording=number), 0, 1000 * now
            )
            if second == 23:
                sent = {"time_ms": 5, "target": "siren", "origin": "request", "request": number}
                clips.add_clip(db, asking.sensor, "k", sound(False, 20), **sent)
        requester.step(now)
    assert asking.fates == {fate: 1}
    assert "record" not in sensors.orders(store.db, asking.sensor)
    kept = store.db.execute("SELECT target, answer FROM clips WHERE kept").fetchall()
    assert [tuple(row) for row in kept] == [("aircraft", None)] * (trouble is None)


def test_a_sensor_that_may_not_record_says_how_to_allow_it(store, collector, noon):
    asking = collector(None)
    with store.write() as db:
        sensors.note_report(db, asking.sensor, Status(), 0, 1000 * noon)
    with pytest.raises(InputError, match="allow_recording"):
        Requester(asking, Truth(10)).step(noon)
