"""Replay, as a stream and as a list."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any

from host_twin.binding import Config, Event
from host_twin.errors import InputError, RecordingWarning, SettingError
from host_twin.recordings import find_recordings
from host_twin.recordings.formats import is_url, without_password
from host_twin.recordings.recording import PathName
from host_twin.replaying.deciding import Deciding, Found, Watcher
from host_twin.replaying.reading import FileReport, Job, Reader, peek

MAX_JOBS = 256
MAX_DEFAULT_JOBS = 8


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_JOBS)


def scan(
    paths: Iterable[PathName],
    job: Job,
    *,
    jobs: int | None = None,
    watchers: Sequence[Watcher] = (),
    journal: PathName | None = None,
    scheduler: str | None = None,
    skip: Callable[[str], bool] | None = None,
) -> Generator[Found | FileReport, None, None]:
    """Every event, `other` included, and a report on every file, in flat memory. A bad file never stops it.

    An event that is still open when its file ends comes after that file's report. Items that `journal`
    already holds come first, without their frames. `scheduler` is the address of a Dask cluster.
    `skip` says which files in folders to leave out.
    """
    jobs = default_jobs() if jobs is None else jobs
    if not 1 <= jobs <= MAX_JOBS:
        raise SettingError(f"jobs is {jobs}; it must be from 1 to {MAX_JOBS}")
    names = [os.fspath(path) for path in paths]
    if job.start and not job.join and peek(find_recordings(names))[1]:
        raise SettingError("--start gives the time of one recording: name one file, or add --join")
    if scheduler and any(watcher.needs_samples for watcher in watchers):
        raise SettingError("--clips and --plot need the audio here, so they cannot go with --scheduler")
    if journal and any(name == "-" or is_url(name) for name in names):
        raise SettingError("--resume needs files, since a stream cannot be read again")

    def find() -> Iterator[str]:
        return (path for path in find_recordings(names) if not (skip and skip(path)) or path in names)

    return _scan(find, job, jobs, watchers, journal, scheduler)


def _scan(
    find: Callable[[], Iterator[str]],
    job: Job,
    jobs: int,
    watchers: Sequence[Watcher],
    journal: PathName | None,
    scheduler: str | None,
) -> Generator[Found | FileReport, None, None]:
    deciding, reader, files = Deciding(job.config, watchers), Reader(job, threads=jobs), find()
    with_samples = any(watcher.needs_samples for watcher in watchers)
    with ExitStack() as stack:
        follow = deciding.follow
        if journal:
            from host_twin.replaying.journal import open_journal

            kept = stack.enter_context(open_journal(journal, deciding, job, with_samples))
            files = islice(files, kept.rewind(find()), None)
            yield from kept.recall()
            reader.seam, follow = kept.restore(), kept.follow
        files, several = peek(files)
        if scheduler:
            from host_twin.replaying.cluster import read_on_cluster

            steps = read_on_cluster(files, reader, scheduler)
        elif several and jobs > 1 and not with_samples:
            from host_twin.replaying.sharing import read_on_threads

            steps = read_on_threads(files, reader, jobs)
        else:
            steps = reader.read_all(files)
        yield from follow(stack.enter_context(closing(steps)))


def replay(
    paths: PathName | Iterable[PathName],
    config: Config | None = None,
    *,
    all: bool = False,
    jobs: int | None = None,
    join: bool = False,
    start: datetime | None = None,
    recorder_tz: tzinfo | None = None,
    **detector: Any,
) -> list[Event]:
    """The sirens in a file, a folder or several of them. With `all`, also what was merely loud.

    Choose the detector with a `Config`, or with its arguments: `preset`, `model` and `settings`.
    A named file that cannot be read raises `InputError`. A damaged file gives the events in what is left
    of it, and a bad file in a folder is skipped, each with a `RecordingWarning`.

        for event in replay("day.wav", settings={"threshold": 0.7}):
            print(event.start_s, event.end_s, event.score)
    """
    if config is not None and detector:
        raise SettingError("give either a Config or its preset, model and settings")
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    events = []
    for item in scan(names, Job(config or Config(**detector), join, start, recorder_tz), jobs=jobs):
        if isinstance(item, Found):
            if all or item.event.label != "other":
                events.append(item.event)
        elif item.problem:
            if not item.seconds and item.path in map(without_password, names):
                raise InputError(item.problem)
            warnings.warn(item.problem, RecordingWarning, stacklevel=2)
    return events
