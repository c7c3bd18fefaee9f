"""Messages and plain progress bars, on standard error; and the choice of format for standard output."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from host_twin.text import printable


def say(message: str) -> None:
    click.echo(printable(message), err=True)


@contextmanager
def percent_bar(total: float | None) -> Iterator[Callable[[int], object]]:
    """Gives a function that adds to the work done. Without a total, it shows the time spent."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {remaining} left" if total else "{elapsed}"
    with tqdm(total=total, bar_format=layout, delay=1, leave=False) as bar:
        yield bar.update


def format_option(*others: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives `format_`."""
    choices = click.Choice(["table", *others], case_sensitive=False)
    return click.option("--format", "format_", type=choices, default="table")
