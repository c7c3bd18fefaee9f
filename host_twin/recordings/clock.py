"""When a recording began and which recorder made it, from its metadata or its name."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from host_twin.errors import SettingError
from host_twin.recordings.dates import DateReader

FIRST_YEAR, LAST_YEAR = 1981, 2200  # clocks that were never set start in 1970 or 1980
MTIME_SLACK_S = 300
DAY_S = 86_400

_OFFSET = re.compile(r"(?:UTC|GMT|Z)?(?:([+-])(\d\d?)(?::?([0-5]\d))?)?", re.IGNORECASE)
_AUDIOMOTH_TIME = re.compile(
    rb"Recorded at (\d\d:\d\d:\d\d)(\.\d+)? (?:on )?(\d\d)/(\d\d)/(\d{4})(?: \((UTC[^)]*)\))?"
)
_AUDIOMOTH_ID = re.compile(rb"AudioMoth ([0-9A-F]{16})")
_GUANO_FIELD = re.compile(rb"^[ \t]*(Timestamp|Serial)[ \t]*:(.*)$", re.MULTILINE)
_BEXT_TIME = re.compile(rb"(\d{4}).(\d\d).(\d\d)(?:(\d\d).(\d\d).(\d\d)|.{8})(.{8})", re.DOTALL)
_NAME = re.compile(
    r"(.*)(?<!\d)(\d{4})-?(\d\d)-?(\d\d)[_$T -]?(\d\d)[-:._]?(\d\d)[-:._]?(\d\d)(?!\d)"
    r"(Z|[+-]\d\d[0-5][05](?!\d))?"
)
_TRIGGERED = re.compile(r"(?<!\d)\d{6}T\.WAV$", re.IGNORECASE)
_CHANNEL_TAG = re.compile(r"(?:_(?:_[01]_|-[01]-|0\+1))?[-_ ]*$")


class UnclearTimeError(ValueError):
    """The file has a clock time, but that does not fix when its sounds happened."""


def parse_zone(text: str) -> tzinfo:
    """A zone from a name (`Europe/Berlin`) or a fixed offset (`UTC`, `UTC-5`, `+01:00`)."""
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(KeyError, ValueError, OSError):
        return _parse_offset(text) or ZoneInfo(text.strip())
    for name in available_timezones():
        if name.lower() == text.strip().lower().replace(" ", "_"):
            return ZoneInfo(name)
    raise SettingError(f"unknown time zone {text!r}: use a name like Europe/Berlin, or UTC+1")


def parse_time(text: str) -> datetime:
    """A time that is typed, as ISO 8601 or with any clear date. It is naive if the text has no offset."""
    with suppress(ValueError):
        if 1900 <= (time := DateReader().read(text.strip())).year <= LAST_YEAR:
            return time
    raise SettingError(f"cannot read the time {text!r}: write it like 2026-05-17T21:30+02:00")


def _parse_offset(text: str) -> tzinfo | None:
    found = _OFFSET.fullmatch(text.replace(" ", ""))
    if not found or not found[0]:
        return None
    offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)


def find_start(path: str, chunks: Mapping[bytes, bytes], rate: int) -> datetime | None:
    """The best time that the file gives: one with an offset, else the first without."""
    if _TRIGGERED.search(path):
        raise UnclearTimeError(
            "a triggered AudioMoth recording has its silences cut out: expand it in the AudioMoth app first"
        )
    times = [time for time in _times(path, chunks, rate) if FIRST_YEAR <= time.year <= LAST_YEAR]
    return min(times, key=lambda time: time.tzinfo is None, default=None)


def _times(path: str, chunks: Mapping[bytes, bytes], rate: int) -> Iterator[datetime]:
    if stamp := _fields(chunks).get("Timestamp"):
        with suppress(ValueError):
            yield _parse_stamp(stamp)
    if found := _AUDIOMOTH_TIME.search(chunks.get(b"LIST", b"")):
        clock, fraction, day, month, year, zone = (part.decode("latin-1") for part in found.groups(b""))
        with suppress(ValueError):
            yield datetime.fromisoformat(f"{year}-{month}-{day}T{clock}{fraction}").replace(
                tzinfo=_parse_offset(zone)
            )
    if found := _BEXT_TIME.match(chunks.get(b"bext", b""), 320):
        since_midnight_s = int.from_bytes(found[7], "little") / rate
        with suppress(ValueError):
            if found[4] or 0 < since_midnight_s < DAY_S:
                yield _refine(_from_digits(found.groups(b"0")[:6]), since_midnight_s)
    if named := _NAME.match(os.path.basename(path)):  # noqa: PTH119
        with suppress(ValueError):
            yield _from_digits(named.groups()[1:7]).replace(tzinfo=_parse_offset(named[8] or ""))


def _from_digits(parts: tuple[str | bytes, ...]) -> datetime:
    year, month, day, hour, minute, second = map(int, parts)
    return datetime(year, month, day, hour, minute, second)


def _parse_stamp(stamp: str) -> datetime:
    # Some recorders write the offset's hour with one digit.
    return datetime.fromisoformat(re.sub(r"([+-])(\d:\d\d)$", r"\g<1>0\2", stamp))


def _refine(time: datetime, since_midnight_s: float) -> datetime:
    """BWF's sample count is more exact than its clock, but often holds zero or an unrelated timecode.

    It is believed if it agrees with the clock, or if the clock was left at midnight.
    """
    clock_s = time.hour * 3600 + time.minute * 60 + time.second
    believed = 0 < since_midnight_s < DAY_S and (not clock_s or abs(since_midnight_s - clock_s) < 2)
    return time + timedelta(seconds=since_midnight_s - clock_s) if believed else time


def _fields(chunks: Mapping[bytes, bytes]) -> dict[str, str]:
    """`Timestamp` and `Serial`, from GUANO or from a Song Meter's own chunk."""
    fields = {}
    wamd, at = chunks.get(b"wamd", b""), 0
    while at + 6 <= len(wamd):
        end = at + 6 + int.from_bytes(wamd[at + 2 : at + 6], "little")
        if name := {b"\2\0": b"Serial", b"\5\0": b"Timestamp"}.get(wamd[at : at + 2]):
            fields[name] = wamd[at + 6 : end]
        at = end
    fields.update(_GUANO_FIELD.findall(chunks.get(b"guan", b"")))
    return {name.decode(): value.decode(errors="replace").strip("\0\r\t ") for name, value in fields.items()}


