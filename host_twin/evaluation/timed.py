"""Timed labels, as Audacity, Raven and the DCASE challenges save them, or as a table with a header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from host_twin.errors import InputError
from host_twin.evaluation.manifest import Target
from host_twin.recordings.tables import Row, read_table

_ALIASES = {
    **dict.fromkeys(("Begin Time (s)", "onset", "onset_s", "start", "start_time", "begin"), "start_s"),
    **dict.fromkeys(("End Time (s)", "offset", "offset_s", "end", "end_time", "stop"), "end_s"),
}
_FILE_COLUMNS = ("file", "filename", "path", "begin_file")
_LABEL_COLUMNS = ("label", "event_label", "annotation", "class", "species", "sound", "type", "text")
_RAVEN_OFFSET = "File Offset (s)"
_NEVER_LABELS = re.compile(r"source|selection|view|channel|begin_.*|end_.*|.*_(s|hz|db|db_fs|u|bits)")


@dataclass(frozen=True)
class Label:
    """`where` names the file and the line, for messages."""

    start_s: float
    end_s: float
    text: str
    positive: bool
    where: str


class LabelSet(NamedTuple):
    source: str  # empty unless the table has that column
    labels: list[Label]


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def timed_rows(path: Path, *, needs_header: bool = False) -> Iterator[Row]:
    headerless = None if needs_header else ["start_s", "end_s", "label"]
    return read_table(path, ["start_s", "end_s"], aliases=_ALIASES, headerless=headerless)


def read_labels(path: Path, wanted: Target | str) -> dict[str, LabelSet]:
    """The labels of each recording that the file names, or under "" if it names none.

    A label is positive if it is one of a target's values, or if it holds the word `wanted`, unnegated. If
    no label has any text, all are positive.
    """
    rows = [row for row in timed_rows(path) if row.text("start_s") != "\\"]  # Audacity's frequency ranges
    if not rows:
        return {"": LabelSet("", [])}
    _check_title(path, rows[0].line)
    file_column = next((name for name in _FILE_COLUMNS if name in rows[0]), "")
    label_column = _label_column(rows[0], wanted)
    named = any(row.text(label_column) for row in rows)
    by_file: dict[str, list[Row]] = {}
    for row in rows:
        if file_column and not row.text(file_column):
            raise row.error(f"{file_column} is empty")
        by_file.setdefault(row.text(file_column), []).append(row)
    if len(by_file) > 1 and file_column == "begin_file" and _RAVEN_OFFSET not in rows[0]:
        raise InputError(f"{path}: a Raven table over several files needs the column {_RAVEN_OFFSET}")
    return {
        file: LabelSet(
            of_file[0].text("source"), [*_labels(path, of_file, label_column, wanted if named else None)]
        )
        for file, of_file in by_file.items()
    }


def _check_title(path: Path, first_line: int) -> None:
    """Without a header, a first label whose start is unreadable would pass for a title."""
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(islice(file, first_line - 1), 1):
            if found := re.match(r"([^\t]*)\t\d+[.,]\d+\t", line):
                raise InputError(f"{path}, line {number}: the start is {found[1]!r}, not a number")


def _labels(path: Path, rows: list[Row], column: str, wanted: Target | str | None) -> Iterator[Label]:
    seen: dict[tuple[float, float, str], Row] = {}
    for row in rows:
        text = row.text(column)
        if not (text or row.text("start_s") or row.text("end_s")):
            continue  # a recording without events
        if wanted and not text:
            raise row.error("this label has no text, although others have: name it")
        if "\n" in text:
            raise row.error("this label runs over several lines; is a quotation mark left open?")
        start_s, end_s = _times(row)
        first = seen.setdefault((start_s, end_s, text), row)
        if first is row:
            positive = wanted is None or is_positive(text, wanted)
            yield Label(start_s, end_s, text, positive, f"{path}, line {row.line}")
        elif not row.text("selection") or row.text("selection") != first.text("selection"):
            raise row.error(f"this label is a duplicate of line {first.line}")  # Raven repeats it per view


def _label_column(row: Row, wanted: Target | str) -> str:
    if isinstance(wanted, Target) and wanted.column in row:
        return wanted.column
    if isinstance(wanted, Target) and wanted.column != "label":
        raise row.error(f"no column named {wanted.column}; the columns are {', '.join(row.columns)}")
    if usual := [name for name in _LABEL_COLUMNS if name in row]:
        return usual[0]
    others = [name for name in row.columns if not (_NEVER_LABELS.fullmatch(name) or name in _FILE_COLUMNS)]
    if len(others) > 1:
        raise row.error(f"any of {', '.join(others)} may hold the labels: choose with --target COLUMN=VALUE")
    return others[0] if others else ""


def _times(row: Row) -> tuple[float, float]:
    start_s, end_s = row.number("start_s"), row.number("end_s")
    if not 0 <= start_s <= end_s:
        raise row.error(f"a label cannot run from {start_s:g} s to {end_s:g} s")
    if "begin_file" not in row or _RAVEN_OFFSET not in row:
        return start_s, end_s
    offset_s = row.number(_RAVEN_OFFSET)  # Raven's own times count through all of a table's files
    return offset_s, offset_s + end_s - start_s


def is_positive(text: str, wanted: Target | str) -> bool:
    if isinstance(wanted, Target):
        return bool(wanted.found_in(f"{text};{text.partition(':')[0]}"))
    phrase = " ".join(words_of(wanted))
    return bool(re.search(rf"(?<!\bno )(?<!\bno[tn] )(?<!\bnot a )\b{phrase}s?\b", " ".join(words_of(text))))
