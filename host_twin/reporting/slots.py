"""Events and recorded time as sums over quarter hours of UTC.

Every time zone is a whole number of quarter hours from UTC, so stored slots serve a report in any zone.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

SLOT_S = 900


class Slot(NamedTuple):
    """Slots with one number merge by adding each field, except `lamax_db`, which takes the maximum."""

    number: int  # Unix time // SLOT_S
    sirens: int = 0
    repeats: int = 0
    recorded_s: float = 0.0
    siren_s: float = 0.0
    exposure: float = 0.0  # the sum over sirens of seconds × 10^(LAeq / 10)
    lamax_db: float | None = None

    def merged(self, other: "Slot") -> "Slot":
        levels = [level for level in (self.lamax_db, other.lamax_db) if level is not None]
        return Slot(
            self.number,
            self.sirens + other.sirens,
            self.repeats + other.repeats,
            self.recorded_s + other.recorded_s,
            self.siren_s + other.siren_s,
            self.exposure + other.exposure,
            max(levels, default=None),
        )


def event_slots(
    unix_s: float, seconds: float, *, repeat: bool, laeq_db: float, lamax_db: float
) -> Iterator[Slot]:
    """A siren counts where it starts; its seconds and level go where they were heard, a repeat's too."""
    counted = 1
    for number, inside_s in _overlaps(unix_s, unix_s + seconds):
        sirens, repeats = (0, counted) if repeat else (counted, 0)
        yield Slot(number, sirens, repeats, 0.0, inside_s, inside_s * 10 ** (laeq_db / 10), lamax_db)
        counted = 0


def recorded_slots(start_unix_s: float, end_unix_s: float) -> Iterator[Slot]:
    """A stretch in which the detector was listening. One recorder's stretches must not overlap."""
    return (Slot(number, recorded_s=inside_s) for number, inside_s in _overlaps(start_unix_s, end_unix_s))


def _overlaps(start_s: float, end_s: float) -> Iterator[tuple[int, float]]:
    first = math.floor(start_s / SLOT_S)
    for number in range(first, max(first + 1, math.ceil(end_s / SLOT_S))):
        yield number, min(end_s, (number + 1) * SLOT_S) - max(start_s, number * SLOT_S)
