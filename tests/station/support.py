"""Messages as a sensor makes them, and short ways to ask the station."""

import json
import time
import zlib
from datetime import datetime

import numpy as np
from click.testing import CliRunner

from host_twin.binding import Analyser, Config
from host_twin.cli import main
from host_twin.station.store import to_ms
from tools.station_client import event_record

NOISE = (np.random.default_rng(0).standard_normal(16_000) * 300).astype(np.int16)


def ms(text):
    return to_ms(datetime.fromisoformat(text))


NOON = ms("2026-05-17T12:00+02:00")


def report(*records, **status):
    return {"version": 1, "status": status, "records": list(records)}


def send(sensor, *records, **status):
    reply = sensor.post("/api/v1/reports", json=report(*records, **status))
    assert reply.status_code == 200, reply.text
    return reply.json()


def clip_file(event, samples=NOISE, config=None, **changes):
    config = config or Config(model=None)
    evidence = Analyser(config).analyse(samples)[8:]
    description = {name: event[name] for name in ("id", "stream", "time_ms", "start_s")} | {
        "version": 1,
        "request": None,
        "samples": len(samples),
        "audio_checksum": f"{zlib.crc32(samples.tobytes()):08x}",
        "model": config.model and f"{config.model.checksum:08x}",
        "first_frame": 8,
        "frames": len(evidence),
        "evidence_checksum": f"{zlib.crc32(evidence.tobytes()):08x}",
        "settings": config.settings,
    }
    text = json.dumps(description | changes).encode()
    return samples.tobytes() + text + len(text).to_bytes(4, "little")


def put_clip(sensor, event, **changes):
    return sensor.put(f"/api/v1/clips/{event['id']}", content=clip_file(event, **changes))


def send_with_clip(sensor, time_ms=NOON, **changes):
    event = event_record(time_ms, **changes)
    send(sensor, event)
    assert put_clip(sensor, event).json() == {"ok": True}


def column(store, query):
    return [row[0] for row in store.db.execute(query)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def run(*words, input=None):
    return CliRunner().invoke(main, list(map(str, words)), input, catch_exceptions=False)


def station(store, *words, input=None):
    return run("station", *words, "--data", store.folder, input=input)


def exported(store, *words):
    return [
        json.loads(line) for line in station(store, "export", "--format", "jsonl", *words).stdout.splitlines()
    ]
