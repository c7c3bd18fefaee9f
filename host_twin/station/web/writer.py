"""One thread does the server's writing, and commits together whatever arrived during the last commit.

A commit waits for the disk, which on an SD card takes tens of milliseconds; sharing it keeps the rate up.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from host_twin.station.store import Db, Store

Result = TypeVar("Result")
Job = tuple[Callable[[Db], Any], Future[Any]]

MOST_IN_A_COMMIT = 200


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._thread = Thread(target=self._work, name="writer", daemon=True)
        self._thread.start()

    async def __call__(self, work: Callable[[Db], Result]) -> Result:
        """Run `work` in a transaction, and return when that is on the disk."""
        future: Future[Result] = Future()
        self._jobs.put((work, future))
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        with self._store:
            while True:
                jobs = [self._jobs.get()]
                while len(jobs) < MOST_IN_A_COMMIT and not self._jobs.empty():
                    jobs.append(self._jobs.get())
                self._commit([job for job in jobs if job and job[1].set_running_or_notify_cancel()])
                if None in jobs:
                    return

    def _commit(self, jobs: list[Job]) -> None:
        try:
            with self._store.write() as db:
                results = [work(db) for work, _ in jobs]
        except Exception as error:
            locked = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            for job in jobs:
                if len(jobs) == 1 or locked:
                    job[1].set_exception(error)
                else:
                    self._commit([job])  # all were rolled back, and only the one at fault should fail
        else:
            for (_, future), result in zip(jobs, results, strict=True):
                future.set_result(result)
