"""Recordings and models that are given to a station."""

import sys
from datetime import datetime, tzinfo

import click

from host_twin.binding import Config, Model
from host_twin.cli.options import clock_options, detector_options, jobs_option
from host_twin.cli.progress import Progress
from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.errors import SettingError
from host_twin.recordings.formats import is_url
from host_twin.replaying import Job
from host_twin.station import models, parity
from host_twin.station.store import Store, site_zone
from host_twin.text import duration


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--sensor", default="Recordings", show_default=True, metavar="NAME", help="One name for each place."
)
@click.option("--all", "others", is_flag=True, help="Also keep other loud sounds, to label.")
@click.option("--join", is_flag=True, help="Treat the files as one recording.")
@jobs_option
@with_store(create=True)
@clock_options
@detector_options
def import_(
    store: Store,
    paths: tuple[str, ...],
    sensor: str,
    others: bool,
    join: bool,
    jobs: int | None,
    start: datetime | None,
    tz: tzinfo | None,
    recorder_tz: tzinfo | None,
    config: Config,
) -> None:
    """Replay recordings into the station. What it has already is left out."""
    from host_twin.station.importing import Importer

    if any(path == "-" or is_url(path) for path in paths):
        raise SettingError("import takes files and folders; `simulate` sends a stream to a station")
    job = Job(config, join, start, recorder_tz or site_zone(store.db))
    importer, failed = Importer(store, sensor, job, others=others), False
    with Progress(paths) as progress:
        for report in importer.run(paths, jobs=jobs, watchers=[progress]):
            if report.problem:
                progress.clear()
                say(report.problem)
                failed = True
    done = importer.imported
    known = f", of which {sensor} already had {duration(done.known_s)}" if done.known_s >= 1 else ""
    say(f"New events: {done.events}, from {duration(done.seconds)} of audio{known}.")
    if done.untimed_files:
        say(f"Files with no clock time: {done.untimed_files}. Their events are listed, but are on no day.")
    sys.exit(1 if failed else 0)


@click.command("add-model")
@click.argument("file")
@with_store(create=True)
def add_model(store: Store, file: str) -> None:
    """Keep a model that sensors run, so that their parity can be checked."""
    model = Model.load(file)
    with store.write() as db:
        models.add(db, model)
        outcomes = parity.check_waiting(db)
    say(f"Added {models.checksum_of(model)}, a model for {model.label}.")
    for outcome in sorted(set(outcomes)):
        say(f"Waiting clips: {outcomes.count(outcome)}, {parity.MEANINGS[outcome]}.")
