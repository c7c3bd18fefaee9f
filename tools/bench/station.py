"""The station with a million events stored, while 1,000 sensors report: `python -m tools.bench.station`."""

import asyncio
import json
import math
import os
import platform
import sqlite3
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import click
import numpy as np
import psutil

from host_twin.reporting import SLOT_S, recorded_slots
from host_twin.station import clips, counts, sensors
from host_twin.station.messages import Status
from host_twin.station.store import Store, from_ms, now_ms
from tools.station_client import Station, event_record, heard_record, running_station

SENSORS, EVENTS, CLIPS, LABELS = 1000, 1_000_000, 100_000, 5000
EVENTS_PER_S = 200
MOST_CONNECTIONS = 200
VISITS = 10
YEAR_S = 371 * 86_400
SILENCE = np.zeros(160_000, np.int16)

# Ingest would take minutes to store these. Only one sensor gets its year of listening time.
HISTORY = f"""
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {EVENTS})
INSERT INTO events
    SELECT i, 1 + i % {SENSORS}, printf('%016x-%d', i % {SENSORS}, i), '', :start_ms + i * :step_ms,
    1, 1, NULL, NULL, 0, 20, 3, 'siren', 0.5 + i % 499 / 1e3, 0.7, 20, 20, -31, -25, 0, 0, NULL FROM n;
INSERT INTO slots
    SELECT label, sensor, time_ms / {1000 * SLOT_S}, count(*), 0, 0, 20 * count(*), 0.016 * count(*), -25
    FROM events GROUP BY 2, 3;
INSERT INTO slots
    SELECT label, 0, number, sum(sirens), 0, 0, sum(siren_s), sum(exposure), -25 FROM slots GROUP BY 3;
INSERT INTO clips
    (name, sensor, key, time_ms, timed, samples, stored_ms, target, origin, parity, priority, lot)
    SELECT hex(randomblob(12)), sensor, key, time_ms, 1, 160000, time_ms, label, 'detection', 'same',
    1.5 - score, abs(random()) FROM events WHERE id > {EVENTS - CLIPS};
UPDATE clips SET answer = 'yes', labelled_ms = id, sampled = id % 3 = 0 WHERE id % {CLIPS // LABELS} = 0
"""


