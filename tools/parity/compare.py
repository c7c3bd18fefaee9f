"""Compares two builds bit by bit, so that 0.0 and -0.0 differ."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from host_twin.binding import HOP_SAMPLES
from host_twin.binding.detector import Records
from tools.parity.job import Job, Samples, cut
from tools.parity.targets import Target, Trace

# In the order of the data, so that the first to differ is the cause.
FRAME_STAGES = {
    "power": "spectrum",
    "level_db": "level",
    "a_power": "level",
    "clipped": "level",
    "salience_db": "pitch",
    "pitch_hz": "pitch",
    "sweep": "sweep",
    "band_power": "bands",
    "features": "features",
    "scout_logit": "scout",
    "awake": "scout",
    "logit": "network",
    "floor_db": "floor",
    "score": "score",
}


@dataclass(frozen=True)
class Difference:
    frame: int
    stage: str
    detail: str

    def __str__(self) -> str:
        return f"frame {self.frame}, stage {self.stage}: {self.detail}"


@dataclass
class Outcome:
    frames: int = 0
    events: int = 0
    difference: Difference | None = None


def _mismatches(ours: Records, theirs: Records) -> Iterator[tuple[int, str, str]]:
    """For each field that differs: the first row in which it does, its name, and both values."""
    if ours.tobytes() == theirs.tobytes():
        return
    for field in ours.dtype.names or ():
        a, b = (np.ascontiguousarray(records[field]) for records in (ours, theirs))
        (offsets,) = np.nonzero(np.frombuffer(a.tobytes(), np.uint8) != np.frombuffer(b.tobytes(), np.uint8))
        if len(offsets):
            at = int(offsets[0]) // a.itemsize
            row, *index = map(int, np.unravel_index(at, a.shape))
            yield row, field, f"{field}{index or ''} is {b.flat[at]!s}, not {a.flat[at]!s}"


def first_difference(ours: Trace, theirs: Trace, first_frame: int) -> Difference | None:
    if len(ours.evidence) != len(theirs.evidence):
        return Difference(first_frame, "framing", f"{len(theirs.evidence)} frames, not {len(ours.evidence)}")
    found = list(chain.from_iterable(map(_mismatches, ours[:3], theirs[:3])))
    if found:
        row, field, detail = min(found, key=lambda item: (item[0], list(FRAME_STAGES).index(item[1])))
        return Difference(first_frame + row, FRAME_STAGES[field], detail)
    for row, _, detail in _mismatches(ours.layers, theirs.layers):
        return Difference(first_frame + len(ours.evidence) - 1, "layers", f"at {row}, {detail}")
    return _event_difference(ours.events, theirs.events)


def _event_difference(ours: Records, theirs: Records) -> Difference | None:
    """An event is placed at the frame in which it starts."""
    shared = min(len(ours), len(theirs))
    if found := list(_mismatches(ours[:shared], theirs[:shared])):
        row, _, detail = min(found)
    elif len(ours) != len(theirs):
        row, detail = shared, "an event is missing" if len(ours) > shared else "there is an extra event"
    else:
        return None
    return Difference(int(max(ours, theirs, key=len)[row]["start_sample"]) // HOP_SAMPLES, "events", detail)


def compare(
    reference: Target,
    target: Target,
    job: Job,
    blocks: Iterable[Samples],
    advance: Callable[[int], object] = lambda frames: None,
) -> Outcome:
    """Run both up to the first difference. The reference ignores the job's chunking."""
    outcome = Outcome()

    def note(ours: Trace, theirs: Trace) -> None:
        outcome.difference = outcome.difference or first_difference(ours, theirs, outcome.frames)
        outcome.frames += len(ours.evidence)
        outcome.events += int(ours.events["ended"].sum())
        advance(len(ours.evidence))

    reference.start(Job(job.config, first_frame=job.first_frame))
    target.start(job)
    try:
        for piece in chain.from_iterable(map(cut, blocks)):
            note(reference.push(piece), target.push(piece))
            if outcome.difference:
                break
    finally:
        last = target.finish()  # a probe is then ready for its next job, even if the audio broke off
    note(reference.finish(), last)
    return outcome
