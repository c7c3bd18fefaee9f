"""A replay's results so far, in an SQLite file, so that the same replay can go on after an interruption.

The journal holds every item in order, marks where each run begins, and keeps one checkpoint with the
detector's state. If a recording has changed since, work resumes at the last run that began before it.
"""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import Any

import numpy as np

from host_twin.binding import Decider, Event, _core
from host_twin.errors import InputError, SettingError
from host_twin.replaying.deciding import Deciding, Found, Watcher
from host_twin.replaying.reading import FRESH, FileReport, Job, Opened, Seam, Step

APPLICATION_ID = 0x5354_524A  # "STRJ"
VERSION = 1  # it covers the layout of `sd_decider`, which a checkpoint holds
CHECKPOINT_S = 1.0

_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    CREATE TABLE job (description TEXT NOT NULL);
    CREATE TABLE items (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, body TEXT NOT NULL);
    CREATE TABLE checkpoint (state TEXT NOT NULL, tail BLOB NOT NULL, decider BLOB NOT NULL, crc INTEGER);
    COMMIT;
"""


def _encode(value: object) -> str:
    return json.dumps(value, default=lambda moment: {"iso": moment.isoformat()})


def _decode(text: str) -> Any:
    return json.loads(text, object_hook=lambda it: datetime.fromisoformat(it["iso"]) if "iso" in it else it)


def _state(decider: Decider) -> Any:
    return _core.ffi.buffer(decider.c)


def _signature(path: str) -> list[int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]


def _describe(job: Job, with_samples: bool) -> dict[str, object]:
    """What the results depend on, in the order in which it is stored."""
    config = job.config
    return {
        "preset": config.preset,
        "model": config.model and config.model.checksum,
        "settings": config.settings,
        "--join": job.join,
        "--start": job.start,
        "time zone": str(job.recorder_tz or time.tzname),
        "--clips": with_samples,
    }


class Journal(Watcher):
    """With `with_samples`, work resumes only where a run begins, so that watchers get all of its audio."""

    def __init__(
        self, database: sqlite3.Connection, deciding: Deciding, job: Job, with_samples: bool
    ) -> None:
        self._deciding = deciding
        deciding.watchers.append(self)
        self._database, self._job, self._with_samples = database, job, with_samples
        self._due = 0.0

    def rewind(self, paths: Iterable[str]) -> int:
        """Forget whatever no longer holds for `paths`, and return how many of them are done."""
        files = iter(paths)
        done, run, last_run = 0, (0, 0), (0, 0)  # a run's first item, and the files before it
        unchanged = True
        for number, kind, body in self._database.execute("SELECT * FROM items WHERE kind != 'event'"):
            if kind == "run":
                run = (number, done)
                continue
            (path, *_), signature = json.loads(body)
            if not (unchanged := path == next(files, None) and signature == _signature(path)):
                break
            done, last_run = done + 1, run
        if unchanged and self._checkpoint():
            return done
        self._database.execute("DELETE FROM items WHERE id >= ?", last_run[:1])
        self._database.execute("DELETE FROM checkpoint")
        return last_run[1]

    def recall(self) -> Iterator[Found | FileReport]:
        """The items so far."""
        for kind, body in self._database.execute("SELECT kind, body FROM items WHERE kind != 'run'"):
            fields, extra = _decode(body)
            if kind == "event":
                yield Found(Event(**fields), extra)
            else:
                yield self._deciding.end_file(FileReport(*fields))

    def restore(self) -> Seam:
        """Put the decider back as it was after those items, and return the seam there."""
        deciding = self._deciding
        if not (saved := self._checkpoint()):
            return FRESH
        state, tail, decider = saved
        position, end, recorder, deciding.gain_db, files = _decode(state)
        deciding.files.extend((Opened(*file), offset_s) for file, offset_s in files)
        if decider:
            deciding.decider = Decider(self._job.config)
            _state(deciding.decider)[:] = decider
        return Seam(position, np.frombuffer(tail, np.int16), end, recorder)

    def _checkpoint(self) -> tuple[str, bytes, bytes] | None:
        for state, tail, decider, crc in self._database.execute("SELECT * FROM checkpoint"):
            fits = len(decider) in (0, _core.ffi.sizeof("sd_decider"))  # a 32-bit computer's may not
            if fits and crc == zlib.crc32(state.encode() + tail + decider):
                return state, tail, decider
        return None

    def begin_file(self, file: Opened) -> None:
        if not file.position:
            self._add("run", None)

    def follow(self, steps: Iterable[Step | Seam]) -> Iterator[Found | FileReport]:
        """`deciding.follow`, recorded. What comes after the last checkpoint is worked out again."""
        for item in self._deciding.follow(self._saving(steps)):
            if isinstance(item, Found):
                self._add("event", [asdict(item.event), item.offset_s])
            else:
                self._add("file", [item, _signature(item.path)])
            yield item

    def _add(self, kind: str, body: object) -> None:
        self._database.execute("INSERT INTO items (kind, body) VALUES (?, ?)", (kind, _encode(body)))

    def _saving(self, steps: Iterable[Step | Seam]) -> Iterator[Step]:
        step = None
        for step in steps:
            if not isinstance(step, Seam):
                yield step
            elif time.monotonic() >= self._due:
                self._save(step)
        if isinstance(step, Seam):
            self._save(step)

    def _save(self, seam: Seam) -> None:
        deciding = self._deciding
        self._database.execute("DELETE FROM checkpoint")
        if not self._with_samples:
            state = _encode([seam.position, seam.end, seam.recorder, deciding.gain_db, list(deciding.files)])
            tail, decider = seam.tail.tobytes(), _state(deciding.decider)[:] if deciding.decider else b""
            row = (state, tail, decider, zlib.crc32(state.encode() + tail + decider))
            self._database.execute("INSERT INTO checkpoint VALUES (?, ?, ?, ?)", row)
        self._database.commit()
        self._due = time.monotonic() + CHECKPOINT_S


@contextmanager
def open_journal(
    path: str | os.PathLike[str], deciding: Deciding, job: Job, with_samples: bool
) -> Iterator[Journal]:
    try:
        with closing(sqlite3.connect(os.path.abspath(path), timeout=0)) as database:  # noqa: PTH100
            _prepare(database, os.fspath(path), _describe(job, with_samples))
            yield Journal(database, deciding, job, with_samples)
    except sqlite3.Error as error:
        cause = "another replay is using it" if error.sqlite_errorname == "SQLITE_BUSY" else error
        raise InputError(f"{os.fspath(path)}: cannot keep a journal there: {cause}") from None


def _prepare(database: sqlite3.Connection, name: str, job: dict[str, object]) -> None:
    def value(query: str) -> Any:
        return next(database.execute(query), [None])[0]

    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    if not value("SELECT count(*) FROM sqlite_master"):
        database.executescript(_SCHEMA)
    if value("PRAGMA application_id") != APPLICATION_ID:
        raise InputError(f"{name}: not a replay journal")
    if value("PRAGMA user_version") != VERSION:
        raise InputError(f"{name}: a newer version of this program wrote it")
    description = _encode([*job.values()])
    stored = _decode(value("SELECT description FROM job") or description)[-len(job) :]
    if changed := [key for key, old in zip(job, stored, strict=True) if old != job[key]]:
        raise SettingError(
            f"{name} is from a replay with other options ({', '.join(changed)}): name a new file"
        )
    database.execute("DELETE FROM job")
    database.execute("INSERT INTO job VALUES (?)", (description,))
