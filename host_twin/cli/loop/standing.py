"""`loop status`, `rollback` and `enrol`: which model stands, and who runs it."""

from pathlib import Path

import click

from host_twin.cli.loop import class_option, only_class
from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.errors import InputError
from host_twin.loop import deployment
from host_twin.station import models, rounds, sensors
from host_twin.station.store import Row, Store
from host_twin.text import duration

HEADER = "round  added +/-      dropped      saved  incumbent  candidate  gain (95%)        verdict"


def line(row: Row, intake: rounds.Intake) -> str:
    dropped = "-" if intake.drop_rate is None else f"{intake.drop_rate:.0%} of {intake.scored}"
    return (
        f"{row['number']:>5}  {f'{intake.positives}/{intake.negatives}':>9}  {dropped:>11}  "
        f"{duration(intake.saved_s):>9}  {row['incumbent_accuracy']:>9.3f}  {row['accuracy']:>9.3f}  "
        f"{row['gain_low']:+.3f} to {row['gain_high']:+.3f}  {row['verdict']}"
    )


def tell(names: list[str]) -> None:
    nobody = "No sensor listens for this class; `loop enrol NAME` adds one."
    say(f"These fetch it when they next call: {', '.join(names)}." if names else nobody)


@click.command()
@class_option
@click.option(
    "--model-out", type=click.Path(dir_okay=False, path_type=Path), help="Also write the incumbent."
)
@with_store()
def status(store: Store, target: str | None, model_out: Path | None) -> None:
    """List the rounds. Scores are balanced accuracies on the test set."""
    db, target = store.db, target or only_class(store)
    click.echo(HEADER)
    intakes = rounds.intakes(db, target)
    for row in rounds.history(db, target):
        click.echo(line(row, intakes[row["id"]]))
    model = deployment.incumbent(db, target)
    say(f"The incumbent for {target}: {models.checksum_of(model) if model else 'none'}.")
    if model_out:
        if not model:
            raise InputError(f"there is no model for {target} to write")
        with model_out.open("xb") as file:
            file.write(model.data)


@click.command()
@class_option
@with_store()
def rollback(store: Store, target: str | None) -> None:
    """Undo the latest promotion, here and on the sensors."""
    with store.write() as db:
        row, told = deployment.roll_back(db, target or only_class(store))
    click.echo(f"Round {row['number']} is rolled back, to {row['incumbent'] or 'the built-in model'}.")
    tell(told)


@click.command()
@click.argument("name")
@class_option
@with_store()
def enrol(store: Store, name: str, target: str | None) -> None:
    """Make a sensor run the incumbent, and whatever is promoted later."""
    with store.write() as db:
        deployment.enrol(db, sensors.find(db, name), target := target or only_class(store))
    say(f"{name} will run what is promoted for {target}.")
