"""`station`: the collector."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from host_twin.cli.groups import LazyGroup
from host_twin.errors import InputError
from host_twin.station.store import Store

Callback = Callable[..., Any]

command = LazyGroup(
    __name__,
    "Collect what sensors hear, look at it, and label it.",
    {
        "serve": "serving:serve",
        "add-sensor": "access:add_sensor",
        "new-token": "access:new_token",
        "revoke": "access:revoke",
        "password": "access:password",
        "sensors": "results:list_sensors",
        "export": "results:export",
        "labels": "results:labels",
        "import": "adding:import_",
        "add-model": "adding:add_model",
        "backup": "upkeep:backup",
        "restore": "upkeep:restore",
        "prune": "upkeep:prune",
    },
)

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="station-data",
    envvar="SIREN_TWIN_DATA",
    show_default=True,
    metavar="DIR",
    help="The station's folder.",
)


def with_store(*, create: bool = False) -> Callable[[Callback], Callback]:
    """Gives `store`, from --data."""

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        def opened(data: Path, **rest: Any) -> Any:
            with Store(data, create=create) as store:
                try:
                    return command(store=store, **rest)
                except sqlite3.DatabaseError as error:
                    raise InputError(f"{store.path}: {error}") from error

        return data_option(opened)

    return decorate
