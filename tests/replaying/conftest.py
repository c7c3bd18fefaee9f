import pytest
import soundfile

from host_twin.synthesis import RATE, Sound, render


@pytest.fixture(scope="session")
def street():
    """100 s: a siren, a lorry, and a second siren soon enough to be a repeat."""
    sounds = [Sound("wail", 10, 14, 25), Sound("lorry", 40, 12, 22), Sound("wail", 70, 14, 25)]
    return render(sounds, 100, seed=1)


@pytest.fixture
def save(tmp_path):
    def save(samples, name="street.wav", rate=RATE, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, **options)
        return str(path)

    return save
