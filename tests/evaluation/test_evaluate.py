import base64
import hashlib
import io
import re

import numpy as np
import pytest
import soundfile


@pytest.fixture
def clips(folder, record):
    """Writes m.csv from (sound, is_siren, source) rows."""

    def save(*rows):
        lines = ["path,is_siren,source"]
        for index, (kind, is_siren, source) in enumerate(rows):
            record(f"{index}.wav", kind)
            lines.append(f"{index}.wav,{is_siren},{source}")
        (folder / "m.csv").write_text("\n".join(lines))

    return save


@pytest.fixture
def scored(folder):
    """Writes m.csv from (is_siren, score, day, distant) rows, each half an hour long and its own source."""

    def save(rows):
        lines = ["path,source,duration_s,is_siren,dsp,day,distant"]
        for index, row in enumerate(rows):
            (folder / f"{index}.wav").touch()
            lines.append(",".join(map(str, (f"{index}.wav", index, 1800, *row))))
        (folder / "m.csv").write_text("\n".join(lines))

    return save


def test_a_detector_that_gets_every_clip_right_passes(run, clips):
    clips(("siren", 1, "a"), ("traffic", 0, "b"))
    result = run("evaluate m.csv")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "PASS: the bar is met.")


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_figures_are_printed_when_the_bar_is_missed(run, clips, jobs):
    clips(("siren", 1, "a"), ("traffic", 1, "b"), ("traffic", 1, "b"), ("siren", 0, "c"), ("traffic", 0, "d"))
    result = run(f"evaluate m.csv --format json --jobs {jobs}")
    assert (result.exit_code, result.json["verdict"], result.json["scored"]) == (1, "fail", 5)
    assert (result.json["precision"], result.json["recall"]) == (1 / 2, 1 / 3)
    assert result.json["recall_by_source"] == 1 / 2
    assert result.json["false_alarms_per_hour"] == pytest.approx(3600 / 80)
    assert sorted(mistake["file"] for mistake in result.json["mistakes"]) == ["1.wav", "2.wav", "3.wav"]


def test_scores_that_stop_after_three_days_cannot_pass(run, scored):
    """The published join bug: the held-out days had no scores, dropped out unseen, and the rest passed."""
    tuned_on = [(1, 0.9, 1, 0)] * 20 + [(0, 0.1, 3, 0)] * 20
    held_out = [(1, 0.9, 4, 0)] * 13 + [(1, 0.1, 4, 0)] * 3 + [(0, 0.9, 5, 0)] * 3
    scored(tuned_on)
    assert run("evaluate m.csv --scores dsp").exit_code == 0

    scored(tuned_on + [(is_siren, "", day, 0) for is_siren, _, day, _ in held_out])
    result = run("evaluate m.csv --scores dsp --format json")
    assert (result.exit_code, result.json["verdict"]) == (1, "incomplete")
    assert (result.json["scored"], result.json["labels"]) == (40, 59)
    assert re.findall(r"(\d+).wav: it has a label but no dsp", result.stderr) == list(map(str, range(40, 59)))

    scored(tuned_on + held_out)
    assert (
        run("evaluate m.csv --scores dsp --by day --format json").json["by"]["day"]["4"]["recall"] == 13 / 16
    )


def test_missing_and_truncated_recordings_are_named_and_the_rest_are_scored(run, clips, folder):
    clips(("siren", 1, "a"), ("traffic", 0, "b"), ("siren", 1, "c"), ("traffic", 0, "d"))
    (folder / "2.wav").unlink()
    (folder / "3.wav").write_bytes((folder / "3.wav").read_bytes()[:99_000])
    result = run("evaluate m.csv --format json")
    assert (result.exit_code, result.json["verdict"], result.json["scored"]) == (1, "incomplete", 2)
    assert "2.wav: no such file" in result.stderr
    assert "3.wav" in result.stderr


def test_the_verdict_is_given_only_on_sources_that_the_model_never_saw(run, clips, model_file):
    clips(*[("siren", 1, "seen")] * 9, ("traffic", 1, "new"), ("traffic", 0, "new"))
    model_file({"sources": ["seen"]})
    found = run("evaluate m.csv --model model.sdm --format json").json
    assert (found["verdict"], found["scored"], found["recall"]) == ("fail", 11, 0)
    assert found["in_sample"]["recall"] == 1


@pytest.mark.parametrize(
    ("provenance", "verdict"), [({"sources": ["a", "b"]}, "in-sample"), ({}, "undecided")]
)
def test_perfect_figures_cannot_pass_unless_known_to_be_held_out(run, clips, model_file, provenance, verdict):
    clips(("siren", 1, "a"), ("traffic", 0, "b"))
    model_file(provenance)
    result = run("evaluate m.csv --model model.sdm --format json")
    assert (result.exit_code, result.json["verdict"], result.json["recall"]) == (1, verdict, 1)


@pytest.mark.parametrize("is_siren", [0, 1])
def test_labels_of_one_class_cannot_pass(run, scored, is_siren):
    scored([(is_siren, is_siren, 1, 0)] * 3)
    assert run("evaluate m.csv --scores dsp --format json").json["verdict"] == "undecided"


