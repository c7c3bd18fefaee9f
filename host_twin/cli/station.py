"""`station`: the collector."""

import secrets
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import wraps
from pathlib import Path
from typing import Any

import click

from host_twin.binding import Config, Model, default_model
from host_twin.cli.options import clock_options, detector_options, jobs_option
from host_twin.cli.progress import Progress
from host_twin.cli.terminal import say
from host_twin.errors import InputError, SettingError
from host_twin.recordings import parse_zone
from host_twin.recordings.formats import is_url
from host_twin.replaying import Job
from host_twin.replaying.summary import duration
from host_twin.replaying.writers import WRITERS, printable
from host_twin.station import access, models, sensors, upkeep
from host_twin.station.store import Store, from_ms, now_ms, set_setting, site_zone

Callback = Callable[..., Any]

DEFAULT_PORT = 8765
DAY = click.DateTime(["%Y-%m-%d"])

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="station-data",
    envvar="SIREN_TWIN_DATA",
    show_default=True,
    metavar="DIR",
    help="The station's folder.",
)


def with_store(*, create: bool = False) -> Callable[[Callback], Callback]:
    """Gives `store`, from --data."""

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        def opened(data: Path, **rest: Any) -> Any:
            with Store(data, create=create) as store:
                try:
                    return command(store=store, **rest)
                except sqlite3.DatabaseError as error:
                    raise InputError(f"{store.path}: {error}") from error

        return data_option(opened)

    return decorate


def retention_options(command: Callback) -> Callback:
    """Gives `keep_days` and `keep_gb`."""
    for name, meaning in (
        ("--keep-gb", "beyond this size, oldest first"),
        ("--keep-days", "after so many days"),
    ):
        text = f"Remove unlabelled audio {meaning}."
        command = click.option(name, type=click.FloatRange(min=0), metavar="N", help=text)(command)
    return command


@click.group("station")
def command() -> None:
    """Collect what sensors hear, look at it, and label it."""


@command.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets sensors and phones in.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, metavar="N")
@click.option(
    "--tz", metavar="ZONE", help="The site's time zone, which is remembered.  [default: this computer's]"
)
@click.option(
    "--usb", multiple=True, metavar="NAME=PORT", help="Also collect from the sensor on a serial port."
)
@retention_options
@with_store(create=True)
def serve(
    store: Store,
    host: str,
    port: int,
    tz: str | None,
    usb: tuple[str, ...],
    keep_days: float | None,
    keep_gb: float | None,
) -> None:
    """Run the station. Beyond loopback, every page needs a login."""
    from host_twin.station.web import server

    usb_ports = {name or Path(path).name: path for name, _, path in (each.rpartition("=") for each in usb)}
    if tz:
        parse_zone(tz)
    with server.listen(host, port) as listener:
        with store.write() as db:
            models.add(db, default_model())  # boards may still run it after the next upgrade
            if tz:
                set_setting(db, "zone", tz)
            if server.is_public(listener) and not access.has_password(db):
                access.set_password(db, password := secrets.token_urlsafe(12))
                say(f"The password is {password} (shown only now; `station password` sets another).")
        address = f"[{host}]" if ":" in host else host
        say(f"The station is at http://{address}:{listener.getsockname()[1]}, on {site_zone(store.db)} time.")
        with suppress(KeyboardInterrupt):
            server.serve(store, listener, upkeep.Retention(keep_days, keep_gb), usb_ports)


@command.command("add-sensor")
@click.argument("name")
@with_store(create=True)
def add_sensor(store: Store, name: str) -> None:
    """Register a sensor, and print its token."""
    with store.write() as db:
        token = sensors.add(db, name)
    click.echo(token)


@command.command("new-token")
@click.argument("name")
@with_store()
def new_token(store: Store, name: str) -> None:
    """Replace a sensor's token, and print the new one."""
    with store.write() as db:
        token = sensors.new_token(db, sensors.find(db, name))
    click.echo(token)


