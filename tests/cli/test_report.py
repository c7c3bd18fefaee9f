import json

import pytest
import soundfile
from click.testing import CliRunner

from host_twin.cli import main
from host_twin.synthesis import Sound, render


@pytest.fixture(scope="module")
def scene():
    return render([Sound("wail", start_s=20, seconds=20, snr_db=25)], seconds=60, seed=1)


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)], catch_exceptions=False)


def rows(result):
    return {(row["recorder"], row["key"]): row for row in json.loads(result.stdout)}


def test_a_siren_across_two_files_and_midnight_counts_once(scene, tmp_path):
    soundfile.write(tmp_path / "A_20240501_235930.wav", scene[:480_000], 16_000)
    soundfile.write(tmp_path / "A_20240502_000000.wav", scene[480_000:], 16_000)
    soundfile.write(tmp_path / "B_20240502_120000.flac", scene, 16_000)
    result = report(tmp_path, "--format", "json", "--tz", "Asia/Tokyo", "--plot", tmp_path / "plot.png")
    found = rows(result)
    assert (result.exit_code, result.stderr) == (0, "")
    assert [found["A", key]["sirens"] for key in ("total", "2024-05-01", "2024-05-02", "23", "night")] == [
        1,
        1,
        0,
        1,
        1,
    ]
    assert found["A", "total"]["per_hour"] == pytest.approx(60)
    assert found["A", "total"]["siren_s"] == pytest.approx(found["B", "day"]["siren_s"])
    assert found["A", "day"]["per_hour"] is None
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_copies_and_bad_files_are_named_and_change_no_count(scene, tmp_path):
    path = tmp_path / "A_20240501_120000.wav"
    soundfile.write(path, scene, 16_000)
    (tmp_path / "empty.wav").touch()
    result = report(tmp_path, path, "--format", "json", "--by", "total")
    total = rows(result)["A", "total"]
    assert (result.exit_code, total["sirens"], total["hours_recorded"]) == (1, 1, pytest.approx(1 / 60))
    assert "empty.wav: the file is empty" in result.stderr
    assert f"{path}: 60 s are left out" in result.stderr


def test_a_file_without_a_time_gets_a_total_and_advice(scene, tmp_path):
    soundfile.write(tmp_path / "a.wav", scene, 16_000)
    result = report(tmp_path / "a.wav")
    assert result.exit_code == 0
    assert "--start" in result.stderr
    assert result.stdout.splitlines()[3].split()[:2] == ["total", "1"]
    assert "2024-05-01" in report(tmp_path / "a.wav", "--start", "2024-05-01T23:00-07:00").stdout


def test_a_plot_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    assert report("a.wav", "--plot", tmp_path / "a.wav").exit_code == 2


def test_a_report_can_reuse_the_work_of_a_replay(scene, tmp_path):
    for hour in (11, 12):
        soundfile.write(tmp_path / f"A_20240501_{hour}0000.wav", scene, 16_000)
    CliRunner().invoke(main, ["replay", str(tmp_path), "--resume", str(tmp_path / "work")])
    resumed = report(tmp_path, "--format", "json", "--resume", tmp_path / "work")
    assert rows(resumed) == rows(report(tmp_path, "--format", "json"))
    assert rows(resumed)["A", "total"]["sirens"] == 2
