"""Gives a sensor its settings, and proves each step from the microphone to the receiver."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import tzinfo
from importlib.resources import files
from zoneinfo import ZoneInfo

from host_twin.binding import SETTINGS, Model
from host_twin.binding.sensor_port import MAX_LINE_BYTES
from host_twin.device.link import Link, Message, RefusedError
from host_twin.device.status import FAULTS, QUIET
from host_twin.device.transfer import push_model
from host_twin.errors import InputError, SettingError
from host_twin.replaying.settings_file import NO_MODEL, read_settings

Values = dict[str, str | float | None]

UNSET_ZONE = "UTC0"
POLL_S = 0.1
# Wi-Fi and MQTT show their last failure until they succeed, so let them try again before believing it.
PATIENCE_S = {"network": 12.0, "broker": 12.0, "microphone": 6.0, "station": 2.0}


def posix_zone(zone: tzinfo) -> str:
    """The zone's rule as the chip wants it, such as CET-1CEST,M3.5.0,M10.5.0/3."""
    if isinstance(zone, ZoneInfo):
        compiled = files("tzdata.zoneinfo").joinpath(zone.key)
        if not compiled.is_file():
            raise SettingError(f"unknown time zone {zone.key!r}: give --tz a name like Europe/Berlin")
        return compiled.read_bytes().split(b"\n")[-2].decode()  # a TZif file's last line
    offset = zone.utcoffset(None)
    east = round(offset.total_seconds() / 60) if offset else 0
    hours, minutes = divmod(abs(east), 60)
    name_sign, posix_sign = "-+" if east < 0 else "+-"  # POSIX counts westwards
    return f"<{name_sign}{hours:02}{minutes:02}>{posix_sign}{hours}:{minutes:02}"


def read_tuning(path: str) -> tuple[Values, Model | None]:
    """What makes a sensor decide as `replay --settings` does. What the file omits goes to its default."""
    saved = read_settings(path)
    if saved.preset not in (None, "default") or saved.model == NO_MODEL:
        raise SettingError(f"{path}: a sensor runs the default preset, with a model; remove that line")
    model = Model.load(saved.model) if saved.model else None
    return {name: saved.values.get(name) for name in SETTINGS}, model


def configure(link: Link, values: Mapping[str, str | float | None], model: Model | None = None) -> None:
    """Store all the values or none, then the model, and set the clock. None restores a default."""
    try:
        command = "set " + json.dumps(dict(values), ensure_ascii=False, separators=(",", ":"))
        if len(command.encode()) > MAX_LINE_BYTES:
            raise SettingError(f"the settings are over the limit of {MAX_LINE_BYTES} bytes in all")
        link.ask(command)
    except UnicodeEncodeError:
        raise SettingError("a setting is not valid UTF-8 text") from None
    except RefusedError as error:
        raise SettingError(f"{error}; nothing was changed") from error
    if model:
        push_model(link, model)
    link.ask(f"time {round(time.time() * 1000)}")


def _await(link: Link, field: str, done: Callable[[Message], bool], timeout_s: float) -> Message:
    began = last_hope = time.monotonic()
    while not done(status := link.status()):
        now, fault = time.monotonic(), FAULTS[field].get(status[field])
        if not fault or status[field] in QUIET:
            last_hope = now
        if now - began > timeout_s or now - last_hope > PATIENCE_S[field]:
            step, remedy = fault or (field, f"it is {status[field]}, but did not finish in {timeout_s:g} s")
            raise InputError(f"{step} failed: {remedy}. The settings are stored")
        time.sleep(POLL_S)
    return status


def prove(link: Link, timeout_s: float) -> Iterator[str]:
    """Yield a line for each step that works. The first that fails raises an `InputError` that names it."""
    settings, status = link.ask("settings")["settings"], link.status()
    station = settings["station"] if status["station"] != "off" else None
    if not status["self_test"]:
        raise InputError("self-test failed: this build's arithmetic differs from the twin's")
    if settings["wifi_ssid"] or station or settings["mqtt"]:
        if status["network"] == "off":
            raise InputError(f"network failed: {FAULTS['network']['off'][1]}. The settings are stored")
        _await(link, "network", lambda now: now["network"] == "up", timeout_s)
        yield "network: up"
    if station or settings["mqtt"]:
        link.ask("test")
    if station:
        _await(
            link, "station", lambda now: now["station"] == "ok" and not now["waiting"]["records"], timeout_s
        )
        yield f"station: {station} has the test event"
    if settings["mqtt"]:
        _await(link, "broker", lambda now: now["broker"] == "up" and not now["waiting"]["mqtt"], timeout_s)
        yield f"broker: {settings['mqtt']} has the test event"
    status = _await(link, "microphone", lambda now: now["microphone"] in ("ok", "clipping"), timeout_s)
    yield f"microphone: {status['microphone']}, at {status['level_db']:.0f} dBFS"
