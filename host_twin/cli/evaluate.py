"""`evaluate`: score a detector against labels."""

import json
import sys
from pathlib import Path

import click

from host_twin.binding import Config
from host_twin.cli.labelled import label_options
from host_twin.cli.options import OUTPUT_FILE, detector_options, jobs_option, prepare_output
from host_twin.cli.terminal import percent_bar, say
from host_twin.evaluation.bar import Bar
from host_twin.evaluation.judging import Verdict, evaluate, evaluate_column, require_columns
from host_twin.evaluation.summary import as_json, as_text, summarise
from host_twin.evaluation.truth import Truth


@click.command("evaluate")
@detector_options
@label_options
@click.option(
    "--by", metavar="COLUMN", multiple=True, help="Also give the figures for each value of a column."
)
@click.option(
    "--false-alarms",
    type=click.IntRange(min=0),
    metavar="N",
    multiple=True,
    help="Also give the recall at the threshold that lets N false alarms through.",
)
@click.option(
    "--report",
    type=OUTPUT_FILE,
    metavar="FILE.html",
    help="Write a page with the curve, and with clips to look at and listen to.",
)
@click.option("--scores", metavar="COLUMN", help="Judge this column by --threshold, and run no detector.")
@click.option(
    "--lead-in", is_flag=True, help="Let the floor learn a minute of quiet noise before each recording."
)
@jobs_option
def command(
    truth: Truth,
    bar: Bar,
    config: Config,
    format_: str,
    by: tuple[str, ...],
    false_alarms: tuple[int, ...],
    report: Path | None,
    scores: str | None,
    lead_in: bool,
    jobs: int | None,
) -> None:
    """Score a detector against LABELS. The exit status is 0 only if it passes the bar.

    LABELS are a manifest of clips; or timed labels (Audacity, Raven, DCASE); or recordings, or folders of
    them, with such labels beside them.
    """
    require_columns(truth, by)
    prepare_output(report, ".html", ".htm")
    if scores:
        evaluation = evaluate_column(truth, scores, config.settings["threshold"], bar)
    else:
        with percent_bar(len(truth.recordings)) as progress:
            evaluation = evaluate(truth, config, bar, lead_in=lead_in, jobs=jobs, progress=progress)
    for problem in evaluation.problems:
        say(f"Error: {problem}")
    summary = summarise(evaluation, by, false_alarms)
    click.echo(json.dumps(as_json(summary), indent=2) if format_ == "json" else as_text(summary))
    if report:
        from host_twin.evaluation.page import as_html

        report.write_text(as_html(summary), encoding="utf-8", errors="replace")
        click.echo(f"Wrote {report}", err=True)
    sys.exit(0 if evaluation.verdict is Verdict.PASS else 1)
