import csv
import io
import json
import math
from collections import Counter
from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from scipy.special import gammaincinv

from host_twin.reporting import SLOT_S, Slot, output, plot, summarise
from host_twin.reporting.survey import Survey, recorder_name

BERLIN = ZoneInfo("Europe/Berlin")
at = datetime.fromisoformat


def siren(start_s, seconds=10, *, repeat=False, laeq_db=-40.0, lamax_db=-30.0):
    return SimpleNamespace(
        start_s=start_s, end_s=start_s + seconds, repeat=repeat, laeq_db=laeq_db, lamax_db=lamax_db
    )


def add(survey, name, start, seconds, sirens):
    counted = survey.add_recording(name, start and at(start), seconds)
    for one in sirens:
        counted.add_siren(one)
    return counted.overlap_s


def surveyed(*recordings, name="roof", zone=BERLIN):
    survey = Survey(zone)
    for recording in recordings:
        add(survey, name, *recording)
    return survey


def rows(survey, by):
    return {bucket.key: bucket for bucket in survey.buckets("roof", by)}


def test_a_siren_at_the_last_second_of_a_day_counts_in_it():
    survey = surveyed(("2024-05-01T23:00+02:00", 7200, [siren(3599)]))
    days = [(day.key, day.sirens, day.siren_s, day.hours_recorded) for day in rows(survey, "date").values()]
    assert days == [("2024-05-01", 1, 1, 1), ("2024-05-02", 0, 9, 1)]
    assert rows(survey, "hour")["23"].sirens == 1


@pytest.mark.parametrize(
    ("zone", "hours"), [(None, {"01": 2}), (ZoneInfo("Asia/Kathmandu"), {"11": 1, "12": 1})]
)
def test_two_clips_at_the_same_local_time_both_count(zone, hours):
    clips = [(f"2024-11-03T01:30-0{offset}:00", 60, [siren(5)]) for offset in (4, 5)]
    assert {
        key: row.sirens for key, row in rows(surveyed(*clips, zone=zone), "hour").items() if row.sirens
    } == hours


@pytest.mark.parametrize(
    ("start", "hours", "at_two"), [("2024-03-31T00:00+01:00", 23, 0), ("2024-10-27T00:00+02:00", 25, 2)]
)
def test_days_when_the_clocks_change_have_their_true_length(start, hours, at_two):
    survey = surveyed((start, hours * 3600, [siren(hour * 3600 + 1800) for hour in range(hours)]))
    (day,) = rows(survey, "date").values()
    assert (day.hours_recorded, day.per_hour) == (hours, 1)
    assert (rows(survey, "hour")["02"].sirens, rows(survey, "hour")["02"].hours_recorded) == (at_two, at_two)
    assert [period.hours_recorded for period in rows(survey, "period").values()] == [12, 4, hours - 16]


@pytest.mark.parametrize("name", ["America/St_Johns", "Australia/Lord_Howe", "Africa/Casablanca", None])
def test_every_slot_of_a_year_lands_in_its_local_hour(name):
    zone = name and ZoneInfo(name)
    numbers = range(1_900_000, 1_935_040, 7)
    local = (datetime.fromtimestamp(number * SLOT_S, zone) for number in numbers)
    found = summarise([Slot(number, 1) for number in numbers], zone, "date_hour")
    assert {bucket.key: bucket.sirens for bucket in found} == Counter(f"{time:%Y-%m-%d %H}" for time in local)


def test_a_duty_cycle_gives_the_true_rate_and_the_rest_is_no_data():
    survey = surveyed(
        *((f"2024-05-01T08:{minute}0+02:00", 60, [siren(5)] * (minute < 2)) for minute in range(6))
    )
    hours = rows(survey, "hour")
    assert (hours["08"].hours_recorded, hours["08"].per_hour) == pytest.approx((0.1, 20))
    assert (hours["09"].per_hour, hours["09"].per_hour_high) == (None, None)


