"""Settings, read from the C's table, and a checked configuration."""

import enum
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from host_twin.binding._core import ffi, lib
from host_twin.binding.core import text
from host_twin.binding.model import Model, default_model
from host_twin.errors import SettingError


class Default(enum.Enum):
    MODEL = enum.auto()


DEFAULT = Default.MODEL
ModelChoice = Model | str | os.PathLike[str] | Default | None
PRESETS = {"default": lib.SD_PRESET_DEFAULT, "v3": lib.SD_PRESET_V3}


@dataclass(frozen=True)
class Setting:
    name: str
    unit: str
    meaning: str
    minimum: float
    maximum: float
    default: float


def _as_typed(value: float) -> float:
    """The shortest decimal that gives this float32: 0.35, not 0.3499999940395355."""
    return float(str(np.float32(value)))


SETTINGS = {
    text(row.name): Setting(
        text(row.name),
        text(row.unit),
        text(row.meaning),
        *map(_as_typed, (row.minimum, row.maximum, row.initial)),
    )
    for row in lib.sd_setting_table
}


def _apply(values: Any, name: str, value: float) -> None:
    if name not in SETTINGS:
        raise SettingError(f"unknown setting {name!r}; the settings are {', '.join(SETTINGS)}")
    setting = SETTINGS[name]
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool) and abs(value) < 1e30
    if not is_number or lib.sd_setting_set(values, lib.sd_setting_find(name.encode()), value) != lib.SD_OK:
        raise SettingError(
            f"{name} must be a number from {setting.minimum:g} to {setting.maximum:g} ({setting.unit}), "
            f"not {value!r}"
        )


def _resolve(model: ModelChoice, preset: str) -> Model | None:
    if model is DEFAULT:
        return None if preset == "v3" else default_model()
    if model is not None and preset == "v3":
        raise SettingError("the v3 preset decides on the sweep score, and takes no model")
    return model if model is None or isinstance(model, Model) else Model.load(model)


class Config:
    """A preset, a model and settings. It never changes, so threads and detectors can share it.

    `model=None` decides on the sweep score. Settings not given take the model's values, or the table's.

    >>> Config("v3", settings={"loud_margin_db": 9}).settings["loud_margin_db"]
    9.0
    """

    def __init__(
        self,
        preset: str = "default",
        model: ModelChoice = DEFAULT,
        settings: Mapping[str, float] | None = None,
    ) -> None:
        if preset not in PRESETS:
            raise SettingError(f"unknown preset {preset!r}; the presets are {', '.join(PRESETS)}")
        self.preset = preset
        self.model = _resolve(model, preset)
        self.label = self.model.label if self.model else "siren"
        c_model = self.model.c if self.model else ffi.NULL
        values = ffi.new("sd_settings *")
        lib.sd_settings_default(values, PRESETS[preset], c_model)
        for name, value in (settings or {}).items():
            _apply(values, name, value)
        self.c = ffi.new("sd_config *")
        lib.sd_configure(self.c, values, PRESETS[preset], c_model)
        self.context_frames: int = self.c.context_frames

    @property
    def settings(self) -> dict[str, float]:
        """Every setting's value."""
        return {name: _as_typed(getattr(self.c.settings, name)) for name in SETTINGS}

    def __reduce__(self) -> tuple[type[Self], tuple[str, Model | None, dict[str, float]]]:
        return type(self), (self.preset, self.model, self.settings)
