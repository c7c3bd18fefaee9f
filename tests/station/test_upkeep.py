import sqlite3
from contextlib import closing

import pytest

from host_twin.errors import InputError
from host_twin.station import labelling, upkeep
from host_twin.station import store as store_module
from host_twin.station.store import Store
from tests.station.support import NOON, column, exported, put_clip, run, send_with_clip, station
from tools.station_client import event_record


def test_a_backup_of_a_running_station_restores_everything(store, sensor, tmp_path):
    send_with_clip(sensor)
    file = tmp_path / "what? 100%.db"
    assert station(store, "backup", file).exit_code == 0
    assert run("station", "restore", file, "--data", tmp_path / "new").exit_code == 0
    with Store(tmp_path / "new") as restored:
        assert list(restored.db.iterdump()) == list(store.db.iterdump())
        assert column(restored, "PRAGMA journal_mode") + column(restored, "PRAGMA auto_vacuum") == ["wal", 2]
        assert not (restored.path.stat().st_mode | file.stat().st_mode) & 0o077


def test_backup_and_restore_replace_nothing_and_refuse_damage(store, sensor, tmp_path):
    send_with_clip(sensor)
    file = tmp_path / "backup.db"
    station(store, "backup", file)
    assert "exists" in station(store, "backup", file).stderr
    assert "already holds" in station(store, "restore", file).stderr
    for content in (b"", b"not a database" * 99, file.read_bytes()[:-20_000]):
        file.write_bytes(content)
        result = run("station", "restore", file, "--data", tmp_path / "new")
        assert (result.exit_code, str(file) in result.stderr, (tmp_path / "new").exists()) == (1, True, False)


def test_retention_removes_the_oldest_audio_but_no_label_and_no_event(store, sensor, browser):
    for n in range(5):
        send_with_clip(sensor, NOON + n)
    with store.write() as db:
        db.execute("UPDATE clips SET stored_ms = stored_ms - (6 - id) * ?", (upkeep.DAY_MS,))
        labelling.label(db, column(store, "SELECT name FROM clips WHERE id = 1")[0], "unsure")
    (pages,) = column(store, "PRAGMA page_count")
    for limit, left in [
        ("--keep-days=3.5", [1, 3, 4, 5]),
        ("--keep-gb=0.00007", [1, 4, 5]),
        ("--keep-days=0", [1]),
    ]:
        station(store, "prune", limit)
        assert column(store, "SELECT clip FROM audio") == left
    assert column(store, "PRAGMA page_count")[0] < pages - 25
    assert len(exported(store)) == 5
    assert browser.get("/events").text.count("audio removed") == 4
    put_clip(sensor, event_record(NOON + 4))
    assert column(store, "SELECT clip FROM audio") == [1]


def test_a_new_migration_runs_once_and_wholly_or_not_at_all(store, token, tmp_path, monkeypatch):
    later = tmp_path / "later.sql"
    monkeypatch.setattr(store_module, "MIGRATIONS", [*store_module.MIGRATIONS, later])
    later.write_text("ALTER TABLE sensors ADD place TEXT DEFAULT 'here';\nnonsense;\n")
    with pytest.raises(InputError, match="syntax"):
        Store(store.folder)
    later.write_text("ALTER TABLE sensors ADD place TEXT DEFAULT 'here';\n")
    for _ in range(2):
        with Store(store.folder) as migrated:
            assert column(migrated, "SELECT place FROM sensors") == ["here"]
    monkeypatch.undo()
    assert "newer than this program" in station(store, "export").stderr


def test_a_folder_without_a_station_is_named_and_left_alone(tmp_path):
    assert "no station here" in run("station", "export", "--data", tmp_path / "typo").stderr
    assert not (tmp_path / "typo").exists()
    with closing(sqlite3.connect(tmp_path / "station.db")) as db:
        db.execute("CREATE TABLE trains (name)")
    assert "not a station's" in run("station", "add-sensor", "A", "--data", tmp_path).stderr
