"""The C detector, from Python. Importing this runs the C's self-test."""

from host_twin.binding.config import DEFAULT, SETTINGS, Config, Setting
from host_twin.binding.core import (
    ALIGN_FRAMES,
    EVIDENCE,
    FRAME_S,
    FRAME_SAMPLES,
    HOP_SAMPLES,
    LANE_WIDTHS,
    RATE_HZ,
    STAGES,
    VERDICT,
)
from host_twin.binding.detector import Analyser, Decider, Detector, highest_score
from host_twin.binding.event import Event, event_from_c
from host_twin.binding.model import Model, default_model

__all__ = [
    "ALIGN_FRAMES",
    "DEFAULT",
    "EVIDENCE",
    "FRAME_S",
    "FRAME_SAMPLES",
    "HOP_SAMPLES",
    "LANE_WIDTHS",
    "RATE_HZ",
    "SETTINGS",
    "STAGES",
    "VERDICT",
    "Analyser",
    "Config",
    "Decider",
    "Detector",
    "Event",
    "Model",
    "Setting",
    "default_model",
    "event_from_c",
    "highest_score",
]
