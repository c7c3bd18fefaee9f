"""A station that the first release wrote, with what that release exported from it."""

import tarfile
from pathlib import Path

import pytest

from host_twin.station import access, clips, models, parity, rounds
from host_twin.station.messages import Description
from host_twin.station.store import Store
from tests.station.support import send, station


@pytest.fixture
def store(tmp_path):
    with tarfile.open(Path(__file__).with_name("released_station.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    with Store(tmp_path / "station", create=False) as store:
        yield store


@pytest.fixture
def token(store, tmp_path):
    return (tmp_path / "token.txt").read_text()


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_its_events_labels_and_audio_come_out_as_they_did(store, tmp_path):
    assert station(store, "export", "--format", "jsonl").stdout == (tmp_path / "export.jsonl").read_text()
    station(store, "labels", tmp_path / "today")
    assert files_in(tmp_path / "today") == files_in(tmp_path / "labels") != {}
    outcomes = [
        parity.compare(store.db, Description.model_validate_json(text), clips.samples_of(store.db, clip))
        for clip, text in store.db.execute("SELECT clip, description FROM audio")
    ]
    assert outcomes == ["same", "same"]


def test_its_token_orders_model_rounds_password_and_counts_still_serve(store, sensor, browser):
    ordered = send(sensor)["model"]["checksum"]
    assert models.find(store.db, ordered).label == "owl"
    assert rounds.standing(store.db, "owl")["candidate"] == ordered
    assert access.has_password(store.db)
    assert browser.post("/login", data={"password": "released password"}).status_code == 303
    assert "2 sirens in 70\xa0s of listening" in browser.get("/?day=2026-05-17").text
