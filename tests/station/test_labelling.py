import random
from statistics import mean

import numpy as np
import pytest
import soundfile

from host_twin.evaluation.manifest import read_manifest
from host_twin.station import clips, labelling
from tests.station.support import NOISE, NOON, column, send, send_with_clip, station
from tools.station_client import event_record


def call(browser, name, **body):
    return browser.post(f"/api/labels/{name}", json={"target": "siren", **body}).json()


def test_the_page_is_told_nothing_but_a_name_and_a_length(store, sensor, browser):
    empty_page = browser.get("/label").text.split("<header>")[1]
    send_with_clip(sensor, score=0.87654)
    assert browser.get("/label").text.split("<header>")[1] == empty_page
    (name,) = column(store, "SELECT name FROM clips")
    assert call(browser, "next") == {"clip": {"name": name, "seconds": 1, "trim_s": None}, "waiting": 1}
    assert call(browser, "give", clip=name, answer="no") == {"clip": None, "waiting": 0}


def test_a_clip_cannot_be_skipped_and_undo_brings_back_the_latest(sensor, browser):
    for n in range(6):
        send_with_clip(sensor, NOON + n)
    (first,) = {call(browser, "next")["clip"]["name"] for _ in range(8)}
    second = call(browser, "give", clip=first, answer="yes", trim_s=[0.25, 0.75])["clip"]["name"]
    call(browser, "give", clip=second, answer="no")
    assert call(browser, "undo")["clip"]["name"] == second
    assert call(browser, "undo") == {
        "clip": {"name": first, "seconds": 1, "trim_s": [0.25, 0.75]},
        "waiting": 6,
    }
    assert call(browser, "undo")["clip"] is None


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [({"answer": "maybe"}, "one of"), ({"trim_s": [0.9, 5]}, "at least"), ({"clip": "gone"}, "no longer")],
)
def test_a_bad_label_is_refused(sensor, browser, wrong, cause):
    send_with_clip(sensor)
    given = {"clip": call(browser, "next")["clip"]["name"], "answer": "yes"}
    assert cause in call(browser, "give", **given | wrong)["error"]
    assert call(browser, "next")["waiting"] == 1


def test_precision_is_unbiased_although_the_uncertain_clips_are_the_wrong_ones(store, sensor):
    events = [event_record(NOON + n) for n in range(100)]
    send(sensor, *events)
    rng, estimates, share_of_all = random.Random(1), [], []
    with store.write() as db:
        for n, event in enumerate(events):  # 30 are uncertain and wrong
            clips.add_clip(
                db, 1, event["id"], NOISE[:9], time_ms=NOON, target="siren", origin="", priority=n < 30
            )
        for _ in range(100):
            db.execute("UPDATE clips SET answer = NULL, offered = NULL, sampled = 0")
            db.executemany(
                "UPDATE clips SET lot = ? WHERE id = ?", [(rng.getrandbits(62), n) for n in range(101)]
            )
            for _ in range(40):
                clip = labelling.next_clip(db, "siren", rng.random)
                labelling.label(db, clip["name"], "no" if clip["priority"] else "yes")
            results = labelling.results(db, "siren")
            estimates.append(results.sample.precision)
            share_of_all.append(results.answers["yes"] / 40)
    assert mean(estimates) == pytest.approx(0.7, abs=0.03)
    assert mean(share_of_all) < 0.45


def test_once_everything_is_labelled_the_precision_is_exact(store, sensor, browser):
    for n, label in enumerate(["siren"] * 4 + ["other"]):
        send_with_clip(sensor, NOON + n, label=label)
    answers = ["yes", "distant", "no", "unsure", "yes"]
    for name, answer in zip(column(store, "SELECT name FROM clips ORDER BY id"), answers, strict=True):
        call(browser, "give", clip=name, answer=answer)
    results = labelling.results(store.db, "siren")
    assert (results.sample, results.missed) == (labelling.Tally(right=2, wrong=1, unsure=1), 1)
    assert results.sample.interval == pytest.approx((0.0943, 0.9916), abs=1e-4)
    assert 'id="precision">67%' in browser.get("/results").text


@pytest.mark.parametrize("target", ["siren", "aircraft"])
def test_labels_become_a_manifest_grouped_by_sensor_and_day(store, token, tmp_path, target):
    with store.write() as db:
        for day, answer in enumerate(labelling.ANSWERS):
            clips.add_clip(
                db, 1, answer, NOISE, time_ms=NOON + day * 86_400_000, target=target, origin="truth"
            )
            labelling.label(
                db, labelling.next_clip(db, target)["name"], answer, (0.25, 0.75) if day == 0 else None
            )
    for _ in range(2):
        path = station(store, "labels", tmp_path / "labels", "--class", target).stdout.strip()
    manifest = read_manifest(path, f"is_{target}")
    assert (manifest.positives.tolist(), manifest.doubtful) == ([True, True, False], 1)
    assert manifest.column("source").tolist() == [f"Window 2026-05-{day}" for day in (17, 18, 19)]
    assert manifest.column("distant").tolist() == ["0", "1", "0"]
    assert np.array_equal(soundfile.read(manifest[0].path, dtype="int16")[0], NOISE[4000:12000])


def test_somebody_elses_manifest_is_not_replaced(store, sensor, browser, tmp_path):
    assert "no clip has been labelled" in station(store, "labels", tmp_path).stderr
    send_with_clip(sensor)
    call(browser, "give", clip=call(browser, "next")["clip"]["name"], answer="yes")
    (tmp_path / "manifest.csv").write_text("path,source\n")
    assert station(store, "labels", tmp_path).exit_code == 1
    assert (tmp_path / "manifest.csv").read_text() == "path,source\n"
