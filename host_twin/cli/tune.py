"""`tune`: choose detector settings on labelled recordings."""

import json
import os
from pathlib import Path

import click
import numpy as np

from host_twin.binding import Config
from host_twin.cli.labelled import label_options
from host_twin.cli.options import OUTPUT_FILE, detector_options, jobs_option, prepare_output
from host_twin.cli.terminal import percent_bar
from host_twin.errors import SettingError
from host_twin.evaluation.bar import Bar
from host_twin.evaluation.summary import figures_table, percent, without_nan
from host_twin.evaluation.truth import Truth
from host_twin.evaluation.tuning import MAX_CANDIDATES, Tuning, tune
from host_twin.replaying.settings_file import NO_MODEL, SettingsFile
from host_twin.text import table_text


def _parse_grid(
    _context: click.Context, _option: click.Parameter, texts: list[str]
) -> dict[str, list[float]]:
    grid: dict[str, list[float]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        try:
            values = _spread(*listed.split(":", 2)) if ":" in listed else [*map(float, listed.split(","))]
        except ValueError:
            raise SettingError(f"--vary {text}: write NAME=A,B,C or NAME=LOW:HIGH:COUNT") from None
        grid.setdefault(name.strip().lower().replace("-", "_"), []).extend(values)
    return grid


def _spread(low: str, high: str, count: str = "") -> list[float]:
    if not 2 <= int(count) <= MAX_CANDIDATES:
        raise ValueError(count)
    return [float(f"{value:.6g}") for value in np.linspace(float(low), float(high), int(count))]


@click.command("tune")
@detector_options
@label_options
@click.option(
    "--out",
    type=OUTPUT_FILE,
    metavar="FILE.toml",
    help="Save the settings, for --settings of `replay` and `device setup`.",
)
@click.option(
    "--vary",
    "grid",
    metavar="NAME=A,B,C",
    multiple=True,
    callback=_parse_grid,
    help="Values to try for a setting; or NAME=LOW:HIGH:COUNT.  [default: the threshold and the gate]",
)
@click.option(
    "--hold-out",
    type=float,
    default=0.3,
    show_default=True,
    metavar="SHARE",
    help="Of the days, to report on.",
)
@jobs_option
def command(
    truth: Truth,
    bar: Bar,
    config: Config,
    format_: str,
    out: Path | None,
    grid: dict[str, list[float]],
    hold_out: float,
    jobs: int | None,
) -> None:
    """Find the settings with the best F1 on the first days of LABELS, and report on the last days.

    LABELS are as for `evaluate`. Recordings without dates are held out by source.
    """
    prepare_output(out, ".toml")
    with percent_bar(len(truth.recordings)) as progress:
        tuning = tune(truth, config, grid, share=hold_out, bar=bar, jobs=jobs, progress=progress)
    click.echo(_as_json(tuning) if format_ == "json" else _as_text(tuning, config))
    if out:
        out.write_text(_settings_file(tuning, out.parent).to_toml(), encoding="utf-8")
    click.echo(f"Wrote {out}" if out else "To save these settings, add --out FILE.toml", err=True)


def _settings_file(tuning: Tuning, folder: Path) -> SettingsFile:
    """The varied settings, and any others that were not at their defaults."""
    config = tuning.config
    defaults = Config(preset=config.preset, model=config.model).settings
    values = {
        name: value
        for name, value in config.settings.items()
        if name in tuning.varied or value != defaults[name]
    }
    if config.model is Config(preset=config.preset).model:
        return SettingsFile(values, config.preset)
    return SettingsFile(
        values, config.preset, os.path.relpath(config.model.name, folder) if config.model else NO_MODEL
    )


def _as_json(tuning: Tuning) -> str:
    record = {
        "version": 1,
        "settings": {name: tuning.config.settings[name] for name in tuning.varied},
        "candidates": tuning.candidates,
        "split": tuning.held_out,
        "tuning_f1": dict(zip(("before", "after"), tuning.tuning_f1, strict=True)),
        "held_out": dict(zip(("before", "after"), tuning.held_out_figures, strict=True)),
        "f1_gain": tuning.f1_gain._asdict(),
        "in_sample": tuning.in_sample,
    }
    return json.dumps(without_nan(record), indent=2)


def _as_text(tuning: Tuning, start: Config) -> str:
    settings = [
        [name, f"{start.settings[name]:g}", f"{tuning.config.settings[name]:g}"] for name in tuning.varied
    ]
    figures = figures_table("held out", dict(zip(("before", "after"), tuning.held_out_figures, strict=True)))
    gain = tuning.f1_gain
    spread = (
        ""
        if not gain.low < gain.high
        else f" (95% interval over sources: {gain.low * 100:+.1f} to {gain.high * 100:+.1f})"
    )
    lines = [
        f"Tried {tuning.candidates} combinations. Held out: {tuning.held_out}.",
        "F1 on the part that chose them, which flatters: {} before, {} after.".format(
            *map(percent, tuning.tuning_f1)
        ),
        f"F1 on the held-out part changes by {gain.value * 100:+.1f} points{spread}.",
    ]
    if any(part.repeats for part in tuning.held_out_figures):
        lines.append("The rate per hour leaves out false alarms that are repeats.")
    if gain.value < 0:
        lines.append("The tuned settings do worse there: keep the old ones, or label more audio.")
    if tuning.in_sample:
        lines.append(
            f"In-sample: the model was trained on the sources of {tuning.in_sample} held-out recordings."
        )
    return "\n\n".join(
        [table_text([["setting", "before", "after"], *settings]), table_text(figures), "\n".join(lines)]
    )
