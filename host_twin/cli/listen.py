"""`listen`: this computer as a sensor, live from a sound card."""

import signal
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from host_twin.binding import Config, Event
from host_twin.cli.options import detector_options
from host_twin.cli.sensor_options import sensor_options
from host_twin.device.listening import list_inputs, listen


def _list(context: click.Context, _parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo("\n".join(f"{number:3}  {name}" for number, name in list_inputs()) or "No sound inputs.")
        context.exit()


@click.command("listen")
@click.option(
    "--device", metavar="NAME", help="An input's number, or part of its name.  [default: the system's]"
)
@click.option("--list", is_flag=True, callback=_list, expose_value=False, help="List the inputs.")
@click.option(
    "--state",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(click.get_app_dir("siren-twin"), "listen"),
    show_default=True,
    help="Holds the settings, and the events and clips that are not yet delivered.",
)
@sensor_options
@detector_options
def command(
    device: str | None,
    state: Path,
    sensor_settings: dict[str, str],
    serial: bool,
    show: Callable[[Event], None],
    config: Config,
) -> None:
    """Count sirens live from a sound card, with the sensor's own C, until Ctrl-C."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    listen(
        state,
        stop,
        device=device,
        settings=sensor_settings,
        config=config,
        serial=serial,
        on_event=show,
        on_message=partial(click.echo, err=True),
    )
