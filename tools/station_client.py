"""A station in a process of its own, and made-up records for it: for the demo, the benchmark and tests."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

STREAM = "00000000000000aa"
ORIGIN_MS = 1_600_000_000_000


class Station(NamedTuple):
    url: str
    process: subprocess.Popen[str]


@contextmanager
def running_station(folder: Path, *options: str, prefix: Sequence[str] = ()) -> Iterator[Station]:
    """`station serve` on a free port of loopback. `prefix` is a command to run it under."""
    command = [sys.executable, "-m", "host_twin", "station", "serve", "--data", str(folder), "--port", "0"]
    with subprocess.Popen([*prefix, *command, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            greeting = process.stderr.readline()
            if not (address := re.search(r"is at (http://\S+),", greeting)):
                raise SystemExit(greeting + process.stderr.read())
            echo = Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True)
            echo.start()
            yield Station(address[1], process)
        finally:
            process.terminate()
            process.wait()
        echo.join()


def _record(kind: str, letter: str, time_ms: int, seconds: float) -> dict[str, Any]:
    start_s = (time_ms - ORIGIN_MS) / 1000
    place = {"id": f"{STREAM}-{letter}{16 * (time_ms - ORIGIN_MS)}", "stream": STREAM, "time_ms": time_ms}
    return {"type": kind, **place, "start_s": start_s, "end_s": start_s + seconds}


def heard_record(time_ms: int, seconds: float) -> dict[str, Any]:
    return _record("heard", "h", time_ms, seconds)


def event_record(time_ms: int, seconds: float = 20, **changes: object) -> dict[str, Any]:
    record = _record("event", "", time_ms, seconds)
    record |= {"ended": True, "confirmed_s": record["start_s"] + 3, "label": "siren", "active_s": seconds}
    record |= {"score": 0.9, "sweep_score": 0.75, "peak_margin_db": 20, "laeq_db": -31, "lamax_db": -25}
    return record | {"clipped": False, "repeat": False, "model": None} | changes
