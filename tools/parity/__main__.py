"""`python -m tools.parity day.wav`: do the host and another build agree on a recording?"""

import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from tqdm import tqdm

from host_twin.binding import FRAME_S, Config
from host_twin.cli.options import detector_options
from host_twin.errors import InputError, SettingError
from host_twin.recordings import find_recordings, open_recording
from host_twin.synthesis import street
from tools.compilers import ToolError
from tools.parity.compare import Outcome, compare
from tools.parity.job import Job
from tools.parity.targets import Binding, Probe, native_probe, xtensa_probe

Result = tuple[str, Outcome, str | None]  # what was played, how far it agreed, and any trouble reading it


def check_file(probe: Probe, job: Job, path: str) -> Result:
    try:
        with open_recording(path) as recording:
            hops = round(recording.seconds / FRAME_S) if recording.seconds else None
            with tqdm(
                total=hops, desc=Path(path).name, unit=" frames", delay=2, leave=False, disable=None
            ) as bar:
                outcome = compare(Binding(), probe, job, recording.blocks(), bar.update)
            return path, outcome, recording.problem
    except InputError as error:
        return path, Outcome(), str(error)


def check(probe: Probe, job: Job, paths: tuple[str, ...]) -> Iterator[Result]:
    if not paths:
        yield "a synthetic street", compare(Binding(), probe, job, street(minutes=2, seed=1)[1]), None
    for path in find_recordings(paths):
        yield check_file(probe, job, path)


def report(probe: Probe, results: Iterator[Result]) -> bool:
    agreed, failures = [], 0
    if not probe.passes_self_test:
        click.echo(f"{probe.name} fails the detector's self-test; is -ffp-contract=off among its flags?")
    for name, outcome, problem in results:
        if problem:
            click.echo(problem, err=True)
        if outcome.difference:
            click.echo(f"{name}: {probe.name} DIFFERS from the host at {outcome.difference}")
        elif outcome.frames:
            click.echo(f"{name}: identical ({outcome.frames:,} frames, {outcome.events} events)")
            agreed.append(outcome)
        elif not problem:
            click.echo(f"{name}: shorter than one frame, so there is nothing to compare", err=True)
        failures += bool(problem or outcome.difference)
    frames, events = sum(o.frames for o in agreed), sum(o.events for o in agreed)
    click.echo(
        f"{probe.name} and the host agree in every bit on {len(agreed):,} recordings "
        f"({frames * FRAME_S / 60:,.1f} minutes, {frames:,} frames, {events:,} events); {failures} failed."
        if agreed
        else "No recording agreed."
    )
    return probe.passes_self_test and bool(agreed) and not failures


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--compiler", default="", help="Compare with this C compiler's build, instead of Xtensa's.")
@click.option("--flags", default="", help="The compiler's flags. With --compiler, none are added.")
@click.option("--runner", default="", help="What runs the --compiler's program, such as qemu-aarch64.")
@detector_options
def command(paths: tuple[str, ...], compiler: str, flags: str, runner: str, config: Config) -> None:
    """Run recordings, or a synthetic street, through the host and Xtensa, and compare every stage's bits."""
    if runner and not compiler:
        raise click.UsageError("--runner needs --compiler")
    with TemporaryDirectory() as folder:
        if compiler:
            probe = native_probe(
                compiler, Path(folder), shlex.split(f"{compiler} {flags}"), shlex.split(runner)
            )
        else:
            probe = xtensa_probe(Path(folder), shlex.split(flags))
        with closing(probe):
            passed = report(probe, check(probe, Job(config), paths))
    sys.exit(not passed)


if __name__ == "__main__":
    try:
        command()
    except (ToolError, InputError, SettingError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, SettingError) else 1)
