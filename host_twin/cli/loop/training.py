"""`loop run` and `loop sky`."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from host_twin.binding import Model
from host_twin.cli.learning import progress
from host_twin.cli.loop import class_option, only_class
from host_twin.cli.loop.standing import HEADER, line, tell
from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.errors import InputError
from host_twin.evaluation.manifest import Target, read_manifest
from host_twin.loop import promotion
from host_twin.station import labelling, rounds
from host_twin.station.manifest import target_column
from host_twin.station.store import Store
from host_twin.training.recipe import Recipe, for_target

steps_option = click.option("--steps", type=click.IntRange(20, 10**6), help="Batches to train on.")


def _recipe(target: str, **choices: Any) -> Recipe:
    chosen = {name: value for name, value in choices.items() if value is not None}
    return replace(for_target(Target(target_column(target))), label=target, **chosen)


@click.command()
@class_option
@steps_option
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="For the sounds and the weights."
)
@click.option(
    "--smoothing", type=click.IntRange(1, 31), metavar="N", help="Predictions to average, 128 ms apart."
)
@click.option("--candidate", metavar="FILE", help="Judge this model, and train none.")
@click.option("--extend-test", is_flag=True, help="First add some of the new days to the test set.")
@with_store()
def run(
    store: Store,
    target: str | None,
    smoothing: int | None,
    candidate: str | None,
    extend_test: bool,
    **choices: Any,
) -> None:
    """Train on the labels, and promote the model if it is clearly better."""
    target = target or only_class(store)
    entry = Model.load(candidate) if candidate else _recipe(target, smoothing_steps=smoothing, **choices)
    if not (outcome := promotion.run_round(store, target, entry, extend_test=extend_test, progress=progress)):
        say(
            f"No new labels for {target}. Clips waiting for one: {labelling.count_waiting(store.db, target)}."
        )
        return
    row, told = outcome
    click.echo(f"{HEADER}\n{line(row, rounds.intakes(store.db, target)[row['id']])}")
    if row["verdict"] == "promoted":
        tell(told)


@click.command()
@click.argument("manifest", type=click.Path(path_type=Path))
@click.option(
    "--target", "column", default="label=airplane,helicopter", show_default=True, help="What flies."
)
@click.option("--rounds", "count", type=click.IntRange(2, 20), default=4, show_default=True, metavar="N")
@click.option("--seed", "seeds", type=click.IntRange(0, 2**32 - 1), multiple=True, help="[default: 0 to 4]")
@steps_option
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep each seed's station in here."
)
def sky(
    manifest: Path, column: str, count: int, seeds: tuple[int, ...], steps: int | None, keep: Path | None
) -> None:
    """Run rounds under a simulated sky, made of MANIFEST's clips."""
    from host_twin.loop.simulation import Simulation, quick

    labelled = read_manifest(manifest, column)
    clips, recipe = labelled.clips, quick(labelled.target)
    for seed in seeds or range(5):
        with ExitStack() as stack:
            folder = (keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))) / f"seed-{seed}"
            if folder.exists():
                raise InputError(f"{folder} exists, and was left alone")
            store = stack.enter_context(Store(folder))
            simulation = Simulation(
                store, clips, replace(recipe, seed=seed, steps=steps or recipe.steps), count
            )
            click.echo(f"Seed {seed}\n{HEADER}")
            for row, intake in simulation.rounds():
                click.echo(line(row, intake))
            control = simulation.against_random()
            last, gain = control.at_thresholds, control.precision_gain
            click.echo(
                f"Keeping as many negatives at random gives {last.incumbent_accuracy:.3f}, and mining "
                f"{last.accuracy:.3f}: a gain of {last.gain_low:+.3f} to {last.gain_high:+.3f}.\n"
                f"In average precision it gives {control.average_precision - gain.value:.3f}, and mining "
                f"{control.average_precision:.3f}: a gain of {gain.low:+.3f} to {gain.high:+.3f}.\n"
            )
