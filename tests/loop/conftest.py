"""A station, and hand-made models for a class that is easy to make: noise with most of its power low down."""

from datetime import UTC, datetime

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.signal import butter, sosfilt

from host_twin.binding import Model
from host_twin.binding.front_end import mel_bands
from host_twin.binding.model_file import LayerShape, ModelParts, encode, quantise
from host_twin.cli import main
from host_twin.station import clips, labelling, sensors
from host_twin.station.store import Store, set_setting


@pytest.fixture
def noon():
    return datetime(2026, 5, 1, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "station") as opened:
        with opened.write() as db:
            set_setting(db, "zone", "UTC")
        yield opened


@pytest.fixture
def loop(store):
    return lambda *words: CliRunner().invoke(main, ["loop", *map(str, words), "--data", str(store.folder)])


@pytest.fixture
def sound():
    rng, low_pass = np.random.default_rng(0), butter(4, 300, fs=16000, output="sos")

    def make(rumble, seconds=2):
        noise = rng.normal(0, 100, (2, round(seconds * 16000)))
        return (noise[0] + 300 * rumble * sosfilt(low_pass, noise[1])).astype(np.int16)

    return make


@pytest.fixture
def model():
    """With the default bias it finds a rumble. With -100 it finds nothing, and with 100 everything."""

    def make(bias=-8.0, sources=("elsewhere",)):
        weights, biases = np.zeros((2, 8, 8, 1, 2)), np.zeros((2, 8))
        weights[0, 0, :, 0, 1], biases[1, 0] = 1 / 8, bias
        tilt = quantise(LayerShape(8, (8, 1), (8, 64)), weights[0], biases[0])
        answer = quantise(LayerShape(8, relu=False), 4 * np.eye(8).reshape(8, 1, 1, 8), biases[1])
        settings, provenance = {"threshold": 0.5, "smoothing_s": 0.384}, {"sources": list(sources)}
        return Model(
            encode(ModelParts("aircraft", [tilt, answer], (), mel_bands(), settings, provenance=provenance))
        )

    return make


@pytest.fixture
def label_days(store, sound, noon):
    """Each day gets two positives, two random negatives and a mined one, all labelled."""

    def add(days, sensor="roof"):
        with store.write() as db:
            number = sensors.find_or_add(db, sensor)
            for day in days:
                for at, fate in enumerate(["positive", "positive", "random", "random", "mined"]):
                    when = {"time_ms": round(1000 * (noon + 86_400 * day + 100 * at)), "target": "aircraft"}
                    samples = sound(fate == "positive")
                    clip = clips.add_clip(db, number, f"{day} {at}", samples, origin=f"truth {fate}", **when)
                    (name,) = db.execute("SELECT name FROM clips WHERE id = ?", (clip,)).fetchone()
                    labelling.label(db, name, "yes" if fate == "positive" else "no")
        return number

    return add
