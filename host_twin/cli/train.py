"""`train`."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from host_twin.binding import Config, Model
from host_twin.cli.learning import progress
from host_twin.evaluation import metrics
from host_twin.evaluation.manifest import DEFAULT_TARGET, read_manifest
from host_twin.files import replacing
from host_twin.training.recipe import AIRCRAFT, BANDS, Recipe, for_target


def _save(model: Model, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(model.data)


@click.command()
@click.argument("manifest", type=click.Path(path_type=Path))
@click.option(
    "--target",
    default=DEFAULT_TARGET,
    show_default=True,
    metavar="COLUMN",
    help="A yes-or-no column, or COLUMN=value1,value2.",
)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file.")
@click.option(
    "--steps",
    type=click.IntRange(20, 10**6),
    help=f"Batches to train on.  [default: {Recipe.steps}, or {AIRCRAFT.steps} for aircraft]",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="For the split, the sounds and the weights.")
@click.option(
    "--folds",
    type=click.IntRange(2, 20),
    help="Choose the threshold by cross-validation, then train on everything. Keeps the folds' models.",
)
@click.option(
    "--false-alarms-per-hour",
    type=click.FloatRange(0, 3600),
    help="Set the threshold by this, not by the best F1.",
)
@click.option("--bands", type=click.Choice(list(BANDS)), help="Default: tonal for sirens, mel for the rest.")
@click.option("--teacher", metavar="COLUMN", help="Also learn from a larger model's scores, from 0 to 1.")
def command(manifest: Path, target: str, out: Path, folds: int | None, **choices: Any) -> None:
    """Train a model for the chip on the clips of MANIFEST.

    Working files go in OUT.work. After an interruption, run the same command again to resume.
    """
    labelled = read_manifest(manifest, target)
    recipe = replace(for_target(labelled.target), **{k: v for k, v in choices.items() if v is not None})
    from host_twin.training.trainer import train  # PyTorch takes seconds to import

    work = out.with_name(f"{out.name}.work")
    try:
        trained = train(labelled.clips, recipe, work, folds=folds or 0, progress=progress)
    finally:
        with contextlib.suppress(OSError):  # not empty: there is work to resume
            work.rmdir()
    for number, model in enumerate(trained.fold_models, 1):
        _save(model, out.with_stem(f"{out.stem}-fold{number}"))
    _save(trained.model, out)

    truth, found = trained.truth, trained.found
    click.echo(f"{out}: finds {trained.model.label}, {len(trained.model.chip_bytes):,} bytes on the chip")
    threshold = Config(model=trained.model).settings["threshold"]
    click.echo(
        f"Threshold {threshold:.3g}, from {len(truth):,} held-out clips ({truth.sum():,} positive): "
        f"precision {metrics.precision(truth, found):.2f}, recall {metrics.recall(truth, found):.2f}."
    )
    click.echo("For a fair figure, run `evaluate` on other sources.", err=True)
