"""`study`: models by split protocol."""

import sys
from pathlib import Path
from typing import Any

import click

from host_twin.cli.learning import listed, prepare_folder, progress
from host_twin.cli.options import jobs_option
from host_twin.cli.terminal import format_option, say
from host_twin.errors import InputError


@click.command("study", context_settings={"show_default": True})
@click.argument("manifest", type=click.Path(path_type=Path))
@click.option(
    "--targets",
    metavar="A,B",
    multiple=True,
    default=["is_siren"],
    callback=listed,
    help="Columns to predict. COLUMN=a+b is those values against the rest.",
)
@click.option(
    "--groups",
    metavar="X,Y",
    multiple=True,
    default=["source"],
    callback=listed,
    help="Columns to hold out by, such as microphone or day. source is the recording.",
)
@click.option(
    "--models",
    metavar="M,N",
    multiple=True,
    default=["cnn,forest,forest-no-level"],
    callback=listed,
    help="cnn-full is the CNN at its published size.",
)
@click.option("--time-block", is_flag=True, help="Also hold out the last 30% of each clip.")
@click.option(
    "--simulate-microphones",
    type=click.IntRange(2, 8),
    metavar="N",
    help="Pass each source through one of N simulated microphones, and hold out by those too.",
)
@format_option("json")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="out/study",
    help="Where the plot, the tables and the model go.",
)
@click.option(
    "--folds",
    type=click.IntRange(2, 100),
    metavar="N",
    default=5,
    help="For random windows, and many groups.",
)
@click.option(
    "--windows-per-clip", type=click.IntRange(1, 10_000), default=20, help="The most, evenly spread."
)
@click.option(
    "--epochs", type=click.IntRange(1, 10_000), metavar="N", default=12, help="Passes over the data."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**31), metavar="N", default=0, help="For the splits and weights."
)
@jobs_option
def command(
    manifest: Path,
    targets: list[str],
    groups: list[str],
    simulate_microphones: int | None,
    format_: str,
    out: Path,
    **settings: Any,
) -> None:
    """Train models on random windows and with whole groups held out, and show the gap."""
    from host_twin.study.clips import read_clips, with_microphones

    clips = read_clips(manifest, targets, groups)
    if simulate_microphones:
        clips = with_microphones(clips, simulate_microphones, settings["seed"])

    from host_twin.study import plot, results, running, saved

    design = running.Design(**settings)
    if (out / saved.MODEL_FILE).exists() and not (out / "results.json").exists():
        raise InputError(f"{out} holds some other {saved.MODEL_FILE}: choose another --out")
    prepare_folder(out)
    for protocol in running.group_protocols(clips, design):
        for target, reason in protocol.meaningless.items():
            say(f"Skipping {target} by {protocol.name}: {reason}.")
    windows = running.cut_windows(clips, design, progress)
    for problem in windows.problems:
        say(f"Left out {problem}")
    study = running.run_study(windows, design, progress)
    click.echo(results.as_json(study) if format_ == "json" else results.as_text(study), nl=False)

    (out / "results.json").write_text(results.as_json(study), "utf-8")
    (out / "cohens_d.csv").write_text(results.shifts_as_csv(study), "utf-8")
    plot.draw(study).savefig(out / "study.png")
    written = "study.png, results.json, cohens_d.csv"
    if model := running.train_model(windows, design):
        model.write(out / saved.MODEL_FILE)
        written += f", {saved.MODEL_FILE}"
    say(
        f"{len(windows.items):,} windows of {len(set(windows.items.sources)):,} sources. In {out}: {written}."
    )
    sys.exit(int(bool(windows.problems)))
