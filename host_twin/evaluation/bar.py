"""The bar that a detector must pass, fixed in a file before the run."""

import hashlib
import math
import tomllib
from dataclasses import dataclass
from pathlib import Path

from host_twin.errors import InputError
from host_twin.evaluation.manifest import is_marked
from host_twin.evaluation.timed import words_of
from host_twin.recordings.tables import Row

VERSION = 1
_MAXIMA = {"precision": 1, "recall": 1, "false_alarms_per_hour": math.inf, "shortest_s": math.inf}


@dataclass(frozen=True)
class Bar:
    """The least precision and recall, and the most false alarms. A least value of 0 asks for nothing.

    Labels that are marked with a word of `set_aside`, and positives under `shortest_s`, are only counted.
    `file` and `sha256` show which registered bar this is.
    """

    precision: float = 0.9
    recall: float = 0.9
    false_alarms_per_hour: float | None = None
    set_aside: tuple[str, ...] = ()
    shortest_s: float = 0.0
    file: str | None = None
    sha256: str | None = None

    def sets_aside(self, row: Row | None, label: str, positive: bool, seconds: float) -> bool:
        """A word marks a row by a yes or a remark in the column of that name, or by being in its label."""
        if positive and seconds < self.shortest_s:
            return True
        return any(word in words_of(label) or (row and is_marked(row, word)) for word in self.set_aside)


def read_bar(path: Path) -> Bar:
    """Read a TOML file with any of `Bar`'s first five fields."""
    data = path.read_bytes()
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not a UTF-8 TOML file: {error}") from None
    if (version := table.pop("version", VERSION)) != VERSION:
        raise InputError(
            f"{path}: version {version!r} is not known here; this program reads version {VERSION}"
        )
    words = table.pop("set_aside", [])
    words = [words] if isinstance(words, str) else words
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InputError(f'{path}: set_aside must be a list of words, such as ["distant"]')
    for key, value in table.items():
        if key not in _MAXIMA:
            raise InputError(f"{path}: unknown key {key}; a bar has {', '.join(_MAXIMA)} and set_aside")
        if type(value) not in (int, float) or not (0 <= value <= _MAXIMA[key] and math.isfinite(value)):
            kind = "a fraction from 0 to 1" if _MAXIMA[key] == 1 else "a number, 0 or more"
            raise InputError(f"{path}: {key} is {value!r}, and must be {kind}")
    set_aside = tuple(word.strip().casefold() for word in words)
    return Bar(**table, set_aside=set_aside, file=str(path), sha256=hashlib.sha256(data).hexdigest())
