"""A real server, killed or out of space while sensors upload."""

import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import numpy as np
import pytest

from host_twin.station import clips
from tests.station.support import NOISE, NOON, column, put_clip, report, wait_until
from tools.station_client import event_record, running_station

pytestmark = pytest.mark.heavy


class Uploader:
    """Like a sensor, it sends an event and then its clip, each until it is acknowledged."""

    def __init__(self, token, first_ms):
        self._client = httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=30, verify=False)
        self._first_ms = first_ms
        self.events, self.clips = [], []

    def step(self, url):
        self._client.base_url = url
        event = event_record(self._first_ms + len(self.clips))
        if len(self.events) == len(self.clips):
            reply, acknowledged = self._client.post("/api/v1/reports", json=report(event)), self.events
        else:
            reply, acknowledged = put_clip(self._client, event), self.clips
        if reply.json()["ok"]:
            acknowledged.append(event["id"])
        return reply.status_code

    def run(self, url):
        with suppress(httpx.TransportError):
            while True:
                assert self.step(url) == 200


def stored_and_acknowledged(store, uploaders):
    for table in ("events", "clips"):
        acknowledged = [key for uploader in uploaders for key in getattr(uploader, table)]
        yield column(store, f"SELECT key FROM {table}"), acknowledged


def check_exactly_once(store, uploaders):
    for stored, acknowledged in stored_and_acknowledged(store, uploaders):
        assert sorted(stored) == sorted(acknowledged)
    assert column(store, "SELECT sum(sirens) FROM slots WHERE sensor = 1") == column(
        store, "SELECT count(*) FROM events"
    )
    assert all(
        np.array_equal(clips.samples_of(store.db, clip), NOISE)
        for clip in column(store, "SELECT id FROM clips")
    )
    assert column(store, "PRAGMA integrity_check") == ["ok"]


def test_twenty_kills_in_mid_upload_lose_and_double_nothing(store, token):
    rng, uploaders = random.Random(0), [Uploader(token, NOON + 10**6 * n) for n in range(4)]

    def progress():
        return sum(len(uploader.clips) for uploader in uploaders)

    for _ in range(20):
        store.close()  # so that the server alone holds the file when it dies
        with ThreadPoolExecutor(4) as pool, running_station(store.folder) as server:
            goal = progress() + 8
            running = [pool.submit(uploader.run, server.url) for uploader in uploaders]
            wait_until(lambda goal=goal: progress() >= goal)
            time.sleep(rng.uniform(0, 0.02))
            server.process.kill()
        for each in running:
            each.result()
        for stored, acknowledged in stored_and_acknowledged(store, uploaders):
            assert set(stored) >= set(acknowledged)
    with running_station(store.folder) as server:
        assert [uploader.step(server.url) for uploader in uploaders] == [200] * 4
    check_exactly_once(store, uploaders)


def test_with_no_room_nothing_is_acknowledged_and_with_room_it_goes_on(store, token):
    uploader = Uploader(token, NOON)
    with running_station(store.folder) as server:
        # A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
        statuses = [uploader.step(server.url) for _ in range(40)]
        assert (statuses[0], statuses[-1] in (503, 507)) == (200, True)
        assert "storage failed" in httpx.get(server.url).text
        check_exactly_once(store, [uploader])
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert [uploader.step(server.url) for _ in range(4)] == [200] * 4
        assert "storage failed" not in httpx.get(server.url).text
    check_exactly_once(store, [uploader])
