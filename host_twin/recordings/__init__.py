"""Turns what recorders wrote into the detector's input: 16 kHz mono int16, with a clock time."""

from host_twin.recordings.clock import parse_time, parse_zone
from host_twin.recordings.folders import find_recordings
from host_twin.recordings.recording import Recording, open_recording, read, read_span, read_spans
from host_twin.recordings.source import SAMPLE_RATE

__all__ = [
    "SAMPLE_RATE",
    "Recording",
    "find_recordings",
    "open_recording",
    "parse_time",
    "parse_zone",
    "read",
    "read_span",
    "read_spans",
]
