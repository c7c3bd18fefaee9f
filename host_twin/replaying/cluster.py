"""Dask's workers as replay's workers. They need this package, and the recordings at the same paths."""

import math
from collections.abc import Iterable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from dateutil.tz import gettz
from distributed import Client, KilledWorker

from host_twin.errors import InputError, SettingError
from host_twin.replaying.reading import Reader, Steps
from host_twin.replaying.sharing import Workers, read_shared

BATCH_BYTES = 32 << 20
CONNECT_S = 10
WAIT_FOR_WORKER_S = 120


def read_on_cluster(paths: Iterable[str], reader: Reader, address: str) -> Steps:
    """Dask gives the tasks of a worker that dies to another."""
    # "The local zone" means this computer's, not a worker's.
    reader.job = replace(reader.job, recorder_tz=reader.job.recorder_tz or gettz())
    try:
        client: Any = Client(address, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        raise InputError(f"{address}: no Dask scheduler answered within {CONNECT_S} s") from None
    except ValueError as error:
        raise SettingError(f"{address} is not a scheduler's address, like tcp://host:8786: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_S)
            threads = max(2, sum(client.nthreads().values()))
            workers = Workers(client.get_executor(pure=False), threads, BATCH_BYTES, math.inf)
            yield from read_shared(paths, reader, workers)
        except TimeoutError:
            raise InputError(f"{address}: the cluster had no worker for {WAIT_FOR_WORKER_S} s") from None
        except KilledWorker:
            raise InputError(f"{address}: one batch of files ended every worker that tried it") from None
        except CancelledError:
            raise InputError(f"{address}: the scheduler went away") from None
