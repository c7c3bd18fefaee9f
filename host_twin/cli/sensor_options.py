"""What `simulate` and `listen` share: the sensor's settings, and the printing of its events."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from host_twin.binding import SETTINGS, Event
from host_twin.cli.options import Callback
from host_twin.replaying.writers import WRITERS

SECRETS = {"token": "SIREN_TWIN_TOKEN", "mqtt_password": "SIREN_TWIN_MQTT_PASSWORD"}


def with_scheme(address: str | None, scheme: str) -> str | None:
    return f"{scheme}://{address}" if address and address != "usb" and "://" not in address else address


def assignments(
    _context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    """The callback of --set."""
    pairs = [text.partition("=") for text in texts]
    if not all(sign for _, sign, _ in pairs):
        raise click.BadParameter("write NAME=VALUE")
    return {name.strip().lower().replace("-", "_"): value.strip() for name, _, value in pairs}


def _printer(format: str, others: bool) -> Callable[[Event], None]:
    writer = WRITERS[format](sys.stdout)

    def show(event: Event) -> None:
        if others or event.label != "other":
            writer.write(event)
            sys.stdout.flush()

    return show


def sensor_options(command: Callback) -> Callback:
    """Gives `sensor_settings`, `serial`, and `show`, which prints an event. Goes above `detector_options`."""

    @click.option("--station", metavar="URL", help="Deliver there, with the token in SIREN_TWIN_TOKEN.")
    @click.option(
        "--mqtt",
        metavar="URL",
        help="Publish to this broker, such as mqtt://host. If it needs a login, add --set mqtt_user=NAME "
        "and put the password in SIREN_TWIN_MQTT_PASSWORD.",
    )
    @click.option(
        "--set",
        "chosen",
        metavar="NAME=VALUE",
        multiple=True,
        callback=assignments,
        help="A setting of the sensor, such as clips=none. Settings stay in the state folder.",
    )
    @click.option("--serial", is_flag=True, help="Open a serial port at DIR/serial, and run until stopped.")
    @click.option(
        "--all", "others", is_flag=True, help="Also list and send other loud sounds, without audio."
    )
    @click.option("--format", type=click.Choice(list(WRITERS), case_sensitive=False), default="table")
    @wraps(command)
    def with_settings(
        *,
        station: str | None,
        mqtt: str | None,
        chosen: dict[str, str],
        others: bool,
        format: str,
        **rest: Any,
    ) -> Any:
        given: dict[str, Any] = {"station": with_scheme(station, "http"), "mqtt": with_scheme(mqtt, "mqtt")}
        given["events"] = "all" if others else None
        given |= {name: os.environ.get(variable, "").strip() or None for name, variable in SECRETS.items()}
        given |= {name: rest[name] for name in SETTINGS}  # even a default must replace what is stored
        settings = {name: value for name, value in given.items() if value is not None} | chosen
        return command(sensor_settings=settings, show=_printer(format, others), **rest)

    return with_settings
