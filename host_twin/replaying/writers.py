"""Events as text, a line at a time.

writer = WRITERS["csv"](sys.stdout)
for event in events:
    writer.write(event)
"""

import csv
import json
import os
from collections.abc import Sequence
from typing import Any, TextIO

from host_twin.binding import RATE_HZ, Event
from host_twin.text import clock, printable, spreadsheet_safe

FIELDS = (
    *("file", "start_s", "end_s", "confirmed_s", "label", "score", "sweep_score", "active_s"),
    *("peak_margin_db", "laeq_db", "lamax_db", "clipped", "repeat", "time", "reason"),
)


def event_record(event: Event) -> dict[str, Any]:
    """The event's fields as JSON holds them."""
    record = {name: getattr(event, name) for name in FIELDS}
    record["time"] = event.time and event.time.isoformat(timespec="milliseconds")
    record["reason"] = event.reason or None
    return record


class Writer:
    """`several` says that the events come from more than one file. `extra` names columns to add."""

    def __init__(self, out: TextIO, *, several: bool = False, extra: Sequence[str] = ()) -> None:
        self._out, self._several, self._extra = out, several, extra
        self._begin()

    def _begin(self) -> None:
        pass

    def write(self, event: Event, offset_s: float = 0.0, **extra: object) -> None:
        """`offset_s` is where the event's file begins, for formats that lay all the files end to end."""
        raise NotImplementedError


class JsonLines(Writer):
    def write(self, event: Event, offset_s: float = 0.0, **extra: object) -> None:
        self._out.write(json.dumps(event_record(event) | extra) + "\n")


class Csv(Writer):
    def _begin(self) -> None:
        self._rows = csv.writer(self._out, lineterminator="\n")
        self._rows.writerow([*FIELDS, *self._extra])

    def write(self, event: Event, offset_s: float = 0.0, **extra: object) -> None:
        self._rows.writerow(map(_cell, [*event_record(event).values(), *map(extra.get, self._extra)]))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return spreadsheet_safe(value) if isinstance(value, str) else value


class Audacity(Writer):
    def write(self, event: Event, offset_s: float = 0.0, **extra: object) -> None:
        text = event.label + " (repeat)" * event.repeat
        if self._several:
            text += f" in {event.file}"
        self._out.write(f"{offset_s + event.start_s:.6f}\t{offset_s + event.end_s:.6f}\t{printable(text)}\n")


class Raven(Writer):
    def _begin(self) -> None:
        self._selections = 0
        self._out.write(
            "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
            "Annotation\tScore\tRepeat\tBegin File\tBegin Path\tFile Offset (s)\n"
        )

    def write(self, event: Event, offset_s: float = 0.0, **extra: object) -> None:
        self._selections += 1
        path = printable(event.file or "")
        cells = (
            *(self._selections, "Spectrogram 1", 1),
            *(f"{offset_s + event.start_s:.6f}", f"{offset_s + event.end_s:.6f}", 0, RATE_HZ // 2),
            *(event.label, f"{event.score:.4f}", event.repeat),
            *(os.path.basename(path), path, f"{event.start_s:.6f}"),  # noqa: PTH119
        )
        self._out.write("\t".join(str(_cell(cell)) for cell in cells) + "\n")


class Table(Writer):
    """For people. Its columns have fixed widths, so that each row can be shown as soon as it is known."""

    _ROW = "{:>10}  {:>8}  {:<8}  {:>5}  {:>8}  {:>6}  {:>6}  {}"
    _TIME = "{:<27}"

    def _begin(self) -> None:
        self._timed: bool | None = None

    def write(self, event: Event, offset_s: float = 0.0, **extra: object) -> None:
        if self._timed != (event.time is not None):
            self._timed = event.time is not None
            last = [*self._extra, *["file"] * self._several, "notes"]
            self._line("time", "start", "length", "label", "score", "margin", "LAeq", "LAmax", last=last)
        notes = [*["repeat"] * event.repeat, *["clipped"] * event.clipped, *filter(None, [event.reason])]
        self._line(
            event.time.isoformat(" ", "seconds") if event.time else "",
            clock(event.start_s),
            f"{event.end_s - event.start_s:.1f} s",
            event.label,
            f"{event.score:.2f}",
            f"{event.peak_margin_db:+.0f} dB",
            f"{event.laeq_db:.1f}",
            f"{event.lamax_db:.1f}",
            last=[*map(str, extra.values()), *[event.file or ""] * self._several, ", ".join(notes)],
        )

    def _line(self, time: str, *cells: str, last: Sequence[str]) -> None:
        line = self._TIME.format(time) * bool(self._timed) + self._ROW.format(*cells, "  ".join(last))
        self._out.write(printable(line).rstrip() + "\n")


WRITERS: dict[str, type[Writer]] = {
    "table": Table,
    "jsonl": JsonLines,
    "csv": Csv,
    "audacity": Audacity,
    "raven": Raven,
}
