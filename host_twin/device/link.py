"""The serial line to a board or to `simulate`. docs/protocol.md lists the commands.

with Link("/dev/ttyACM0") as link:
    print(link.status()["today"])
"""

import base64
import errno
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import serial
from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from host_twin.binding.sensor_port import MAX_LINE_BYTES, PROTOCOL_VERSION
from host_twin.errors import InputError

Message = dict[str, Any]

BAUD = 921_600
REPLY_S = 10.0
BOOT_S = 6.0  # opening a port can reset the board
KNOCK_S = 0.5
USB_VENDORS = {0x303A, 0x2886, 0x10C4, 0x1A86, 0x0403}  # Espressif, Seeed, and three makers of UART bridges
PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")
OPEN_ERRORS = {
    errno.ENOENT: "there is no such port; `device list` shows those that there are",
    errno.EACCES: "permission denied; on Linux, join the dialout group and log in again",
    errno.EAGAIN: "another program has the port open",
    errno.EBUSY: "another program has the port open",
}


class RefusedError(InputError):
    """The sensor understood a command, and would not do it."""


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def candidate_ports() -> list[ListPortInfo]:
    """USB ports that could be a sensor. None is opened: that would reset or disturb other devices."""
    return sorted(port for port in comports() if port.vid in USB_VENDORS)


def _only_port() -> str:
    names = [port.device for port in candidate_ports()]
    if not names:
        raise InputError("no board is attached; try another cable, as some only charge, or give --port")
    if len(names) > 1:
        raise InputError(f"several boards are attached; choose one with --port: {', '.join(names)}")
    return names[0]


def _parse(line: bytes) -> Message | str:
    text = line.decode(errors="replace").strip()
    try:
        return dict(json.loads(text)) if text.startswith("{") else text
    except (ValueError, RecursionError):
        return text


class Link:
    """An open sensor. `port` may also be `simulate`'s state folder, or None for the only board attached.

    Every failure is an `InputError` that names the port.
    """

    def __init__(self, port: str | os.PathLike[str] | None = None) -> None:
        self.port = os.fspath(port or _only_port())
        if Path(self.port).is_dir():
            if not Path(self.port, "serial").exists():
                raise InputError(f"{self.port}: no sensor runs on this folder; start `simulate --serial`")
            self.port = str(Path(self.port, "serial"))
        self._received = b""
        # macOS refuses a high rate on a pseudo-terminal, where rates mean nothing.
        baud = 115_200 if PSEUDO_TERMINAL.fullmatch(os.path.realpath(self.port)) else BAUD
        try:
            self._serial = serial.Serial(self.port, baud, timeout=0.1, write_timeout=REPLY_S, exclusive=True)
        except OSError as error:
            cause = OPEN_ERRORS.get(error.errno or 0, f"cannot be used as a serial port ({error})")
            raise InputError(f"{self.port}: {cause}") from error
        try:
            self._greet()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._serial.close()

    def read(self, timeout_s: float) -> Message | str | None:
        """The next line: a message, or text for people. None if none comes in time."""
        deadline = time.monotonic() + timeout_s
        while b"\n" not in self._received:
            if time.monotonic() > deadline:
                return None
            with self._connected():
                fresh = self._serial.read(self._serial.in_waiting or 1)
            self._received = self._received[-2 * MAX_LINE_BYTES :] + fresh
        line, _, self._received = self._received.partition(b"\n")
        return _parse(line)

    def ask(self, command: str, on_record: Callable[[Message], object] | None = None) -> Message:
        """Send a command and return its reply. `on_record` gets the messages that come before it."""
        self.send(command)
        return self.reply(command.split()[0], on_record)

    def send(self, *commands: str) -> None:
        with self._connected():
            self._serial.write("\n".join([*commands, ""]).encode())

    def reply(self, name: str, on_record: Callable[[Message], object] | None = None) -> Message:
        """The next reply to a command of that name."""
        reply = self._await(name, REPLY_S, on_record)
        if reply is None:
            raise InputError(f"{self.port}: no reply to `{name}` in {REPLY_S:g} s")
        if not reply.get("ok"):
            raise RefusedError(f"{self.port}: {reply.get('error')}")
        return reply

    def status(self) -> Message:
        return dict(self.ask("status")["status"])

    @contextmanager
    def mode(self, begin: str, end: str) -> Iterator[Message]:
        """Give the reply to `begin`, and send `end` however the block is left."""
        reply = self.ask(begin)
        try:
            yield reply
        finally:
            with suppress(InputError):
                self._knock(end)

    def _knock(self, command: str) -> Message | None:
        self.send(command)
        return self._await(command.split()[0], KNOCK_S)

    def _await(
        self, name: str, timeout_s: float, on_record: Callable[[Message], object] | None = None
    ) -> Message | None:
        deadline = time.monotonic() + timeout_s
        while (line := self.read(deadline - time.monotonic())) is not None:
            if isinstance(line, dict) and line.get("reply") == name:
                return line
            if isinstance(line, dict) and on_record and "type" in line:
                on_record(line)
        return None

    def _greet(self) -> None:
        knocks = (self._knock("\nstatus") for _ in range(round(BOOT_S / KNOCK_S)))
        reply = next((reply for reply in knocks if reply and "version" in reply), None)
        if reply is None:
            raise InputError(f"{self.port}: no sensor answers; flash the firmware, then press RESET")
        if reply["version"] != PROTOCOL_VERSION:
            raise InputError(
                f"{self.port}: the sensor speaks version {reply['version']}, "
                f"and this program {PROTOCOL_VERSION}"
            )
        # Stop what an interrupted client left running. Waiting for these also clears old replies.
        self.ask("monitor off")
        self.ask("record 0")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.port}: the connection was lost") from error
