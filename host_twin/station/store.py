"""The station's one file: connections, transactions, migrations and settings."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Self

from host_twin.errors import InputError, SettingError

Db = sqlite3.Connection
Row = sqlite3.Row

FILE_NAME = "station.db"
APPLICATION_ID = int.from_bytes(b"SirT")
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
LOCK_WAIT_S = 30
RESERVE_BYTES = 256 << 20
RESERVE_SHARE = 0.05

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Store:
    """Threads and processes can share a station. Each thread gets a connection of its own."""

    def __init__(self, folder: str | os.PathLike[str], *, create: bool = True) -> None:
        self.folder = Path(folder)
        self.path = self.folder / FILE_NAME
        self._local = threading.local()
        if not self.path.exists():
            if not create:
                raise InputError(f"{self.folder}: no station here; `station serve` or `add-sensor` makes one")
            self.folder.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)  # it will hold what a street microphone heard
        try:
            self._migrate()
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: {error}") from error

    @property
    def db(self) -> Db:
        """This thread's connection, for reading."""
        if not hasattr(self._local, "db"):
            db = sqlite3.connect(self.path, timeout=LOCK_WAIT_S, isolation_level=None)
            db.row_factory = Row
            db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                "PRAGMA journal_size_limit = 16000000"
            )
            self._local.db = db
        connection: Db = self._local.db
        return connection

    @contextmanager
    def write(self) -> Iterator[Db]:
        """A transaction. When the block has ended without an error, its changes are on the disk."""
        db = self.db
        db.execute("BEGIN IMMEDIATE")
        try:
            yield db
            db.commit()
        finally:
            db.rollback()

    def is_nearly_full(self) -> bool:
        """Audio stops here, so that the rest of the disk is left for events and labels."""
        disk = shutil.disk_usage(self.folder)
        return disk.free < min(RESERVE_BYTES, RESERVE_SHARE * disk.total)

    def close(self) -> None:
        """Close this thread's connection."""
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _migrate(self) -> None:
        version = version_of(self.db, self.path)
        self.db.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL;" * (not version) + "PRAGMA journal_mode = WAL"
        )
        if version == len(MIGRATIONS):
            return
        with self.write() as db:  # another process may have got here first, so ask again
            for migration in MIGRATIONS[version_of(db, self.path) :]:
                for statement in migration.read_text("utf-8").split(";\n"):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def version_of(db: Db, path: Path) -> int:
    """How many migrations a station's file has had. It refuses other files, and those of a later release."""
    version, application, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{path}: not a station's database")
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path}: version {version} is newer than this program reads ({len(MIGRATIONS)}): upgrade it"
        )
    return int(version)


def insert(db: Db, table: str, values: Mapping[str, object], on_conflict: str = "NOTHING") -> int | None:
    """Add a row and give its rowid, or None if it was there. Only the values may come from outside."""
    cursor = db.execute(
        f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) "
        f"ON CONFLICT DO {on_conflict}",
        tuple(values.values()),
    )
    return (cursor.lastrowid or 0) if cursor.rowcount else None


def setting(db: Db, name: str) -> str | None:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def set_setting(db: Db, name: str, value: str | None) -> None:
    """Setting the same value again writes nothing, so a station can start on a full disk."""
    db.execute("DELETE FROM settings WHERE name = ? AND value IS NOT ?", (name, value))
    if value is not None:
        insert(db, "settings", {"name": name, "value": value})


def site_zone(db: Db) -> tzinfo:
    """The zone that days and hours are counted in: the one that was set, or this computer's."""
    from tzlocal import get_localzone

    from host_twin.recordings import parse_zone

    if name := setting(db, "zone"):
        return parse_zone(name)
    try:
        return get_localzone()
    except (LookupError, ValueError) as error:
        raise SettingError(
            "this computer's time zone has no name: give one with `station serve --tz`"
        ) from error


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def from_ms(time_ms: int, zone: tzinfo = UTC) -> datetime:
    return (_EPOCH + _MILLISECOND * time_ms).astimezone(zone)
