"""`station serve` with a million events stored, while 1,000 sensors report."""

import asyncio
import json
import math
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from host_twin.station.messages import Status
from host_twin.station.store import Store, from_ms, now_ms
from tools.bench.history import CLIP_KEY, EVENTS_PER_SENSOR, YEAR_S, fill
from tools.bench.inputs import Inputs
from tools.bench.timing import heading, row, seconds, table
from tools.station_client import Station, event_record, heard_record, running_station

SENSORS = 1000
EVENTS = SENSORS * EVENTS_PER_SENSOR
EVENTS_PER_S = 200
MOST_CONNECTIONS = 200
VISITS = 10


def pages(store: Store) -> dict[str, str]:
    """Paths, by the name that the table gives them."""
    day = from_ms(now_ms() - 500 * YEAR_S).date()
    (clip,) = store.db.execute("SELECT name FROM clips WHERE key = ?", (CLIP_KEY,)).fetchone()
    names = (
        *("/healthz", "/", "/?sensor=1&day=DAY", "/events", "/events?sensor=1&last=DAY"),
        *("/events?audio=unsure", "/label", "/api/labels/next", "/results", "/loop", "/sensors"),
        *("/sensors/1", "/clips/ID.png", "/clips/ID.wav"),
    )
    return {name: name.replace("DAY", str(day)).replace("ID", clip) for name in names}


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


async def under_load(station: Station, tokens: list[str], paths: dict[str, str], load_s: int) -> None:
    url, loaded_ms = station.url, {name: list[float]() for name in paths}
    load = asyncio.create_task(send_events(url, tokens, EVENTS_PER_S * load_s, EVENTS_PER_S, now_ms()))
    while not load.done():
        for name, path in paths.items():
            loaded_ms[name].append(await visit_ms(url, path))
            await asyncio.sleep(0.1)
    table("Page", "Server's CPU, ms", "Idle, median ms", "Under load, median ms", "Under load, worst ms")
    for name, loaded in loaded_ms.items():
        before_ms = cpu_ms(station)
        idle = [await visit_ms(url, paths[name]) for _ in range(VISITS)]
        figures = ((cpu_ms(station) - before_ms) / VISITS, np.median(idle), np.median(loaded), max(loaded))
        row(f"`{name}`", *(f"{figure:.0f}" for figure in figures))
    median, p99, worst = np.percentile(load.result(), [50, 99, 100])
    print(f"\n- {EVENTS_PER_S} events a second for {load_s} s: acknowledged in {median:.0f} ms ", end="")
    print(f"(median), {p99:.0f} ms (99th percentile), {worst:.0f} ms (worst).")


async def flat_out(station: Station, tokens: list[str]) -> None:
    before_ms = cpu_ms(station)
    last_ms = max(await send_events(station.url, tokens, SENSORS, math.inf, now_ms() - 60_000_000))
    print(f"- All {SENSORS:,} sensors at once: {1000 * SENSORS / last_ms:.0f} events a second, ", end="")
    print(f"at {(cpu_ms(station) - before_ms) / SENSORS:.2f} ms of the server's CPU each.")


def station(folder: Path, load_s: int) -> None:
    heading("The station")
    tokens = fill(folder / "station", EVENTS)
    imports_s = Inputs(folder, 0).run("floor load fastapi jinja2 uvicorn")
    with Store(folder / "station") as store:
        began = time.perf_counter()
        with running_station(store.folder, "--tz", "Europe/Berlin") as served:
            asyncio.run(ask(served.url, "/healthz"))
            ready_s = time.perf_counter() - began
            asyncio.run(under_load(served, tokens, pages(store), load_s))
            asyncio.run(flat_out(served, tokens))
        stored = store.db.execute("SELECT count(*) FROM events").fetchone()[0] - EVENTS
    print(f"- Acknowledged: {EVENTS_PER_S * load_s + SENSORS:,}. Stored: {stored:,}.")
    print(f"- It first answers after {seconds(ready_s)}, {ready_s / imports_s:.2f}× its libraries' import.")
