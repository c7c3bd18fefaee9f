"""What the shipped model must never take for a siren. tools/model_card has its figures."""

import numpy as np
import pytest

from host_twin import Detector, synthesis

SECONDS = np.arange(20 * 16000) / 16000


def events_in(samples):
    detector = Detector()
    return detector.push(samples) + detector.flush()


def tone(hz, harmonics=(1,)):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hz, SECONDS.shape)) / 16000
    return sum(np.sin(n * phase) / n for n in harmonics) / 4


PLAIN = {
    "silence": 0 * SECONDS,
    "hum": tone(50, range(1, 30)) / 50,
    "clipping": np.random.default_rng(0).normal(0, 4, len(SECONDS)),
    "beeper": tone(1000) * (SECONDS % 1 < 0.5),
    "smoke alarm": tone(3100) * (SECONDS % 1 < 0.5) * (SECONDS % 4 < 3),
    "low smoke alarm": tone(520, (1, 3, 5, 7)) * (SECONDS % 1 < 0.5) * (SECONDS % 4 < 3),
    "scale": tone(
        523
        * 2
        ** (np.array([0, 2, 4, 5, 7, 9, 11, 12, 11, 9, 7, 5, 4, 2])[(SECONDS * 2.5).astype(int) % 14] / 12),
        (1, 2, 3),
    ),
    "horn": tone(420, range(1, 9)) / 2 + tone(500, range(1, 9)) / 2,
}


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("name", PLAIN)
def test_plain_signals_are_no_siren(name, noise):
    audio = PLAIN[name] + np.random.default_rng(1).normal(0, noise, len(SECONDS))
    assert events_in(synthesis.to_int16(audio.astype(np.float32))) == []


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("period_s", [0.3, 2, 4])
def test_a_plain_sweep_is_one_siren(period_s, noise):
    audio = tone(1150 + 450 * np.sin(2 * np.pi * SECONDS / period_s), (1, 2, 3))
    audio += np.random.default_rng(1).normal(0, noise, len(SECONDS))
    assert len(events_in(synthesis.to_int16(audio.astype(np.float32)))) == 1


@pytest.mark.parametrize("kind", synthesis.SIRENS)
def test_every_kind_of_siren_is_one_event(kind):
    (event,) = events_in(synthesis.render([synthesis.Sound(kind, 6, 14, 10)], 26, 0))
    assert event.start_s < 13 < event.end_s
