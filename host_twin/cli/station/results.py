"""What a station has: its sensors, events and labels."""

import sys
from datetime import datetime
from pathlib import Path

import click

from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.replaying.writers import WRITERS
from host_twin.station import sensors
from host_twin.station.store import Store, from_ms, now_ms, site_zone
from host_twin.text import printable

DAY = click.DateTime(["%Y-%m-%d"])


@click.command("sensors")
@with_store()
def list_sensors(store: Store) -> None:
    """List the sensors and their health."""
    zone = site_zone(store.db)
    for row in sensors.health(store.db, now_ms()):
        seen = f"{from_ms(row['seen_ms'], zone):%Y-%m-%d %H:%M}" if row["seen_ms"] else "never seen"
        click.echo(printable(f"{row['state']:<9}  {seen:<16}  {row['name']}  {row['fault'] or ''}".rstrip()))


@click.command()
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
    batches = sum(1 for _ in map(sys.stdout.write, listing.export(store, wanted, format_)))
    if batches == 1:
        say("No events.")


@click.command()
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