def fill(store: Store) -> list[str]:
    """Give the sensors' tokens."""
    end_ms = now_ms()
    store.db.execute("PRAGMA cache_size = -500000")  # KB, for this connection only
    with store.write() as db:
        tokens = [sensors.add(db, f"Sensor {number}") for number in range(SENSORS)]
        for statement in HISTORY.split(";"):
            db.execute(statement, {"start_ms": end_ms - 1000 * YEAR_S, "step_ms": 1000 * YEAR_S // EVENTS})
        counts.add(db, "siren", 1, recorded_slots(end_ms / 1000 - YEAR_S, end_ms / 1000))
        clips.add_clip(db, 1, "timed", SILENCE, time_ms=end_ms, target="siren", origin="detection")
    return tokens


def pages(store: Store) -> list[str]:
    day = from_ms(now_ms() - 500 * YEAR_S).date()
    (clip,) = store.db.execute("SELECT name FROM clips WHERE key = 'timed'").fetchone()
    return [
        *("/healthz", "/", f"/?sensor=1&day={day}", "/events", f"/events?sensor=1&last={day}"),
        *("/events?audio=unsure", "/label", "/api/labels/next", "/results", "/sensors", "/sensors/1"),
        f"/clips/{clip}.png",
    ]


async def ask(url: str, path: str, body: object = None, token: str = "") -> None:
    """On a connection of its own, as a sensor does. A bare client leaves the cores to the server."""
    address, content = urlsplit(url), b"" if body is None else json.dumps(body).encode()
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    writer.write(
        f"{'POST' if content else 'GET'} {path} HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: close\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(content)}\r\n\r\n".encode()
        + content
    )
    reply = await reader.read()
    writer.close()
    if not reply.startswith(b"HTTP/1.1 200"):
        raise SystemExit(f"{path}: {reply[:300]!r}")


async def send_events(url: str, tokens: list[str], count: int, per_s: float, first_ms: int) -> list[float]:
    """For each, the milliseconds from when it was due to its acknowledgement, so that a backlog shows."""
    connections, status = asyncio.Semaphore(MOST_CONNECTIONS), Status().model_dump()

    async def upload(number: int, due: float) -> float:
        records = [event_record(first_ms + number), heard_record(first_ms + number, 5)]
        report = {"version": 1, "status": status, "records": records}
        async with connections:
            await ask(url, "/api/v1/reports", report, tokens[number % SENSORS])
        return 1000 * (time.perf_counter() - due)

    began, uploads = time.perf_counter(), []
    for number in range(count):
        due = began + number / per_s
        await asyncio.sleep(due - time.perf_counter())
        uploads.append(asyncio.create_task(upload(number, due)))
    return await asyncio.gather(*uploads)


async def visit_ms(url: str, path: str) -> float:
    began = time.perf_counter()
    await ask(url, path, {"target": "siren"} if path.startswith("/api") else None)
    return 1000 * (time.perf_counter() - began)


def cpu_ms(station: Station) -> float:
    times = psutil.Process(station.process.pid).cpu_times()
    return 1000 * float(times.user + times.system)


async def under_load(station: Station, tokens: list[str], paths: list[str], seconds: int) -> None:
    url, loaded_ms = station.url, {path: list[float]() for path in paths}
    load = asyncio.create_task(send_events(url, tokens, EVENTS_PER_S * seconds, EVENTS_PER_S, now_ms()))
    while not load.done():
        for path in paths:
            loaded_ms[path].append(await visit_ms(url, path))
            await asyncio.sleep(0.1)
    print("| Page | Server's CPU, ms | Idle, median ms | Under load, median ms | Under load, worst ms |")
    print("|---|---|---|---|---|")
    for path, loaded in loaded_ms.items():
        before_ms = cpu_ms(station)
        idle = [await visit_ms(url, path) for _ in range(VISITS)]
        figures = ((cpu_ms(station) - before_ms) / VISITS, np.median(idle), np.median(loaded), max(loaded))
        print(f"| `{path}` |", *(f"{figure:.0f} |" for figure in figures))
    median, p99, worst = np.percentile(load.result(), [50, 99, 100])
    print(f"\n{EVENTS_PER_S} events a second for {seconds} s: acknowledged in {median:.0f} ms ", end="")
    print(f"(median), {p99:.0f} ms (99th percentile), {worst:.0f} ms (worst).")


async def flat_out(station: Station, tokens: list[str]) -> None:
    before_ms = cpu_ms(station)
    last_ms = max(await send_events(station.url, tokens, SENSORS, math.inf, now_ms() - 60_000_000))
    print(f"All {SENSORS} sensors at once: {1000 * SENSORS / last_ms:.0f} events a second, ", end="")
    print(f"at {(cpu_ms(station) - before_ms) / SENSORS:.2f} ms of the server's CPU each.")


@click.command(help=__doc__)
@click.option("--seconds", type=click.IntRange(5), default=15, show_default=True)
def main(seconds: int) -> None:
    print(f"{platform.machine()}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}; ", end="")
    print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}\n")
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        tokens = fill(store)
        with running_station(Path(folder), "--tz", "Europe/Berlin") as station:
            asyncio.run(ask(station.url, "/healthz"))
            asyncio.run(under_load(station, tokens, pages(store), seconds))
            asyncio.run(flat_out(station, tokens))
        stored = store.db.execute("SELECT count(*) FROM events").fetchone()[0] - EVENTS
        print(f"Acknowledged: {EVENTS_PER_S * seconds + SENSORS}. Stored: {stored}.")


if __name__ == "__main__":
    main()
