"""Names the sounds in recordings.

tagger = load_tagger("heads/street")
for tags in tagger.tag(["clips/"]):
    print(tags.file, tags.labels)
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from host_twin.errors import InputError
from host_twin.recordings import find_recordings
from host_twin.tagging.backbones import Backbone, load_backbone
from host_twin.tagging.head import WEIGHTS_FILE, Head, is_bare, read_head
from host_twin.tagging.hearing import BATCH, hear, run
from host_twin.tagging.windows import FULL_SCALE, Floats, covering_windows

PROBE_TOLERANCE = 0.02  # of the probe's length


@dataclass(frozen=True)
class Tags:
    """For each trained class, its score and the second at which it had it. Empty if nothing could be read.

    `labels` are the classes that reached their thresholds, the highest score first.
    """

    file: str
    labels: list[str]
    scores: dict[str, float]
    at_s: dict[str, int]
    problem: str | None = None


def head_logits(arrays: Sequence[Tensor], outputs: Tensor, dropout: float = 0.0) -> Tensor:
    """The scaler and the layers, from arrays in the order of `Head.arrays`."""
    mean, scale, *layers = arrays
    values = functional.linear((outputs - mean) / scale, *layers[:2])
    for weight, bias in zip(layers[2::2], layers[3::2], strict=True):
        values = functional.linear(functional.dropout(values.relu(), dropout), weight, bias)
    return values


def held(values: Tensor) -> Tensor:
    """The two-window rule: what each window and the next both reach. A clip scores the highest of these."""
    return torch.minimum(values[:-1], values[1:])


class Tagger:
    def __init__(self, head: Head, backbone: Backbone) -> None:
        if backbone.width != head.inputs:
            raise InputError(
                f"backbone {backbone.name} gives {backbone.width} values, and the head expects {head.inputs}"
            )
        difference = np.linalg.norm(backbone.probe[: len(head.probe)] - head.probe[: backbone.width])
        if difference > PROBE_TOLERANCE * np.linalg.norm(head.probe):
            raise InputError(f"backbone {backbone.name} is not the network that the head was trained on")
        self.head, self.backbone = head, backbone
        self._arrays = [torch.from_numpy(array) for array in head.arrays]

    def tag(self, paths: Iterable[str | os.PathLike[str]]) -> Iterator[Tags]:
        """Files, and the recordings under folders."""
        return self.tag_files(find_recordings(paths))

    def tag_files(self, files: Iterable[str]) -> Iterator[Tags]:
        """Exactly one result for each."""
        for heard in hear(files, self._logits):
            yield self._decide(heard.path, heard.outputs, heard.problem)

    def tag_samples(self, samples: NDArray[np.int16]) -> Tags:
        """A clip at 16 kHz."""
        windows = covering_windows([np.divide(samples, FULL_SCALE, dtype=np.float32)])
        batches = iter(lambda: list(islice(windows, BATCH)), [])
        return self._decide("", [row for batch in batches for row in run(batch, self._logits)])

    def _logits(self, windows: Tensor) -> Tensor:
        outputs = self.backbone.forward(windows)
        return head_logits(self._arrays, outputs.sigmoid() if self.head.takes_probabilities else outputs)

    def _decide(self, file: str, logits: list[Floats], problem: str | None = None) -> Tags:
        if len(logits) < 2:
            return Tags(file, [], {}, {}, problem)
        best, seconds = held(torch.from_numpy(np.stack(logits))).max(0)
        labels, scores, at_s = [], {}, {}
        classes = self.head.thresholds.items()
        for (name, threshold), score, second in zip(
            classes, best.double().sigmoid().tolist(), seconds.tolist(), strict=True
        ):
            if threshold is not None:
                scores[name], at_s[name] = score, second
                labels += [name] * (score >= threshold)
        return Tags(file, sorted(labels, key=lambda name: -scores[name]), scores, at_s, problem)


def load_tagger(folder: str | os.PathLike[str], backbone: str | None = None) -> Tagger:
    """A head, on the backbone that it names or on a copy of that in another place."""
    folder = Path(folder)
    if backbone and is_bare(folder) and (folder / WEIGHTS_FILE).is_file():  # only the backbone gives its size
        network = load_backbone(backbone)
        return Tagger(read_head(folder, network.width), network)
    head = read_head(folder)
    return Tagger(head, load_backbone(backbone or head.backbone))
