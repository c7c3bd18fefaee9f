"""Going on after an interruption, and sharing the work with a cluster."""

import os
import signal
import sqlite3
import time
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice

import numpy as np
import pytest

from host_twin import Config, InputError, SettingError
from host_twin.binding.core import dtype_of, ffi
from host_twin.replaying import Found, Job, Watcher, journal, scan
from host_twin.synthesis import RATE


class Opens(Watcher):
    def __init__(self, needs_samples=False):
        self.names, self.needs_samples = [], needs_samples

    def begin_file(self, file):
        self.names.append(file.path)


@pytest.fixture
def archive(save, street, tmp_path):
    """Two runs of ten abutting files."""
    for hour in (1, 2):
        for number, part in enumerate(np.split(street, 10)):
            start = datetime(2026, 5, 17, hour, tzinfo=UTC) + timedelta(seconds=10 * number)
            save(part, f"archive/{start:%Y%m%d_%H%M%S}.wav")
    return tmp_path / "archive"


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "CHECKPOINT_S", 0)
    return tmp_path / "journal"


def resumed(archive, kept, jobs=1, needs_samples=False):
    opens = Opens(needs_samples)
    return list(scan([archive], Job(), jobs=jobs, watchers=[opens], journal=kept)), len(opens.names)


@pytest.mark.parametrize(("stop", "jobs"), [(1, 1), (3, 1), (4, 2), (9, 1), (14, 1), (22, 2)])
def test_a_replay_goes_on_from_where_it_was_interrupted(archive, kept, stop, jobs):
    expected = list(scan([archive], Job(), jobs=1))
    with closing(scan([archive], Job(), jobs=jobs, journal=kept)) as items:
        files_done = sum(not isinstance(item, Found) for item in islice(items, stop))
    items, opened = resumed(archive, kept, jobs)
    assert items == expected
    assert opened <= 20 - files_done + 2
    assert resumed(archive, kept) == (expected, 0)


def test_a_changed_file_is_replayed_again_with_its_run(archive, kept, save):
    before, _ = resumed(archive, kept)
    save(np.zeros(10 * RATE, np.int16), "archive/20260517_020110.wav")
    items, opened = resumed(archive, kept)
    assert items == list(scan([archive], Job())) != before
    assert opened == 10


def test_added_and_removed_files_are_noticed(archive, kept, save, street):
    resumed(archive, kept)
    save(street[: 30 * RATE], "archive/20260517_020140.wav")
    assert resumed(archive, kept) == (list(scan([archive], Job())), 1)
    (archive / "20260517_010000.wav").unlink()
    assert resumed(archive, kept) == (list(scan([archive], Job())), 20)


def test_watchers_that_need_audio_get_the_whole_of_an_interrupted_run(archive, kept):
    with closing(scan([archive], Job(), watchers=[Opens(True)], journal=kept)) as items:
        list(islice(items, 20))
    assert resumed(archive, kept, needs_samples=True) == (list(scan([archive], Job())), 10)


def test_a_damaged_checkpoint_is_not_trusted(archive, kept):
    expected, _ = resumed(archive, kept)
    with closing(sqlite3.connect(kept)) as database, database:
        database.execute("UPDATE checkpoint SET decider = zeroblob(length(decider))")
    assert resumed(archive, kept) == (expected, 10)


def test_a_journal_is_refused_if_it_is_busy_or_of_other_settings_or_newer(archive, kept):
    with closing(scan([archive], Job(), journal=kept)) as items:
        list(islice(items, 3))
        with pytest.raises(InputError, match="another replay"):
            resumed(archive, kept)
    with pytest.raises(SettingError, match=r"other options \(preset, model"):
        list(scan([archive], Job(Config("v3")), journal=kept))
    with closing(sqlite3.connect(kept)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer"):
        resumed(archive, kept)


def test_a_journal_that_names_the_build_that_wrote_it_is_resumed(archive, kept):
    expected, _ = resumed(archive, kept)
    with closing(sqlite3.connect(kept)) as database, database:
        database.execute("UPDATE job SET description = '[1234567, ' || substr(description, 2)")
    assert resumed(archive, kept) == (expected, 0)


def test_the_layout_of_a_checkpoint_changes_only_with_the_version():
    fields = dtype_of(ffi.typeof("sd_decider")).descr
    assert (journal.VERSION, zlib.crc32(repr(fields).encode())) == (1, 825553405)


def test_a_file_that_is_no_journal_is_left_alone(archive):
    recording = next(archive.iterdir())
    before = recording.read_bytes()
    with pytest.raises(InputError, match="cannot keep a journal"):
        resumed(archive, recording)
    assert recording.read_bytes() == before


@pytest.mark.heavy
def test_a_cluster_gives_identical_events_though_a_worker_is_killed(archive, save, street, monkeypatch):
    from distributed import Client, LocalCluster

    for number in range(40):
        save(street, f"archive/more/{number}.flac")
    (archive / "more" / "7.flac").write_text("not audio")
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        monkeypatch.chdir(archive.parent)  # not where the workers are
        monkeypatch.setenv("TZ", "Asia/Tokyo")  # nor their zone
        time.tzset()
        expected = list(scan(["archive"], Job(), jobs=1))
        items = scan(["archive"], Job(), scheduler=cluster.scheduler_address)
        found = list(islice(items, 5))
        os.kill(victim, signal.SIGKILL)
        found += items
        assert victim not in client.run(os.getpid).values()
        assert cluster.scheduler.n_tasks > 10
    monkeypatch.undo()
    time.tzset()
    assert found == expected
