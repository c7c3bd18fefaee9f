"""The budget, and the measurements that are held against it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from host_twin.binding._core import lib

from host_twin.binding import RATE_HZ, Config, Model
from host_twin.synthesis import street
from tools.budget.meter import Meter, Reading
from tools.budget.worst import costly_audio, costly_config, limit_models
from tools.parity.job import Samples

STREET_PER_S = 8_000_000
WORST_PER_S = 24_000_000  # a tenth of a 240 MHz core
WORST_HOP = 1_000_000
RAM_BYTES = 128 * 1024
STACK_BYTES = 2 * 1024
SENSOR_STACK_BYTES = 3 * 1024  # what siren_sensor.h asks for


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    limit: int | None = None

    @property
    def over(self) -> bool:
        return self.limit is not None and self.value > self.limit


def street_noise() -> Samples:
    return np.concatenate(list(street(minutes=3, seed=1, sirens=False)[1]))


def _instructions(usual: Reading, worst: Reading) -> Iterator[Figure]:
    yield Figure("Instructions a second, street noise", usual.mean_per_s, STREET_PER_S)
    yield Figure("Instructions a second, worst case", max(usual.worst_per_s, worst.worst_per_s), WORST_PER_S)
    yield Figure("Instructions in the worst hop", max(usual.worst_hop, worst.worst_hop), WORST_HOP)


def _readings(meter: Meter, model: Model, noise: Samples) -> tuple[Reading, Reading]:
    return meter.measure(Config(model=model), noise), meter.measure(costly_config(model), costly_audio())


def detector_figures(meter: Meter, model: Model, noise: Samples) -> Iterator[Figure]:
    usual, worst = _readings(meter, model, noise)
    yield from _instructions(usual, worst)
    yield Figure("Bytes of state and model", worst.state_bytes + len(model.chip_bytes), RAM_BYTES)
    yield Figure("Bytes of stack", max(usual.stack_bytes, worst.stack_bytes), STACK_BYTES)
    yield Figure("Bytes of code and tables", meter.flash_bytes)


def sensor_figures(meter: Meter, model: Model, noise: Samples) -> Iterator[Figure]:
    usual, worst = _readings(meter, model, noise)
    yield from _instructions(usual, worst)
    yield Figure("Bytes of state and audio ring; the model stays in flash", worst.state_bytes)
    yield Figure("Bytes of stack", max(usual.stack_bytes, worst.stack_bytes), SENSOR_STACK_BYTES)
    yield Figure("Bytes of code and tables", meter.flash_bytes)


def limit_figures(meter: Meter) -> Iterator[Figure]:
    audio = costly_audio()[15 * RATE_HZ : 25 * RATE_HZ]
    readings = [meter.measure(costly_config(model), audio) for model in limit_models().values()]
    yield Figure("Instructions a second, worst case", max(r.worst_per_s for r in readings), WORST_PER_S)
    yield Figure("Instructions in the worst hop", max(r.worst_hop for r in readings), WORST_HOP)
    yield Figure("Bytes of state and model", readings[0].state_bytes + lib.SD_MAX_MODEL_BYTES, RAM_BYTES)
    yield Figure("Bytes of stack", max(r.stack_bytes for r in readings), STACK_BYTES)
