"""`loop`: gather labelled audio by a truth sensor, retrain, and promote."""

import re

import click

from host_twin.cli.groups import LazyGroup
from host_twin.errors import SettingError
from host_twin.station import rounds
from host_twin.station.store import Store

command = LazyGroup(
    __name__,
    "Gather labelled audio by a truth sensor, retrain, and promote what is clearly better.",
    {
        "collect": "collect:collect",
        "run": "training:run",
        "status": "standing:status",
        "rollback": "standing:rollback",
        "enrol": "standing:enrol",
        "import": "datasets:import_",
        "export": "datasets:export",
        "sky": "training:sky",
    },
)


def _class_name(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    if name is not None and not re.fullmatch(r"(?!other$)[a-z][a-z0-9_]{0,22}", name := name.lower()):
        raise click.BadParameter("use up to 23 letters, digits and underscores, but not `other`")
    return name


class_option = click.option(
    "--class", "target", callback=_class_name, metavar="NAME", help="The sound to learn."
)
match_option = click.option(
    "--match", metavar="A,B", help="The labels that mean the sound.  [default: the class]"
)


def only_class(store: Store) -> str:
    if len(known := rounds.classes(store.db)) > 1:
        raise SettingError(f"say which with --class: {', '.join(known)}")
    return known[0] if known else "siren"
