"""Runs a network over the windows of many recordings, in batches that cross from one to the next."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from host_twin.errors import InputError
from host_twin.recordings import open_recording
from host_twin.tagging.backbones import Forward
from host_twin.tagging.windows import Floats, covering_windows, floats_of

BATCH = 16


@dataclass(eq=False)
class Heard:
    """A recording's outputs, one for each of `covering_windows`. There are none if it could not be read."""

    path: str
    outputs: list[Floats] = field(default_factory=list)
    problem: str | None = None


def hear(paths: Iterable[str], forward: Forward) -> Iterator[Heard]:
    """In the order of `paths`. A file that fails is reported in its `problem`, and the rest go on."""
    waiting: deque[Heard] = deque()
    batch: list[tuple[Heard, Floats]] = []
    for path in paths:
        waiting.append(heard := Heard(path))
        for window in _windows(heard):
            batch.append((heard, window))
            if len(batch) == BATCH:
                _empty(batch, forward)
                while waiting[0] is not heard:
                    yield waiting.popleft()
    if batch:
        _empty(batch, forward)
    yield from waiting


def run(windows: Iterable[Floats], forward: Forward) -> Floats:
    with torch.inference_mode():
        outputs: Tensor = forward(torch.from_numpy(np.stack(list(windows))))
        return outputs.numpy()


def _empty(batch: list[tuple[Heard, Floats]], forward: Forward) -> None:
    for (heard, _), output in zip(batch, run((window for _, window in batch), forward), strict=True):
        heard.outputs.append(output)
    batch.clear()


def _windows(heard: Heard) -> Iterator[Floats]:
    try:
        with open_recording(heard.path) as recording:
            yield from covering_windows(floats_of(recording))
            heard.problem = recording.problem
    except InputError as error:
        heard.problem = str(error)
