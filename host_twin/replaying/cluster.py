"""Dask's workers as replay's workers. They need this package, and the recordings at the same paths."""

import math
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace

from dateutil.tz import gettz
from distributed import Client, KilledWorker

from host_twin.errors import InputError, SettingError
from host_twin.replaying.reading import Job
from host_twin.replaying.sharing import Workers

CONNECT_S = 10
WAIT_FOR_WORKER_S = 120


def portable(job: Job) -> Job:
    """The same job on any computer: "the local zone" means this one's."""
    return replace(job, recorder_tz=job.recorder_tz or gettz())


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """Dask gives the tasks of a worker that dies to another."""
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except OSError:
        raise InputError(f"{address}: no Dask scheduler answered within {CONNECT_S} s") from None
    except ValueError as error:
        raise SettingError(f"{address} is not a scheduler's address, like tcp://host:8786: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_S)
            yield Workers(client.get_executor(pure=False), max(2, sum(client.nthreads().values())), math.inf)
        except TimeoutError:
            raise InputError(f"{address}: the cluster had no worker for {WAIT_FOR_WORKER_S} s") from None
        except KilledWorker:
            raise InputError(f"{address}: one batch of files ended every worker that tried it") from None
        except CancelledError:
            raise InputError(f"{address}: the scheduler went away") from None
