import pytest
import soundfile
from fastapi.testclient import TestClient

from host_twin.station import sensors
from host_twin.station.store import Store, set_setting
from host_twin.station.web.app import create_app
from host_twin.synthesis import RATE, Sound, render


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "data") as store:
        with store.write() as db:
            set_setting(db, "zone", "Europe/Berlin")
        yield store


@pytest.fixture
def token(store):
    """Of the sensor `Window`, whose id is 1."""
    with store.write() as db:
        return sensors.add(db, "Window")


@pytest.fixture
def browser(store):
    with TestClient(create_app(store), "http://localhost", follow_redirects=False) as client:
        yield client


@pytest.fixture
def sensor(browser, token):
    return TestClient(browser.app, "http://station.lan", headers={"Authorization": f"Bearer {token}"})


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    """Two clear sirens, the second a repeat, and then a lorry."""
    path = tmp_path_factory.mktemp("street") / "street.wav"
    sounds = [Sound("wail", 10, 12, 25), Sound("yelp", 40, 12, 25), Sound("lorry", 70, 8, 20)]
    soundfile.write(path, render(sounds, 90, seed=1), RATE)
    return path
