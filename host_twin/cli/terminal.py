"""Messages and plain progress bars. They go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
