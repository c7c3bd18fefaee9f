"""`simulate`: the sensor's own C on this computer, fed from a file."""

import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

import click

from host_twin.binding import Config, Event
from host_twin.cli.options import clock_options, detector_options
from host_twin.cli.sensor_options import sensor_options
from host_twin.device.simulation import simulate
from host_twin.text import clock


@click.command("simulate")
@click.argument("file")
@click.option(
    "--state",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The sensor's flash: its settings, its spool, and how far it got in each file.",
)
@sensor_options
@click.option("--realtime", is_flag=True, help="Play the file at its own pace.  [default: at full speed]")
@click.option("--speed", type=click.FloatRange(0.1, 1e4), metavar="X", help="Play it at X times that pace.")
@click.option("--loop", is_flag=True, help="Play it again and again, until stopped.")
@clock_options
@detector_options
def command(
    file: str,
    state: Path,
    sensor_settings: dict[str, str],
    serial: bool,
    show: Callable[[Event], None],
    realtime: bool,
    speed: float | None,
    loop: bool,
    start: datetime | None,
    tz: tzinfo | None,
    recorder_tz: tzinfo | None,
    config: Config,
) -> None:
    """Play FILE to a simulated sensor, and exit once everything is delivered.

    Run again with the same FILE and DIR, it goes on from where it stopped.
    """
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    say = partial(click.echo, err=True)
    outcome = simulate(
        file,
        state,
        settings=sensor_settings,
        config=config,
        start=start,
        recorder_tz=recorder_tz,
        speed=speed or (1 if realtime else None),
        serial=serial,
        loop=loop,
        on_event=lambda event: show(
            replace(event, time=event.time.astimezone(tz)) if tz and event.time else event
        ),
        on_message=say,
    )
    if outcome.resumed_s:
        say(f"{file}: the first {clock(outcome.resumed_s)} was skipped, as {state} had already heard it.")
    if outcome.problem:
        raise click.ClickException(outcome.problem)
