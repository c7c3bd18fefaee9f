import sqlite3
import zlib
from concurrent.futures import Future

import pytest

from host_twin.binding import Config, default_model
from host_twin.station import models, sensors
from host_twin.station.store import now_ms, set_setting, setting
from host_twin.station.web import sensor_api
from host_twin.station.web.limits import RateLimit
from tests.station.support import (
    NOISE,
    NOON,
    clip_file,
    column,
    exported,
    put_clip,
    report,
    send,
    send_with_clip,
    station,
)
from tools.station_client import STREAM, event_record, heard_record


def totals(store):
    query = (
        "SELECT total(sirens), total(repeats), total(recorded_s), total(siren_s) FROM slots WHERE sensor = ?"
    )
    one, everyone = (tuple(store.db.execute(query, (sensor,)).fetchone()) for sensor in (1, 0))
    assert one == everyone
    return one


def test_a_retry_adds_nothing(store, sensor):
    for _ in range(2):
        assert send(sensor, heard_record(NOON, 300), event_record(NOON))["ok"] is True
        assert put_clip(sensor, event_record(NOON)).json() == {"ok": True}
    assert totals(store) == (1, 0, 300, 20)
    assert len(exported(store)) == len(column(store, "SELECT clip FROM audio")) == 1


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0, 1)])
def test_the_ended_event_replaces_the_open_one_and_never_the_reverse(store, sensor, order):
    versions = [event_record(NOON, 3, ended=False), event_record(NOON, 25)]
    for version in order:
        send(sensor, versions[version])
    assert totals(store) == (1, 0, 0, 25)
    assert [(event["ended"], event["active_s"]) for event in exported(store)] == [(True, 25)]


def test_an_event_that_never_ended_counts(store, sensor):
    send(sensor, event_record(NOON, 3, ended=False))
    assert totals(store)[0] == 1


def test_repeats_and_other_sounds_are_not_counted(store, sensor):
    send(sensor, event_record(NOON, repeat=True), event_record(NOON + 1, label="other"))
    assert totals(store)[:2] == (0, 1)
    assert (len(exported(store)), len(exported(store, "--all"))) == (1, 2)


def test_records_without_a_time_wait_for_one_from_their_stream(store, sensor):
    send(sensor, *(record | {"time_ms": None} for record in (event_record(NOON), heard_record(NOON, 60))))
    assert (totals(store), exported(store)[0]["time"]) == ((0, 0, 0, 0), None)
    send(sensor, heard_record(NOON + 60_000, 60))
    assert (totals(store), exported(store)[0]["time"]) == ((1, 0, 120, 20), "2026-05-17T12:00:00.000+02:00")


def test_a_sensor_without_a_clock_is_placed_by_the_arrival_of_its_report(store, sensor):
    event = event_record(NOON) | {"time_ms": 5_000}  # 1970
    send(sensor, event, stream=STREAM, position_s=event["start_s"] + 100)
    assert column(store, "SELECT time_ms FROM events WHERE timed") == [
        pytest.approx(now_ms() - 100_000, abs=20_000)
    ]


@pytest.mark.parametrize(
    "broken",
    [
        *(None, 7, [], {}, {"type": []}, {"type": "event"}),
        *(event_record(NOON + 1, score=score) for score in (2, "high", None)),
        event_record(NOON + 1, seconds=-1),
        event_record(NOON + 1, laeq_db=1e30),
        heard_record(NOON + 1, 1e8),
    ],
)
def test_a_broken_record_is_counted_and_holds_up_nothing(store, sensor, broken):
    send(sensor, broken, event_record(NOON), {"type": "invented later"}, heartbeat_s="often")
    assert (totals(store), column(store, "SELECT skipped FROM sensors")) == ((1, 0, 0, 20), [1])


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not JSON"),
        (b"[" * 50_000, 400, "not JSON"),
        (b"[]", 400, "dictionary"),
        (b'{"version":2}', 400, "upgrade"),
        (b" " * 64_001, 413, "64000 bytes"),
        (iter([b"{}"]), 411, "Content-Length"),
    ],
    ids=range(6),
)
def test_a_bad_report_is_refused_with_its_cause(sensor, body, status, cause):
    reply = sensor.post("/api/v1/reports", content=body)
    assert (reply.status_code, reply.json()["ok"]) == (status, False)
    assert cause in reply.json()["error"]


def test_a_bad_clip_is_refused_with_a_status_that_makes_the_sensor_give_it_up(store, sensor):
    event = event_record(NOON)
    whole = clip_file(event)
    for body in (b"", whole[:-1], whole[2:], clip_file(event, id="another"), bytes(1_924_001)):
        assert sensor.put(f"/api/v1/clips/{event['id']}", content=body).status_code in (400, 413)
    assert not column(store, "SELECT id FROM clips")


