"""The audio, settings and models that cost most."""

import zlib
from collections.abc import Callable

import numpy as np
from host_twin.binding._core import ffi

from host_twin.binding import RATE_HZ, Config, Model
from host_twin.binding.front_end import mel_bands
from host_twin.binding.model_file import LayerShape
from host_twin.synthesis import Sound, render
from tools.parity.job import Samples
from tools.parity.models import SMALLEST, Shapes, try_model

# Every frame is tonal, so the sweep score never stops early; the decider looks back as far as it can.
COSTLY_SETTINGS = {
    "sweep_salience_db": 0,
    "smoothing_s": 4,
    "onset_lag_s": 4,
    "floor_window_s": 1,
    "floor_percentile": 100,
}


def costly_audio() -> Samples:
    """Sirens for each path of the sweep score, then leaps between silence and full scale."""
    sounds = [Sound(kind, 7 * i, 7, snr_db=25) for i, kind in enumerate(["wail", "yelp", "two_tone"])]
    noise = np.random.default_rng(1).integers(-32768, 32768, 7 * RATE_HZ, np.int16)
    silence = np.zeros(2 * RATE_HZ, np.int16)
    return np.concatenate([render(sounds, 21, seed=1), silence, noise, silence])


def with_wake_logit(model: Model, wake_logit: int) -> Model:
    data = bytearray(model.chip_bytes)
    header = ffi.from_buffer("sd_model_header *", data)
    header.wake_logit = wake_logit
    header.checksum = zlib.crc32(data[ffi.offsetof("sd_model_header", "label") :])
    return Model(bytes(data), model.name)


def costly_config(model: Model) -> Config:
    """The scout runs, and keeps the network awake on every frame."""
    return Config(model=with_wake_logit(model, -32768), settings=COSTLY_SETTINGS)


def _largest(family: Callable[[int], Shapes]) -> Model:
    models = (try_model(family(size), bands=mel_bands()) for size in range(200, 0, -1))
    return next(model for model in models if model)


def limit_models() -> dict[str, Model]:
    """For each way to spend the loader's allowance, the largest model that still loads."""
    pooled = LayerShape(8, (1, 1), (1, 64))
    wide = LayerShape(16, stride=(8, 1))
    families: dict[str, Callable[[int], Shapes]] = {
        "long sums in one frame": lambda n: (
            LayerShape(8, stride=(4, 1)),
            LayerShape(8, (1, n), (2, 1), pool=True),
            pooled,
        ),
        "short sums in one frame": lambda n: (
            LayerShape(16, stride=(4, 1)),
            *[LayerShape(16, residual=True)] * min(n, 9),
            LayerShape(8, stride=(2, 1), pool=True),
            pooled,
        ),
        "long sums once a step": lambda n: (wide, LayerShape(8, (1, n), pool=True)),
        "long sums on every frame": lambda n: (LayerShape(8, (1, n)), *SMALLEST),
        "short sums on every frame": lambda n: (
            LayerShape(8),
            *[LayerShape(8, residual=True)] * min(n, 9),
            *SMALLEST,
        ),
    }
    return {name: _largest(family) for name, family in families.items()}
