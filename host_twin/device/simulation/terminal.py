"""A pseudo-terminal in the place of a board's serial port."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from select import select
from threading import Event, Thread

from host_twin.binding.sensor_port import MAX_LINE_BYTES
from host_twin.errors import InputError, SettingError

WATCH_S = 0.02
PATIENCE_S = 0.5
CHUNK_BYTES = 1 << 16
MAX_WAITING_CHUNKS = 1024
SPARE_LINES = 64


class Terminal:
    """`link` points at the port for as long as it is open. Lines that nobody reads are dropped."""

    def __init__(self, link: Path, wake: Callable[[], None]) -> None:
        if sys.platform == "win32":
            raise SettingError("--serial needs a pseudo-terminal, which Windows does not have")
        import tty

        if link.exists() and not link.is_symlink():
            raise InputError(f"{link}: a file is in the way of the serial port")
        self.link, self._wake = link, wake
        self._master, slave = os.openpty()
        tty.setraw(slave)
        link.unlink(missing_ok=True)
        link.symlink_to(os.ttyname(slave))
        os.close(slave)  # so that reads fail while no terminal has it open
        os.set_blocking(self._master, False)
        self._typed: SimpleQueue[bytes] = SimpleQueue()
        self._unsent = bytearray()
        self._attached = self._blocked = False
        self._closing = Event()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def close(self) -> None:
        self.flush()
        self._closing.set()
        self._reader.join()
        self.link.unlink(missing_ok=True)
        os.close(self._master)

    def typed(self) -> bytes:
        """What has come, in whole lines, so that the host's own commands can come between them."""
        return b"".join(self._typed.get() for _ in range(self._typed.qsize()))

    def write(self, line: bytes) -> None:
        self._unsent += line
        if len(self._unsent) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        rest, self._unsent = memoryview(self._unsent), bytearray()
        with suppress(OSError):
            while rest and self._attached:
                self._blocked = not select([], [self._master], [], 0 if self._blocked else PATIENCE_S)[1]
                if self._blocked:
                    return
                rest = rest[os.write(self._master, rest) :]

    def _receive(self) -> bytes | None:
        """None while no terminal is attached."""
        try:
            ready = select([self._master], [], [], WATCH_S)[0]
            return (os.read(self._master, CHUNK_BYTES) or None) if ready else b""
        except BlockingIOError:
            return b""
        except OSError:
            return None

    def _read(self) -> None:
        unfinished = b""
        while not self._closing.is_set():
            data = self._receive()
            self._attached = data is not None
            if data is None:
                self._closing.wait(WATCH_S)
                continue
            lines, end, rest = (unfinished + data).replace(b"\r", b"\n").rpartition(b"\n")
            unfinished = rest[: 2 * MAX_LINE_BYTES]
            if end and self._typed.qsize() < MAX_WAITING_CHUNKS:
                self._typed.put(lines + end)
                self._wake()
