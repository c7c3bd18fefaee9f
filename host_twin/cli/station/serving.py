"""`station serve`"""

import secrets
from contextlib import suppress
from pathlib import Path

import click

from host_twin.binding import default_model
from host_twin.cli.station import with_store
from host_twin.cli.station.upkeep import retention_options
from host_twin.cli.terminal import say
from host_twin.recordings import parse_zone
from host_twin.station import access, models, upkeep
from host_twin.station.store import Store, set_setting, site_zone

DEFAULT_PORT = 8765


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets sensors and phones in.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, metavar="N")
@click.option(
    "--tz", metavar="ZONE", help="The site's time zone, which is remembered.  [default: this computer's]"
)
@click.option(
    "--usb", multiple=True, metavar="NAME=PORT", help="Also collect from the sensor on a serial port."
)
@retention_options
@with_store(create=True)
def serve(
    store: Store,
    host: str,
    port: int,
    tz: str | None,
    usb: tuple[str, ...],
    keep_days: float | None,
    keep_gb: float | None,
) -> None:
    """Run the station. Beyond loopback, every page needs a login."""
    from host_twin.station.web import server  # `station --help` works without the extra

    usb_ports = {name or Path(path).name: path for name, _, path in (each.rpartition("=") for each in usb)}
    if tz:
        parse_zone(tz)
    with server.listen(host, port) as listener:
        with store.write() as db:
            models.add(db, default_model())  # boards may still run it after the next upgrade
            if tz:
                set_setting(db, "zone", tz)
            if server.is_public(listener) and not access.has_password(db):
                access.set_password(db, password := secrets.token_urlsafe(12))
                say(f"The password is {password} (shown only now; `station password` sets another).")
        address = f"[{host}]" if ":" in host else host
        say(f"The station is at http://{address}:{listener.getsockname()[1]}, on {site_zone(store.db)} time.")
        with suppress(KeyboardInterrupt):
            server.serve(store, listener, upkeep.Retention(keep_days, keep_gb), usb_ports)
