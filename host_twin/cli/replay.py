"""`replay`: list the sirens in recordings."""

import io
import os
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import Any

import click

from host_twin.binding import Config, Event
from host_twin.cli.options import (
    OUTPUT_FILE,
    PLOT_SUFFIXES,
    clock_options,
    detector_options,
    prepare_output,
    scan_options,
)
from host_twin.cli.progress import Progress
from host_twin.cli.terminal import say
from host_twin.errors import SettingError
from host_twin.recordings.formats import without_password
from host_twin.replaying import FileReport, Found, Job, Watcher, scan
from host_twin.replaying.summary import Summary
from host_twin.replaying.writers import WRITERS, Writer


@dataclass(frozen=True)
class Request:
    paths: tuple[str, ...]
    format: str
    others: bool
    plot: Path | None
    clips: Path | None
    trace: Path | None
    levels: bool
    join: bool
    resume: Path | None
    scheduler: str | None
    progress: bool | None
    jobs: int | None
    start: datetime | None
    tz: tzinfo | None
    recorder_tz: tzinfo | None
    config: Config

    def lists(self, event: Event) -> bool:
        return self.others or self.levels or event.label != "other"


@click.command("replay")
@click.option("--format", type=click.Choice(list(WRITERS), case_sensitive=False), default="table")
@click.option("--all", "others", is_flag=True, help="Also list other loud sounds, with the test they failed.")
@click.option(
    "--plot", type=OUTPUT_FILE, help="Draw the level, the floor and the events to a PNG, SVG or PDF."
)
@click.option(
    "--clips",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save each event as a WAV.",
)
@click.option("--trace", type=OUTPUT_FILE, help="Write each frame's time and level as CSV.")
@click.option("--levels", is_flag=True, help="PATH is such a CSV: list its loud stretches.")
@scan_options
@clock_options
@detector_options
def command(**options: Any) -> None:
    """List the sirens in files, folders or streams. A PATH of - reads standard input."""
    request = Request(**options)
    _check(request)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be any bytes
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    several = len(request.paths) > 1 or os.path.isdir(request.paths[0])  # noqa: PTH112
    summary = Summary(None if request.levels else request.config.label)
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(request.paths, request.progress))
        watchers: list[Watcher] = [progress, *_savers(request, several, stack)]
        draw = _plotter(request, request.plot, watchers) if request.plot else None
        items = stack.enter_context(closing(_scan(request, watchers)))
        _print(items, request, WRITERS[request.format](sys.stdout, several=several), summary, progress)
    if request.format == "table" and summary.files:
        click.echo(summary)
    sys.stdout.flush()
    if draw and summary.files:
        draw(summary)
    sys.exit(1 if summary.unreadable or summary.damaged else 0)


def _check(request: Request) -> None:
    """Refuse now what would otherwise fail after the work, or destroy an input."""
    clashes = {"levels": ("clips", "join", "resume", "scheduler"), "resume": ("plot", "trace")}
    for option, others in clashes.items():
        for other in others:
            if getattr(request, option) and getattr(request, other):
                raise SettingError(f"--{other} cannot go with --{option}")
    if request.trace and request.trace.is_file():
        from host_twin.replaying.trace import is_trace

        if request.trace.resolve() in (Path(path).resolve() for path in request.paths):
            raise SettingError(f"--trace {request.trace} would overwrite an input")
        if not is_trace(request.trace):
            raise SettingError(f"--trace {request.trace} would overwrite a file that is not a trace")
    prepare_output(request.plot, *PLOT_SUFFIXES)
    prepare_output(request.trace)
    prepare_output(request.resume)


def _savers(request: Request, several: bool, stack: ExitStack) -> Iterable[Watcher]:
    if request.trace:
        from host_twin.replaying.trace import Trace

        yield Trace(stack.enter_context(request.trace.open("w", encoding="utf-8")), several)
    if request.clips:
        from host_twin.replaying.clips import save_clip
        from host_twin.replaying.excerpts import Excerpts

        request.clips.mkdir(parents=True, exist_ok=True)
        yield Excerpts(request.lists, partial(save_clip, request.clips))


def _plotter(request: Request, path: Path, watchers: list[Watcher]) -> Callable[[Summary], None]:
    from host_twin.replaying.excerpts import Excerpts
    from host_twin.replaying.plot import Overview, save_plot

    overview = Overview()
    watchers.append(overview)
    if not request.levels:
        watchers.append(Excerpts(request.lists, overview.consider))
    name = (
        "standard input"
        if request.paths[0] == "-"
        else Path(without_password(request.paths[0])).absolute().name
    )
    name += " and others" * (len(request.paths) > 1)
    return lambda summary: save_plot(path, overview, summary, request.config, name, request.tz)


def _scan(request: Request, watchers: list[Watcher]) -> Generator[Found | FileReport, None, None]:
    job = Job(request.config, request.join, request.start, request.recorder_tz)
    if request.levels:
        from host_twin.replaying.levels import scan_levels

        return scan_levels(request.paths, job, watchers)
    skip = None
    if request.clips:
        from host_twin.replaying.clips import is_clip

        skip = partial(is_clip, request.clips)
    return scan(
        request.paths,
        job,
        jobs=request.jobs,
        watchers=watchers,
        journal=request.resume,
        scheduler=request.scheduler,
        skip=skip,
    )


def _print(
    items: Iterable[Found | FileReport],
    request: Request,
    writer: Writer,
    summary: Summary,
    progress: Progress,
) -> None:
    for item in items:
        if isinstance(item, FileReport):
            summary.add_file(item)
            if item.problem:
                progress.clear()
                say(item.problem)
            continue
        event = item.event
        summary.add_event(event)
        if request.lists(event):
            if request.tz and event.time:
                event = replace(event, time=event.time.astimezone(request.tz))
            progress.clear()
            writer.write(event, item.offset_s)
            sys.stdout.flush()
