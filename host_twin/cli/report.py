"""`report`: counts, rates and levels by hour and day."""

import sys
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, tzinfo
from pathlib import Path

import click

from host_twin.binding import Config
from host_twin.cli.options import (
    OUTPUT_FILE,
    PLOT_SUFFIXES,
    clock_options,
    detector_options,
    prepare_output,
    scan_options,
)
from host_twin.cli.progress import Progress
from host_twin.cli.terminal import format_option, say
from host_twin.errors import InputError
from host_twin.replaying import FileReport, Job, scan
from host_twin.reporting import GROUPINGS, Grouping, output
from host_twin.reporting.gathering import gather
from host_twin.reporting.survey import Survey
from host_twin.text import counted


@click.command("report")
@click.option(
    "--by",
    type=click.Choice(GROUPINGS, case_sensitive=False),
    multiple=True,
    default=[by for by in GROUPINGS if by != "date_hour"],
    help="A table to print; can be repeated.  [default: all but date_hour]",
)
@format_option("csv", "json")
@click.option("--plot", type=OUTPUT_FILE, help="Draw it, as PNG, SVG or PDF.")
@scan_options
@clock_options
@detector_options
def command(
    paths: tuple[str, ...],
    by: tuple[Grouping, ...],
    format_: str,
    plot: Path | None,
    join: bool,
    resume: Path | None,
    scheduler: str | None,
    progress: bool | None,
    jobs: int | None,
    start: datetime | None,
    tz: tzinfo | None,
    recorder_tz: tzinfo | None,
    config: Config,
) -> None:
    """Count each recorder's sirens by day, evening and night, by hour and by date."""
    prepare_output(plot, *PLOT_SUFFIXES)
    prepare_output(resume)
    survey, job, bar = Survey(tz), Job(config, join, start, recorder_tz), Progress(paths, progress)
    items = scan(paths, job, jobs=jobs, watchers=[bar], journal=resume, scheduler=scheduler)
    with bar, closing(items):
        failed = _tell_problems(gather(items, survey), bar)
    if format_ != "table":
        click.echo((output.as_csv if format_ == "csv" else output.as_json)(survey, by), nl=False)
    elif survey.recorders:
        unit = "dB SPL" if config.settings["calibration_db"] else "dBFS"
        click.echo(output.as_table(survey, by, unit), nl=False)
    if plot:
        from host_twin.reporting.plot import draw

        if (figure := draw(survey)) is None:
            raise InputError(f"{plot}: not drawn, because no recording has a clock time")
        figure.savefig(plot)
    sys.exit(int(failed))


def _tell_problems(files: Iterable[FileReport], progress: Progress) -> bool:
    failed, untimed = False, 0
    for file in files:
        untimed += bool(file.seconds and not file.start)
        if file.problem:
            failed = True
            progress.clear()
            say(file.problem)
    progress.clear()
    if untimed:
        click.echo(
            f"No clock time in {counted(untimed, 'file')}, counted in the total only. "
            "Give --start, or name files like 20260517_213000.wav.",
            err=True,
        )
    return failed
