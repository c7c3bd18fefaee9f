"""The same events however the audio is cut: into blocks, among threads, or into files."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from host_twin import Config, Detector, InputError, RecordingWarning, SettingError, replay
from host_twin.replaying import Job, Watcher, reading, scan, sharing
from host_twin.synthesis import RATE

NOON = datetime(2026, 5, 17, 12, tzinfo=UTC)


class Bits(Watcher):
    def __init__(self):
        self.seen = bytearray()

    def frames(self, evidence, verdicts, samples):
        self.seen += evidence.tobytes()


def evidence_of(paths, jobs, join=False):
    bits = Bits()
    items = list(scan(paths, Job(join=join), jobs=jobs, watchers=[bits]))
    return items, bytes(bits.seen)


def stamped(seconds, recorder="A"):
    return f"{recorder}_{NOON + timedelta(seconds=seconds):%Y%m%d_%H%M%S}Z.wav"


def cut(save, samples, edges_s, name=stamped):
    return [save(samples[a * RATE : b * RATE], name(a)) for a, b in pairwise(edges_s)]


@pytest.mark.parametrize("preset", ["default", "v3"])
def test_any_chunking_gives_the_events_of_replay(save, street, preset):
    expected = [replace(event, file=None) for event in replay(save(street), all=True, preset=preset)]
    assert expected
    rng = np.random.default_rng(0)
    for pieces in (1, 7, 3000):
        detector = Detector(preset=preset, all=True)
        chunks = np.split(street, np.sort(rng.integers(0, len(street), pieces - 1)))
        assert [event for chunk in chunks for event in detector.push(chunk)] + detector.flush() == expected


def test_short_pushes_delay_an_event_by_256_ms_at_most(street):
    ended = next(at for at in range(0, len(street), 16_000) if Detector().push(street[:at]))
    detector = Detector()
    assert any(detector.push(piece) for piece in np.split(street[: ended + 4160], ended // 160 + 26))


@pytest.mark.parametrize(("jobs", "block"), [(2, 200_001), (3, 77_777), (16, 1 << 18)])
def test_threads_on_one_file_give_the_same_bits(save, street, monkeypatch, jobs, block):
    monkeypatch.setattr(reading, "SHARED_BLOCK_SAMPLES", block)
    path = save(street)
    assert evidence_of([path], jobs) == evidence_of([path], 1)


@pytest.mark.parametrize("jobs", [1, 2, 5])
@pytest.mark.parametrize("files", [2, 6, 40])
def test_joined_files_give_the_bits_of_one_file(save, street, jobs, files):
    parts = np.split(street, np.sort(np.random.default_rng(files).integers(1, len(street), files - 1)))
    paths = [save(part, f"part{number}.wav") for number, part in enumerate(parts)]
    assert evidence_of(paths, jobs, join=True)[1] == evidence_of([save(street)], 1)[1]


def test_workers_agree_with_one_reader_on_a_mixed_folder(save, street, tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "THREAD_BATCH_BYTES", 1 << 19)
    monkeypatch.setattr(sharing, "THREAD_MAX_FILE_S", 26)
    cut(save, street, [0, 15, 30, 60, 75, 100])
    cut(save, street, [0, 20, 40, 60], lambda at: stamped(at + 500))
    cut(save, street, range(0, 100, 9), lambda at: f"clip{at}.flac")
    save(resample_poly(street[: 20 * RATE] / 32768, 441, 160), stamped(100), 44_100)
    (tmp_path / stamped(530)).write_text("not audio")
    assert evidence_of([tmp_path], 3) == evidence_of([tmp_path], 1)


def test_a_batch_whose_place_was_guessed_wrongly_is_read_again(save, street, monkeypatch):
    paths = cut(save, street, range(0, 101, 20))
    guess = sharing._guess_after
    for wrong in (lambda *_: reading.FRESH, lambda *args: replace(guess(*args), position=12_345)):
        monkeypatch.setattr(sharing, "_guess_after", wrong)
        assert evidence_of(paths, 2) == evidence_of(paths, 1)


def test_a_siren_across_abutting_files_counts_once_in_the_file_where_it_starts(save, street):
    paths = cut(save, street, [0, 17, 60, 100])
    first, second = replay(paths)
    whole = replay(save(street))
    assert (first.file, first.start_s, first.end_s) == (paths[0], whole[0].start_s, whole[0].end_s)
    assert (second.file, second.repeat) == (paths[2], True)
    assert second.start_s == pytest.approx(whole[1].start_s - 60)
    assert second.time == NOON + timedelta(seconds=whole[1].start_s)


@pytest.mark.parametrize("name", [stamped(51), stamped(50, "B"), "unstamped.wav"])
def test_a_gap_or_another_recorder_starts_a_fresh_detector(save, street, name):
    paths = [save(street[: 50 * RATE], stamped(0)), save(street[50 * RATE :], name)]
    assert [event.repeat for event in replay(paths)] == [False, False]
    assert [event.repeat for event in replay(paths, join=True)] == [False, True]


def test_start_runs_on_through_joined_files(save, street):
    paths = cut(save, street, [0, 50, 100], lambda at: f"{at}.wav")
    second = replay(paths, join=True, start=NOON)[1]
    assert second.time == NOON + timedelta(seconds=50 + second.start_s)
    with pytest.raises(SettingError, match="--join"):
        replay(paths, start=NOON)


def test_levels_are_those_of_the_files_whatever_gain_each_was_read_with(save, street):
    halves = np.split(street * 2.0**-25, [30 * RATE])
    halves[1] = halves[1][: 8 * RATE]  # only traffic, so it is read with more gain
    paths = [save(half, f"{at}.wav", subtype="FLOAT") for at, half in enumerate(halves)]
    (quiet,) = replay(paths, join=True, all=True)
    assert quiet.laeq_db == pytest.approx(replay(save(street))[0].laeq_db - 60.2, abs=0.3)


def test_a_named_file_that_is_missing_raises(tmp_path):
    with pytest.raises(InputError, match=r"gone\.wav: no such file"):
        replay(tmp_path / "gone.wav")


def test_damaged_files_in_a_folder_warn_and_give_what_they_hold(save, street, tmp_path):
    path = Path(save(street))
    path.write_bytes(path.read_bytes()[: 35 * RATE * 2])
    (tmp_path / "empty.wav").touch()
    with pytest.warns(RecordingWarning) as caught:
        assert len(replay(tmp_path)) == 1
    assert [str(warning.message).split(": ")[1] for warning in caught] == ["the file is empty", "truncated"]


def test_wrong_calls_are_refused(save, street):
    with pytest.raises(SettingError, match="jobs"):
        replay(save(street), jobs=0)
    with pytest.raises(SettingError, match="either"):
        replay(save(street), Config(), preset="v3")