def test_a_bar_sets_distant_clips_aside_and_counts_them(run, scored, folder):
    scored([(1, 0.9, 1, ""), (1, 0.1, 1, "yes"), (1, 0.2, 1, "yes"), (0, 0.1, 1, "no")])
    assert run("evaluate m.csv --scores dsp").exit_code == 1
    (folder / "bar.toml").write_bytes(text := b'set_aside = ["distant"]')
    found = run("evaluate m.csv --scores dsp --bar bar.toml --format json").json
    assert (found["verdict"], found["scored"], found["set_aside"]["positives"]) == ("pass", 4, 2)
    assert found["bar"]["sha256"] == hashlib.sha256(text).hexdigest()


@pytest.mark.parametrize(("limit", "verdict"), [(1, "pass"), (0.9, "fail")])
def test_a_bar_can_ask_about_false_alarms_alone(run, scored, folder, limit, verdict):
    scored([(0, 0.9, 1, 0), (0, 0.1, 1, 0)])
    (folder / "bar.toml").write_text(f"precision = 0\nrecall = 0\nfalse_alarms_per_hour = {limit}")
    assert run("evaluate m.csv --scores dsp --bar bar.toml --format json").json["verdict"] == verdict


@pytest.mark.parametrize(
    ("text", "message"),
    [("recal = 0.5", "unknown key recal"), ("recall = 90", "from 0 to 1"), ("version = 2", "version 2")],
)
def test_a_bar_that_is_unclear_is_refused(run, scored, folder, text, message):
    scored([(1, 1, 1, 0)])
    (folder / "bar.toml").write_text(text)
    assert message in run("evaluate m.csv --bar bar.toml").stderr


def test_recall_at_false_alarms_comes_with_an_interval(run, scored):
    scored([(1, 0.9, 1, 0), (1, 0.3, 1, 0), (0, 0.4, 1, 0), (0, 0.1, 1, 0)] * 5)
    found = run("evaluate m.csv --scores dsp --false-alarms 0 --false-alarms 5 --format json").json
    assert [entry["value"] for entry in found["recall_at_false_alarms"].values()] == [0.5, 1]
    low, high = found["intervals"]["recall"]
    assert 0 < low < 0.3 < 0.7 < high < 1


def test_timed_labels_give_hits_misses_false_alarms_and_timing(run, record):
    record("a.wav", "siren", "10\t27\tsiren: wail\n")
    record("b.wav", "traffic", "5\t15\tsiren\n")
    record("c.wav", "siren", "15\t27\tcar alarm\n")
    found = run("evaluate . --by label --format json").json
    assert (found["scored"], found["hits"], found["misses"], found["false_alarms"]) == (3, 1, 1, 1)
    assert found["false_alarms_per_hour"] == pytest.approx(3600 / (120 - 17 - 10))
    assert found["onset_error"]["median_s"] == pytest.approx(5, abs=3)
    assert found["offset_error"]["median_s"] == pytest.approx(0, abs=3)
    assert found["by"]["label"]["car alarm"]["false_alarms"] == 1


def test_finding_a_siren_that_is_set_aside_is_no_false_alarm(run, record, folder):
    record("a.wav", "siren", "15\t27\tsiren (distant)\n")
    (folder / "bar.toml").write_text('set_aside = "distant"')
    found = run("evaluate a.txt --bar bar.toml --format json").json
    assert (found["positives"], found["false_alarms"], found["set_aside"]["hits"]) == (0, 0, 1)


def test_a_label_beyond_the_end_of_its_recording_is_named(run, record):
    record("a.wav", "siren", "15\t27\tsiren\n100\t110\tsiren\n")
    assert "a.txt, line 2: the label starts at 100 s" in run("evaluate a.txt").stderr


def test_a_lead_in_lets_v3_hear_a_clip_that_is_all_siren(run, folder):
    seconds = np.arange(12 * 16000) / 16000
    phase = 2 * np.pi * np.cumsum(1100 + 400 * np.sin(2 * np.pi * seconds / 2.5)) / 16000
    soundfile.write(folder / "a.wav", 0.1 * sum(np.sin(harmonic * phase) for harmonic in (1, 2, 3)), 16000)
    (folder / "a.txt").write_text("0\t12\tsiren\n")
    assert run("evaluate a.txt --preset v3 --format json").json["recall"] == 0
    found = run("evaluate a.txt --preset v3 --lead-in --format json").json
    assert found["recall"] == 1
    assert found["onset_error"]["mean_absolute_s"] < 0.1


def test_the_page_holds_its_own_audio_and_keeps_labels_as_text(run, record, folder):
    record("a.wav", "siren", "15\t27\t<script>alert(1)</script>\n")
    run("evaluate a.txt --by label --report r.html")
    page = (folder / "r.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert set(re.findall(r'src="(\w+):', page)) == {"data"}
    worst = re.search(r'Worst false alarms.*?audio/mpeg;base64,([^"]+)', page)[1]
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(worst)))
    assert len(samples) / rate == pytest.approx(10, abs=0.3)
    assert samples.std() > 0.03


def test_the_page_cannot_overwrite_the_labels(run, clips):
    clips(("siren", 1, "a"))
    assert run("evaluate m.csv --report m.csv").exit_code == 2
