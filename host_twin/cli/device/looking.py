"""`device list`, `status` and `monitor`."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress

import click

from host_twin.cli.device import port_option
from host_twin.device import status as words
from host_twin.device.link import Link, Message, candidate_ports
from host_twin.errors import InputError
from host_twin.text import clock, printable


def _format_option(other: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--format", "form", type=click.Choice(["table", other]), default="table")


@click.command("list")
@click.option("--port", "-p", envvar="SIREN_TWIN_PORT", show_envvar=True, help="Ask this port who it is.")
@click.option("--identify", is_flag=True, help="Ask each port who it is. This may restart other devices.")
def list_ports(port: str | None, identify: bool) -> None:
    """List the USB ports that could be a sensor."""
    found = {each.device: each.description for each in candidate_ports()}
    for name in [port] if port else found if identify else []:
        try:
            with Link(name) as link:
                found[name] = words.describe(link.status())["sensor"]
        except InputError as error:
            if port:
                raise
            found[name] = str(error).removeprefix(f"{name}: ")
    for name, description in found.items():
        click.echo(printable(f"{name}  {description}"))
    if not found:
        click.echo("No board is attached. Some USB cables only charge.", err=True)


@click.command("status")
@port_option
@_format_option("json")
def show_status(port: str | None, form: str) -> None:
    """Show the sensor's health. The exit status is 1 if it has a fault."""
    with Link(port) as link:
        status, settings = link.status(), link.ask("settings")["settings"]
    if form == "json":
        click.echo(json.dumps(status | {"settings": settings}))
    else:
        for heading, text in words.describe(status).items():
            click.echo(f"{heading:<11} {printable(text)}")
    sys.exit(int(words.has_fault(status)))


def _event_line(event: Message) -> str:
    head = f"{clock(event['start_s'])}  {event['label']}" + " (repeat)" * event["repeat"]
    if not event["ended"]:
        return f"{head} confirmed"
    length_s = event["end_s"] - event["start_s"]
    return f"{head} lasted {length_s:.1f} s, score {event['score']:.2f}, LAmax {event['lamax_db']:.1f} dB"


def _show_live(message: Message) -> None:
    """On a terminal the levels keep to one line, under the events."""
    wipe = "\r\x1b[K" if sys.stdout.isatty() else ""
    if message["type"] == "event":
        click.echo(wipe + printable(_event_line(message)))
    else:
        text = printable(f"{clock(message['position_s'])}  {words.levels(message)}")
        click.echo(wipe + text[: shutil.get_terminal_size().columns - 1] if wipe else text, nl=not wipe)


@click.command()
@port_option
@_format_option("jsonl")
@click.option("--seconds", type=click.FloatRange(0, min_open=True), help="Stop after this long.")
def monitor(port: str | None, form: str, seconds: float | None) -> None:
    """Show the level, the floor and events as they happen, until Ctrl-C."""
    with Link(port) as link, suppress(KeyboardInterrupt):
        for message in words.watch(link, seconds):
            click.echo(json.dumps(message)) if form == "jsonl" else _show_live(message)
    if form == "table" and sys.stdout.isatty():
        click.echo()
