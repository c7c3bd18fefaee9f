"""Counts, rates and levels by local hour, date and period of the day."""

from host_twin.reporting.buckets import GROUPINGS, PERIODS, Bucket, Grouping, summarise
from host_twin.reporting.slots import SLOT_S, Slot, event_slots, recorded_slots

__all__ = [
    "GROUPINGS",
    "PERIODS",
    "SLOT_S",
    "Bucket",
    "Grouping",
    "Slot",
    "event_slots",
    "recorded_slots",
    "summarise",
]
