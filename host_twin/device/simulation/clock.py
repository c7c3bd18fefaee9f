"""The clock of a sensor on this computer."""

import io
import struct
import time
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from host_twin.binding import RATE_HZ


@lru_cache(maxsize=8)
def posix_zone(rule: str) -> tzinfo:
    """A POSIX TZ string as a zone. Like the chip's C library, it takes a malformed one for UTC."""
    # zoneinfo reads such a rule only as the last line of a TZif file: here, one with no transitions.
    table = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"
    try:
        return ZoneInfo.from_file(io.BytesIO(table + table + f"\n{rule}\n".encode()))
    except ValueError:
        return UTC


class HostClock:
    """With `start_ms`, wall time follows the audio, however fast that is fed."""

    def __init__(self, start_ms: int | None = None) -> None:
        self.start_ms = start_ms
        self._booted = time.monotonic()

    def uptime_ms(self) -> int:
        return int((time.monotonic() - self._booted) * 1000)

    def unix_ms(self, samples: int) -> int:
        if self.start_ms is None:
            return time.time_ns() // 1_000_000
        return max(0, self.start_ms + samples * 1000 // RATE_HZ)

    def utc_offset_s(self, zone: str, unix_s: int) -> int:
        offset = datetime.fromtimestamp(unix_s, posix_zone(zone)).utcoffset()
        return int(offset.total_seconds()) if offset else 0
