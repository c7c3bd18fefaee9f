"""The networks' input, from the C front end alone."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from host_twin.binding._core import ffi, lib
from host_twin.binding.config import Config
from host_twin.binding.detector import Analyser

BANDS: int = lib.SD_BANDS
STEP_FRAMES: int = lib.SD_STEP_FRAMES


class FrontEnd:
    """Features for a choice of bands, before any model exists."""

    def __init__(self, bands: Mapping[str, list[int]]) -> None:
        self._bands = ffi.new("sd_front_end *", dict(bands))
        self._config = Config(model=None)
        self._config.c.front_end = self._bands

    def features(self, samples: NDArray[np.int16]) -> NDArray[np.int16]:
        """(frames, bands, 2): each band's contrast and shape, in 1/256 of 8 dB."""
        _, stages = Analyser(self._config).stages(samples)
        return stages["features"].reshape(-1, BANDS, 2)
