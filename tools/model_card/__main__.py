"""`python -m tools.model_card --help`."""

from collections.abc import Iterable

import click

from host_twin.binding import DEFAULT, Config, Model
from host_twin.evaluation.manifest import read_manifest
from tools.model_card import folds, scenes


def show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


@click.group()
def main() -> None:
    """Measure what docs/model-card.md reports."""


@main.command("folds")
@click.argument("manifest")
@click.argument("models", nargs=-1, required=True)
def folds_command(manifest: str, models: tuple[str, ...]) -> None:
    """Pool the out-of-fold scores of the models that `train --folds` kept."""
    show(folds.report(folds.load(read_manifest(manifest)), [Model.load(path) for path in models]))


@main.command("scenes")
@click.option("--model", help="Default: the shipped one.")
@click.option("--hours", default=24.0, show_default=True, help="Of street without sirens.")
def scenes_command(model: str | None, hours: float) -> None:
    """Every kind of siren and look-alike, and a day of street."""
    config = Config(model=model or DEFAULT)
    show(scenes.kinds(config))
    show(scenes.quiet_day(config, hours))


@main.command("datasets")
@click.argument("manifest")
@click.argument("names", nargs=-1, required=True)
@click.option("--steps", default=1500, show_default=True)
def datasets_command(manifest: str, names: tuple[str, ...], steps: int) -> None:
    """Train without each named dataset, and score it at the shipped threshold."""
    from tools.model_card import datasets  # needs PyTorch

    show(datasets.report(folds.load(read_manifest(manifest)), names, steps, Config().settings["threshold"]))


if __name__ == "__main__":
    main()
