"""A folder in the place of a board's flash."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import repeat
from pathlib import Path

from host_twin.errors import InputError

STATE = "state"
FEW_FILES = 4
SYNCS_AT_ONCE = 16

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _sync_folder(folder: Path) -> None:
        """Windows cannot open a folder, and NTFS journals its entries."""

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _sync_folder(folder: Path) -> None:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)  # the settings hold a token, and clips hold a street's audio


def _write(path: Path, mode: str, data: bytes | bytearray = b"", *, sync: bool = True) -> None:
    with open(path, mode, opener=_private) as file:
        file.write(data)
        file.flush()
        if sync:
            os.fsync(file.fileno())


def _sync_files(paths: Collection[Path]) -> None:
    if len(paths) <= FEW_FILES:
        for path in paths:
            _write(path, "ab")
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(SYNCS_AT_ONCE) as pool:  # they then share their waits for the disk
        list(pool.map(_write, paths, repeat("ab")))


class Folder:
    """The sensor's storage, for one process at a time. A failure is kept in `error`, for `check`.

    While `batching`, the spool and the sensor's state are safe only after a `commit`. That suits audio
    which can be heard again.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.error: OSError | None = None
        self.changed = self.batching = False
        self._state: bytes | None = None  # not yet saved
        self._unsynced: set[Path] = set()
        self._unwritten: dict[str, bytearray] = {}  # a clip reaches the disk only whole
        self._spool = path / "spool"
        self._spool.mkdir(parents=True, exist_ok=True)
        self._lock = _private(str(path / "lock"), os.O_RDWR | os.O_CREAT)
        try:
            _lock(self._lock)
        except OSError:
            self.close()
            raise InputError(f"{path}: another sensor is running on this folder") from None

    def close(self) -> None:
        os.close(self._lock)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error

    def check(self) -> None:
        if self.error:
            raise InputError(f"{self.path}: {self.error.strerror}")

    def device_id(self, prefix: str) -> str:
        if not (found := self.load("id")):
            found = os.urandom(4).hex().encode()
            self.save("id", found)
        return f"{prefix}_{found.decode()}"

    def save(self, name: str, data: bytes) -> bool:
        if self.batching and name == STATE:
            self._state = data
            return True
        return self._replace(name, data)

    def commit(self, name: str, data: bytes) -> None:
        """Save this blob once all that came before it is safe, or raise."""
        state, self._state, self.changed = self._state, None, False
        for blob, content in ((STATE, state), (name, data)):
            self.check()
            if content:
                self._replace(blob, content)
        self.check()

    def _replace(self, name: str, data: bytes) -> bool:
        with self._noting_failure():
            self._sync()  # a blob may point into any file
            draft = self.path / f"{name}.draft"
            _write(draft, "wb", data)
            draft.replace(self.path / f"{name}.blob")
            _sync_folder(self.path)
            return True
        return False

    def load(self, name: str) -> bytes:
        with suppress(FileNotFoundError):
            return (self.path / f"{name}.blob").read_bytes()
        return b""

    def append(self, name: str, data: bytes, durable: bool) -> bool:
        self._unwritten.setdefault(name, bytearray()).extend(data)
        if not durable:
            return True
        self.changed = True
        with self._noting_failure():
            _write(self._spool / name, "ab", self._unwritten.pop(name), sync=False)
            self._unsynced.add(self._spool / name)
            if not self.batching:
                self._sync()
            return True
        return False

    def _sync(self) -> None:
        if self._unsynced:
            _sync_files(self._unsynced)
            _sync_folder(self._spool)
            self._unsynced.clear()

    def read(self, name: str, offset: int, size: int) -> bytes | None:
        with self._noting_failure():
            with suppress(FileNotFoundError), (self._spool / name).open("rb") as file:
                file.seek(offset)
                return file.read(size)
            return b""
        return None

    def size(self, name: str) -> int:
        with suppress(FileNotFoundError):
            return (self._spool / name).stat().st_size
        return 0

    def remove(self, name: str) -> None:
        self._unwritten.pop(name, None)
        self._unsynced.discard(self._spool / name)
        with self._noting_failure():
            (self._spool / name).unlink(missing_ok=True)

    def names(self) -> list[str]:
        return [path.name for path in self._spool.iterdir()]

    def write_model(self, slot: int, offset: int, data: bytes) -> bool:
        with self._noting_failure():
            path = self.path / f"model{slot}.blob"
            _write(path, "ab" if offset else "wb", data, sync=False)
            self._unsynced.add(path)
            return True
        return False

    def read_model(self, slot: int) -> bytes:
        return self.load(f"model{slot}")
