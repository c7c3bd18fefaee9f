import json
import socket
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from host_twin.errors import InputError
from host_twin.loop import adsb
from host_twin.loop.airspace import Airspace, Sighting, Site
from host_twin.loop.truth import Spans, following

KM = 1 / 111.195  # in degrees of latitude
HERE = Site(0, 0)
SAMPLES = Path(__file__).parents[3] / "shared" / "adsb"


def watch(sightings_at, site=HERE):
    airspace = Airspace(site)
    for second in range(300):
        airspace.see(second, *sightings_at(second))
    return airspace.truth


def hovering(km, altitude_m=500, **rest):
    return lambda _: [Sighting("A", (km * KM, 0), altitude_m, **rest)]


def sbs(km, feet="1000", kind=3, ground="0", at="2026/05/01,12:00:00.000"):
    return f"MSG,{kind},1,1,ABC123,1,{at},{at},,{feet},,,{km * KM:.5f},0.0,,,,,,{ground}\r\n"


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 8))))
def test_spans_hold_what_was_added_in_any_order(pieces):
    spans = Spans()
    for start, length in pieces:
        spans.add(start, start + length)
    seconds = {second for start, length in pieces for second in range(start, start + length)}
    for at in range(50):
        assert spans.covers(at, at + 2) == ({at, at + 1} <= seconds)


@pytest.mark.parametrize(
    ("sightings", "near", "clear"),
    [
        (hovering(2), True, False),
        (hovering(6), False, False),
        (hovering(12), False, True),
        (hovering(0, 5000), False, False),
        (hovering(0, 11_000), False, True),
        (hovering(1, None), False, False),
        (hovering(1, 0, on_ground=True), False, False),
        (hovering(6, 0, on_ground=True), False, True),
        (hovering(1, position_age_s=30), False, False),
        (hovering(12, position_age_s=30), False, False),
        (lambda _: [Sighting("no position")], False, False),
        (lambda _: [Sighting("no position, but high", altitude_m=11_000)], False, True),
    ],
)
def test_one_aircraft_makes_the_sky_near_clear_or_unknown(sightings, near, clear):
    truth = watch(sightings)
    assert (truth.near.covers(100, 120), truth.is_clear(100, 120)) == (near, clear)


def test_height_counts_from_the_microphone():
    assert watch(hovering(0, 4000), Site(0, 0, 2000)).near.covers(100, 120)


def test_aircraft_without_a_position_can_be_ignored():
    assert watch(lambda _: [Sighting("A")], Site(0, 0, ignore_unplaced=True)).is_clear(100, 120)


def test_the_sound_arrives_late_and_lingers():
    truth = watch(lambda second: hovering(2.744 if 100 <= second < 150 else 50, 0)(second))
    assert truth.near.extent() == pytest.approx((108, 159), abs=0.1)
    assert not truth.is_clear(170, 175)
    assert truth.is_clear(185, 205)


def test_a_silent_receiver_means_unknown():
    airspace = Airspace(HERE)
    for second in [*range(100), *range(160, 300)]:
        airspace.see(second)
    clear = [airspace.truth.is_clear(start, start + 20) for start in (0, 50, 90, 120, 165, 200, 290)]
    assert clear == [False, True, False, False, False, True, False]


@pytest.mark.parametrize(("clock", "counter", "clear"), [(1, 5, True), (1, 0, False), (0, 0, False)])
def test_snapshots_count_only_while_the_clock_and_the_messages_move(clock, counter, clear):
    snapshots = adsb.Snapshots(airspace := Airspace(HERE))
    listed = [] if clock else [{"hex": "abc123", "lat": 1, "lon": 0, "alt_baro": 9000, "seen": 0}]
    for second in range(1, 100):
        snapshots.take(
            json.dumps({"now": clock * second, "messages": counter * second, "aircraft": listed}), second
        )
    assert airspace.truth.is_clear(50, 70) == clear


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("fields", "near"),
    [
        ({"lat": 0.01, "lon": 0, "alt_baro": 2000, "seen_pos": 1}, True),
        ({"lat": 0.01, "lon": 0, "alt_baro": "ground", "alt_geom": 100}, False),
        ({"lastPosition": {"lat": 0.01, "lon": 0, "seen_pos": 70}, "alt_baro": 2000}, False),
        ({"rr_lat": 0.0, "rr_lon": 0.0, "alt_baro": 2000}, False),
    ],
)
def test_a_log_of_snapshots(tmp_path, indent, fields, near):
    listed = [{"hex": "~abc123", "seen": 0.1, **fields}]
    texts = [json.dumps({"now": now, "aircraft": listed}, indent=indent) for now in range(100)]
    texts[10], texts[20] = texts[10][:30], "<html>"
    (path := tmp_path / "log").write_text("\n".join(texts))
    truth = adsb.read_log(path, HERE, None)
    assert (truth.near.covers(50, 70), truth.is_clear(50, 70), truth.malformed) == (near, False, 2)


@pytest.mark.parametrize(
    ("line", "near"),
    [
        (sbs(1, "1000H"), True),
        (sbs(1, "12000"), False),
        (sbs(1, kind=2), False),
        (sbs(1, ground="-1"), False),
    ],
)
def test_sbs_lines(line, near):
    adsb.take_sbs(airspace := Airspace(HERE), line, 0)
    assert (bool(airspace.truth.near.extent()), airspace.truth.malformed) == (near, 0)


def test_malformed_lines_are_counted_and_skipped(tmp_path, noon):
    bad = [
        "\0\xff",
        sbs(1)[:60],
        sbs(1, "high"),
        sbs(1, "nan"),
        sbs(20_000),
        sbs(1, at="2026/13/01,12:00:00"),
    ]
    (path := tmp_path / "log").write_text("\n".join([*bad, "", sbs(1)]), "latin-1")
    truth = adsb.read_log(path, HERE, UTC)
    assert truth.malformed == len(bad)
    assert truth.near.covers(noon + 3.5, noon + 4)
    with pytest.raises(InputError, match="--truth-tz"):
        adsb.read_log(path, HERE, None)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="../shared/adsb is absent")
def test_a_real_receivers_output():
    site, zone = Site(-34.92, 138.57), datetime.fromisoformat("2018-01-01T00:00+10:30").tzinfo
    logged = adsb.read_log(SAMPLES / "sbs_adelaide_logged.txt", site, None)
    bare = adsb.read_log(SAMPLES / "sbs_adelaide_30003.txt", site, zone)
    snapshot = adsb.read_log(SAMPLES / "aircraft.json", Site(-34.91, 138.26), None)
    assert logged.malformed == bare.malformed == snapshot.malformed == 0
    assert bare.near.extent() == pytest.approx(logged.near.extent(), abs=1)
    assert snapshot.near.covers(1633214714, 1633214715)


def test_a_dropped_connection_comes_back():
    said = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            for text in ("rubbish\r\n" + sbs(1)[:30], sbs(1)):
                with server.accept()[0] as connection:
                    connection.sendall(text.encode())

        threading.Thread(target=serve, daemon=True).start()
        with following(adsb.feed(f"sbs://127.0.0.1:{server.getsockname()[1]}", HERE), said.append) as truth:
            deadline = time.monotonic() + 30
            while not truth.near.extent() and time.monotonic() < deadline:
                time.sleep(0.02)
    assert truth.near.extent()
    assert truth.malformed == 1
    assert "closed" in said[0]
    assert "connected again" in said[1]