@pytest.mark.parametrize(("count", "low", "high"), [(0, 0, -math.log(0.025)), (10, 4.795, 18.390)])
def test_the_interval_is_the_exact_poisson_one(count, low, high):
    (total,) = summarise([Slot(0, count, recorded_s=7200)], UTC, "total")
    assert (total.per_hour_low, total.per_hour_high) == pytest.approx((low / 2, high / 2), abs=1e-3)


def test_repeats_are_heard_but_not_counted_and_levels_average_by_energy():
    sirens = [siren(0, 10, laeq_db=-20, lamax_db=-15), siren(50, 90, repeat=True, laeq_db=-90)]
    total = rows(surveyed(("2024-05-01T08:00Z", 3600, sirens)), "total")["total"]
    assert (total.sirens, total.repeats, total.per_hour, total.siren_s) == (1, 1, 1, 100)
    assert (total.laeq_db, total.lamax_db) == pytest.approx((-30, -15), abs=1e-3)


def test_time_that_a_recorder_has_twice_counts_once():
    survey = surveyed(("2024-05-01T09:00Z", 3600, [siren(5)]), ("2024-05-01T07:00Z", 3600, []))
    assert add(survey, "roof", "2024-05-01T07:30Z", 3 * 3600, [siren(1900), siren(5405)]) == 5400
    assert add(survey, "roof", "2024-05-01T10:29:59Z", 1800, [siren(0)]) == 0
    assert add(survey, "yard", "2024-05-01T09:00Z", 3600, []) == 0
    total = rows(survey, "total")["total"]
    assert (total.sirens, total.hours_recorded) == (3, 4)


def test_a_recording_without_a_time_counts_in_the_total_only():
    survey = surveyed((None, 3600, [siren(5)]), (None, 3600, []))
    assert rows(survey, "total")["total"].per_hour == 0.5
    assert rows(survey, "date") == {}
    assert plot.draw(survey) is None


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("roof/a.wav", "roof"),
        ("roof/2024/05/01/a.wav", "roof"),
        ("./12/20240501/a.wav", "12"),
        ("a.wav", "."),
        ("rtsp://me:secret@camera/1", "rtsp://camera/1"),
    ],
)
def test_a_recorder_without_an_id_is_named_by_its_folder(path, name):
    assert recorder_name(path, None) == name
    assert recorder_name(path, "S4A") == "S4A"


def test_the_formats_agree_and_a_name_is_no_formula():
    survey = surveyed(("2024-05-01T08:00Z", 1800, [siren(5)]), name="=roof")
    day, evening, _ = json.loads(output.as_json(survey, ["period"]))
    assert (day["recorder"], day["key"], day["per_hour"], evening["per_hour"]) == ("=roof", "day", 2, None)
    day, evening, _ = csv.DictReader(io.StringIO(output.as_csv(survey, ["period"])))
    assert (day["recorder"], day["per_hour"], evening["per_hour"]) == ("'=roof", "2.0", "")
    table = [" ".join(line.split()) for line in output.as_table(survey, ["period"], "dBFS").splitlines()]
    assert table[3:5] == ["day 1 0 0.50 2.00 0.05 to 11.14 10 -40.0 -30.0", "evening no data"]


def test_the_calendar_shows_only_recorded_hours():
    recordings = ("2024-05-01T08:00Z", 1800, [siren(5)]), ("2024-05-03T23:00Z", 3600, [])
    figure = plot.draw(surveyed(*recordings, name=r"$\roof$", zone=UTC))
    figure.savefig(io.BytesIO(), dpi=20)
    rates = figure.axes[0].images[0].get_array()
    assert (np.argwhere(~rates.mask).tolist(), rates.compressed().tolist()) == ([[8, 0], [23, 2]], [2, 0])


def test_the_interval_is_the_gamma_quantile_for_any_count():
    counts = np.array([*range(300), 1000, 54_321, 10**7])
    slots = [Slot(96 * day, int(count), recorded_s=3600) for day, count in enumerate(counts)]
    found = [(bucket.per_hour_low, bucket.per_hour_high) for bucket in summarise(slots, UTC, "date")]
    expected = np.nan_to_num([gammaincinv(counts, 0.025), gammaincinv(counts + 1, 0.975)])
    np.testing.assert_allclose(np.transpose(found), expected, rtol=1e-9)
