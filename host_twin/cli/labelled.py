"""What `evaluate` and `tune` share: where the labels are, and the bar."""

from functools import wraps
from pathlib import Path
from typing import Any

import click

from host_twin.binding import Config
from host_twin.cli.options import Callback
from host_twin.cli.terminal import format_option
from host_twin.evaluation.bar import Bar, read_bar
from host_twin.evaluation.truth import read_truth


def label_options(command: Callback) -> Callback:
    """Gives `truth` and `bar`. It goes below `detector_options`, whose model names the class to look for."""

    @click.argument("paths", metavar="LABELS...", nargs=-1, required=True)
    @click.option(
        "--target",
        metavar="COLUMN",
        help="A yes-or-no column, or COLUMN=value1,value2.  [default: is_siren, or labels that say siren]",
    )
    @click.option(
        "--audio",
        type=click.Path(path_type=Path),
        help="The recording, or folder of them, that timed labels describe.  [default: beside them]",
    )
    @click.option(
        "--bar",
        type=click.Path(path_type=Path),
        metavar="FILE.toml",
        help="What passes, and which labels to set aside.  [default: 90% precision at 90% recall]",
    )
    @format_option("json")
    @wraps(command)
    def labelled(
        paths: tuple[str, ...],
        target: str | None,
        audio: Path | None,
        bar: Path | None,
        config: Config,
        **rest: Any,
    ) -> Any:
        registered = read_bar(bar) if bar else Bar()
        truth = read_truth(paths, target, model=config.model, audio=audio)
        return command(truth=truth, bar=registered, config=config, **rest)

    return labelled
