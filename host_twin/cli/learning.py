"""What the commands that train or run networks share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import click

LOG_EVERY_S = 30


def listed(_context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    """For an option that takes A,B and can be repeated."""
    return list(dict.fromkeys(name.strip() for text in texts for name in text.split(",") if name.strip()))


def progress(steps: Iterable[int], title: str) -> Iterable[int]:
    """A bar in a terminal, and a line now and then in a log. Quick work shows neither."""
    from tqdm import tqdm

    if sys.stderr.isatty():
        return tqdm(steps, title, delay=0.5, leave=False)
    return tqdm(steps, title, delay=LOG_EVERY_S, mininterval=LOG_EVERY_S)


def prepare_folder(folder: Path) -> None:
    """Find out before the long work that its results could not be written."""
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()