def find_recorder(path: str, chunks: Mapping[bytes, bytes]) -> str | None:
    """A serial number from the metadata, else what stands before the time in the name."""
    if serial := _fields(chunks).get("Serial"):
        return serial
    if found := _AUDIOMOTH_ID.search(chunks.get(b"LIST", b"")):
        return found[1].decode()
    named = _NAME.match(os.path.basename(path))  # noqa: PTH119
    return (_CHANNEL_TAG.sub("", named[1]) or None) if named else None


def fix_offset(
    time: datetime, zone: tzinfo | None, written_from: Callable[[], float | None] = lambda: None
) -> datetime:
    """Give `time` a fixed offset, so that adding seconds to it is right across daylight-saving changes.

    A naive time is read in `zone`, or in this computer's. If it happens twice there, `written_from` (the
    file's modification time less its length) may tell which is meant.
    """
    if time.tzinfo is not None:
        return time.replace(tzinfo=timezone(time.utcoffset() or timedelta()))
    instants = {time.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1)}
    if len(instants) > 1:
        hint = written_from()
        instants = {at for at in instants if hint and abs(at - hint) < MTIME_SLACK_S}
    if not instants:
        raise UnclearTimeError(
            f"daylight-saving time repeats or skips {time:%Y-%m-%d %H:%M} in {zone or 'the local zone'}: "
            "give the recorder's offset, as in --recorder-tz UTC+1"
        )
    return fix_offset(datetime.fromtimestamp(instants.pop(), UTC).astimezone(zone), None)
