"""Count sirens in recordings with the C that runs on the chip.

events = host_twin.replay("day.wav")

detector = host_twin.Detector()
events = detector.push(samples) + detector.flush()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from host_twin.binding import Config, Detector, Event
    from host_twin.errors import InputError, RecordingWarning, SettingError
    from host_twin.replaying import replay

__all__ = ["Config", "Detector", "Event", "InputError", "RecordingWarning", "SettingError", "replay"]

# Imported on first use, so that `--help` does not wait for NumPy.
_HOMES = {
    "Config": "binding",
    "Detector": "binding",
    "Event": "binding",
    "InputError": "errors",
    "RecordingWarning": "errors",
    "SettingError": "errors",
    "replay": "replaying",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
