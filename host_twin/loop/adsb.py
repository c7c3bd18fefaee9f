"""An ADS-B receiver's two outputs, live or from a log: readsb's aircraft.json, and the SBS port."""

import json
import math
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from functools import partial
from http.client import HTTPException
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen

from host_twin.errors import InputError, SettingError
from host_twin.loop.airspace import STALE_S, Airspace, Sighting, Site, is_place
from host_twin.loop.truth import Feed, Truth
from host_twin.recordings.formats import without_password

FOOT_M = 0.3048
SBS_PORT = 30003
SBS_FIELDS = 22
LONGEST_SBS_LINE = 1024
LONGEST_SNAPSHOT = 16 << 20
POLL_S = 1.0
TIMEOUT_S = 5.0
RECONNECT_AFTER_S = 120.0  # of silence, which is all that shows of a pulled cable

_ADDRESS = re.compile(r"~?[0-9a-fA-F]{6}")
_SBS_WITHOUT_NEWS = ("", "SEL", "ID", "AIR", "STA", "CLK")
_SNAPSHOT_START = re.compile(r'\{(?!\s*"hex")')
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


def _number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def _position(latitude: Any, longitude: Any) -> tuple[float, float]:
    if not is_place(*(position := (float(latitude), float(longitude)))):
        raise ValueError(position)
    return position


def _sbs_sighting(fields: list[str]) -> Sighting:
    if len(fields) < SBS_FIELDS or fields[0] != "MSG" or not _ADDRESS.fullmatch(fields[4]):
        raise ValueError(fields)
    return Sighting(
        fields[4].upper(),
        _position(fields[14], fields[15]) if fields[14] or fields[15] else None,
        _number(fields[11].removesuffix("H")) * FOOT_M if fields[11] else None,
        {"2": True, "3": fields[21] in ("-1", "1")}.get(fields[1], {"-1": True, "0": False}.get(fields[21])),
    )


def take_sbs(airspace: Airspace, line: str, arrival: float) -> None:
    fields = line.strip().split(",")
    if fields[0] in _SBS_WITHOUT_NEWS and (fields[0] or len(fields) == 1):
        return
    try:
        airspace.see(arrival, _sbs_sighting(fields))
    except ValueError:
        airspace.truth.malformed += 1


def _json_sighting(entry: dict[str, Any]) -> Sighting:
    placed = entry if "lat" in entry else entry.get("lastPosition")
    pressure = entry.get("alt_baro", entry.get("altitude"))
    feet = None if pressure == "ground" else entry.get("alt_geom", pressure)
    return Sighting(
        entry["hex"].upper(),
        _position(placed["lat"], placed["lon"]) if placed else None,
        None if feet is None else _number(feet) * FOOT_M,
        None if pressure is None and feet is None else pressure == "ground",
        _number(entry.get("seen", 0)),
        _number(placed.get("seen_pos", 0)) if placed else 0,
    )


class Snapshots:
    """Successive states of aircraft.json.

    readsb goes on writing the file without an antenna, and leaves it behind when it dies. So a snapshot
    counts only if its clock has moved, and the receiver has had a message.
    """

    def __init__(self, airspace: Airspace) -> None:
        self._airspace = airspace
        self._now: float | None = None
        self._messages: float | None = None

    def take(self, text: str | bytes, arrival: float | None = None) -> None:
        """Without `arrival`, the receiver's clock gives the time."""
        try:
            snapshot = json.loads(text)
            now, messages = _number(snapshot["now"]), _number(snapshot.get("messages", 0))
            sightings = list(self._sightings(snapshot["aircraft"]))
        except _MALFORMED:
            self._airspace.truth.malformed += 1
            return
        is_new = now != self._now and (self._now is not None or arrival is None)
        receives = self._messages not in (None, messages) or any(it.age_s <= STALE_S for it in sightings)
        self._now, self._messages = now, messages
        if is_new and receives:
            self._airspace.see(arrival or now, *sightings)

    def _sightings(self, entries: list[Any]) -> Iterator[Sighting]:
        if not isinstance(entries, list):
            raise TypeError(entries)
        for entry in entries:
            try:
                yield _json_sighting(entry)
            except _MALFORMED:
                self._airspace.truth.malformed += 1
                yield Sighting("unreadable")  # it may be overhead


