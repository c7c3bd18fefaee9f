"""A pseudo-terminal in the place of a board's serial port."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue
from select import select
from threading import Event, Thread

from host_twin.binding.sensor_port import MAX_LINE_BYTES
from host_twin.errors import InputError, SettingError

WATCH_S = 0.02
PATIENCE_S = 0.5
MAX_WAITING_LINES = 1024
SPARE_LINES = 64  # their replies fit in a terminal's buffer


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
        self._lines: Queue[bytes] = Queue(MAX_WAITING_LINES)
        self._attached = self._blocked = False
        self._closing = Event()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._closing.set()
        self._reader.join()
        self.link.unlink(missing_ok=True)
        os.close(self._master)

    def lines(self) -> Iterator[bytes]:
        """What has been typed, in whole lines, so that the host's own commands can come between them."""
        with suppress(Empty):
            for _ in range(self._lines.qsize()):
                yield self._lines.get_nowait()

    def write(self, line: bytes) -> None:
        with suppress(OSError):
            while line and self._attached:
                self._blocked = not select([], [self._master], [], 0 if self._blocked else PATIENCE_S)[1]
                if self._blocked:
                    return
                line = line[os.write(self._master, line) :]

    def _receive(self) -> bytes | None:
        """None while no terminal is attached."""
        try:
            ready = select([self._master], [], [], WATCH_S)[0]
            return (os.read(self._master, 1 << 16) or None) if ready else b""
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
            *lines, unfinished = re.split(rb"[\r\n]", unfinished + data)
            unfinished = unfinished[: 2 * MAX_LINE_BYTES]
            with suppress(Full):
                for line in filter(None, lines):
                    self._lines.put_nowait(line + b"\n")
            if lines:
                self._wake()
