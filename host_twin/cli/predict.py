"""`predict`: the model that a study saved, on new recordings."""

import json
import sys
from pathlib import Path

import click

from host_twin.cli.terminal import format_option, say
from host_twin.recordings import find_recordings
from host_twin.text import printable


@click.command("predict", context_settings={"show_default": True})
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--study", type=click.Path(path_type=Path), metavar="DIR", default="out/study", help="A study's --out."
)
@format_option("jsonl")
def command(paths: tuple[str, ...], study: Path, format_: str) -> None:
    """Give each recording's class for every target of a study."""
    from host_twin.study.saved import load_model

    failed = False
    for found in map(load_model(study).predict, find_recordings(paths)):
        if found.problem:
            failed = True
            say(found.problem)
        if found.classes and format_ == "jsonl":
            fields = ("file", "classes", "probabilities")
            click.echo(json.dumps({name: getattr(found, name) for name in fields}))
        elif found.classes:
            cells = [
                f"{key}: {name} ({found.probabilities[key][name]:.2f})" for key, name in found.classes.items()
            ]
            click.echo(printable("  ".join([found.file, *cells])))
    sys.exit(int(failed))
