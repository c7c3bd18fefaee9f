"""Adds a head's scores to a manifest, where they can teach another model."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from host_twin.evaluation.manifest import read_rows
from host_twin.files import replacing
from host_twin.recordings.tables import Row, read_table
from host_twin.tagging.examples import score_column
from host_twin.tagging.tagger import Tags
from host_twin.text import spreadsheet_safe


class ScoredManifest:
    """Every row is kept, even a doubtful one. A clip that could not be read gets empty cells."""

    def __init__(self, path: Path) -> None:
        read_rows(path, ())  # for its checks
        self._rows = list(read_table(path, ["path", "source"]))
        self.files = [path.parent / row.text("path").replace("\\", "/") for row in self._rows]

    def write(self, out: Path, tags: Sequence[Tags], classes: Iterable[str]) -> None:
        """`tags` has an item for each of `files`. Columns that `classes` already have are replaced."""
        added = {score_column(name): name for name in classes}
        kept = [name for name in self._rows[0].columns if name not in added]
        with replacing(out) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow([*kept, *added])
            for row, clip, found in zip(self._rows, self.files, tags, strict=True):
                scores = [found.scores.get(name) for name in added.values()]
                table.writerow([*_cells(row, kept, clip, out.parent), *scores])


def _cells(row: Row, columns: Sequence[str], clip: Path, folder: Path) -> Iterator[str]:
    for name in columns:
        text = row.text(name)
        if name == "path" and not Path(text).is_absolute():
            text = Path(os.path.relpath(clip.parent.resolve(), folder.resolve()), clip.name).as_posix()
        negative_number = text[:1] == "-" and text[1:].replace(".", "", 1).isdigit()
        yield text if negative_number else spreadsheet_safe(text)
