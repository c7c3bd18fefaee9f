"""A progress bar for replays, which appears only once the work has proved long."""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

from host_twin.binding import FRAME_S
from host_twin.recordings import find_recordings
from host_twin.replaying import Watcher
from host_twin.replaying.reading import Evidence, FileReport, Opened, Samples
from host_twin.text import duration

if TYPE_CHECKING:
    from tqdm import tqdm

DELAY_S = 0.5
REFRESH_S = 0.1


class Progress(Watcher):
    """Counts files, and parts of the current one. By default it is shown if standard error is a terminal."""

    def __init__(self, paths: Sequence[str], shown: bool | None = None) -> None:
        self._paths = paths
        shown = sys.stderr.isatty() if shown is None else shown
        self._due = time.monotonic() + DELAY_S if shown else float("inf")
        self._bar: tqdm[Any] | None = None
        self._drawn = False
        self._files = self._total = 0
        self._heard_s = self._file_began_s = 0.0
        self._file_s: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def begin_file(self, file: Opened) -> None:
        self._file_s = file.seconds

    def end_file(self, report: FileReport) -> None:
        self._files += 1
        self._heard_s = self._file_began_s = self._file_began_s + report.seconds

    def frames(self, evidence: Evidence, verdicts: NDArray[Any], samples: Samples) -> None:
        self._heard_s += len(evidence) * FRAME_S
        if time.monotonic() >= self._due:
            self._show()
            self._due = time.monotonic() + REFRESH_S

    def clear(self) -> None:
        """Take the bar away until its next refresh, so that a line can be printed."""
        if self._bar is not None and self._drawn:
            self._bar.clear()
            self._drawn = False

    def _show(self) -> None:
        part = min(1.0, (self._heard_s - self._file_began_s) / self._file_s) if self._file_s else 0.0
        done = self._files + part
        if self._bar is None:
            from tqdm import tqdm

            total = self._total = sum(1 for _ in find_recordings(self._paths))
            known = total > 1 or self._file_s
            layout = "{percentage:3.0f}% |{bar}| {desc}, {remaining} left" if known else "{desc}"
            self._bar = tqdm(total=total, initial=done, bar_format=layout, leave=False, dynamic_ncols=True)
        files = f"file {self._files + 1:,} of {self._total:,}, " * (self._total > 1)
        self._bar.n = min(done, self._total)
        self._bar.set_description_str(f"{files}{duration(self._heard_s)} of audio")
        self._drawn = True
