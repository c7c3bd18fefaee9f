"""A manifest's clips as examples of a head's classes, with a teacher's scores if it has them."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from host_twin.errors import InputError, SettingError
from host_twin.evaluation.manifest import Entry, read_rows, require_files, some_of
from host_twin.recordings.tables import Row, column_key
from host_twin.tagging.head import PUBLISHED_CLASSES

LABELS = "label"
MAX_CLASSES = 1000

# What ESC-50, UrbanSound8K and people call the published classes.
OTHER_NAMES = {
    "horn": ("car_horn",),
    "gunshot": ("gun_shot",),
    "glass": ("glass_breaking",),
    "knock": ("door_wood_knock",),
    "dog_bark": ("dog",),
    "baby_cry": ("crying_baby",),
    "music": ("street_music",),
}

Numbers = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Examples:
    """`truth` is 1 or 0 and `teacher` a probability, each as [clip, class], and NaN where unknown."""

    entries: Sequence[Entry]
    classes: Sequence[str]
    truth: Numbers
    teacher: Numbers

    @property
    def sources(self) -> NDArray[np.str_]:
        return np.array([entry.source for entry in self.entries])

    @property
    def trainable(self) -> NDArray[np.bool_]:
        """For each class, whether there are clips with it and clips without."""
        return np.asarray((self.truth == 1).any(axis=0) & (self.truth == 0).any(axis=0))

    def only(self, rows: NDArray[np.intp]) -> "Examples":
        return Examples(
            [self.entries[row] for row in rows], self.classes, self.truth[rows], self.teacher[rows]
        )


def score_column(name: str) -> str:
    """Where `tag` writes a class's scores in a manifest."""
    return column_key(f"tag {name}")


def read_examples(
    path: str | os.PathLike[str],
    classes: Sequence[str] = PUBLISHED_CLASSES,
    *,
    column: str = LABELS,
    teachers: Mapping[str, str] | None = None,
) -> Examples:
    """A class is read from a yes-or-no column `is_CLASS`, or else looked for among the labels in `column`.

    A class may list its labels, as in `vehicle=car+tram`. `teachers` gives classes a column of probabilities;
    when it is not None, the other classes use their `score_column`, if there is one.
    """
    labels = _labels_of(classes)
    named = {column_key(name): teacher for name, teacher in (teachers or {}).items()}
    if unknown := named.keys() - labels.keys():
        raise SettingError(f"there is a teacher for {min(unknown)}, which is not one of the classes")
    rows, _ = read_rows(path, list(named.values()))
    first = rows[0][0]
    if column not in first and not (column == LABELS and any(f"is {name}" in first for name in labels)):
        raise InputError(f"{path}: no column named {column}; its columns are {', '.join(first.columns)}")
    taught = [named.get(name, score_column(name)) if teachers is not None else "" for name in labels]
    truth = np.array([_truth(row, labels, column) for row, _ in rows])
    teacher = np.array([[_probability(row, each) for each in taught] for row, _ in rows])
    examples = Examples([entry for _, entry in rows], list(labels), truth, teacher)
    if not examples.trainable.any():
        raise InputError(
            f"{path}: none of {some_of(list(labels))} has clips both with and without it. Choose --classes "
            f"from its labels: {some_of(sorted({row.text(column) for row, _ in rows}))}"
        )
    if teachers is not None and np.isnan(teacher).all():
        raise InputError(
            f"{path}: no teacher's scores, such as a column {taught[0]}; name them with --teacher"
        )
    examples = examples.only(np.flatnonzero(~np.isnan(truth).all(axis=1)))
    require_files(path, examples.entries)
    if len(set(examples.sources)) < 2:
        raise InputError(
            f"{path}: every clip is from {examples.sources[0]}, so a held-out fold would be empty"
        )
    return examples


def _labels_of(classes: Sequence[str]) -> dict[str, set[str]]:
    if not 0 < len(classes) <= MAX_CLASSES:
        raise SettingError(f"a head has from 1 to {MAX_CLASSES} classes, not {len(classes)}")
    labels: dict[str, set[str]] = {}
    for text in classes:
        given, _, listed = text.partition("=")
        if not (name := column_key(given)) or name in labels:
            raise SettingError(f"the class {text!r} needs a name of its own")
        labels[name] = {
            name,
            *map(column_key, listed.split("+") if listed else OTHER_NAMES.get(name, ())),
        } - {""}
    return labels


def _truth(row: Row, labels: Mapping[str, set[str]], column: str) -> list[float]:
    found = {column_key(label) for label in row.text(column).split(";")} - {""}

    def of(name: str) -> float:
        if f"is {name}" in row:
            return float(row.flag(f"is {name}", math.nan))
        return float(bool(found & labels[name])) if found else math.nan

    return [of(name) for name in labels]


def _probability(row: Row, column: str) -> float:
    value = row.number(column, math.nan)
    if value < 0 or value > 1:
        raise row.error(f"{column} is {value:g}, not a probability from 0 to 1")
    return value
