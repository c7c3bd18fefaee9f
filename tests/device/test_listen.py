"""`listen`, with a stand-in for the sound card's library."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from host_twin.device.listening import listen
from host_twin.errors import InputError, SettingError
from tests.sensor.bench import RATE, detect, siren

CARD = {"index": 0, "name": "Test card", "max_input_channels": 2, "default_samplerate": 44100.0}


@pytest.fixture
def plug_in(monkeypatch):
    """A card that gives these samples, and is then unplugged."""

    def plug_in(samples, overflow_at=None):
        class InputStream:
            active = False

            def __init__(self, samplerate, blocksize, *_, callback, **__):
                self.samplerate, self.blocksize, self.callback = samplerate, blocksize, callback

            def __enter__(self):
                audio = soxr.resample(samples / np.float32(32768), RATE, self.samplerate)
                for number, at in enumerate(range(0, len(audio), self.blocksize)):
                    block = audio[at : at + self.blocksize, None]
                    self.callback(
                        block, len(block), None, SimpleNamespace(input_overflow=number == overflow_at)
                    )

            def __exit__(self, *_):
                pass

        def query_devices(device=None, kind=None):
            if device not in (None, 0, "Test"):
                raise ValueError("no such device")
            return CARD if kind else [CARD]

        library = SimpleNamespace(
            InputStream=InputStream, query_devices=query_devices, PortAudioError=IOError
        )
        monkeypatch.setitem(sys.modules, "sounddevice", library)

    return plug_in


def heard(tmp_path, **options):
    events, messages = [], []
    with pytest.raises(InputError, match="Test card: the sound input went away"):
        listen(tmp_path, threading.Event(), on_event=events.append, on_message=messages.append, **options)
    return [event for event in events if event.label == "siren"], messages


def test_it_finds_a_siren_at_the_cards_own_rate_and_keeps_it_for_a_station(plug_in, tmp_path):
    plug_in(siren(), overflow_at=150)
    (event,), messages = heard(tmp_path, device="Test")
    (expected,) = detect(siren(), all=False)
    assert (event.start_s, event.end_s) == pytest.approx((expected.start_s, expected.end_s), abs=1)
    assert event.lamax_db == pytest.approx(expected.lamax_db, abs=0.5)
    assert "Hearing a siren." in messages
    assert sorted(path.name[0] for path in (tmp_path / "spool").iterdir()) == ["c", "e"]


def test_a_muted_input_is_named(plug_in, tmp_path, monkeypatch):
    monkeypatch.setattr("host_twin.device.simulation.host.WATCH_S", 0)
    plug_in(np.zeros(3 * RATE, np.int16))
    assert sum("muted" in message for message in heard(tmp_path)[1]) == 1


def test_an_unknown_input_is_a_wrong_call(plug_in, tmp_path):
    plug_in(siren())
    with pytest.raises(SettingError, match="--list"):
        listen(tmp_path, threading.Event(), device="7")
