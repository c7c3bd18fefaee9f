"""Manifests: tables with one row for each clip, which give its `path`, its `source` and its labels.

manifest = read_manifest("manifest.csv", "label=airplane,helicopter")
folds = splits.by_group(manifest.column("source"), 5, classes=manifest.positives)
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from host_twin.errors import InputError, SettingError
from host_twin.recordings.tables import Row, column_key, read_table

DEFAULT_TARGET = "is_siren"
MOST_NAMED = 10


@dataclass(frozen=True)
class Entry:
    """A row of a manifest. `columns` holds every cell as text, under the column's `column_key`."""

    path: Path
    source: str
    columns: Mapping[str, str]
    row: Row | None = field(default=None, kw_only=True, compare=False, repr=False)  # to read numbers from


@dataclass(frozen=True)
class Clip(Entry):
    """A row that is, or is not, the target."""

    positive: bool


@dataclass(frozen=True)
class Target:
    """A yes-or-no column, or a column and the values in it that mean yes."""

    column: str
    values: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "Target":
        """From `is_siren` or `label=airplane,helicopter`."""
        column, equals, listed = text.partition("=")
        values = frozenset(value.strip().casefold() for value in listed.split(",")) - {""}
        if not column_key(column) or (equals and not values):
            raise SettingError(f"the target {text!r} must be a column, or COLUMN=value1,value2")
        return cls(column_key(column), values)

    def found_in(self, cell: str) -> frozenset[str]:
        """Our values in a cell, which may list several with semicolons."""
        return self.values.intersection(part.strip().casefold() for part in cell.split(";"))


@dataclass(frozen=True)
class Manifest:
    """The clips of a manifest. It can be iterated and indexed like a list of them.

    `doubtful` counts rows left out for their `doubt`, and `unlabelled` those with an empty target cell.
    """

    path: Path
    target: Target
    clips: Sequence[Clip]
    doubtful: int
    unlabelled: int

    def __len__(self) -> int:
        return len(self.clips)

    def __iter__(self) -> Iterator[Clip]:
        return iter(self.clips)

    def __getitem__(self, index: int) -> Clip:
        return self.clips[index]

    @property
    def positives(self) -> NDArray[np.bool_]:
        return np.array([clip.positive for clip in self.clips], dtype=bool)

    def column(self, name: str) -> NDArray[np.str_]:
        return column(self.clips, name)


def column(entries: Sequence[Entry], name: str) -> NDArray[np.str_]:
    """One column as an array of text. An empty cell is unknown."""
    key = column_key(name)
    if entries and key not in entries[0].columns:
        raise InputError(f"no column named {name}; the columns are {', '.join(entries[0].columns)}")
    return np.array([entry.columns[key] for entry in entries], dtype=str)


def read_manifest(
    path: str | os.PathLike[str], target: str = DEFAULT_TARGET, *, check_files: bool = True
) -> Manifest:
    """Read the clips for one target. A duplicate, a missing file or an unclear label raises `InputError`."""
    wanted = Target.parse(target)
    rows, doubtful = read_rows(path, [wanted.column])
    clips = [
        Clip(entry.path, entry.source, entry.columns, _is_positive(row, wanted), row=row)
        for row, entry in rows
        if entry.columns[wanted.column]
    ]
    manifest = Manifest(Path(path), wanted, clips, doubtful, len(rows) - len(clips))
    _check_target(manifest)
    if check_files:
        require_files(path, clips)
    return manifest


def read_entries(path: str | os.PathLike[str], columns: Sequence[str] = ()) -> tuple[list[Entry], int]:
    """Every row, whatever its targets, and the number of doubtful rows left out. `columns` must exist."""
    rows, doubtful = read_rows(path, columns)
    entries = [entry for _, entry in rows]
    require_files(path, entries)
    return entries, doubtful


def read_rows(path: str | os.PathLike[str], columns: Sequence[str]) -> tuple[list[tuple[Row, Entry]], int]:
    """Like `read_entries`, with the table's own rows, and without looking for files."""
    folder = Path(path).parent
    rows, doubtful = [], 0
    first_lines: dict[str, int] = {}
    for row in read_table(path, ["path", "source", *columns]):
        cells = {name: row.text(name) for name in row.columns}
        for needed in ("path", "source"):
            if not cells[needed]:
                raise row.error(f"{needed} is empty")
        file = folder / cells["path"].replace("\\", "/")
        first = first_lines.setdefault(os.path.abspath(file), row.line)  # noqa: PTH100
        if first != row.line:
            raise row.error(f"{cells['path']} is a duplicate of line {first}")
        if is_marked(row, "doubt"):
            doubtful += 1
        else:
            rows.append((row, Entry(file, cells["source"], cells, row=row)))
    if not rows:
        raise InputError(f"{path}: no clips" + (f", apart from {doubtful} doubtful ones" if doubtful else ""))
    return rows, doubtful


def is_marked(row: Row, name: str) -> bool:
    """Whether a cell holds a yes or a remark, rather than a no or nothing."""
    try:
        return row.flag(name, False)
    except InputError:
        return True


def require_files(manifest_path: str | os.PathLike[str], entries: Iterable[Entry]) -> None:
    if missing := [str(entry.path) for entry in entries if not entry.path.is_file()]:
        raise InputError(f"{manifest_path}: no such file: {some_of(missing)}")


def some_of(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _is_positive(row: Row, target: Target) -> bool:
    if target.values:
        return bool(target.found_in(row.text(target.column)))
    try:
        return row.flag(target.column)
    except InputError as error:
        raise InputError(f"{error}; or name the positive values, as in {target.column}=VALUE") from None


def _check_target(manifest: Manifest) -> None:
    target = manifest.target
    if not manifest.clips:
        raise InputError(f"{manifest.path}: every cell of {target.column} is empty")
    cells = {clip.columns[target.column] for clip in manifest}
    if absent := target.values.difference(*map(target.found_in, cells)):
        raise InputError(
            f"{manifest.path}: no clip has {target.column}={','.join(sorted(absent))}; "
            f"its values are {some_of(sorted(cells))}"
        )
    if manifest.unlabelled and manifest.positives.all():
        raise InputError(
            f"{manifest.path}: {target.column} holds only positives and empty cells. "
            "An empty cell means unknown: fill in the negatives"
        )
