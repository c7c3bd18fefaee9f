"""Options that several commands share. Each decorator hands the command finished values."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from host_twin.binding import SETTINGS, Config
from host_twin.binding.config import PRESETS
from host_twin.errors import InputError, SettingError
from host_twin.recordings import parse_time, parse_zone
from host_twin.replaying.scanning import MAX_JOBS
from host_twin.replaying.settings_file import NO_MODEL, SettingsFile, read_settings

Callback = Callable[..., Any]

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def _with(options: list[Callable[[Callback], Callback]], command: Callback) -> Callback:
    for option in reversed(options):
        command = option(command)
    return command


def _setting_option(name: str) -> Callable[[Callback], Callback]:
    setting = SETTINGS[name]
    limits = f"{setting.minimum:g} to {setting.maximum:g} {setting.unit}".strip()
    return click.option(
        f"--{name.replace('_', '-')}",
        type=float,
        metavar="X",
        help=f"{setting.meaning[0].upper()}{setting.meaning[1:].rstrip('.')}.  [{limits}]",
    )


def detector_options(command: Callback) -> Callback:
    """Gives `config`, from --preset, --model, --settings and an option for each setting."""

    @wraps(command)
    def configured(
        *args: Any, preset: str | None, model: str | None, settings: str | None, **rest: Any
    ) -> Any:
        saved = read_settings(settings) if settings else SettingsFile({})
        typed = {name: value for name in SETTINGS if (value := rest.pop(name)) is not None}
        chosen: dict[str, Any] = {}
        if model is None and preset != "v3":
            model = saved.model
        if model is not None:
            chosen["model"] = None if model.lower() == NO_MODEL else model
        config = Config(preset=preset or saved.preset or "default", settings=saved.values | typed, **chosen)
        return command(*args, config=config, **rest)

    return _with(
        [
            click.option(
                "--preset",
                type=click.Choice(list(PRESETS), case_sensitive=False),
                help="v3 is the published baseline: loud stretches with a high sweep score.",
            ),
            click.option("--model", metavar="FILE", help="A model file, or 'none' for the sweep score."),
            click.option("--settings", metavar="FILE.toml", help="Saved settings. Options override them."),
            *map(_setting_option, SETTINGS),
        ],
        configured,
    )


def _parsed(parse: Callable[[str], object]) -> Callable[[click.Context, click.Parameter, str | None], object]:
    return lambda _context, _parameter, text: None if text is None else parse(text)


def clock_options(command: Callback) -> Callback:
    """Gives `start`, `tz` and `recorder_tz`, any of which may be None. `recorder_tz` defaults to `tz`."""

    @wraps(command)
    def with_zones(*args: Any, **rest: Any) -> Any:
        rest["recorder_tz"] = rest["recorder_tz"] or rest["tz"]
        return command(*args, **rest)

    return _with(
        [
            click.option(
                "--start",
                metavar="TIME",
                callback=_parsed(parse_time),
                help="When the recording began, such as 2026-05-17T21:30+02:00.",
            ),
            click.option(
                "--tz",
                metavar="ZONE",
                callback=_parsed(parse_zone),
                help="The zone to show times in, such as Europe/Berlin or UTC+1.",
            ),
            click.option(
                "--recorder-tz",
                metavar="ZONE",
                callback=_parsed(parse_zone),
                help="The zone of clock times that have no offset.  [default: --tz, or this computer's]",
            ),
        ],
        with_zones,
    )


def prepare_output(path: Path | None, *suffixes: str) -> None:
    """Refuse now what would fail after the work. With `suffixes`, a slip cannot overwrite labels or audio."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise SettingError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path == Path("-"):
        raise SettingError("standard output is for the results: give a file's name in place of -")
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.parent.is_dir():
        raise InputError(f"{path}: {path.parent} is not a folder")


progress_option = click.option(
    "--progress/--no-progress", default=None, help="A bar on long work.  [default: on a terminal]"
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, MAX_JOBS),
    metavar="N",
    help="How many cores to use; the results are the same.  [default: all, up to 8]",
)


def scan_options(command: Callback) -> Callback:
    """Gives `paths`, `join`, `resume`, `scheduler`, `progress` and `jobs`."""
    return _with(
        [
            click.argument("paths", metavar="PATH...", nargs=-1, required=True),
            click.option("--join", is_flag=True, help="Treat the files as one recording."),
            click.option(
                "--resume", type=OUTPUT_FILE, help="Keep finished work in this file, and go on from there."
            ),
            click.option(
                "--scheduler", metavar="ADDRESS", help="Share the files among a Dask cluster's workers."
            ),
            progress_option,
            jobs_option,
        ],
        command,
    )
