"""Pairs recordings with the label files that share their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from host_twin.errors import InputError
from host_twin.recordings.folders import SUFFIXES

_LABEL_SUFFIXES = (".txt", ".tsv", ".csv")
_RAVEN_ENDING = re.compile(r"\.Table\.\d+\.selections$", re.IGNORECASE)


def _stem(path: Path) -> str:
    return _RAVEN_ENDING.sub("", path.stem)


class Namesakes:
    """Lists each folder once, however many files are looked up in it."""

    def __init__(self) -> None:
        self._folders: dict[Path, defaultdict[str, list[Path]]] = {}

    def recording(self, label_file: Path, folder: Path) -> Path:
        found = self._find(folder, _stem(label_file), SUFFIXES)
        if len(found) == 1:
            return found[0]
        cause = f"it could label {' or '.join(map(str, found))}" if found else "no recording shares its name"
        raise InputError(f"{label_file}: {cause}; name the recording with --audio")

    def label_file(self, recording: Path) -> Path:
        if recording.is_dir():
            raise InputError(f"{recording}: no recordings in this folder")
        usual = recording.with_suffix(".txt")
        found = [usual] if usual.is_file() else self._find(recording.parent, recording.stem, _LABEL_SUFFIXES)
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{recording}: its labels could be {' or '.join(map(str, found))}; evaluate one")
        raise InputError(f"{recording}: no labels in {usual.name}; an empty file says that it has no sirens")

    def _find(self, folder: Path, stem: str, suffixes: Sequence[str]) -> list[Path]:
        if folder not in self._folders:
            self._folders[folder] = defaultdict(list)
            for file in sorted(folder.iterdir()):
                self._folders[folder][_stem(file)].append(file)
        return [file for file in self._folders[folder][stem] if file.suffix.lower() in suffixes]
