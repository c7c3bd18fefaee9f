"""Writes each frame's level as CSV, which `levels` can replay."""

from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import HOP_SAMPLES, RATE_HZ
from host_twin.replaying.deciding import Watcher
from host_twin.replaying.reading import Evidence, Opened, Samples
from host_twin.text import printable, spreadsheet_safe

HEADER = "time_s,level_db"


def is_trace(path: Path) -> bool:
    """Whether the file is empty or an earlier trace, and so may be written over."""
    with path.open("rb") as file:
        return file.read(len(HEADER)) in (b"", HEADER.encode())


class Trace(Watcher):
    """With `several` files, a third column names the first file of each run, where time starts again."""

    def __init__(self, out: TextIO, several: bool) -> None:
        self._out, self._several = out, several
        self._frame, self._gain_db, self._row = 0, 0.0, ""
        out.write(f"{HEADER}{',file' * several}\n")

    def begin_file(self, file: Opened) -> None:
        if not file.position:
            name = spreadsheet_safe(printable(file.path)).replace('"', '""').replace("%", "%%")
            self._frame, self._gain_db = 0, file.gain_db
            self._row = "%.3f,%.9g" + f',"{name}"' * self._several + "\n"  # nine digits keep a float's bits

    def frames(self, evidence: Evidence, verdicts: NDArray[Any], samples: Samples) -> None:
        cells = np.empty((len(evidence), 2))
        cells[:, 0] = np.arange(self._frame, self._frame + len(evidence)) * HOP_SAMPLES / RATE_HZ
        cells[:, 1] = evidence["level_db"] - self._gain_db
        self._out.write(self._row * len(evidence) % tuple(cells.ravel().tolist()))
        self._frame += len(evidence)
