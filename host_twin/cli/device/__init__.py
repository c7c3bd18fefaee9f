"""`device`: a board, or a simulated one, over serial."""

import click

from host_twin.cli.groups import LazyGroup

command = LazyGroup(
    __name__,
    "Talk to a board, or a simulated one, over serial.",
    {
        "list": "looking:list_ports",
        "setup": "setup:setup",
        "status": "looking:show_status",
        "monitor": "looking:monitor",
        "record": "transfer:record",
        "verify": "transfer:verify_bits",
        "push-model": "transfer:push_model",
    },
)

port_option = click.option(
    "--port",
    "-p",
    envvar="SIREN_TWIN_PORT",
    show_envvar=True,
    help="A serial port, or the --state folder of `simulate --serial`.  [default: the only board attached]",
)
