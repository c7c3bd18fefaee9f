"""Tables as people and spreadsheets save them: manifests, label files and logs.

    for row in read_table("manifest.csv", ["path", "is_siren"]):
        print(row.text("path"), row.flag("is_siren"), row.number("start_s", 0.0))

Column names match whatever their case, spaces and punctuation: `Begin Time (s)` is `begin_time_s`.
"""

import csv
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from host_twin.errors import InputError
from host_twin.text import spreadsheet_safe

MAX_TITLE_LINES = 100
MAX_LINE_CHARACTERS = 1 << 20

_SEPARATORS = "\t;,|"
_END = "\uffff"  # not a character, so in no text
_NUMBER = r'"?[-+−]?\.?\d[\d.,eE+-]*"?'
_NUMERIC_ROWS = {
    **{mark: re.compile(rf" *{_NUMBER} *[{mark}]") for mark in "\t;|"},
    " ": re.compile(rf" *{_NUMBER}(?<!,) +{_NUMBER}(?:\s|$)"),
    ",": re.compile(r' *"?[-+−]?\.?\d[\d.eE+-]*"? *(?:,|\s*$)'),
}
_BLANKS = ("", "NA", "N/A", "n/a", "#N/A")
_FLAGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "wahr", "ja", "vrai", "oui"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "falsch", "nein", "faux", "non"), False),
}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '’\xa0\u202f])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")

Default = TypeVar("Default")


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """A column's name in lower case, with one underscore between its words."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


@dataclass(frozen=True)
class _Layout:
    path: str
    separator: str
    columns: dict[str, int]
    first_line: int  # lines before it are titles and the header
    header: list[str]


@dataclass(slots=True)
class Row:
    """One row, which is not blank. `line` counts from 1, as in an editor."""

    line: int
    cells: list[str]
    _layout: _Layout

    @property
    def columns(self) -> list[str]:
        """The table's columns, each as its `column_key`."""
        return list(self._layout.columns)

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self._layout.columns

    def error(self, cause: str) -> InputError:
        """An error to raise, which names the file and this line."""
        return InputError(f"{self._layout.path}, line {self.line}: {cause}")

    def text(self, column: str) -> str:
        """The cell without surrounding space; empty if the row or the table lacks it."""
        index = self._layout.columns.get(column_key(column), len(self.cells))
        cell = self.cells[index].strip() if index < len(self.cells) else ""
        return cell[1:] if cell[:1] == "'" and spreadsheet_safe(cell[1:]) == cell else cell

    def number(self, column: str, default: Default | type[InputError] = InputError) -> float | Default:
        """A finite number, with a decimal point or comma. An empty cell gives `default`, or an error."""
        text = self.text(column)
        if text in _BLANKS and default is not InputError:
            return default  # type: ignore[return-value]
        try:
            value = float(text)
        except ValueError:
            value = self._spelled_number(column, text)
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}, not a finite number")
        return value

    def _spelled_number(self, column: str, text: str) -> float:
        plain = text.replace("−", "-")
        if grouped := _GROUPED.fullmatch(plain):
            if grouped[1] not in ",." or grouped[2] or plain.count(grouped[1]) > 1:
                plain = plain.replace(grouped[1], "")
            elif grouped[1] == self._layout.separator:
                raise self.error(f"{column} is {text!r}, where the comma may mark thousands or decimals")
        try:
            return float(plain.replace(",", "."))
        except ValueError:
            raise self.error(
                f"{column} is {text!r}, not a number" if text else f"{column} is empty"
            ) from None

    def flag(self, column: str, default: Default | type[InputError] = InputError) -> bool | Default:
        """Yes or no, however it is spelled. An empty cell gives `default`, or an error."""
        text = self.text(column)
        if text in _BLANKS and default is not InputError:
            return default  # type: ignore[return-value]
        value = as_flag(text)
        if value is None:
            raise self.error(f"{column} is {repr(text) if text else 'empty'}: write 1 or 0, or yes or no")
        return value


def as_flag(text: str) -> bool | None:
    """None for what is neither a yes nor a no."""
    return _FLAGS.get(re.sub(r"([.,]0*)?(e\+00)?$", "", text.casefold()))


