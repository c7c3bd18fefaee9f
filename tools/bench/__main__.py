"""Prints the tables of docs/speed.md, and those of the station, `study` and `tag`."""

import compileall
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import scipy

from host_twin.binding import LANE_WIDTHS
from tools.bench import detector, floors, replaying
from tools.bench.extras import lacking
from tools.bench.inputs import Files
from tools.bench.timing import QUICK, THOROUGH, Work

PARTS = ("detector", "start-up", "threads", "memory", "floors", "station", "descriptors", "tag")
KEPT_INPUTS = Path("build/bench")


def _program(title: str, extras: str, module: str, *arguments: object) -> None:
    """A benchmark that has options of its own, and imports its extras."""
    print(f"\n### {title}\n", flush=True)
    if line := lacking(extras):
        print(line)
    else:
        subprocess.run([sys.executable, "-m", f"tools.bench.{module}", *map(str, arguments)], check=True)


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
@click.option(
    "--quick", is_flag=True, help=f"An hour of audio at most, fewer rounds, and inputs kept in {KEPT_INPUTS}."
)
def main(parts: tuple[str, ...], corpus: Path, only: str, quick: bool) -> None:
    """Time the named parts, or all. Without --quick, that takes 5 GB of temporary files."""
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, {max(LANE_WIDTHS)} lanes; "
        f"Python {platform.python_version()}, NumPy {np.__version__}, SciPy {scipy.__version__}"
    )
    compileall.compile_dir("host_twin", quiet=1)  # as pip leaves an installed package
    effort = QUICK if quick else THOROUGH
    with tempfile.TemporaryDirectory() as scratch:
        files = Files(KEPT_INPUTS if quick else Path(scratch), Path(scratch), effort.longest_s)

        def descriptors() -> None:
            manifest = corpus / "manifest.csv"
            manifest = manifest if manifest.exists() else files.lasting(600).clips() / "manifest.csv"
            options = ("--manifest", manifest, "--count", 5 if quick else 20)
            _program("`study`'s descriptors", "study,dev", "learning", "descriptors", *options)

        runs: tuple[Work, ...] = (
            lambda: detector.against_scipy(corpus),
            lambda: replaying.start_up(files.lasting(10)),
            lambda: replaying.threads(files),
            lambda: replaying.memory(Path(scratch)),
            lambda: floors.beside_floors(files, effort, only),
            lambda: _program("The station", "station,dev", "station", "--seconds", 5 if quick else 15),
            descriptors,
            lambda: _program("`tag`", "tag", "learning", "tag"),
        )
        for part, run in zip(PARTS, runs, strict=True):
            if part in (parts or PARTS):
                run()


if __name__ == "__main__":
    main()
