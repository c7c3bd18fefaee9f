"""Builds and runs meter.c."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import FRAME_S, Config
from tools import xtensa
from tools.compilers import DETECTOR, ROOT, SENSOR, run, sources
from tools.parity.job import Job, Samples, run_whole

HERE = Path(__file__).parent
SENSOR_LIBRARY = [*sources(DETECTOR), *sources(SENSOR)]
SENSOR_SUBJECT = [HERE / "sensor.c", ROOT / "tests/sensor/rig.c"]
SECOND_HOPS = 64  # 1.024 s: a whole number of network steps and sweep scores


@dataclass(frozen=True)
class Reading:
    hops: NDArray[np.float64]  # instructions in each
    sirens: int
    state_bytes: int
    stack_bytes: int

    @property
    def mean_per_s(self) -> float:
        return float(self.hops.mean() / FRAME_S)

    @property
    def worst_per_s(self) -> float:
        return float(np.convolve(self.hops, np.ones(SECOND_HOPS), "valid").max() / SECOND_HOPS / FRAME_S)

    @property
    def worst_hop(self) -> float:
        return float(self.hops.max())


class Meter:
    """`subject` implements subject.h around `library`, whose code and tables make up `flash_bytes`."""

    def __init__(self, folder: Path, library: Sequence[Path], subject: Sequence[Path]) -> None:
        objects = [xtensa.compile_c(source, folder) for source in library]
        self.flash_bytes = int(run("llvm-size-22", "--totals", *objects).splitlines()[-1].split()[0])
        objects += [xtensa.compile_c(source, folder) for source in (HERE / "meter.c", *subject)]
        self._command = xtensa.link_counted(objects, folder / f"{subject[0].stem}.elf")

    def measure(self, config: Config, samples: Samples) -> Reading:
        numbers = np.frombuffer(run_whole(self._command, Job(config), samples), "<u4")
        return Reading(np.rint(numbers[:-3] / xtensa.TICKS_PER_INSTRUCTION), *map(int, numbers[-3:]))


def detector_meter(folder: Path) -> Meter:
    return Meter(folder, sources(DETECTOR), [HERE / "detector.c"])


def sensor_meter(folder: Path) -> Meter:
    return Meter(folder, SENSOR_LIBRARY, SENSOR_SUBJECT)
