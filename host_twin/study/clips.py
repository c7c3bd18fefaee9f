"""What a manifest says about its clips: their targets, and the groups that they belong to."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from host_twin.errors import InputError, SettingError
from host_twin.evaluation import splits
from host_twin.evaluation.manifest import Target, column, read_rows, require_files
from host_twin.recordings.tables import Row

SOURCE = "source"
MICROPHONE = "simulated_microphone"
MAX_CLASSES = 200

Texts = NDArray[np.str_]
Indices = NDArray[np.intp]

_UNKNOWN = re.compile(r"|#?n/?a|nan|#\S+[!?]", re.IGNORECASE)  # the last is a spreadsheet's error
_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]00?$")


@dataclass(frozen=True, eq=False)
class Items:
    """Clips, or their windows. Each array has one value for each of them, and empty text is unknown."""

    paths: Texts
    sources: Texts
    targets: Mapping[str, Texts]
    groups: Mapping[str, Texts]

    def __len__(self) -> int:
        return len(self.paths)

    def take(self, rows: Indices) -> "Items":
        targets = {name: values[rows] for name, values in self.targets.items()}
        groups = {name: values[rows] for name, values in self.groups.items()}
        return Items(self.paths[rows], self.sources[rows], targets, groups)

    def classes(self, target: str) -> list[str]:
        return sorted(set(self.targets[target].tolist()) - {""})

    def codes(self, target: str) -> Indices:
        """Places in `classes`, or -1."""
        values = self.targets[target]
        return np.where(values == "", -1, np.searchsorted(self.classes(target), values))

    @property
    def kinds(self) -> Indices:
        """A number for each combination of classes, for folds to share out evenly."""
        combinations = np.column_stack([self.codes(target) for target in self.targets])
        return np.unique(combinations, axis=0, return_inverse=True)[1].ravel()


def read_clips(path: str | os.PathLike[str], targets: Sequence[str], groups: Sequence[str]) -> Items:
    """The clips that have any target: a column, or `COLUMN=a+b` for those values against the rest."""
    if not targets:
        raise SettingError("name at least one target")
    wanted = {text: Target.parse(text.replace("+", ",")) for text in targets}
    columns = {*(target.column for target in wanted.values()), *groups} - {SOURCE}
    table, _ = read_rows(path, sorted(columns))
    rows, entries = zip(*table, strict=True)
    require_files(path, entries)
    sources = column(entries, SOURCE)
    clips = Items(
        np.array([str(entry.path) for entry in entries]),
        sources,
        {text: _classes(rows, target) for text, target in wanted.items()},
        {name: sources if name.casefold() == SOURCE else _values(rows, name) for name in groups},
    )
    for target in targets:
        if not (count := len(clips.classes(target))):
            raise InputError(f"{path}: every cell of {target} is empty")
        if count > MAX_CLASSES:
            raise InputError(f"{path}: {target} has {count} classes, over the limit of {MAX_CLASSES}")
    clips = clips.take(np.flatnonzero(np.any([values != "" for values in clips.targets.values()], axis=0)))
    for name, values in clips.groups.items():
        if len(found := set(values.tolist()) - {""}) < 2:
            state = f"is always {min(found)}" if found else "is empty"
            raise InputError(f"{path}: {name} {state} in the clips with a target, so a fold would be empty")
    return clips


def with_microphones(clips: Items, count: int, seed: int) -> Items:
    """Adds the group `MICROPHONE`. Each source gets one, and each microphone an even share of each class."""
    if len(set(clips.sources)) < count:
        raise InputError(f"{count} simulated microphones need as many sources, or a fold would be empty")
    numbers = np.zeros(len(clips), int)
    for number, fold in enumerate(
        splits.by_group(clips.sources, count, classes=clips.kinds, seed=seed + 1), 1
    ):
        numbers[fold.test] = number
    return replace(clips, groups={**clips.groups, MICROPHONE: numbers.astype(str)})


def _values(rows: Sequence[Row], name: str) -> Texts:
    """Cells without their differences of spelling: case, spaces, 20.0 for 20, and 1 or TRUE beside yes."""
    cells = [" ".join(unicodedata.normalize("NFKC", row.text(name)).casefold().split()) for row in rows]
    values = ["" if _UNKNOWN.fullmatch(cell) else _WHOLE_NUMBER.sub(r"\1", cell) for cell in cells]
    if len(examples := {value: row for value, row in zip(values, rows, strict=True) if value}) > 2:
        with suppress(InputError):
            flags = {value: "yes" if row.flag(name) else "no" for value, row in examples.items()}
            values = [flags.get(value, "") for value in values]
    return np.array(values)


def _classes(rows: Sequence[Row], target: Target) -> Texts:
    if not target.values:
        return _values(rows, target.column)
    cells = [row.text(target.column) for row in rows]
    return np.array(
        ["" if _UNKNOWN.fullmatch(cell) else "yes" if target.found_in(cell) else "no" for cell in cells]
    )
