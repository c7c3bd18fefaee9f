import csv
import html
import io
import re
import wave
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from PIL import Image

from host_twin.station import listing
from host_twin.station.counts import Counts
from host_twin.station.web.charts import charts
from host_twin.station.web.media import spectrogram
from tests.station.support import NOISE, NOON, column, ms, send, send_with_clip, station
from tools.station_client import event_record, heard_record

PAGES = ("/", "/events", "/label", "/results", "/sensors")


def shown(store, day, zone="Europe/Berlin"):
    now = datetime(2026, 12, 1, tzinfo=ZoneInfo(zone))
    return charts(Counts(store.db, ZoneInfo(zone)), date.fromisoformat(day), now)


def listed(browser, **query):
    return re.findall(r'<time datetime="([^"]+)"', browser.get("/events", params=query).text)


def test_a_siren_across_midnight_counts_once_on_the_day_that_it_starts(store, sensor, browser):
    send(
        sensor,
        heard_record(ms("2026-05-17T23:00+02:00"), 7200),
        event_record(ms("2026-05-17T23:59:59.999+02:00")),
    )
    send(sensor, event_record(ms("2026-05-18T00:00+02:00")), event_record(ms("2026-05-18T00:30+02:00")))
    before, after = shown(store, "2026-05-17"), shown(store, "2026-05-18")
    assert (before.day.sirens, before.hours[23].count, after.day.sirens, after.hours[0].count) == (1, 1, 2, 2)
    assert [len(listed(browser, first=day, last=day)) for day in ("2026-05-17", "2026-05-18")] == [1, 2]


@pytest.mark.parametrize(
    ("zone", "day", "hours", "odd_hour", "its_count"),
    [
        ("Europe/Berlin", "2026-03-29", 23, 2, None),
        ("Europe/Berlin", "2026-10-25", 25, 2, 2),
        ("America/Santiago", "2026-09-06", 23, 0, None),  # a day without a midnight
        ("America/Santiago", "2026-04-04", 25, 23, 2),
        ("Asia/Kathmandu", "2026-03-29", 24, 0, 1),
    ],
)
def test_a_siren_an_hour_across_a_change_of_the_clocks(store, sensor, zone, day, hours, odd_hour, its_count):
    start_ms = ms(f"{day}T00:10+00:00") - 86_400_000
    send(
        sensor,
        heard_record(start_ms, 3 * 86_400),
        *(event_record(start_ms + 3_600_000 * n) for n in range(72)),
    )
    that_day = shown(store, day, zone)
    assert (that_day.day.sirens, that_day.day.hours_recorded) == (hours, hours)
    expected = [its_count if hour == odd_hour else 1 for hour in range(24)]
    assert [cell.count for cell in that_day.hours] == expected
    filters = [listing.Filter(first=date.fromisoformat(day), hour=hour) for hour in range(24)]
    found = [listing.search(store.db, each, ZoneInfo(zone), 50)[0] for each in filters]
    assert [len(rows) or None for rows in found] == expected


def test_an_hour_without_listening_is_no_data_and_a_quiet_one_is_zero(store, sensor, browser):
    send(sensor, heard_record(NOON, 3600 + 600))
    send(sensor, microphone="dead")
    cells = shown(store, "2026-05-17").hours[11:15]
    assert [(cell.count, cell.style) for cell in cells] == [
        (None, "none"),
        (0, "s0"),
        (0, "s0 partial"),
        (None, "none"),
    ]
    page = browser.get("/?day=2026-05-17").text
    assert "11:00: no data" in page
    assert "12:00: 0 sirens" in page
    assert "2026-05-16: no data" in page


def test_the_overview_opens_on_the_last_day_with_data_that_is_not_in_the_future(sensor, browser):
    send(
        sensor,
        event_record(ms("2021-02-03T12:00+01:00")),
        event_record(NOON) | {"time_ms": ms("2150-01-01T12:00Z")},
    )
    page = browser.get("/").text
    assert ("3 February 2021" in page, "2150-01-01" in page) == (True, False)


def test_each_class_is_counted_apart(sensor, browser):
    send(sensor, event_record(NOON), *(event_record(NOON + n, label="aircraft") for n in (1, 2)))
    for label, count in (("siren", 1), ("aircraft", 2)):
        assert f'id="count">{count}<' in browser.get("/", params={"day": "2026-05-17", "label": label}).text


