"""The pages in Chromium."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from host_twin.evaluation.manifest import read_manifest
from host_twin.station.store import now_ms
from tests.station.support import column, put_clip, run, send, send_with_clip, station
from tools.station_client import event_record, running_station

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "these tests need Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def url(store):
    with running_station(store.folder) as server:
        yield server.url


@pytest.fixture
def page(chromium, url):
    """It fails a test on any script error, and on any request that leaves the station."""
    faults = []
    with chromium.new_context(base_url=url) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: url in request.url or faults.append(request.url))
        yield page
    assert not faults


def press(page, key):
    page.wait_for_selector("#labeller[aria-busy=false]")
    page.keyboard.press(key)
    page.wait_for_selector("#labeller[aria-busy=false]")


def clip_on(page):
    return page.get_attribute("#picture", "src").removeprefix("/clips/").removesuffix(".png")


def test_from_simulate_to_the_station_to_labels_to_evaluate(store, url, page, street, tmp_path):
    page.goto("/sensors")
    page.fill("[name=name]", "Kitchen")
    page.click("text=Add a sensor")
    command = ["-m", "host_twin", "simulate", street, "--state", tmp_path / "sensor", "--station", url]
    environment = os.environ | {"SIREN_TWIN_TOKEN": page.inner_text("#token")}
    subprocess.run([sys.executable, *command, "--set", "clips=all"], env=environment, check=True, timeout=120)

    query = "SELECT name, events.start_s < 60 FROM clips JOIN events USING (sensor, key)"
    is_siren = dict(store.db.execute(query).fetchall())
    assert set(is_siren.values()) == {0, 1}
    page.goto("/label")
    page.wait_for_selector("#labeller[aria-busy=false]")
    first = clip_on(page)
    press(page, "u")
    assert clip_on(page) != first
    press(page, "z")
    assert clip_on(page) == first
    box = page.locator("#sheet").bounding_box()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 50)
    page.mouse.up()
    for _ in is_siren:
        press(page, "y" if is_siren[clip_on(page)] else "n")
    page.click("text=See the results")
    assert page.inner_text("#precision") == "100%"

    path = station(store, "labels", tmp_path / "labels").stdout.strip()
    (trimmed,) = (clip for clip in read_manifest(path) if clip.path.stem == first)
    (samples,) = column(store, f"SELECT samples FROM clips WHERE name = '{first}'")
    assert float(trimmed.columns["duration_s"]) == pytest.approx(0.8 * samples / 16_000, abs=0.05)
    scores = json.loads(run("evaluate", path, "--format", "json").stdout)
    assert (scores["scored"], scores["precision"], scores["recall"]) == (len(is_siren), 1, 1)


def test_an_open_page_shows_a_new_siren_plays_it_and_raises_an_alarm(sensor, page):
    page.goto("/")
    assert page.inner_text("#count") == "No data"
    send_with_clip(sensor, now_ms())
    page.wait_for_selector("#count:text-is('1')", timeout=15_000)
    page.click("[data-play]")
    page.wait_for_selector(".playing")
    put_clip(sensor, event_record(now_ms()), evidence_checksum="00000000")
    page.click("text=Dismiss", timeout=15_000)
    page.wait_for_selector(".alarm", state="detached")


def test_after_a_login_every_page_fits_a_phone_in_the_dark(store, sensor, page):
    with store.write() as db:
        db.execute("UPDATE sensors SET name = ?", ("W" * 64,))
    send_with_clip(sensor, now_ms())
    send(sensor, microphone="dead")
    station(store, "password", input="correct horse")
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto("/events")
    page.fill("[name=password]", "correct horse")
    page.click("button")
    page.wait_for_url("/events")
    for path in ("/", "/events", "/label", "/results", "/sensors", "/sensors/1"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(14, 16, 22)"
    page.click("#theme")
    page.reload()
    assert page.evaluate(background) == "rgb(244, 244, 247)"
