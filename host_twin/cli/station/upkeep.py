"""Backup, restore and retention."""

from pathlib import Path

import click

from host_twin.cli.station import Callback, data_option, with_store
from host_twin.errors import SettingError
from host_twin.station import upkeep
from host_twin.station.store import Store


def retention_options(command: Callback) -> Callback:
    """Gives `keep_days` and `keep_gb`."""
    for name, meaning in (
        ("--keep-gb", "beyond this size, oldest first"),
        ("--keep-days", "after so many days"),
    ):
        text = f"Remove unlabelled audio {meaning}."
        command = click.option(name, type=click.FloatRange(min=0), metavar="N", help=text)(command)
    return command


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@with_store()
def backup(store: Store, file: Path) -> None:
    """Copy everything, audio included, to one new file. The station may be running."""
    upkeep.backup(store, file)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@data_option
def restore(file: Path, data: Path) -> None:
    """Make a station from a backup, in a folder that has none."""
    upkeep.restore(file, data)


@click.command()
@retention_options
@with_store()
def prune(store: Store, keep_days: float | None, keep_gb: float | None) -> None:
    """Remove old audio now. Labelled clips and all events stay."""
    if keep_days is None and keep_gb is None:
        raise SettingError("say what to keep, with --keep-days or --keep-gb")
    removed = upkeep.Retention(keep_days, keep_gb).apply(store)
    click.echo(f"Clips whose audio was removed: {removed}.", err=True)
