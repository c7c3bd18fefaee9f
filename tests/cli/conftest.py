import pytest
import soundfile
from click.testing import CliRunner

from host_twin.cli import main
from host_twin.synthesis import RATE, Sound, render


@pytest.fixture(scope="session")
def scene():
    """70 s: a siren, a lorry, and a second siren soon enough to be a repeat."""
    sounds = [Sound("wail", 8, 12, 25), Sound("lorry", 30, 10, 22), Sound("wail", 52, 12, 25)]
    return render(sounds, 70, seed=1)


@pytest.fixture
def street_wav(scene, tmp_path, monkeypatch):
    """The scene as street.wav, in the working folder."""
    monkeypatch.chdir(tmp_path)
    soundfile.write("street.wav", scene, RATE)
    return tmp_path / "street.wav"


@pytest.fixture
def run_replay(street_wav):
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, ["replay", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
