import numpy as np
import pytest

from host_twin import synthesis


@pytest.mark.parametrize("make", [synthesis.plain_siren, synthesis.plain_lookalike])
def test_plain_sounds_have_the_length_asked_for_and_unit_level(make):
    rng = np.random.default_rng(0)
    for _ in range(20):
        sound = make(1.5, rng)
        assert (len(sound), sound.dtype) == (24000, np.float32)
        assert np.sqrt(np.mean(sound**2)) == pytest.approx(1, abs=0.01)
