"""Finds the recordings under folders."""

import os
import re
from collections.abc import Iterable, Iterator

SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf"),
    *(".flac", ".ogg", ".oga", ".opus", ".mp3", ".mp2", ".m4a", ".aac", ".amr", ".wma", ".wv", ".mka"),
    *(".m4b", ".ac3", ".mts", ".m2ts", ".mpg", ".flv"),
    *(".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".webm", ".weba", ".mkv", ".avi", ".wmv"),
)
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "__MACOSX", "@eaDir", "lost+found"}
_NUMBER = re.compile(r"\d+")
_HEXADECIMAL_TIME = re.compile(r"[56][0-9A-F]{7}\.WAV")  # an early AudioMoth's


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """The given paths, with each folder replaced by the recordings under it, part2 before part10.

    Never raises: a missing path, or a folder that is unreadable or has no recordings, is passed on, and
    `open_recording` says what is wrong with it.
    """
    for path in (os.fspath(given) for given in paths):
        found = _walk(path, set()) if path != "-" and os.path.isdir(path) else iter(())  # noqa: PTH112
        yield next(found, path)
        yield from found


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in visited:  # a link back into the tree
        return
    visited.add(real)
    files, folders = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                    continue
                if entry.is_dir():
                    folders.append(entry.name)
                elif entry.name.lower().endswith(SUFFIXES):
                    files.append(entry.name)
    except OSError:
        yield folder
    prefix = os.path.join(folder, "")  # noqa: PTH118
    for name in sorted(files, key=_natural):
        yield prefix + name
    for name in sorted(folders, key=_natural):
        yield from _walk(prefix + name, visited)


def _natural(name: str) -> str:
    if _HEXADECIMAL_TIME.fullmatch(name):
        return name
    return _NUMBER.sub(lambda number: number[0].zfill(10), name) + "\0" + name
