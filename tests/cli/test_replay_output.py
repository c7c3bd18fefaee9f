import csv
import io
import json
import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from host_twin import replay
from host_twin.recordings import open_recording
from host_twin.synthesis import RATE


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_lines_hold_the_python_events_unrounded(run_replay):
    found = records(run_replay("street.wav", "--format", "jsonl", "--all"))
    assert found == [asdict(event) for event in replay("street.wav", all=True)]
    assert [(record["label"], record["repeat"]) for record in found] == [
        ("siren", False),
        ("other", False),
        ("siren", True),
    ]


def test_csv_holds_the_same_as_json(run_replay):
    expected = records(run_replay("street.wav", "--format", "jsonl"))
    rows = list(csv.DictReader(io.StringIO(run_replay("street.wav", "--format", "csv").stdout)))
    assert [list(row) for row in rows] == [list(record) for record in expected]
    assert [float(row["laeq_db"]) for row in rows] == [record["laeq_db"] for record in expected]
    assert [(row["repeat"], row["time"]) for row in rows] == [("false", ""), ("true", "")]


def test_the_table_has_clock_times_reasons_and_a_summary(run_replay):
    result = run_replay("street.wav", "--all", "--start", "2026-05-17T23:59:45+02:00", "--tz", "UTC+1")
    header, siren, lorry, repeat, summary = result.stdout.splitlines()
    assert header.split()[:4] == ["time", "start", "length", "label"]
    assert siren.startswith("2026-05-17 22:59:5")
    assert "+01:00" in siren
    assert "under the threshold" in lorry
    assert repeat.endswith("repeat")
    assert summary == "1 siren in 1 min 10 s, 1 repeat not counted, 1 other loud sound."
    assert result.stderr == ""


def test_label_files_lay_several_recordings_end_to_end(run_replay):
    shutil.copy("street.wav", "again.wav")
    starts = [event.start_s for event in replay("street.wav")]
    expected = pytest.approx(starts + [70 + start for start in starts])
    labels = run_replay("street.wav", "again.wav", "--format", "audacity").stdout.splitlines()
    assert [float(line.split("\t")[0]) for line in labels] == expected
    assert labels[3].split("\t")[2] == "siren (repeat) in again.wav"
    table = run_replay("street.wav", "again.wav", "--format", "raven").stdout
    rows = list(csv.DictReader(io.StringIO(table), delimiter="\t"))
    assert [float(row["Begin Time (s)"]) for row in rows] == expected
    assert [float(row["File Offset (s)"]) for row in rows] == pytest.approx(starts * 2)
    assert (rows[3]["Selection"], rows[3]["Begin File"]) == ("4", "again.wav")


def test_a_file_name_stays_text(run_replay):
    name = "=1+1\x1b[2J\t%s.wav"
    Path("street.wav").rename(name)
    assert "\n'=1+1" in run_replay(name, "--format", "csv").stdout
    assert "\x1b" not in run_replay(name, name, "--trace", "t.csv", "--plot", "p.svg").stdout
    assert {line.count("\t") for line in run_replay(name, "--format", "raven").stdout.splitlines()} == {12}


def test_a_name_that_is_not_utf8_is_written_as_it_is(run_replay):
    Path("street.wav").rename(os.fsdecode(b"stra\xdfe.wav"))
    assert b"stra\xdfe.wav" in run_replay(".", "--format", "csv", "--clips", ".clips").stdout_bytes


def test_bad_files_get_a_line_each_and_the_others_are_processed(run_replay):
    Path("empty.wav").touch()
    Path("text.wav").write_text("words, words, words")
    result = run_replay("empty.wav", "gone.wav", "street.wav", "text.wav", status=1)
    assert result.stderr.splitlines() == [
        "empty.wav: the file is empty",
        "gone.wav: no such file",
        "text.wav: not audio, or not in a known format",
    ]
    assert result.stdout.splitlines()[-1].startswith("1 siren in 1 min 10 s")
    assert "3 files not read" in result.stdout


def test_nan_samples_are_named_and_the_siren_is_still_found(run_replay, scene):
    samples = scene / 32768
    samples[1000:1010] = np.nan
    soundfile.write("nan.wav", samples, RATE, subtype="FLOAT")
    result = run_replay("nan.wav", "--format", "jsonl", status=1)
    assert result.stderr.startswith("nan.wav: 10 NaN")
    assert len(records(result)) == 2


