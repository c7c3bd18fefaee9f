"""Prints the figures of docs/speed.md, as the Markdown that it holds."""

import compileall
import os
import platform
import sqlite3
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import click
import numpy as np
import scipy

import host_twin
from host_twin.binding import LANE_WIDTHS
from tools.bench import beside, detector, replaying
from tools.bench.cases import GROUPS
from tools.bench.inputs import Inputs

PARTS = ("detector", "start-up", "threads", "memory", *GROUPS, "python", "station", "descriptors", "tag")


def _with_extras(module: str, function: str, *arguments: object) -> None:
    try:
        getattr(import_module(f"tools.bench.{module}"), function)(*arguments)
    except ModuleNotFoundError as error:
        print(f"\nNOT TIMED: {function} needs {error.name}.")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--corpus",
    type=click.Path(path_type=Path),
    default="../shared/corpus",
    help="A folder whose manifest.csv has the columns path and street. Without it, audio is synthetic.",
)
@click.option("--only", default="", metavar="TEXT", help="Only the rows beside a floor that name this.")
@click.option("--quick", is_flag=True, help="Leave out the large inputs.")
def main(parts: tuple[str, ...], corpus: Path, only: str, quick: bool) -> None:
    """Time the named parts, or all. Without --quick, that takes 10 GB of temporary files."""
    print(
        f"\n{platform.machine()}, {os.cpu_count()} cores, {max(LANE_WIDTHS)} lanes; "
        f"Python {platform.python_version()}, NumPy {np.__version__}, SciPy {scipy.__version__}, "
        f"SQLite {sqlite3.sqlite_version}."
    )
    for package in (host_twin.__file__, __file__):
        compileall.compile_dir(Path(package).parent, quiet=1)  # as pip leaves an installed package
    comparisons = {
        part: (title, list(map(beside.of_command, cases))) for part, (title, cases) in GROUPS.items()
    }
    comparisons["python"] = "The Python interface", beside.PYTHON
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        runs: dict[str, Callable[[], object]] = {
            "detector": partial(detector.against_scipy, corpus),
            "start-up": partial(replaying.start_up, Inputs(folder, 10)),
            "threads": partial(replaying.threads, Inputs(folder, 3600 if quick else 36_000)),
            "memory": partial(replaying.memory, folder),
            "station": partial(_with_extras, "station", "station", folder, 5 if quick else 15),
            "descriptors": partial(
                _with_extras, "learning", "descriptors", corpus, folder, 3 if quick else 20
            ),
            "tag": partial(_with_extras, "learning", "tag", folder),
        }
        for part, (title, rows) in comparisons.items():
            chosen = [each for each in rows if only in each.name]
            runs[part] = partial(beside.beside_floors, title, chosen, folder, quick)
        for part in parts or (comparisons if only else PARTS):
            runs[part]()


if __name__ == "__main__":
    main()
