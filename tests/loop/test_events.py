import json
import socket
import subprocess
import time
from contextlib import suppress
from datetime import UTC

import pytest
from paho.mqtt import publish

from host_twin.errors import InputError
from host_twin.loop import events
from host_twin.loop.truth import following

WATCH = events.Watch("siren", UTC)


def read(tmp_path, text, recording=None):
    (path := tmp_path / "log.csv").write_text(text)
    return events.read_log(path, WATCH, recording)


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n2026-05-01T14:01:00+02:00,2026-05-01T12:01:20Z,siren\n",
        "Dispatch log\n\nTime;Duration;Type\n2026/05/01 12:01;20,0;Siren\n2026/05/01 12:03;5;bus\n",
        "Start;End;Label\n01.05.2026 12:01:00;01.05.2026 12:01:20;Siren\n",
        "date,time,end,label\n5/1/2026,12:01:00 PM,12:01:20 PM,siren\n5/13/2026,6:00:00 AM,,alive\n",
        "time,duration,label\n01/05/2026 12:01,20,siren\n13/05/2026 6:00,,alive\n",
        "timestamp,duration_s\n1777636860,20\n",
        "date,time,end\n2026-05-01,12:01:00,12:01:20\n",
        "60.0\t80.0\tsiren: wail\n\\\t500\t900\n100\t110\tnot a siren\n",
    ],
)
def test_spellings_of_one_event(tmp_path, noon, text):
    assert read(tmp_path, text, (noon, noon + 600)).near.extent() == (noon + 60, noon + 80)


def test_a_log_is_clear_only_between_its_rows_and_away_from_events(tmp_path, noon):
    truth = read(tmp_path, f"time,label\n{noon},siren\n{noon + 300},alive\n")
    assert [truth.is_clear(noon + at, noon + at + 20) for at in (-100, 30, 45, 290)] == [
        False,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time\n01/02/2026 12:00\n", "line 2: cannot read the time"),
        ("time\n2026-05-01\n", "line 2: cannot read the time"),
        ("start,end\n1777636860,1777636800\n", "must end after"),
        ("time\n1777636860000\n", "Unix time in seconds"),
        ("time,label\n1777636860,ambulance\n", "ambulance with --match"),
    ],
)
def test_an_unclear_row_stops_the_reading(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_messages_are_events_and_signs_of_life(noon):
    feed = events.MqttFeed("mqtt://127.0.0.1/street/#", WATCH)
    for at in (0, 60, 120, 180, 240, 300, 600, 660):
        feed.take(b'{"label":"alive"}', noon + at)
        if at == 120:
            feed.take(b"\xff", noon + 150)
    feed.take(json.dumps({"time": noon + 700, "duration_s": 5}).encode(), noon + 702)
    assert (feed.truth.near.extent(), feed.truth.malformed) == ((noon + 700, noon + 705), 1)
    assert [feed.truth.is_clear(noon + at, noon + at + 20) for at in (60, 140, 220, 400)] == [
        True,
        False,
        True,
        False,
    ]


@pytest.mark.heavy
def test_events_arrive_again_after_the_broker_restarts():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with following(events.feed(f"mqtt://127.0.0.1:{port}/street/#", WATCH), print) as truth:
        for moment in (1.7e9, 1.8e9):
            with subprocess.Popen(["mosquitto", "-p", str(port)]) as broker:
                deadline = time.monotonic() + 30
                while not truth.near.covers(moment, moment + 1) and time.monotonic() < deadline:
                    with suppress(OSError):
                        publish.single(
                            "street/camera", json.dumps({"time": moment}), hostname="127.0.0.1", port=port
                        )
                    time.sleep(0.1)
                broker.kill()
            assert truth.near.covers(moment, moment + 1)
