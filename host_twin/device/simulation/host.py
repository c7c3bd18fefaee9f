"""A sensor with this computer as its board."""

import math
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from host_twin.binding import SETTINGS, Config
from host_twin.binding.core import VERSION
from host_twin.binding.sensor import Sensor
from host_twin.binding.sensor_port import Port
from host_twin.device.simulation.clock import HostClock
from host_twin.device.simulation.folder import Folder
from host_twin.device.simulation.http_link import HttpLink
from host_twin.device.simulation.mqtt_link import MqttLink
from host_twin.device.simulation.terminal import SPARE_LINES, Terminal
from host_twin.errors import InputError, SettingError

SPOOL_BYTES = 1 << 30
MAX_RETRY_MS = 2000
POLL_S = 0.05
POLLS_AT_ONCE = 16  # under the number after which the sensor may call a microphone stalled
WATCH_S = 0.25

TROUBLES = {
    ("station", "unreachable"): "The station does not answer; trying again.",
    ("station", "certificate"): "The station's certificate is not trusted; trying again.",
    ("station", "not_a_station"): "The station's address answers, but not as a station; trying again.",
    ("station", "busy"): "The station cannot take anything now; trying again.",
    ("broker", "unreachable"): "The MQTT broker does not answer; trying again.",
    ("storage", "failing"): "The state folder cannot be written, so events are being lost.",
    ("microphone", "dead"): "The input is silent. Is it muted, or may this program not use it?",
    ("microphone", "stuck"): "The input gives one constant value.",
    ("microphone", "stalled"): "No audio arrives from the input.",
    ("microphone", "wrapped"): "The input's samples overflow; turn it down.",
    ("microphone", "doubled"): "The input repeats every sample.",
    ("microphone", "clipping"): "The input is clipping; turn it down.",
}
REFUSALS = {
    ("station", "wrong_token"): "the station refuses the token in SIREN_TWIN_TOKEN",
    ("broker", "wrong_password"): "the MQTT broker refuses the user name or password",
}


class Host:
    """Owns the state folder, the links and the sensor. Use it in a `with`.

    `on_record` gets each `event` record as it happens, and `on_message` a sentence about any trouble
    with the parts of the status that are `watched`.
    """

    def __init__(
        self,
        state: Path,
        board: str,
        config: Config,
        serial: bool,
        on_record: Callable[[dict[str, Any]], None],
        on_message: Callable[[str], None],
    ) -> None:
        if config.preset != "default":
            raise SettingError(f"a sensor runs only the default preset, not {config.preset}")
        self._config, self._on_message = config, on_message
        self._woken = threading.Event()
        self._troubles: set[tuple[str, str]] = set()
        self._watched_at = 0.0
        self.watched = ["station", "broker"]
        self.clock = HostClock()
        with ExitStack() as stack:
            wake = self._woken.set
            self.folder = stack.enter_context(closing(Folder(state)))
            self.terminal = stack.enter_context(closing(Terminal(state / "serial", wake))) if serial else None
            port = Port(
                device_id=self.folder.device_id("host"),
                board=board,
                firmware=VERSION,
                model=config.model,
                spool_bytes=SPOOL_BYTES,
                max_retry_ms=MAX_RETRY_MS,
                spare_lines=SPARE_LINES,
                clock=self.clock,
                storage=self.folder,
                http=HttpLink(wake),
                mqtt=stack.enter_context(closing(MqttLink(wake))),
                random=lambda: int.from_bytes(os.urandom(4)),
                serial_write=self.terminal.write if self.terminal else lambda _: None,
                announce=on_record,
            )
            self.sensor = Sensor(port)
            self.folder.check()
            self._cleanup = stack.pop_all()
        if self.terminal:
            on_message(f"The serial port is {self.terminal.link}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def configure(self, settings: Mapping[str, object], gain_db: float = 0.0) -> None:
        """Store these settings, and those of the configuration that are not its model's defaults."""
        stored = self.sensor.settings
        station = str(settings.get("station", ""))
        known = stored["token"] and stored["station"] == station  # a token never goes to another station
        if station.startswith("http") and not settings.get("token") and not known:
            raise SettingError("put the sensor's token, from `station add-sensor`, in SIREN_TWIN_TOKEN")
        defaults = Config(model=self._config.model).settings
        values = {name: value for name, value in self._config.settings.items() if value != defaults[name]}
        if stored["mqtt"] and settings.get("mqtt", stored["mqtt"]) != stored["mqtt"]:
            settings = {"mqtt_user": None, "mqtt_password": None, **settings}  # nor a login to another broker
        if self.sensor.status["storage"] == "newer":
            raise InputError(f"{self.folder.path}: a later version of siren-twin wrote this folder")
        if calibration := self.folder.load("calibration"):
            values.setdefault("calibration_db", float(calibration))
        self.sensor.set({**values, **settings})
        if gain_db or calibration:
            self._allow_for(gain_db)

    def _allow_for(self, gain_db: float) -> None:
        """Levels are the file's, not its amplified samples'. The owner's calibration is kept aside."""
        calibration = self.sensor.settings["calibration_db"]
        self.folder.save("calibration", f"{calibration}".encode() if gain_db else b"")
        self.sensor.set({"calibration_db": calibration - gain_db})

    @property
    def config(self) -> Config:
        """The detector's, under the stored settings, unless a pushed model runs."""
        stored = self.sensor.settings
        return Config(model=self._config.model, settings={name: stored[name] for name in SETTINGS})

    def serve(self) -> None:
        """Take commands, and deliver what can be delivered without waiting."""
        self._woken.clear()
        if self.terminal:
            self.sensor.serial(self.terminal.typed())
            self.terminal.flush()
        if all(self.sensor.poll() for _ in range(POLLS_AT_ONCE)):
            self._woken.set()
        if time.monotonic() - self._watched_at > WATCH_S:
            self._watched_at = time.monotonic()
            self._watch()

    @property
    def has_news(self) -> bool:
        return self._woken.is_set()

    def wait(self, seconds: float = POLL_S) -> None:
        """Sleep until a link has news, or for that long."""
        self._woken.wait(min(seconds, POLL_S))

    def deliver(self, within_s: float = math.inf) -> bool:
        """Wait until the station and the broker have everything. False if time ran out."""
        deadline = time.monotonic() + within_s
        self.serve()
        while not self.sensor.progress.delivered and time.monotonic() < deadline:
            self.wait()
            self.serve()
        return self.sensor.progress.delivered

    def _watch(self) -> None:
        status = self.sensor.status
        states = {(part, status[part]) for part in self.watched}
        for part, state in states - self._troubles:
            if refusal := REFUSALS.get((part, state)):
                if not self.terminal:  # with a serial port, it can be put right while running
                    raise InputError(f"{refusal}. What was not delivered is kept in {self.folder.path}")
                self._on_message(f"Not delivering: {refusal}.")
            elif trouble := TROUBLES.get((part, state)):
                self._on_message(trouble)
        self._troubles = states
