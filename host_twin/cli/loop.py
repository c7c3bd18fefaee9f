"""`loop`: gather labelled audio by a truth sensor, retrain, and promote."""

import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from host_twin.binding import Model
from host_twin.cli.loop_collect import class_option, collect, match_option
from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.cli.train import shown
from host_twin.errors import InputError, SettingError
from host_twin.evaluation.manifest import Target, read_manifest
from host_twin.loop import datasets, deployment, promotion
from host_twin.station import labelling, models, rounds, sensors
from host_twin.station.manifest import target_column
from host_twin.station.store import Row, Store
from host_twin.text import duration
from host_twin.training.recipe import Recipe, for_target

HEADER = "round  added +/-      dropped      saved  incumbent  candidate  gain (95%)        verdict"


steps_option = click.option("--steps", type=click.IntRange(20, 10**6), help="Batches to train on.")


def _only_class(store: Store) -> str:
    if len(known := rounds.classes(store.db)) > 1:
        raise SettingError(f"say which with --class: {', '.join(known)}")
    return known[0] if known else "siren"


def _recipe(target: str, **choices: Any) -> Recipe:
    chosen = {name: value for name, value in choices.items() if value is not None}
    return replace(for_target(Target(target_column(target))), label=target, **chosen)


def _line(row: Row, intake: rounds.Intake) -> str:
    dropped = "-" if intake.drop_rate is None else f"{intake.drop_rate:.0%} of {intake.scored}"
    return (
        f"{row['number']:>5}  {f'{intake.positives}/{intake.negatives}':>9}  {dropped:>11}  "
        f"{duration(intake.saved_s):>9}  {row['incumbent_accuracy']:>9.3f}  {row['accuracy']:>9.3f}  "
        f"{row['gain_low']:+.3f} to {row['gain_high']:+.3f}  {row['verdict']}"
    )


def _tell(names: list[str]) -> None:
    nobody = "No sensor listens for this class; `loop enrol NAME` adds one."
    say(f"These fetch it when they next call: {', '.join(names)}." if names else nobody)


@click.group("loop")
def command() -> None:
    """Gather labelled audio by a truth sensor, retrain, and promote what is clearly better."""


command.add_command(collect)


@command.command()
@class_option
@steps_option
@click.option("--seed", type=click.IntRange(0, 2**32 - 1))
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
    """Train on the labels, and promote the result if it clearly beats the incumbent."""
    target = target or _only_class(store)
    entry = Model.load(candidate) if candidate else _recipe(target, smoothing_steps=smoothing, **choices)
    if not (outcome := promotion.run_round(store, target, entry, extend_test=extend_test, progress=shown)):
        say(
            f"No new labels for {target}. Clips waiting for one: {labelling.count_waiting(store.db, target)}."
        )
        return
    row, told = outcome
    click.echo(f"{HEADER}\n{_line(row, rounds.intake(store.db, target, row['id']))}")
    if row["verdict"] == "promoted":
        _tell(told)


@command.command()
@class_option
@click.option(
    "--model-out", type=click.Path(dir_okay=False, path_type=Path), help="Also write the incumbent."
)
@with_store()
def status(store: Store, target: str | None, model_out: Path | None) -> None:
    """List the rounds. Scores are balanced accuracies on the test set."""
    db, target = store.db, target or _only_class(store)
    click.echo(HEADER)
    for row in rounds.history(db, target):
        click.echo(_line(row, rounds.intake(db, target, row["id"])))
    model = deployment.incumbent(db, target)
    say(f"The incumbent for {target}: {models.checksum_of(model) if model else 'none'}.")
    if model_out:
        if not model:
            raise InputError(f"there is no model for {target} to write")
        with model_out.open("xb") as file:
            file.write(model.data)


@command.command()
@class_option
@with_store()
def rollback(store: Store, target: str | None) -> None:
    """Undo the latest promotion, here and on the sensors."""
    with store.write() as db:
        row, told = deployment.roll_back(db, target or _only_class(store))
    click.echo(f"Round {row['number']} is rolled back, to {row['incumbent'] or 'the built-in model'}.")
    _tell(told)


@command.command()
@click.argument("name")
@class_option
@with_store()
def enrol(store: Store, name: str, target: str | None) -> None:
    """Make a sensor run the incumbent, and whatever is promoted later."""
    with store.write() as db:
        deployment.enrol(db, sensors.find(db, name), target or _only_class(store))


@command.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@class_option
@match_option
@with_store(create=True)
def import_(store: Store, path: Path, target: str | None, match: str | None) -> None:
    """Add labelled clips: an unzipped Edge Impulse export, or a manifest."""
    target = target or _only_class(store)
    if path.is_dir():
        items = datasets.from_edge_impulse(path, Target.parse(f"label={match or target}").values)
    else:
        items = datasets.from_manifest(path, f"label={match}" if match else target_column(target))
    added: Counter[bool] = Counter()
    for at in shown(range(len(items)), "importing"):
        try:
            added[datasets.add(store, target, items[at])] += 1
        except InputError as error:
            say(str(error))
    click.echo(f"New clips for {target}: {added[True]}. Known already: {added[False]}.")
    sys.exit(0 if added.total() == len(items) else 1)


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@class_option
@with_store()
def export(store: Store, folder: Path, target: str | None) -> None:
    """Write the labelled clips in Edge Impulse's layout."""
    written = datasets.export(store.db, target or _only_class(store), folder)
    click.echo(f"{folder}: {written['training']} clips for training, {written['testing']} for testing.")


@command.command()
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
    """Run several rounds under a simulated sky, made of the clips of MANIFEST."""
    from host_twin.loop.sky import Simulation, quick

    clips, recipe = read_manifest(manifest, column).clips, quick(_recipe("aircraft"))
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
                click.echo(_line(row, intake))
            last = simulation.against_random()
            click.echo(
                f"Keeping as many negatives at random gives {last.incumbent_accuracy:.3f}, and mining "
                f"{last.accuracy:.3f}: a gain of {last.gain_low:+.3f} to {last.gain_high:+.3f}.\n"
            )