def read_table(
    path: str | os.PathLike[str],
    required: Sequence[str],
    *,
    aliases: Mapping[str, str] | None = None,
    headerless: Sequence[str] | None = None,
) -> Iterator[Row]:
    """Stream the rows of a UTF-8 table. Raises `InputError`, naming the file and the line.

    The header is the first line that has every `required` column, under any usual separator.
    `aliases` maps other names that a header may use to ours. If there is no such header, `headerless`
    names the columns in order, and the table starts at the first line that begins with a number.
    """
    name = os.fspath(path)
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            lines = map(partial(_checked, name), iter(partial(file.readline, MAX_LINE_CHARACTERS), ""))
            head = list(islice(lines, MAX_TITLE_LINES))
            layout = _find_layout(name, head, required, aliases or {}, headerless)
            yield from _rows(chain(head[layout.first_line :], lines), layout)
    except UnicodeDecodeError:
        raise InputError(f'{name}: not UTF-8 text; save it as "CSV UTF-8"') from None
    except OSError as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else str(error.strerror).lower()
        raise InputError(f"{name}: {cause}") from None


def _checked(name: str, line: str) -> str:
    if len(line) == MAX_LINE_CHARACTERS:
        raise InputError(f"{name}: a line is over the limit of {MAX_LINE_CHARACTERS} characters")
    return line


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.strip("\r\n ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _find_header(
    name: str, head: list[str], required: Sequence[str], aliases: Mapping[str, str]
) -> _Layout | list[str]:
    """The layout, or else the names in the line that came nearest to being the header."""
    renamed = {column_key(other): column_key(ours) for other, ours in aliases.items()}
    nearest: list[str] = []
    best = (0, False)
    for index, line in enumerate(head):
        present = [mark for mark in _SEPARATORS if mark in line]
        for separator in present or ", ":
            cells = _split(line, separator)
            keys = [column_key(cell) for cell in cells]
            keys = [key if renamed.get(key) in keys else renamed.get(key, key) for key in keys]
            found = sum(column_key(column) in keys for column in required)
            if found == len(required) and any(keys):
                return _Layout(name, separator, _columns(name, index + 1, keys, required), index + 1, cells)
            likeness = (found, bool(present) and len(keys) > 1)
            if likeness > best or not nearest:
                best, nearest = likeness, keys
    return nearest


def _find_numbers(name: str, head: list[str], names: Sequence[str]) -> _Layout | None:
    columns = {column_key(column): at for at, column in enumerate(names)}
    for index, line in enumerate(head):
        for separator, row in _NUMERIC_ROWS.items():
            if row.match(line):
                return _Layout(name, separator, columns, index, [])
    return None


def _find_layout(
    name: str,
    head: list[str],
    required: Sequence[str],
    aliases: Mapping[str, str],
    headerless: Sequence[str] | None,
) -> _Layout:
    if not any(line.strip() for line in head):
        if headerless:
            return _Layout(name, ",", {}, 0, [])
        raise InputError(f"{name}: the file is empty")
    found = _find_header(name, head, required, aliases)
    if isinstance(found, _Layout):
        return found
    if headerless and (layout := _find_numbers(name, head, headerless)):
        return layout
    missing = ", ".join(column for column in required if column_key(column) not in found)
    raise InputError(f"{name}: no column named {missing}; its columns are {', '.join(found)[:200]}")


def _columns(name: str, line: int, keys: list[str], required: Sequence[str]) -> dict[str, int]:
    for column in required:
        if keys.count(column_key(column)) > 1:
            raise InputError(f"{name}, line {line}: two columns are named {column}")
    columns: dict[str, int] = {}
    for at, key in enumerate(keys):
        if key:
            columns.setdefault(key, at)
    return columns


def _rows(lines: Iterator[str], layout: _Layout) -> Iterator[Row]:
    # An unclosed quote swallows the rest of the file, and with it this last line.
    reader = csv.reader(chain(lines, ["\n", _END]), delimiter=layout.separator, skipinitialspace=True)
    header, width = layout.header, len(layout.header)
    line = layout.first_line + 1
    try:
        for cells in reader:
            row, line = Row(line, cells, layout), layout.first_line + reader.line_num + 1
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise row.error("a quote is never closed")
            elif width and "".join(cells[width:]).strip():
                raise row.error(
                    f"{len(cells)} cells under {width} columns; quote any that holds {layout.separator!r}"
                )
            elif "".join(cells).strip() and not _repeats(cells, header):
                yield row
    except csv.Error as error:
        raise InputError(f"{layout.path}, line {line}: {error}") from None


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Whether this is the header again, as when files are joined."""
    return len(header) > 1 and cells[1:] == header[1:] and column_key(cells[0]) == column_key(header[0])