@command.command()
@click.argument("name")
@with_store()
def revoke(store: Store, name: str) -> None:
    """Stop accepting a sensor's token. Its events stay."""
    with store.write() as db:
        sensors.revoke(db, sensors.find(db, name))


@command.command("sensors")
@with_store()
def list_sensors(store: Store) -> None:
    """List the sensors and their health."""
    zone = site_zone(store.db)
    for row in sensors.health(store.db, now_ms()):
        seen = f"{from_ms(row['seen_ms'], zone):%Y-%m-%d %H:%M}" if row["seen_ms"] else "never seen"
        click.echo(printable(f"{row['state']:<9}  {seen:<16}  {row['name']}  {row['fault'] or ''}".rstrip()))


@command.command()
@click.option("--remove", is_flag=True, help="Remove it, so that loopback needs no login.")
@with_store(create=True)
def password(store: Store, remove: bool) -> None:
    """Set the password for the pages, typed or from standard input."""
    if remove:
        chosen = None
    elif sys.stdin.isatty():
        chosen = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        chosen = sys.stdin.readline().rstrip("\r\n")
    with store.write() as db:
        access.set_password(db, chosen)


@command.command("add-model")
@click.argument("file")
@with_store(create=True)
def add_model(store: Store, file: str) -> None:
    """Keep a model that sensors run, so that their parity can be checked."""
    from host_twin.station import parity

    model = Model.load(file)
    with store.write() as db:
        models.add(db, model)
        outcomes = parity.check_waiting(db)
    say(f"Added {models.checksum_of(model)}, a model for {model.label}.")
    for outcome in sorted(set(outcomes)):
        say(f"Waiting clips: {outcomes.count(outcome)}, {parity.MEANINGS[outcome]}.")


@command.command("import")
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


@command.command()
@click.option("--format", "format_", type=click.Choice(list(WRITERS), case_sensitive=False), default="table")
@click.option("--all", "others", is_flag=True, help="Also list other loud sounds.")
@click.option("--sensor", metavar="NAME", help="Only this sensor's.")
@click.option("--from", "first", type=DAY, metavar="YYYY-MM-DD", help="The first day, in the site's zone.")
@click.option("--to", "last", type=DAY, metavar="YYYY-MM-DD", help="The last day.")
@with_store()
def export(
    store: Store,
    format_: str,
    others: bool,
    sensor: str | None,
    first: datetime | None,
    last: datetime | None,
) -> None:
    """Print the events, as `replay` does."""
    from host_twin.station import listing

    wanted = listing.Filter(
        sensors.find(store.db, sensor) if sensor else 0,
        listing.EVERYTHING if others else listing.DETECTIONS,
        first.date() if first else None,
        last.date() if last else None,
    )
    if not sum(listing.export(store, wanted, format_, sys.stdout)):
        say("No events.")


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--class", "target", default="siren", show_default=True, metavar="NAME")
@click.option("--random-only", is_flag=True, help="Only the random sample, which is fair to score on.")
@with_store()
def labels(store: Store, folder: Path, target: str, random_only: bool) -> None:
    """Write the labelled clips and a manifest for `evaluate` and `train`; print its path."""
    from host_twin.station.manifest import write_manifest

    path, rows = write_manifest(store.db, folder, target, random_only=random_only)
    say(f"Labelled clips: {rows}.")
    click.echo(path)


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@with_store()
def backup(store: Store, file: Path) -> None:
    """Copy everything, audio included, to one new file. The station may be running."""
    upkeep.backup(store, file)


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@data_option
def restore(file: Path, data: Path) -> None:
    """Make a station from a backup, in a folder that has none."""
    upkeep.restore(file, data)


@command.command()
@retention_options
@with_store()
def prune(store: Store, keep_days: float | None, keep_gb: float | None) -> None:
    """Remove old audio now. Labelled clips and all events stay."""
    if keep_days is None and keep_gb is None:
        raise SettingError("say what to keep, with --keep-days or --keep-gb")
    say(f"Clips whose audio was removed: {upkeep.Retention(keep_days, keep_gb).apply(store)}.")
