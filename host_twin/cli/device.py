"""`device`: a board, or a simulated one, over serial."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click

from host_twin.binding import RATE_HZ, Model
from host_twin.cli.terminal import percent_bar
from host_twin.device import status as words
from host_twin.device import transfer
from host_twin.device.link import Link, Message, candidate_ports
from host_twin.device.verify import Samples, verify
from host_twin.errors import InputError
from host_twin.recordings import open_recording
from host_twin.replaying.writers import clock, printable

# A stored secret is never carried over to a new network or server.
SECRETS = {"wifi_ssid": ["wifi_password"], "station": ["token"], "mqtt": ["mqtt_user", "mqtt_password"]}

port_option = click.option(
    "--port",
    "-p",
    envvar="SIREN_TWIN_PORT",
    show_envvar=True,
    help="A serial port, or the --state folder of `simulate --serial`.  [default: the only board attached]",
)


def _format_option(other: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--format", "form", type=click.Choice(["table", other]), default="table")


@click.group("device")
def command() -> None:
    """Talk to a board, or a simulated one, over serial."""


@command.command("list")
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


@command.command("status")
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


@command.command()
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


@command.command()
@click.argument("out", metavar="OUT.wav", type=click.Path(dir_okay=False, path_type=Path))
@port_option
@click.option("--seconds", type=click.IntRange(1, 3600), default=10, show_default=True)
def record(out: Path, port: str | None, seconds: int) -> None:
    """Save what the detector hears, bit for bit. Ctrl-C keeps what has come."""
    with Link(port) as link, percent_bar(seconds * RATE_HZ) as progress:
        made = transfer.record(link, out, seconds, progress)
    click.echo(f"Wrote {made.samples / RATE_HZ:g} s to {out}", err=True)
    gaps = made.lost_samples and f"{made.lost_samples / RATE_HZ:g} s were lost, and are written as silence"
    if causes := [cause for cause in (made.problem, gaps) if cause]:
        raise InputError(f"{out}: {'; '.join(causes)}")


def _first(blocks: Iterable[Samples], samples: int) -> Iterator[Samples]:
    for block in blocks:
        yield block[:samples]
        if (samples := samples - len(block)) <= 0:
            return


@command.command("verify")
@click.argument("file")
@port_option
@click.option("--model", metavar="FILE", help="The model that the sensor runs, if not the default one.")
@click.option("--seconds", type=click.IntRange(1), help="Use only this much of the recording.")
def verify_bits(file: str, port: str | None, model: str | None, seconds: int | None) -> None:
    """Stream FILE through the sensor, and compare its bits with the twin's."""
    loaded = Model.load(model) if model else None
    with open_recording(file) as recording, Link(port) as link:
        blocks = _first(recording.blocks(), seconds * RATE_HZ) if seconds else recording.blocks()
        with percent_bar(min(filter(None, [seconds, recording.seconds]), default=0) * RATE_HZ) as progress:
            agreed = verify(link, blocks, loaded, progress)
    if agreed.frames:
        click.echo(
            f"Identical over {agreed.seconds:g} s: frames: {agreed.frames:,}, events: {agreed.events}, "
            f"evidence checksum {agreed.evidence_checksum:08x}"
        )
    if recording.problem or not agreed.frames:
        raise InputError(recording.problem or f"{file}: too short to compare")


@command.command("push-model")
@click.argument("file", required=False)
@port_option
@click.option("--previous", "back", flag_value="previous", help="Go back to the model before this one.")
@click.option("--builtin", "back", flag_value="builtin", help="Go back to the firmware's own model.")
def push_model(file: str | None, port: str | None, back: str | None) -> None:
    """Make the sensor run the model in FILE. If that fails, the old one runs on."""
    if bool(file) == bool(back):
        raise click.UsageError("give one of FILE, --previous and --builtin")
    model = Model.load(file) if file else None
    with Link(port) as link:
        if model:
            with percent_bar(len(model.chip_bytes)) as progress:
                transfer.push_model(link, model, progress)
        else:
            link.ask(f"model {back}")
        click.echo(printable(f"The sensor runs model {words.describe(link.status())['model']}"))


