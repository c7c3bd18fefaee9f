"""What the detector reports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from host_twin.binding.config import Config
from host_twin.binding.core import RATE_HZ

SWEEP_ONE = 1024
SWEEP_PATHS = ("wail", "yelp", "two-tone")
SWEEP_TESTS = ("sweep_min_tonal", "sweep_min_span_oct", "sweep_min_rate_oct_s", "sweep_min_periodicity")


@dataclass(frozen=True, kw_only=True)
class Event:
    """A siren, or with the label `other`, something only loud. Seconds count from the first sample."""

    file: str | None = None
    start_s: float
    end_s: float
    confirmed_s: float
    label: str
    score: float
    sweep_score: float
    active_s: float
    peak_margin_db: float
    laeq_db: float
    lamax_db: float
    clipped: bool
    repeat: bool
    time: datetime | None = None
    reason: str | None = None


def _reason(event: Any, config: Config) -> str:
    """Which test a loud candidate failed, and by how much."""
    settings = config.c.settings
    if event.score >= settings.threshold:
        return f"score {event.score:.2f} was too brief, or belongs to a neighbouring {config.label}"
    shortfall = f"score {event.score:.2f} is {settings.threshold - event.score:.2f} under the threshold"
    if config.model:
        return shortfall
    test = SWEEP_TESTS[event.sweep.test]
    needed = getattr(settings, test)
    reached = 2 * event.sweep.score / SWEEP_ONE * needed
    return f"{shortfall}: as a {SWEEP_PATHS[event.sweep.path]}, {reached:.2f} against {test} {needed:.2f}"


def event_from_c(event: Any, config: Config) -> Event:
    """Convert an `sd_event`."""
    return Event(
        start_s=event.start_sample / RATE_HZ,
        end_s=event.end_sample / RATE_HZ,
        confirmed_s=event.confirmed_sample / RATE_HZ,
        label=config.label if event.siren else "other",
        score=event.score,
        sweep_score=event.sweep.score / SWEEP_ONE,
        active_s=event.active_samples / RATE_HZ,
        peak_margin_db=event.peak_margin_db,
        laeq_db=event.laeq_db,
        lamax_db=event.lamax_db,
        clipped=event.clipped,
        repeat=event.repeat,
        reason=None if event.siren else _reason(event, config),
    )
