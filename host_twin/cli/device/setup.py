"""`device setup`"""

import os

import click
import tzlocal

from host_twin.cli.device import port_option
from host_twin.cli.sensor_options import assignments, with_scheme
from host_twin.device.link import Link
from host_twin.device.setup import UNSET_ZONE, configure, posix_zone, prove, read_tuning
from host_twin.recordings import parse_zone
from host_twin.text import printable

# A stored secret is never carried over to a new network or server.
SECRETS = {"wifi_ssid": ["wifi_password"], "station": ["token"], "mqtt": ["mqtt_user", "mqtt_password"]}


def _secret(given: str | None, needed: bool, variable: str, question: str) -> str | None:
    if given is not None or not needed:
        return given
    if variable in os.environ:
        return os.environ[variable]
    return str(click.prompt(question, hide_input=True, default="", show_default=False, err=True))


def _connections(given: dict[str, str | None]) -> dict[str, str | None]:
    station, user = with_scheme(given["station"], "http"), given["mqtt_user"]
    values = {
        "name": given["name"],
        "wifi_ssid": given["wifi"],
        "wifi_password": _secret(
            given["wifi_password"], bool(given["wifi"]), "SIREN_TWIN_WIFI_PASSWORD", "Wi-Fi password"
        ),
        "station": station,
        "token": _secret(given["token"], station not in (None, "", "usb"), "SIREN_TWIN_TOKEN", "Token"),
        "mqtt": with_scheme(given["mqtt"], "mqtt"),
        "mqtt_user": user,
        "mqtt_password": _secret(
            given["mqtt_password"], bool(user), "SIREN_TWIN_MQTT_PASSWORD", "MQTT password"
        ),
    }
    for server, secrets in SECRETS.items():
        if values[server] is not None:
            values |= {name: values[name] or "" for name in secrets}
    return {name: value or None for name, value in values.items() if value is not None}


@click.command()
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
@click.option(
    "--set", "others", metavar="NAME=VALUE", multiple=True, callback=assignments, help="Any other setting."
)
@click.option(
    "--timeout", type=click.FloatRange(0), default=45, show_default=True, help="Seconds for a step."
)
def setup(
    port: str | None,
    tz: str | None,
    settings: str | None,
    others: dict[str, str],
    timeout: float,
    **given: str | None,
) -> None:
    """Join Wi-Fi and a station, Home Assistant or both, then send an uncounted test event.

    What is not given stays as it is. An empty value, as in --mqtt '', removes a setting.
    """
    values, model = read_tuning(settings) if settings else ({}, None)
    if tz:
        values["timezone"] = posix_zone(parse_zone(tz))
    with Link(port) as link:
        values |= _connections(given) | {name: value or None for name, value in others.items()}
        if "timezone" not in values and link.ask("settings")["settings"]["timezone"] == UNSET_ZONE:
            values["timezone"] = posix_zone(tzlocal.get_localzone())
        configure(link, values, model)
        click.echo("settings: stored")
        for line in prove(link, timeout):
            click.echo(printable(line))
