from operator import attrgetter

import numpy as np
import pytest
import soundfile

from host_twin.binding import Analyser, Config
from host_twin.evaluation.candidates import Candidates
from host_twin.evaluation.listening import listen
from host_twin.replaying.settings_file import read_settings
from host_twin.synthesis import RATE, Sound, render

SIREN = "15\t27\tsiren\n"
TOO_STRICT = "--preset v3 --loud-margin-db 50 --vary loud_margin_db=4,7,60"


@pytest.fixture
def days(record):
    for day in (1, 2, 3):
        record(f"2026030{day}_080000.wav", "siren", SIREN)
        record(f"2026030{day}_120000.wav", "traffic", "")


def test_tuning_mends_a_bad_setting_and_replay_takes_the_result(run, days):
    found = run(f"tune . {TOO_STRICT} --out tuned.toml --format json").json
    assert found["settings"] == {"loud_margin_db": 7}  # as good as 4, and nearer
    assert found["split"] == "the days from 2026-03-03"
    assert [found["held_out"][when]["recall"] for when in ("before", "after")] == [0, 1]
    assert read_settings("tuned.toml").preset == "v3"
    assert "1 siren in" in run("replay 20260303_080000.wav --settings tuned.toml").stdout


def test_the_held_out_days_have_no_say_in_the_choice(run, days, record):
    """Only the last day has a siren that a lower margin would find."""
    record("20260301_080000.wav", "traffic", SIREN)
    record("20260302_080000.wav", "traffic", SIREN)
    found = run(f"tune . {TOO_STRICT} --format json").json
    assert (found["settings"], found["held_out"]["after"]["hits"]) == ({"loud_margin_db": 50}, 0)


def test_the_audio_is_analysed_once_however_many_settings_are_tried(run, days, monkeypatch):
    analysed, analyse = [], Analyser.analyse
    monkeypatch.setattr(
        Analyser, "analyse", lambda self, block: analysed.append(len(block)) or analyse(self, block)
    )
    assert run("tune . --format json").json["candidates"] >= 90
    assert sum(analysed) == 6 * 40 * 16000


@pytest.mark.parametrize("choice", [{}, {"model": None}])
def test_skipping_the_low_scores_changes_no_event(folder, choice):
    starts = (0, 9, 20, 45, 54, 90, 114)
    sounds = [Sound("wail", start, 6, 4 * (at % 3) + 6, dry=True) for at, start in enumerate(starts)]
    soundfile.write("a.wav", render(sounds, 120), RATE)
    ranges = {"threshold": 1, "release": 1, "siren_max_gap_s": 9, "siren_min_active_s": 3, "onset_lag_s": 4}
    rng, counts, outline = np.random.default_rng(0), set(), attrgetter("start_s", "end_s", "repeat")
    for _ in range(8):
        drawn = [{name: rng.uniform(0.1, most) for name, most in ranges.items()} for _ in range(3)]
        configs = [Config(**choice, settings=one | {"smoothing_s": rng.choice([1, 4])}) for one in drawn]
        for config, heard in zip(configs, Candidates(configs).listen("a.wav", 1), strict=True):
            expected = listen("a.wav", config).events
            assert [*map(outline, heard.events)] == [*map(outline, expected)]
            counts.add(len(expected))
    assert len(counts) > 3


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("01.03.2026", "2.3.2026", "from 2026-03-02"),
        ("3/1/2026 8:00", "3/13/2026 8:00", "from 2026-03-13"),
        ("1-Mar-2026", "2 Mar 2026", "from 2026-03-02"),
        ("01/03/2026", "02/03/2026", "line 2: the day '01/03/2026' is unclear"),
    ],
)
def test_days_are_read_as_spreadsheets_save_them(run, record, folder, first, last, expected):
    record("a.wav", "siren")
    record("b.wav", "siren")
    (folder / "m.csv").write_text(f"path;source;is_siren;date\na.wav;a;1;{first}\nb.wav;b;1;{last}\n")
    assert expected in run("tune m.csv --vary threshold=0.5").output


def test_a_setting_of_the_analysis_takes_effect_too(run, days):
    found = run("tune . --preset v3 --sweep-salience-db 60 --vary sweep_salience_db=9 --format json").json
    assert (found["settings"], found["f1_gain"]["value"]) == ({"sweep_salience_db": 9}, 1)


def test_the_file_keeps_the_model_and_the_settings_that_were_not_varied(run, days):
    run("tune . --model none --refractory-s 30 --vary threshold=0.2:0.6:3 --out tuned.toml")
    saved = read_settings("tuned.toml")
    assert (saved.model, saved.values) == ("none", {"refractory_s": 30, "threshold": 0.5})


def test_undated_recordings_are_held_out_by_source(run, record):
    record("a.wav", "siren", SIREN)
    assert "two days or two sources" in run("tune .").stderr
    record("b.wav", "siren", SIREN)
    assert "Held out: whole sources" in run("tune .").stdout


def test_nothing_is_written_if_a_recording_is_damaged(run, days, folder):
    damaged = folder / "20260302_120000.wav"
    damaged.write_bytes(damaged.read_bytes()[:99_000])
    result = run("tune . --out tuned.toml")
    assert (result.exit_code, damaged.name in result.stderr) == (1, True)
    assert not (folder / "tuned.toml").exists()


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("treshold=0.5", "no setting 'treshold'"),
        ("threshold=2", "threshold must be"),
        ("threshold", "write NAME=A,B,C"),
        ("threshold=0.1:1:99 --vary release=0.1:1:99", "over the limit"),
    ],
)
def test_a_wrong_grid_is_a_wrong_call(run, days, vary, message):
    result = run(f"tune . --vary {vary}")
    assert (result.exit_code, message in result.stderr) == (2, True)
