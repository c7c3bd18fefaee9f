"""`loop import` and `loop export`."""

import sys
from pathlib import Path

import click

from host_twin.cli.learning import progress
from host_twin.cli.loop import class_option, match_option, only_class
from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.evaluation.manifest import Target
from host_twin.loop import datasets
from host_twin.station.store import Store


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@class_option
@match_option
@with_store(create=True)
def import_(store: Store, path: Path, target: str | None, match: str | None) -> None:
    """Add the clips of a manifest or an unzipped Edge Impulse export."""
    target = target or only_class(store)
    if path.is_dir():
        items = datasets.from_edge_impulse(path, Target.parse(f"label={match or target}").values)
    else:
        items = datasets.from_manifest(path, f"label={match}" if match else datasets.column_for(path, target))
    shown = (items[at] for at in progress(range(len(items)), "importing"))
    added = datasets.add(store, target, shown, lambda error: say(str(error)))
    click.echo(f"New clips for {target}: {added[True]}. Known already: {added[False]}.")
    sys.exit(0 if added.total() == len(items) else 1)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@class_option
@with_store()
def export(store: Store, folder: Path, target: str | None) -> None:
    """Write the labelled clips in Edge Impulse's layout."""
    written = datasets.export(store.db, target or only_class(store), folder)
    click.echo(f"{folder}: {written['training']} clips for training, {written['testing']} for testing.")
