"""Commands with subcommands."""

from collections.abc import Mapping
from pkgutil import resolve_name

import click


class LazyGroup(click.Group):
    """Imports only the subcommand that is called. `places` gives its "module:function" in `package`."""

    def __init__(self, package: str, help: str, places: Mapping[str, str]) -> None:
        super().__init__(package.rpartition(".")[2], help=help)
        self._package, self._places = package, places

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        place = self._places.get(cmd_name)
        return resolve_name(f"{self._package}.{place}") if place else None
