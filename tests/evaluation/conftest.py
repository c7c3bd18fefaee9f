import json
import zlib

import pytest
import soundfile
from click.testing import CliRunner

from host_twin.binding import default_model
from host_twin.cli import main
from host_twin.synthesis import RATE, Sound, render


@pytest.fixture(scope="session")
def sounds():
    """40 s each: a loud wail from 15 s to 27 s, and traffic alone."""
    return {"siren": render([Sound("wail", 15, 12, 25, dry=True)], 40), "traffic": render([], 40, seed=1)}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def record(folder, sounds):
    def save(name, kind, labels=None):
        soundfile.write(folder / name, sounds[kind], RATE)
        if labels is not None:
            (folder / name).with_suffix(".txt").write_text(labels)

    return save


@pytest.fixture
def run(folder):
    """Runs a command line. With `--format json`, the result has the parsed output as `json`."""

    def invoke(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        result.json = json.loads(result.stdout) if "json" in line and result.stdout else None
        return result

    return invoke


@pytest.fixture
def model_file(folder):
    """Saves the default network as model.sdm, with another record of its training."""

    def save(provenance):
        trailer = zlib.compress(json.dumps(provenance).encode()) if provenance else b""
        (folder / "model.sdm").write_bytes(default_model().chip_bytes + trailer)

    return save
