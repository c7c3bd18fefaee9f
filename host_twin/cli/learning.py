"""What `study`, `tag` and `train-head` share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import click


def listed(_context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    """For an option that takes A,B and can be repeated."""
    return list(dict.fromkeys(name.strip() for text in texts for name in text.split(",") if name.strip()))


def progress(steps: Iterable[int], title: str) -> Iterable[int]:
    if not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    return tqdm(steps, title, delay=0.5, leave=False)


def prepare_folder(folder: Path) -> None:
    """Find out before the long work that its results could not be written."""
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()
