"""Dates as spreadsheets and meters write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time

_LAYOUTS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")


class DateReader:
    """Reads a column of dates, with or without times. `examples` may show which number is the day."""

    def __init__(self, examples: Iterable[str] = ()) -> None:
        self._layouts: tuple[str, ...] = _LAYOUTS
        for text in dict.fromkeys(examples):
            with suppress(ValueError):
                self.read(text)

    def read(self, text: str) -> datetime:
        """Raises `ValueError`, also for 01/02/2026 until another date has shown the order."""
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        parts = re.split(r"[-/., ]+|(?<=\d)T", text.strip(), maxsplit=3)
        dates = {}
        for layout in self._layouts:
            with suppress(ValueError):
                dates[layout] = datetime.strptime(" ".join(parts[:3]), layout)
        if re.match(r"\d+\.\d", text):  # nobody puts the month first with dots
            dates.pop("%m %d %Y", None)
        self._layouts = tuple(dates) or self._layouts
        (date,) = set(dates.values())
        return datetime.combine(date, time_of_day(parts[3])) if parts[3:] else date


def time_of_day(text: str) -> time:
    if found := re.fullmatch(r"(1[0-2]|0?[1-9])(:[\d:.]+)\s?([ap])m", text.lower()):
        text = f"{int(found[1]) % 12 + 12 * (found[3] == 'p')}{found[2]}"
    return time.fromisoformat("0" * (text.index(":") == 1) + text)