def test_a_clip_holds_the_event_and_a_margin_even_across_files(run_replay, scene):
    soundfile.write("20260517_120000.wav", scene[: 14 * RATE], RATE)
    soundfile.write("20260517_120014.wav", scene[14 * RATE :], RATE)
    paths = sorted(Path().glob("2026*"))
    first, _ = records(run_replay(*paths, "--clips", "clips", "--format", "jsonl"))
    clip, _ = sorted(Path("clips").iterdir())
    begin, end = round((first["start_s"] - 2) * RATE), round((first["end_s"] + 2) * RATE)
    assert np.array_equal(soundfile.read(clip, dtype="int16")[0], scene[begin:end])
    with open_recording(clip) as recording:
        assert recording.start is None  # not the time of the file that it came from


def test_clips_of_files_with_one_name_do_not_replace_each_other(run_replay, scene):
    Path("b").mkdir()
    soundfile.write("b/street.wav", -scene, RATE)
    for _ in range(2):
        run_replay("street.wav", "b/street.wav", "--clips", "clips")
        assert len(list(Path("clips").iterdir())) == 4


def test_clips_saved_among_the_recordings_are_not_counted_again(run_replay):
    expected = run_replay(".").stdout
    assert [run_replay(".", "--clips", "clips").stdout for _ in range(2)] == [expected] * 2


def test_the_password_of_a_stream_is_not_written(run_replay, monkeypatch):
    monkeypatch.setattr(
        "host_twin.replaying.reading.open_recording", lambda *_, **__: open_recording("street.wav")
    )
    result = run_replay("rtsp://me:secret@camera", "--format", "csv", "--plot", "plot.svg")
    assert "rtsp://camera," in result.stdout
    assert "secret" not in result.stdout + Path("plot.svg").read_text()


def red_share(path):
    pixels = imread(path)[200:450, :, :3]
    return np.mean(abs(pixels - np.array([0xDD, 0x2C, 0x45]) / 255).max(axis=2) < 0.01)


def test_a_vector_plot_has_the_same_shapes_and_words(run_replay):
    run_replay("street.wav", "--plot", "street.svg")
    drawn = Path("street.svg").read_text()
    assert all(part in drawn for part in ("fill: #dd2c45", "1 siren in 1 min 10 s", "<image"))


def test_the_plot_shows_sirens_in_red(run_replay):
    run_replay("street.wav", "--plot", "plots/street.png", "--start", "2026-05-17T12:00Z")
    assert red_share("plots/street.png") > 0.03
    soundfile.write("blip.wav", np.zeros(100, np.int16), RATE)
    run_replay("blip.wav", "--plot", "blip.png")
    assert red_share("blip.png") == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--plot", "street.wav"], "must end in"),
        (["--trace", "street.wav"], "would overwrite"),
        (["--trace", "-"], "give a file's name"),
        (["--resume", "journal", "--plot", "p.png"], "cannot go with"),
        (["--levels", "--join"], "cannot go with"),
        (["--scheduler", "tcp://127.0.0.1:1", "--clips", "c"], "cannot go with"),
        (["--jobs", "0"], "--jobs"),
        (["--tz", "Mars/Olympus"], "time zone"),
        (["--threshold", "nan"], "threshold"),
        (["street.wav", "--start", "2026-05-17"], "--join"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(run_replay, street_wav, arguments, cause):
    before = street_wav.read_bytes()
    result = run_replay("street.wav", "--format", "csv", *arguments, status=2)
    assert cause in result.stderr
    assert result.stdout == ""
    assert street_wav.read_bytes() == before


def test_a_cluster_without_its_extra_says_what_to_install(run_replay, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "host_twin.replaying.cluster", raising=False)
    assert "[cluster]" in run_replay("street.wav", "--scheduler", "tcp://127.0.0.1:1", status=1).stderr


def test_long_work_shows_progress_on_standard_error(run_replay, monkeypatch):
    monkeypatch.setattr("host_twin.cli.progress.DELAY_S", 0)
    result = run_replay("street.wav", "street.wav", "--progress")
    assert "file 1 of 2" in result.stderr
    assert result.stdout == run_replay("street.wav", "street.wav").stdout
