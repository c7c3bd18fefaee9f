"""`python -m tools.budget` prints the table of docs/parity.md, and fails if a figure is over its limit."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from host_twin.binding import RATE_HZ, Model, default_model
from host_twin.errors import InputError
from host_twin.recordings import find_recordings, read
from tools.budget.figures import detector_figures, limit_figures, sensor_figures, street_noise
from tools.budget.meter import detector_meter, sensor_meter
from tools.compilers import ToolError


@click.command()
@click.argument("streets", nargs=-1)
@click.option("--model", "model_path", metavar="FILE", help="Instead of the default model.")
def command(streets: tuple[str, ...], model_path: str | None) -> None:
    """Count Xtensa instructions and bytes. STREETS are recordings to replace the synthetic noise."""
    model = Model.load(model_path) if model_path else default_model()
    noise = np.concatenate([read(path) for path in find_recordings(streets)]) if streets else street_noise()
    if len(noise) < 2 * RATE_HZ:
        raise InputError(f"{', '.join(streets)}: less than two seconds of audio")
    over = False
    with TemporaryDirectory() as folder:
        meter = detector_meter(Path(folder))
        sections = {
            f"The detector, with model {model.checksum:08x}": detector_figures(meter, model, noise),
            "The detector, with the costliest models that load": limit_figures(meter),
            "A whole sensor, detector included": sensor_figures(sensor_meter(Path(folder)), model, noise),
        }
        click.echo("| Figure | Measured | Limit |\n|---|--:|--:|")
        for title, figures in sections.items():
            click.echo(f"| **{title}** | | |")
            for figure in figures:
                limit = f"{figure.limit:,}" if figure.limit else ""
                click.echo(f"| {figure.name} | {figure.value:,.0f}{' OVER' * figure.over} | {limit} |")
                over |= figure.over
    sys.exit(over)


if __name__ == "__main__":
    try:
        command()
    except (ToolError, InputError) as error:
        sys.exit(f"Error: {error}")
