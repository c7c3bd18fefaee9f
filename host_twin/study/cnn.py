"""The log-mel CNN, with a head for each target.

Training masks bands and frames and jitters the gain. It never shifts pitch or stretches time, because those
may be the label, as they are for a throttle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from host_twin.study.features import BANDS, COARSE_MELS, MELS
from host_twin.tagging.windows import Floats
from host_twin.training.fit import fit

BATCH = 32
STEPS_IN_AN_EPOCH = 5  # at least, or a few dozen windows would get a few dozen steps
JITTER_DB = 6.0
MASKS, WIDEST_MASK = 2, 0.1  # along each axis, and as a share of it
UNKNOWN = -1

Mels = NDArray[np.floating]


@dataclass(frozen=True)
class Size:
    features: str
    learning_rate: float


SIZES = {"cnn": Size(COARSE_MELS, 6e-3), "cnn-full": Size(MELS, 1e-3)}


def _stage(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    ]


def _full_trunk() -> tuple[nn.Module, int]:
    """Pairs of convolutions that come to the published 1.18 M parameters."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((1, 32, 64, 128, 256)):
        layers += [*_stage(inputs, outputs), *_stage(outputs, outputs), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()), 256


def _small_trunk() -> tuple[nn.Module, int]:
    """Too shallow to work out where a line lies, so it averages over time only."""
    layers = [layer for pair in pairwise((1, 8, 16, 32, 32)) for layer in _stage(*pair, stride=2)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d((None, 1)), nn.Flatten()), 32 * BANDS // 16


class Cnn(nn.Module):
    """Maps [window, band, frame], in decibels, to each head's logits."""

    mean_db: Tensor
    spread_db: Tensor

    def __init__(self, size: str, classes: Sequence[int]) -> None:
        super().__init__()
        self.trunk, width = _full_trunk() if size == "cnn-full" else _small_trunk()
        self.dropout = nn.Dropout(0.2)
        self.heads = nn.ModuleList(nn.Linear(width, count) for count in classes)
        self.register_buffer("mean_db", torch.tensor(0.0))
        self.register_buffer("spread_db", torch.tensor(1.0))

    def forward(self, mels: Tensor) -> list[Tensor]:
        image = ((mels - self.mean_db) / self.spread_db)[:, None]
        embedding = self.dropout(self.trunk(image))
        return [head(embedding) for head in self.heads]


def masked_loss(logits: Sequence[Tensor], codes: Tensor, weights: Sequence[Tensor]) -> Tensor:
    """The sum over heads, each on the windows whose class it knows. `codes` is [window, head]."""
    total = torch.zeros(())
    for scores, truth, weight in zip(logits, codes.T, weights, strict=True):
        losses = functional.cross_entropy(scores, truth, weight, ignore_index=UNKNOWN, reduction="sum")
        total = total + losses / (truth != UNKNOWN).sum().clamp(min=1)
    return total


def class_weights(codes: NDArray[np.intp], classes: int) -> Tensor:
    """They give each class the same share of the loss, and average 1 over the windows."""
    counts = np.bincount(codes[codes != UNKNOWN], minlength=classes)
    return torch.tensor(counts.sum() / (classes * np.maximum(counts, 1)), dtype=torch.float32)


def augmented(mels: Floats, fill_db: float, rng: Generator) -> Floats:
    jittered = mels + rng.uniform(-JITTER_DB, JITTER_DB, (len(mels), 1, 1)).astype(np.float32)
    for view in (jittered, jittered.swapaxes(1, 2)):
        length = view.shape[1]
        widths = rng.integers(0, int(WIDEST_MASK * length) + 1, (MASKS, len(mels), 1))
        offsets = np.arange(length) - rng.integers(0, length - widths + 1)
        view[((offsets >= 0) & (offsets < widths)).any(axis=0)] = fill_db
    return jittered


def train_cnn(
    size: str,
    mels: Mels,
    rows: NDArray[np.intp],
    codes: NDArray[np.intp],
    classes: Sequence[int],
    epochs: int,
    seed: int,
) -> Cnn:
    """Learn from `rows` of `mels` and of `codes`, which is [window, head]."""
    torch.manual_seed(seed)
    rows = rows[(codes[rows] != UNKNOWN).any(axis=1)]
    network = Cnn(size, classes).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    sample = mels[rows[:: 1 + len(rows) // 256]].astype(np.float32)
    network.mean_db.fill_(float(sample.mean()))
    network.spread_db.fill_(max(float(sample.std()), 1.0))
    weights = [class_weights(column, count) for column, count in zip(codes[rows].T, classes, strict=True)]

    def batch_loss(rng: Generator) -> Tensor:
        batch = rng.choice(rows, BATCH, replace=len(rows) < BATCH)
        images = augmented(_single(mels[batch]).numpy(), float(network.mean_db), rng)
        return masked_loss(network(torch.from_numpy(images)), torch.from_numpy(codes[batch]), weights)

    optimiser = torch.optim.AdamW(network.parameters(), SIZES[size].learning_rate, fused=True)
    fit(network, [optimiser], batch_loss, epochs * max(STEPS_IN_AN_EPOCH, len(rows) // BATCH), seed=seed)
    trained: Cnn = network
    return trained


def probabilities(network: Cnn, mels: Mels) -> list[Floats]:
    """For each head, [window, class]."""
    with torch.inference_mode():
        batches = [network(_single(mels[first : first + BATCH])) for first in range(0, len(mels), BATCH)]
        return [torch.cat(head).softmax(1).numpy() for head in zip(*batches, strict=True)]


def _single(mels: Mels) -> Tensor:
    return torch.from_numpy(mels).float()