def read_log(path: Path, site: Site, zone: tzinfo | None) -> Truth:
    """SBS lines, or snapshots one after another. `zone` is that of the times in SBS lines."""
    airspace = Airspace(site)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = iter(partial(file.readline, LONGEST_SNAPSHOT), "")
        head = list(islice(lines, 20))
        if any('"now"' in line or '"aircraft"' in line for line in head):
            snapshots = Snapshots(airspace)
            for text in _documents(chain(head, lines)):
                snapshots.take(text)
        else:
            for line in chain(head, lines):
                _take_logged_sbs(airspace, line.strip(), path, zone)
    return airspace.truth


def _documents(lines: Iterable[str]) -> Iterator[str]:
    """A snapshot begins with a brace in the first column. It ends there too, or at the end of that line."""
    held: list[str] = []
    for line in filter(str.strip, lines):
        if (begins := _SNAPSHOT_START.match(line)) and held:
            yield "".join(held)
            held = []
        held.append(line)
        if line.startswith("}") or (begins and line.rstrip().endswith("}")):
            yield "".join(held)
            held = []
    if held:
        yield "".join(held)


def _take_logged_sbs(airspace: Airspace, line: str, path: Path, zone: tzinfo | None) -> None:
    """A logger's own time may come before the message."""
    stamp, found, rest = line.partition("MSG,")
    if not found:
        take_sbs(airspace, line, 0)
        return
    try:
        logged = stamp.strip(", \t") or " ".join(rest.split(",")[7:9]).replace("/", "-")
        moment = datetime.fromisoformat(logged)
    except ValueError:
        airspace.truth.malformed += 1
        return
    if not (moment.tzinfo or zone):
        raise InputError(
            f"{path}: its times have no zone, and readsb writes UTC where dump1090 writes local time: "
            "give --truth-tz"
        )
    take_sbs(airspace, found + rest, moment.replace(tzinfo=moment.tzinfo or zone).timestamp())


class SbsFeed:
    def __init__(self, host: str, port: int, site: Site) -> None:
        self._address, self._airspace = (host, port), Airspace(site)
        self.name, self.truth = f"{host} port {port}", self._airspace.truth

    def listen(self, stop: threading.Event, connected: Callable[[], None]) -> None:
        with socket.create_connection(self._address, TIMEOUT_S) as connection:
            connection.settimeout(POLL_S)
            unfinished, received = b"", time.monotonic()
            while not stop.is_set():
                try:
                    data = connection.recv(1 << 16)
                except TimeoutError:
                    if time.monotonic() - received > RECONNECT_AFTER_S:
                        raise TimeoutError("the receiver is silent") from None
                    continue
                if not data:
                    raise ConnectionError("the receiver closed the connection")
                connected()
                *lines, unfinished = (unfinished[:LONGEST_SBS_LINE] + data).split(b"\n")
                received = time.monotonic()
                for line in lines:
                    take_sbs(self._airspace, line.decode("ascii", "replace"), time.time())


class JsonFeed:
    """Polls an address or a file."""

    def __init__(self, source: str, site: Site) -> None:
        airspace = Airspace(site)
        self._source, self._snapshots = source, Snapshots(airspace)
        self.name, self.truth = without_password(source), airspace.truth

    def listen(self, stop: threading.Event, connected: Callable[[], None]) -> None:
        while not stop.is_set():
            self._snapshots.take(self._fetch(), time.time())
            connected()
            stop.wait(POLL_S)

    def _fetch(self) -> bytes:
        source = self._source
        try:
            with urlopen(source, timeout=TIMEOUT_S) if "://" in source else Path(source).open("rb") as file:
                return bytes(file.read(LONGEST_SNAPSHOT))
        except (HTTPException, ValueError) as error:
            raise ConnectionError(f"no usable reply ({type(error).__name__})") from error


def feed(source: str, site: Site) -> Feed:
    """From `sbs://HOST[:PORT]`, or the address or path of aircraft.json."""
    try:
        url = urlsplit(source)
        port = url.port or SBS_PORT
    except ValueError as error:
        raise SettingError(f"{without_password(source)}: {error}") from None
    if url.scheme in ("sbs", "tcp") and url.hostname:
        return SbsFeed(url.hostname, port, site)
    if (url.scheme in ("http", "https") and url.hostname) or Path(source).is_file():
        return JsonFeed(source, site)
    raise SettingError(
        f"{without_password(source)}: give sbs://HOST:PORT, or the address or path of aircraft.json"
    )
