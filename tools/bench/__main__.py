"""Prints the tables of docs/speed.md."""

import compileall
import os
import platform
import tempfile
from pathlib import Path

import click
import numpy as np
import scipy

from host_twin.binding import LANE_WIDTHS
from tools.bench import detector, floors, replaying
from tools.bench.timing import Work

PARTS = ("detector", "start-up", "threads", "memory", "floors")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--corpus",
    type=click.Path(path_type=Path),
    default="../shared/corpus",
    help="A folder whose manifest.csv has the columns path and street. Without it, audio is synthetic.",
)
@click.option(
    "--only", default="", metavar="TEXT", help="Of the floors, only the rows with this in their name."
)
def main(parts: tuple[str, ...], corpus: Path, only: str) -> None:
    """Time the named parts, or all. That takes some minutes, and 5 GB of temporary files."""
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, {max(LANE_WIDTHS)} lanes; "
        f"Python {platform.python_version()}, NumPy {np.__version__}, SciPy {scipy.__version__}"
    )
    compileall.compile_dir("host_twin", quiet=1)  # as pip leaves an installed package
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs: tuple[Work, ...] = (
            lambda: detector.against_scipy(corpus),
            lambda: replaying.start_up(folder),
            lambda: replaying.threads(folder),
            lambda: replaying.memory(folder),
            lambda: floors.beside_floors(folder, only),
        )
        for part, run in zip(PARTS, runs, strict=True):
            if part in (parts or PARTS):
                run()


if __name__ == "__main__":
    main()