def test_filters(sensor, browser):
    send(sensor, event_record(NOON, score=0.6), event_record(NOON + 1000, label="other", score=0.1))
    send_with_clip(sensor, NOON + 2000)
    queries = [
        {"first": "", "sensor": ""},
        {"label": "*"},
        {"label": "other"},
        {"min_score": 0.7},
        {"audio": "kept"},
    ]
    queries += [{"audio": "yes"}, {"sensor": 1}, {"sensor": 2}, {"first": "2026-05-18"}]
    seconds = ["".join(time[18] for time in listed(browser, **query)) for query in queries]
    assert seconds == ["20", "210", "1", "2", "2", "", "20", "", ""]


def test_paging_gives_each_match_once_however_far_apart_they_are(store, sensor, monkeypatch):
    monkeypatch.setattr(listing, "SEARCH_ROWS", 7)
    wanted = [0, 1, 2, 3, 4, 30, 31, 59]
    send(sensor, *(event_record(NOON + n // 4, id=str(n), score=int(n in wanted)) for n in range(60)))
    found, place = listing.search(store.db, listing.Filter(min_score=1), ZoneInfo("UTC"), 2)
    while place:
        rows, place = listing.search(store.db, listing.Filter(min_score=1), ZoneInfo("UTC"), 2, place)
        found += rows
    assert [int(row["key"]) for row in found] == wanted[::-1]


def test_a_download_holds_what_the_command_prints(store, sensor, browser, monkeypatch):
    monkeypatch.setattr(listing, "EXPORT_ROWS", 2)
    send(sensor, *(event_record(NOON, id=str(n)) for n in range(5)))
    text = browser.get("/events.csv").text
    assert text == station(store, "export", "--format", "csv").stdout
    assert len(text.splitlines()) == 6


def test_an_empty_station_shows_every_page(browser):
    assert [browser.get(path).status_code for path in (*PAGES, "/healthz")] == [200] * 6


@pytest.mark.parametrize(
    "path",
    [
        "/?day=0001-01-01",
        "/?sensor=" + "9" * 30,
        "/events?before=x",
        "/events?min_score=nan",
        "/sensors?skip=-1",
    ],
)
def test_a_bad_query_names_its_field(browser, path):
    reply = browser.get(path)
    assert reply.status_code == 400
    assert reply.json()["error"].startswith(re.search(r"\?(\w+)", path)[1])


def test_html_and_formulas_stay_text(store, sensor, browser, tmp_path):
    text = '=1+1"><script>alert(1)</script>'
    with store.write() as db:
        db.execute("UPDATE sensors SET name = ?", (text,))
    send_with_clip(sensor, label=text)
    send(sensor, microphone=text, firmware=text, label=text)
    clip = browser.post("/api/labels/next", json={"target": text}).json()["clip"]["name"]
    browser.post("/api/labels/give", json={"target": text, "clip": clip, "answer": "yes"})
    pages = [browser.get(path) for path in (*PAGES, "/sensors/1")]
    for page in [*pages, browser.post("/sensors", data={"name": text + "2"})]:
        assert "<script>alert" not in page.text
        assert text in html.unescape(page.text)
    station(store, "labels", tmp_path / "labels", "--class", text)
    for table in (browser.get("/events.csv").text, (tmp_path / "labels/manifest.csv").read_text()):
        (row,) = csv.DictReader(io.StringIO(table))
        assert row["sensor"] == row["label"] == f"'{text}"
        assert not any(cell.startswith("=") for cell in row.values())


def test_a_clip_downloads_unchanged_and_plays_louder(store, sensor, browser):
    send_with_clip(sensor)
    (name,) = column(store, "SELECT name FROM clips")

    def samples(query):
        with wave.open(io.BytesIO(browser.get(f"/clips/{name}.wav{query}").content)) as wav:
            return np.frombuffer(wav.readframes(wav.getnframes()), np.int16)

    assert np.array_equal(samples(""), NOISE)
    assert 19_000 < np.abs(samples("?louder=1")).max() <= 20_000
    assert browser.get("/clips/unknown.png").status_code == 404


def test_the_spectrogram_puts_a_tone_at_its_pitch():
    tone = 5000 * np.sin(2 * np.pi * 1000 * np.arange(len(NOISE)) / 16_000)
    shades = np.asarray(Image.open(io.BytesIO(spectrogram((NOISE + tone).astype(np.int16), small=False))))
    assert shades.mean(axis=1).argmax() / len(shades) == pytest.approx(0.75, abs=0.01)
    assert spectrogram(np.zeros(1, np.int16), small=True).startswith(b"\x89PNG")


def test_open_pages_learn_that_a_siren_has_ended(sensor, browser):
    send(sensor, event_record(NOON, 3, ended=False))
    before = browser.get("/api/pulse").json()
    assert "3\xa0s+" in browser.get("/events").text
    send(sensor, event_record(NOON))
    assert browser.get("/api/pulse").json() != before
