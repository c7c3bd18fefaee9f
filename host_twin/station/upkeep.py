"""Backup, restore and retention."""

import os
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from host_twin.errors import InputError
from host_twin.station.store import FILE_NAME, Db, Store, now_ms, version_of

DAY_MS = 86_400_000
REMOVED_AT_ONCE = 50  # so that uploads never wait long


def backup(store: Store, path: Path) -> None:
    """Copy the whole station to a new file. It may be running."""
    _copy(store.db, path)


def restore(path: Path, folder: Path) -> None:
    """Make a station from a backup, in a folder that has none."""
    if any(folder.glob(f"{FILE_NAME}*")):
        raise InputError(f"{folder} already holds a station: restore into another folder, or move that one")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            if not version_of(db, path):
                raise InputError(f"{path}: not a station's database")
            if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise InputError(f"{path}: damaged: {' '.join(verdict.split())}")
            folder.mkdir(parents=True, exist_ok=True)
            _copy(db, folder / FILE_NAME)
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from error


def _copy(db: Db, path: Path) -> None:
    """The file appears only once it is whole."""
    if path.exists():
        raise InputError(f"{path} exists, and was left alone")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".station-") as scratch:
        unfinished = Path(scratch, FILE_NAME)
        unfinished.touch(0o600)
        try:
            db.execute("VACUUM INTO ?", (str(unfinished),))
        except sqlite3.Error as error:
            raise InputError(f"{path}: {error}") from error
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)


def remove_audio(db: Db, clips: Iterable[int]) -> int:
    """Remove the audio of those that have no label, and say how many that was. Their events stay."""
    removed = 0
    for clip in clips:
        if db.execute("UPDATE clips SET kept = 0 WHERE id = ? AND kept AND answer IS NULL", (clip,)).rowcount:
            removed += db.execute("DELETE FROM audio WHERE clip = ?", (clip,)).rowcount
    return removed


@dataclass(frozen=True)
class Retention:
    """Limits on unlabelled audio: days since it was stored, and its size. None is no limit."""

    days: float | None = None
    gigabytes: float | None = None

    def apply(self, store: Store) -> int:
        """Remove the oldest that is over a limit, and say how many clips that was."""
        over = store.db.execute(
            "SELECT id FROM (SELECT id, stored_ms, 2 * sum(samples) OVER (ORDER BY stored_ms DESC, id DESC) "
            "AS bytes FROM clips WHERE kept AND answer IS NULL) "
            "WHERE stored_ms < ? - ? * ? OR bytes > 1e9 * ? ORDER BY stored_ms",
            (now_ms(), self.days, DAY_MS, self.gigabytes),
        ).fetchall()
        removed = 0
        for first in range(0, len(over), REMOVED_AT_ONCE):
            with store.write() as db:
                removed += remove_audio(db, (row["id"] for row in over[first : first + REMOVED_AT_ONCE]))
            store.db.executescript("PRAGMA incremental_vacuum")
        if removed:
            store.db.executescript("PRAGMA wal_checkpoint")  # only now does the file shrink
        return removed
