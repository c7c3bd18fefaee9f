"""Who may report, and who may look."""

import sys

import click

from host_twin.cli.station import with_store
from host_twin.station import access, sensors
from host_twin.station.store import Store


@click.command("add-sensor")
@click.argument("name")
@with_store(create=True)
def add_sensor(store: Store, name: str) -> None:
    """Register a sensor, and print its token."""
    with store.write() as db:
        token = sensors.add(db, name)
    click.echo(token)


@click.command("new-token")
@click.argument("name")
@with_store()
def new_token(store: Store, name: str) -> None:
    """Replace a sensor's token, and print the new one."""
    with store.write() as db:
        token = sensors.new_token(db, sensors.find(db, name))
    click.echo(token)


@click.command()
@click.argument("name")
@with_store()
def revoke(store: Store, name: str) -> None:
    """Stop accepting a sensor's token. Its events stay."""
    with store.write() as db:
        sensors.revoke(db, sensors.find(db, name))


@click.command()
@click.option("--remove", is_flag=True, help="Remove it, so that loopback needs no login.")
@with_store(create=True)
def password(store: Store, remove: bool) -> None:
    """Set the password for the pages, typed or from standard input."""
    if remove:
        chosen = None
    elif sys.stdin.isatty():
        chosen = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        chosen = sys.stdin.readline().rstrip("\r\n")
    with store.write() as db:
        access.set_password(db, chosen)
