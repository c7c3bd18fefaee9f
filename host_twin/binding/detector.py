"""The detector's two halves, and both together. The C runs without the GIL."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from host_twin.binding._core import ffi, lib
from host_twin.binding.config import DEFAULT, Config, ModelChoice
from host_twin.binding.core import EVIDENCE, HOP_SAMPLES, LANE_WIDTHS, STAGES, VERDICT
from host_twin.binding.event import Event, event_from_c
from host_twin.errors import SettingError

Records = NDArray[np.void]
PUSH_SAMPLES = 1 << 20  # a long array is analysed in pieces, so that its evidence stays in the cache
GATHER_SAMPLES = 1 << 12  # shorter pieces are gathered: one frame would leave the vector lanes empty
_INT16 = np.dtype(np.int16)


def _check(samples: NDArray[np.int16]) -> None:
    if not isinstance(samples, np.ndarray) or samples.dtype != _INT16 or samples.ndim != 1:
        found = (
            f"{samples.dtype} {samples.shape}" if isinstance(samples, np.ndarray) else type(samples).__name__
        )
        raise TypeError(f"samples must be a one-dimensional int16 array at 16 kHz, not {found}")


def _in_c(samples: NDArray[np.int16]) -> Any:
    _check(samples)
    usable = samples.flags.c_contiguous and samples.flags.aligned
    return ffi.from_buffer("int16_t[]", samples if usable else samples.copy())


class Analyser:
    """Samples to evidence, a record for each 16 ms frame. `lanes` forces a vector width."""

    def __init__(self, config: Config, lanes: int | None = None) -> None:
        if lanes is not None and lanes not in LANE_WIDTHS:
            raise SettingError(f"this machine runs {LANE_WIDTHS} lanes, not {lanes}")
        self.config = config
        self.c = ffi.new("sd_analyser *")
        lib.sd_analyser_init(self.c)
        self._analyse = getattr(lib, f"sd_analyse_{lanes}") if lanes else lib.sd_analyse

    def analyse(self, samples: NDArray[np.int16]) -> Records:
        return self._run(_in_c(samples), ffi.NULL)

    def stages(self, samples: NDArray[np.int16]) -> tuple[Records, Records]:
        """The evidence, and each frame's inner stages."""
        source = _in_c(samples)
        stages = np.empty(len(source) // HOP_SAMPLES + 1, STAGES)
        evidence = self._run(source, ffi.from_buffer("sd_stages[]", stages))
        return evidence, stages[: len(evidence)]

    def _run(self, source: Any, stages: Any) -> Records:
        evidence = np.empty(len(source) // HOP_SAMPLES + 1, EVIDENCE)
        target = ffi.from_buffer("sd_evidence[]", evidence)
        return evidence[: self._analyse(self.c, self.config.c, source, len(source), target, stages)]


class Decider:
    """Evidence to ended events, `other` included."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.c = ffi.new("sd_decider *")
        lib.sd_decider_init(self.c)
        self._events = ffi.new("sd_events *")

    def decide(self, evidence: Records, verdicts: Records | None = None) -> list[Event]:
        """Take the next frames. `verdicts`, if given, receives each frame's floor and score."""
        if evidence.dtype != EVIDENCE or evidence.ndim != 1:
            raise TypeError("evidence must be a one-dimensional array of EVIDENCE")
        if verdicts is not None and (verdicts.dtype != VERDICT or verdicts.shape != evidence.shape):
            raise TypeError("verdicts must be an array of VERDICT, as long as the evidence")
        frames = ffi.from_buffer("sd_evidence[]", np.ascontiguousarray(evidence))
        target = (
            None if verdicts is None else ffi.from_buffer("sd_verdict[]", verdicts, require_writable=True)
        )
        return self._run(frames, len(evidence), target)

    def _run(self, frames: Any, count: int, verdicts: Any = None) -> list[Event]:
        events: list[Event] = []
        done = 0
        while done < count:
            rest = ffi.NULL if verdicts is None else verdicts + done
            done += lib.sd_decide(self.c, self.config.c, frames + done, count - done, self._events, rest)
            if self._events.count:
                events += self._ended()
        return events

    def finish(self) -> list[Event]:
        """End whatever is open."""
        lib.sd_finish(self.c, self.config.c, self._events)
        return self._ended()

    def _ended(self) -> list[Event]:
        found = self._events.items[0 : self._events.count]
        return [event_from_c(event, self.config) for event in found if event.ended]


def scores_of(config: Config, evidence: Records) -> NDArray[np.float32]:
    """The score that a fresh decider gives each frame."""
    verdicts = np.empty(len(evidence), VERDICT)
    Decider(config).decide(evidence, verdicts)
    return verdicts["score"]


def highest_score(config: Config, samples: NDArray[np.int16]) -> float:
    """A clip's score: the highest that a fresh detector reaches on it."""
    return float(scores_of(config, Analyser(config).analyse(samples)).max(initial=0))


class Detector:
    """Finds sirens in a stream of int16 samples at 16 kHz, cut into pieces of any length.

    It takes a `Config`, or the arguments of one. `all=True` adds the loud events labelled `other`.

    >>> detector = Detector()
    >>> detector.push(np.zeros(16000, np.int16)) + detector.flush()
    []
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        preset: str = "default",
        model: ModelChoice = DEFAULT,
        settings: Mapping[str, float] | None = None,
        all: bool = False,
    ) -> None:
        if config is not None and (preset != "default" or model is not DEFAULT or settings):
            raise SettingError("give either a Config or its preset, model and settings")
        self.config = config or Config(preset, model, settings)
        self._all = all
        self._analyser = Analyser(self.config)
        self._decider = Decider(self.config)
        self._gathered = bytearray()

    def push(self, samples: NDArray[np.int16]) -> list[Event]:
        """The events that have ended. Pieces shorter than 256 ms wait until they add up to that."""
        _check(samples)
        if len(samples) >= GATHER_SAMPLES:
            return self._wanted(self._hear_gathered() + self._hear(_in_c(samples)))
        self._gathered += samples.tobytes()
        return self._wanted(self._hear_gathered()) if len(self._gathered) >= 2 * GATHER_SAMPLES else []

    def flush(self) -> list[Event]:
        """The events still open when the stream ends. Later samples count on from the same clock."""
        return self._wanted(self._hear_gathered() + self._decider.finish())

    def _hear_gathered(self) -> list[Event]:
        gathered, self._gathered = self._gathered, bytearray()
        return self._hear(ffi.from_buffer("int16_t[]", gathered)) if gathered else []

    def _hear(self, source: Any) -> list[Event]:
        """It stays with C's arrays, since making NumPy's costs as much as analysing four frames."""
        events: list[Event] = []
        frames = ffi.new("sd_evidence[]", min(len(source), PUSH_SAMPLES) // HOP_SAMPLES + 1)
        for start in range(0, len(source), PUSH_SAMPLES):
            size = min(len(source) - start, PUSH_SAMPLES)
            count = lib.sd_analyse(self._analyser.c, self.config.c, source + start, size, frames, ffi.NULL)
            events += self._decider._run(frames, count)
        return events

    def _wanted(self, events: list[Event]) -> list[Event]:
        return [event for event in events if self._all or event.label != "other"]