def _secret(given: str | None, needed: bool, variable: str, question: str) -> str | None:
    if given is not None or not needed:
        return given
    if variable in os.environ:
        return os.environ[variable]
    return str(click.prompt(question, hide_input=True, default="", show_default=False, err=True))


def _address(text: str | None, scheme: str) -> str | None:
    return f"{scheme}://{text}" if text and text != "usb" and "://" not in text else text


def _assignment(text: str) -> tuple[str, str | None]:
    name, equals, value = text.partition("=")
    if not equals:
        raise click.UsageError("--set takes NAME=VALUE")
    return name.strip().lower().replace("-", "_"), value or None


@command.command()
@port_option
@click.option("--wifi", metavar="SSID", help="A 2.4 GHz network.")
@click.option("--wifi-password", help="[default: $SIREN_TWIN_WIFI_PASSWORD, or asked for]")
@click.option("--station", metavar="URL", help="A station's address, or `usb` for one on the serial line.")
@click.option("--token", help="From `station add-sensor`.  [default: $SIREN_TWIN_TOKEN, or asked for]")
@click.option("--mqtt", metavar="URL", help="Home Assistant's broker, such as mqtt://192.168.1.5:1883.")
@click.option("--mqtt-user")
@click.option("--mqtt-password", help="[default: $SIREN_TWIN_MQTT_PASSWORD, or asked for]")
@click.option("--name", help="Shown in Home Assistant.")
@click.option(
    "--tz", metavar="ZONE", help="For today's count.  [default: as it is, at first this computer's]"
)
@click.option("--settings", metavar="FILE.toml", help="The detector's settings, as `replay` takes them.")
@click.option("--set", "others", metavar="NAME=VALUE", multiple=True, help="Any other setting.")
@click.option(
    "--timeout", type=click.FloatRange(0), default=45, show_default=True, help="Seconds for a step."
)
def setup(
    port: str | None,
    tz: str | None,
    settings: str | None,
    others: tuple[str, ...],
    timeout: float,
    **given: str | None,
) -> None:
    """Join Wi-Fi and a station, Home Assistant or both, then send an uncounted test event.

    What is not given stays as it is. An empty value, as in --mqtt '', removes a setting.
    """
    import tzlocal

    from host_twin.device.setup import UNSET_ZONE, configure, posix_zone, prove, read_tuning
    from host_twin.recordings import parse_zone

    values, model = read_tuning(settings) if settings else ({}, None)
    if tz:
        values["timezone"] = posix_zone(parse_zone(tz))
    assigned = dict(map(_assignment, others))
    with Link(port) as link:
        values |= _connections(given) | assigned
        if "timezone" not in values and link.ask("settings")["settings"]["timezone"] == UNSET_ZONE:
            values["timezone"] = posix_zone(tzlocal.get_localzone())
        configure(link, values, model)
        click.echo("settings: stored")
        for line in prove(link, timeout):
            click.echo(printable(line))


def _connections(given: dict[str, str | None]) -> dict[str, str | None]:
    station, mqtt, user = (
        _address(given["station"], "http"),
        _address(given["mqtt"], "mqtt"),
        given["mqtt_user"],
    )
    values = {
        "name": given["name"],
        "wifi_ssid": given["wifi"],
        "wifi_password": _secret(
            given["wifi_password"], bool(given["wifi"]), "SIREN_TWIN_WIFI_PASSWORD", "Wi-Fi password"
        ),
        "station": station,
        "token": _secret(given["token"], station not in (None, "", "usb"), "SIREN_TWIN_TOKEN", "Token"),
        "mqtt": mqtt,
        "mqtt_user": user,
        "mqtt_password": _secret(
            given["mqtt_password"], bool(user), "SIREN_TWIN_MQTT_PASSWORD", "MQTT password"
        ),
    }
    for server, secrets in SECRETS.items():
        if values[server] is not None:
            values |= {name: values[name] or "" for name in secrets}
    return {name: value or None for name, value in values.items() if value is not None}
