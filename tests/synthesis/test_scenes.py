import tracemalloc

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from host_twin.cli import main
from host_twin.errors import SettingError
from host_twin.synthesis import LOOKALIKES, NOISES, RATE, SIRENS, Sound, band_rms, render, saving, street


def level_db(samples):
    return 20 * np.log10(band_rms(samples / 32768) + 1e-12)


def without_bed(sounds, seconds, seed=0):
    return render(sounds, seconds, seed).astype(int) - render([], seconds, seed)


def synth(*arguments):
    return CliRunner().invoke(main, ["synth", *map(str, arguments)])


@pytest.mark.parametrize("background_db", [-50, -70])
def test_the_bed_is_steady_at_the_asked_level(background_db):
    levels = [level_db(second) for second in render([], 40, 1, background_db).reshape(-1, RATE)]
    assert np.mean(levels) == pytest.approx(background_db, abs=0.5)
    assert np.ptp(levels) < 4


@pytest.mark.parametrize("kind", SIRENS)
def test_a_siren_holds_its_level_over_its_label_and_is_absent_outside(kind):
    x = without_bed([Sound(kind, 2, 12, snr_db=10)], 16)
    window = RATE * (2 if kind == "french_ambulance" else 1)  # it pauses for over a second
    levels = [level_db(part) for part in x[2 * RATE : 14 * RATE].reshape(-1, window)]
    assert levels == pytest.approx([-40] * len(levels), abs=5)
    assert not x[: 2 * RATE].any()
    assert not x[15 * RATE :].any()


@pytest.mark.parametrize("kind", SIRENS + LOOKALIKES + NOISES)
def test_the_shortest_sound_of_any_kind_can_be_placed(kind):
    assert without_bed([Sound(kind, 0.1, 0.01, snr_db=20)], 0.2).any()


def test_a_sound_may_overhang_both_ends_of_a_scene():
    x = without_bed([Sound("yelp", -20, 40)], 10)
    assert min(level_db(x[:RATE]), level_db(x[-RATE:])) > -40


def test_adding_a_sound_leaves_the_others_as_they_were():
    wail = Sound("wail", 4, 6)
    alone, together = render([wail], 10), render([wail, Sound("door_slam", 1, 0.5)], 10)
    assert np.array_equal(alone[2 * RATE :], together[2 * RATE :])
    assert not np.array_equal(alone, together)


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(SettingError, match=r"'whale'.*wail"):
        Sound("whale", 0, 1)


def test_any_minute_of_street_has_a_siren():
    assert all(any(label.label == "siren" for label in street(1, seed)[0]) for seed in range(100))


def test_a_long_street_has_every_kind_and_its_sirens_are_mostly_far_apart():
    labels, _ = street(3 * 24 * 60, seed=1)
    sirens = [label for label in labels if label.label == "siren"]
    gaps = np.array([label.start_s for label in sirens[1:]]) - [label.end_s for label in sirens[:-1]]
    assert {label.kind for label in labels} == {*SIRENS, *LOOKALIKES, *NOISES} - {"traffic"}
    assert 0.85 < np.mean(gaps > 90) < 1
    assert all(0 <= label.start_s < label.end_s <= 3 * 86_400 for label in labels)


def test_a_street_without_sirens_differs_only_where_they_were_labelled():
    (labels, blocks), (others, quiet_blocks) = street(3, seed=2), street(3, seed=2, sirens=False)
    difference = np.concatenate(list(blocks)).astype(int) - np.concatenate(list(quiet_blocks))
    assert others == [label for label in labels if label.label == "other"]
    for label in set(labels) - set(others):
        span = slice(int(label.start_s * RATE), int((label.end_s + 1) * RATE))
        assert level_db(difference[span]) > -44
        difference[span] = 0
    assert np.abs(difference).max() <= 1


def test_a_street_is_not_held_in_memory():
    tracemalloc.start()
    samples = sum(map(len, street(30, seed=3)[1]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert samples == 30 * 60 * RATE
    assert peak < 2 * samples


def test_synth_writes_the_street_and_its_labels(tmp_path):
    assert synth(tmp_path / "day.wav", "--minutes", 1.5, "--seed", 4).exit_code == 0
    labels, blocks = street(1.5, seed=4)
    samples, rate = soundfile.read(tmp_path / "day.wav", dtype="int16")
    rows = [line.split("\t") for line in (tmp_path / "day.txt").read_text().splitlines()]
    assert rate == RATE
    assert np.array_equal(samples, np.concatenate(list(blocks)))
    assert [float(row[0]) for row in rows] == pytest.approx([label.start_s for label in labels], abs=1e-6)
    assert [row[2].startswith("siren: ") for row in rows] == [label.label == "siren" for label in labels]


def test_synth_can_leave_the_sirens_out(tmp_path):
    assert synth(tmp_path / "day.wav", "--minutes", 1, "--no-sirens").exit_code == 0
    assert "siren" not in (tmp_path / "day.txt").read_text()


def test_a_scene_too_long_for_wav_is_rf64(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "MOST_WAV_SAMPLES", RATE)
    synth(tmp_path / "day.wav", "--minutes", 0.1)
    assert soundfile.info(tmp_path / "day.wav").format == "RF64"


@pytest.mark.parametrize(
    ("name", "options", "status", "cause"),
    [
        ("a.wav", ["--minutes", 0], 2, "minutes"),
        ("a.wav", ["--minutes", "nan"], 2, "minutes"),
        ("a.wav", ["--minutes", 1e9], 2, "31 days"),
        ("a.wav", ["--seed", -1], 2, "seed"),
        ("a.txt", [], 2, ".wav"),
        ("missing/a.wav", [], 1, "No such file"),
    ],
)
def test_synth_names_what_is_wrong_and_writes_nothing(tmp_path, name, options, status, cause):
    result = synth(tmp_path / name, *options)
    assert result.exit_code == status
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_synth_replaces_its_own_stray_labels_but_not_those_of_another_recording(tmp_path):
    for _ in range(2):
        assert synth(tmp_path / "day.wav", "--minutes", 1).exit_code == 0
        (tmp_path / "day.wav").unlink()
    (tmp_path / "day.txt").write_text("1.5\t9.0\tsiren\n")
    assert "day.txt is some other file" in synth(tmp_path / "day.wav", "--minutes", 1).stderr
    assert (tmp_path / "day.txt").read_text() == "1.5\t9.0\tsiren\n"


def test_an_interrupted_run_keeps_the_earlier_file(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "day.wav"
    path.write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt):
        saving.save_scene(path, *street(1), 60 * RATE, interrupt)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"earlier"