def test_a_nearly_full_disk_leaves_clips_on_the_sensor_and_still_takes_events(
    store, sensor, browser, monkeypatch
):
    monkeypatch.setattr(store, "is_nearly_full", lambda: True)
    assert send(sensor, event_record(NOON))["ok"]
    assert put_clip(sensor, event_record(NOON)).status_code == 507
    assert "nearly full" in browser.get("/").text


def test_too_many_requests_or_clips_at_once_are_put_off(sensor, monkeypatch):
    monkeypatch.setattr(sensor_api, "MOST_CLIPS_AT_ONCE", 0)
    assert put_clip(sensor, event_record(NOON)).status_code == 503
    sensor.app.state.site.sensor_rate = RateLimit(0.01, 3)
    replies = [sensor.post("/api/v1/reports", json=report()) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert 90 < int(replies[-1].headers["Retry-After"]) <= 100


def test_one_failing_upload_does_not_take_the_others_in_its_commit_with_it(store, browser):
    def failing(db):
        set_setting(db, "half done", "yes")
        raise sqlite3.OperationalError

    jobs = [(work, Future()) for work in (lambda db: set_setting(db, "done", "yes"), failing)]
    browser.app.state.site.write._commit(jobs)
    assert [future.exception() is None for _, future in jobs] == [True, False]
    assert (setting(store.db, "done"), setting(store.db, "half done")) == ("yes", None)


def test_orders_go_out_in_replies_and_the_model_can_be_fetched(store, sensor):
    with store.write() as db:
        sensors.set_orders(db, 1, model=models.add(db, default_model()), record={"id": 1, "seconds": 5})
        sensors.set_orders(db, 1, record=None)
    reply = send(sensor)
    assert "record" not in reply
    address, offsets = f"/api/v1/models/{reply['model']['checksum']}", range(0, reply["model"]["size"], 2048)
    parts = [sensor.get(address, params={"offset": offset, "size": 2048}).content for offset in offsets]
    assert b"".join(parts) == default_model().chip_bytes


@pytest.mark.parametrize(
    ("changes", "outcome", "alarm"),
    [
        ({}, "same", None),
        ({"config": Config()}, "same", None),
        ({"frames": 0}, "short", None),
        ({"evidence_checksum": "00000000"}, "differs", "other bits"),
        ({"config": Config(), "model": None}, "differs", "other bits"),
        ({"first_frame": 9999, "evidence_checksum": f"{zlib.crc32(b''):08x}"}, "differs", "other bits"),
        ({"audio_checksum": f"{zlib.crc32(NOISE[1:].tobytes()):08x}"}, "damaged", "its own checksum"),
        ({"model": "12345678"}, "no model", "add-model"),
        ({"settings": {"invented_later": 1}}, "no settings", "does not know"),
    ],
)
def test_every_clip_is_checked_against_the_twin(store, sensor, browser, changes, outcome, alarm):
    assert put_clip(sensor, event_record(NOON), **changes).status_code == 200
    assert column(store, "SELECT parity FROM clips") == [outcome]
    page = browser.get("/sensors/1").text
    assert alarm in page if alarm else 'role="alert"' not in page


def test_an_alarm_stays_until_it_is_dismissed(sensor, browser):
    put_clip(sensor, event_record(NOON), evidence_checksum="00000000")
    send_with_clip(sensor, NOON + 1)
    assert "Parity alarm" in browser.get("/events").text
    browser.post("/api/alarms/dismiss", data={"key": "differs 1"})
    assert "Parity alarm" not in browser.get("/events").text


def test_adding_a_model_checks_the_clips_that_waited_for_it(store, sensor, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(models, "find", lambda *_: None)
        put_clip(sensor, event_record(NOON), config=Config())
    assert column(store, "SELECT key FROM alarms") == ["no model 1"]
    (tmp_path / "own.sdm").write_bytes(default_model().data)
    assert "1, same bits" in station(store, "add-model", tmp_path / "own.sdm").stderr
    assert not column(store, "SELECT key FROM alarms")


def test_health_follows_the_reports(store, sensor):
    def state(later_s=0):
        return sensors.health(store.db, now_ms() + 1000 * later_s)[0]["state"]

    assert state() == "waiting"
    for status, expected in [
        ({"microphone": "stuck"}, "deaf"),
        ({"self_test": False}, "faulty"),
        ({}, "listening"),
    ]:
        send(sensor, **status)
        assert state() == expected
    assert (state(120), state(240)) == ("listening", "offline")
