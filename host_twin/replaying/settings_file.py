"""Detector settings as TOML: `name = value`, and optionally `preset` and `model`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from host_twin.binding import SETTINGS
from host_twin.binding.config import PRESETS
from host_twin.errors import InputError, SettingError

VERSION = 1
MAX_BYTES = 1 << 16
NO_MODEL = "none"


@dataclass(frozen=True)
class SettingsFile:
    values: dict[str, float]
    preset: str | None = None
    model: str | None = None  # a path, or NO_MODEL

    def to_toml(self) -> str:
        """`model` must be absolute, or relative to where the text is saved."""
        import json

        lines = [f"version = {VERSION}"]
        for name, text in (("preset", self.preset), ("model", self.model)):
            if text:
                lines.append(f"{name} = {json.dumps(text, ensure_ascii=False)}")
        for name, value in self.values.items():
            lines.append(f"{name} = {value:.9g}  # {SETTINGS[name].unit}".rstrip("# "))
        return "\n".join(lines) + "\n"


def read_settings(path: str | os.PathLike[str]) -> SettingsFile:
    """Raises `InputError` if the file cannot be read, and `SettingError` for what it says."""
    name = os.fspath(path)
    entries = _entries(name, _parse(name))
    version = entries.pop("version", VERSION)
    if version != VERSION:
        raise SettingError(f"{name}: it has version {version!r}, and this program reads version {VERSION}")
    preset, model = (str(entries.pop(key, "")).strip() for key in ("preset", "model"))
    if preset.lower() not in ("", *PRESETS):
        raise SettingError(f"{name}: there is no preset {preset!r}; choose {' or '.join(PRESETS)}")
    if model:
        model = NO_MODEL if model.lower() == NO_MODEL else str(Path(name).parent / model)
    values = {key: _number(name, key, value) for key, value in entries.items()}
    return SettingsFile(values, preset.lower() or None, model or None)


def _parse(name: str) -> dict[str, Any]:
    import tomllib

    try:
        with Path(name).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{name}: {str(error.strerror).lower()}") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{name}: over the limit of {MAX_BYTES} characters for settings")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingError(f'{name}: {error}. Write lines like threshold = 0.5 and preset = "v3"') from None


def _entries(name: str, document: dict[str, Any]) -> dict[str, Any]:
    """Keys in any case, with dashes or underscores. Headings such as [detector] only group them."""
    entries = {}
    for heading, content in document.items():
        for spelled, value in content.items() if isinstance(content, dict) else [(heading, content)]:
            key = spelled.strip().lower().replace("-", "_")
            if key in entries:
                raise SettingError(f"{name}: {key} is set twice")
            entries[key] = value
    return entries


def _number(name: str, key: str, value: object) -> float:
    if key not in SETTINGS:
        from difflib import get_close_matches

        hint = " or ".join(get_close_matches(key, SETTINGS, 2) or SETTINGS)
        raise SettingError(f"{name}: there is no setting {key!r}; did you mean {hint}?")
    try:
        number = float(str(value))
    except ValueError:
        raise SettingError(f"{name}: {key} is {value!r}; write a plain number, like 0.5") from None
    setting = SETTINGS[key]
    if not setting.minimum <= number <= setting.maximum:
        raise SettingError(
            f"{name}: {key} is {value}; it must be from {setting.minimum:g} to {setting.maximum:g}"
        )
    return number
