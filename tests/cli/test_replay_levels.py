import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest

GATE_FIELDS = ("start_s", "end_s", "active_s", "peak_margin_db")


def gated(result, fields=GATE_FIELDS):
    return [tuple(json.loads(line)[name] for name in fields) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("paths", [["street.wav"], ["street.wav"] * 2])
def test_a_trace_replays_to_the_very_candidates_of_its_audio(run_replay, paths):
    gate = ["--preset", "v3", "--refractory-s", "0", "--format", "jsonl", "--all"]
    heard = gated(run_replay(*paths, "--trace", "trace.csv", *gate))
    assert len(heard) == 3 * len(paths)
    assert gated(run_replay("--levels", "trace.csv", *gate)) == heard
    assert Path("trace.csv").read_text().startswith("time_s,level_db")


def meter_log(header, row, seconds=range(120)):
    rows = (row(at, 75.5 if 70 <= at < 82 else 48.5) for at in seconds)
    Path("meter.csv").write_text("\n".join([header, *rows]) + "\n")


def moment(at):
    return datetime(2026, 5, 17, 23, 59) + timedelta(seconds=at)


@pytest.mark.parametrize(
    ("header", "row", "time"),
    [
        ("", lambda at, db: f"{at} {db}", None),
        ("Level (dB),Time (s)", lambda at, db: f"{db},{at}", None),
        ("Meter 7\n\nTime;LAeq", lambda at, db: f"{moment(at):%H:%M:%S};{db}".replace(".", ","), None),
        ("timestamp,dB", lambda at, db: f"{moment(at)},{db}", "2026-05-18T00:00:10.000+00:00"),
        (
            "time;dB",
            lambda at, db: f"{moment(at):%d.%m.%Y %H:%M:%S};{db if at != 9 else ''}",
            "2026-05-18T00:00:10.000+00:00",
        ),
        ("time,db", lambda at, db: f"{1_779_062_340 + at},{db}", "2026-05-18T00:00:10.000+00:00"),
    ],
)
def test_a_sound_level_meter_log_is_read_however_it_is_stamped(run_replay, header, row, time):
    meter_log(header, row)
    result = run_replay("--levels", "meter.csv", "--format", "jsonl", "--tz", "UTC")
    ((*figures, found_time),) = gated(result, ("start_s", "end_s", "peak_margin_db", "laeq_db", "time"))
    assert figures == pytest.approx([70, 82, 27, 75.5], abs=0.15)
    assert found_time == time


def test_a_gap_in_a_log_is_not_filled(run_replay):
    meter_log("time,db", lambda at, db: f"{at},{db}", [*range(75), *range(1000, 1030)])
    result = run_replay("--levels", "meter.csv", "--plot", "meter.png")
    assert "5.0 s" in result.stdout
    assert result.stdout.endswith("1 loud sound in 1 min 45 s.\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,db\n0,-50\n1,-50\n0.5,-50\n", "line 4: the time 0.5 is before"),
        ("time_s,level_db\n0,-50\n1,-50\n0.5,-50\n", "line 4: the time 0.5 is before"),
        ("time,db\n0,-50\n1,nan\n", "line 3"),
        ("time,db\n01/02/2026 10:00:00,50\n", "is unclear"),
        ("time,db\n46159.89583,50\n46159.89584,50\n", "taking its times as seconds"),
        ("time,db\n0,50\n60,50\n", "60 s apart"),
        ("", "two times or more"),
    ],
)
def test_a_bad_log_is_named_with_the_cause(run_replay, text, cause):
    Path("log.csv").write_text(text)
    message = run_replay("--levels", "log.csv", status=1).stderr
    assert message.startswith("log.csv")
    assert cause in message


def test_a_trace_that_was_edited_halfway_loses_no_row(run_replay, monkeypatch):
    monkeypatch.setattr("host_twin.replaying.level_log.BULK_CHARACTERS", 5000)
    run_replay("street.wav", "--trace", "trace.csv")
    Path("edited.csv").write_text(Path("trace.csv").read_text().replace("\n12.000,", '\n,\n"12.000",'))
    plain, edited = (
        run_replay("--levels", name, "--format", "jsonl") for name in ("trace.csv", "edited.csv")
    )
    assert gated(edited) == gated(plain) != []
