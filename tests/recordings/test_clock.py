import os
import struct
from datetime import datetime, timedelta

import pytest

from host_twin.errors import SettingError
from host_twin.recordings import open_recording, parse_time, parse_zone
from tests.recordings.wav_bytes import chunk, comment, guano, wav

BERLIN = parse_zone("Europe/Berlin")


def start_of(path, **options):
    with open_recording(path, **{"recorder_tz": BERLIN} | options) as recording:
        return recording.start and recording.start.isoformat()


def moth(zone, day="01/05/2024"):
    return comment(f"Recorded at 21:30:05 {day} {zone} by AudioMoth 24F319055FDF2F5B at medium gain.")


def bext(stamp, samples=0):
    return chunk(b"bext", bytes(320) + stamp + struct.pack("<Q", samples) + bytes(256))


def wamd(stamp):
    return chunk(b"wamd", struct.pack("<HI5sHI", 2, 5, b"S4A01", 5, len(stamp)) + stamp)


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        (moth("(UTC)"), "2024-05-01T21:30:05+00:00"),
        (moth("(UTC-5)"), "2024-05-01T21:30:05-05:00"),
        (moth("(UTC-3:30)"), "2024-05-01T21:30:05-03:30"),
        (moth("(UTC+10)") + guano("Timestamp:2024-05-01T21:30:05"), "2024-05-01T21:30:05+10:00"),
        (moth("(UTC)", "01/01/1970"), None),
        (moth("(UTC)", "31/02/2024"), None),
        (guano("Timestamp: 2024-05-01 21:30:05+0100"), "2024-05-01T21:30:05+01:00"),
        (guano("Timestamp:2024-05-01T21:30:05.25-7:00\r"), "2024-05-01T21:30:05.250000-07:00"),
        (guano("Timestamp:2024-01-01T21:30:05"), "2024-01-01T21:30:05+01:00"),
        (guano("Timestamp:soon"), None),
        (bext(b"2024:05:0121.30.05"), "2024-05-01T21:30:05+02:00"),
        (bext(b"2024-05-0121:30:05", 77_405 * 16_000 + 8000), "2024-05-01T21:30:05.500000+02:00"),
        (bext(b"2024-05-0121:30:05", 3600 * 16_000), "2024-05-01T21:30:05+02:00"),
        (bext(b"2024-05-01" + bytes(8), 77_405 * 16_000), "2024-05-01T21:30:05+02:00"),
        (bext(b"2024-05-0100:00:00", 77_405 * 16_000), "2024-05-01T21:30:05+02:00"),
        (wamd(b"2024-05-01 21:30:05-05:00"), "2024-05-01T21:30:05-05:00"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("place", ["before", "after"])
def test_metadata_gives_the_time_and_its_own_offset_wins(saved, metadata, place, expected):
    assert start_of(saved(wav(**{place: metadata}))) == expected


@pytest.mark.parametrize(
    ("name", "recorder"),
    [
        ("20240501_213005.WAV", None),
        ("24F319055FDF2F5B_20240501_213005.WAV", "24F319055FDF2F5B"),
        ("SITE_20230101_20240501_213005.wav", "SITE_20230101"),
        ("SM3__0__20240501_213005.wav", "SM3"),
        ("SM3_0+1_20240501$213005.wav", "SM3"),
        ("S4A01_20240501_213005_000.wav", "S4A01"),
        ("window 2024-05-01 21.30.05.wav", "window"),
        ("20240501T213005+0200.wav", None),
    ],
)
def test_the_name_gives_the_time_and_the_recorder(saved, name, recorder):
    with open_recording(saved(wav(), name), recorder_tz=BERLIN) as recording:
        assert (recording.start.isoformat(), recording.recorder) == ("2024-05-01T21:30:05+02:00", recorder)


@pytest.mark.parametrize("name", ["19700101_000312.WAV", "20241301_000000.wav", "1714599005123456.wav"])
def test_an_unset_clock_or_another_number_is_unknown_time(saved, name):
    assert start_of(saved(wav(), name)) is None


@pytest.mark.parametrize(
    ("metadata", "recorder"),
    [(moth("(UTC)"), "24F319055FDF2F5B"), (guano("Serial: 77"), "77"), (wamd(b""), "S4A01")],
)
def test_a_serial_number_names_the_recorder(saved, metadata, recorder):
    with open_recording(saved(wav(after=metadata), "X_20240501_213005.wav")) as recording:
        assert recording.recorder == recorder


def test_start_replaces_the_files_time(saved):
    path = saved(wav(before=moth("(UTC)")))
    assert start_of(path, start=parse_time("2025-01-02 03:04")) == "2025-01-02T03:04:00+01:00"
    assert start_of(path, start=parse_time("2025-01-02T03:04Z")) == "2025-01-02T03:04:00+00:00"


def test_seconds_added_to_the_start_cross_a_daylight_saving_change(saved):
    with open_recording(saved(wav(), "20241027_010000.wav"), recorder_tz=BERLIN) as recording:
        assert (recording.start + timedelta(hours=4)).astimezone(BERLIN).hour == 4


@pytest.mark.parametrize("time", ["2024-10-27T02:30:00+02:00", "2024-10-27T02:30:00+01:00"])
def test_a_repeated_local_time_is_settled_by_when_the_file_was_written(saved, time):
    path = saved(wav(), "20241027_023000.wav")
    os.utime(path, (0, datetime.fromisoformat(time).timestamp() + 2))
    assert start_of(path) == time


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("20241027_023000.wav", "--recorder-tz"),
        ("20240331_023000.wav", "--recorder-tz"),
        ("20240501_213005T.WAV", "triggered"),
    ],
)
def test_an_unclear_time_is_not_guessed(saved, name, cause):
    with open_recording(saved(wav(), name), recorder_tz=BERLIN) as recording:
        assert recording.start is None
        assert cause in recording.problem


@pytest.mark.parametrize(
    ("text", "hours"),
    [("UTC", 0), ("utc-5", -5), ("+05:45", 5.75), ("Asia/Tokyo", 9), ("america/new york", -5)],
)
def test_zones_by_name_or_offset(text, hours):
    assert parse_zone(text).utcoffset(datetime(2024, 1, 1)) == timedelta(hours=hours)


@pytest.mark.parametrize("text", ["Mars/Olympus", "", "Europe", "UTC+99"])
def test_an_unknown_zone_is_a_wrong_call(text):
    with pytest.raises(SettingError, match="unknown time zone"):
        parse_zone(text)


def test_a_typed_time_may_have_any_clear_date_in_range():
    assert parse_time("17.05.2026 21:30") == parse_time("2026-05-17T21:30")
    for text in ("01/05/2026 21:30", "9999-12-31T23:59:59Z", "0001-01-01"):
        with pytest.raises(SettingError, match="write it like"):
            parse_time(text)
