"""Trains a head on a backbone's outputs, chooses its thresholds, and scores it on held-out sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from host_twin.errors import InputError
from host_twin.evaluation import metrics, splits
from host_twin.tagging.backbones import Backbone
from host_twin.tagging.examples import Examples, Numbers
from host_twin.tagging.head import HIDDEN, Head
from host_twin.tagging.tagger import head_logits, held
from host_twin.tagging.windows import Floats
from host_twin.training.fit import fit
from host_twin.training.progress import Progress, silent

FOLDS = 5
BATCH_CLIPS = 32
MOST_WINDOWS = 32  # of one clip, in one step
FEWEST_STEPS = 100
DROPOUT = 0.3
NEVER = -100.0  # an untrained class's logit, which keeps it silent in any reader of the weights
PROBE_VALUES = 16


@dataclass(frozen=True)
class Recipe:
    """Where a teacher has a score, `alpha` of the loss is the teacher's, softened by `temperature`."""

    epochs: int = 12
    alpha: float = 0.5
    temperature: float = 4.0
    seed: int = 0


@dataclass(frozen=True)
class ClassReport:
    """Figures on held-out sources, or a `note` that says why there are none."""

    name: str
    clips: int
    sources: int
    threshold: float | None = None
    recall: float | None = None
    false_positive_rate: float | None = None
    f1: float | None = None
    note: str | None = None


def train_head(
    examples: Examples,
    outputs: Sequence[Floats],
    backbone: Backbone,
    recipe: Recipe,
    progress: Progress = silent,
) -> tuple[Head, list[ClassReport]]:
    """`outputs` holds each clip's [window, value]. The head learns from all the clips.

    The report is cross-validated by source, and each fold is judged by thresholds from the other folds.
    """
    if not examples.trainable.any():
        raise InputError("no class is left with readable clips both with and without it")
    clips = [torch.from_numpy(each) for each in outputs]
    sources = examples.sources
    kinds = np.where((examples.truth == 1).any(axis=1), (examples.truth == 1).argmax(axis=1), -1)
    folds = splits.by_group(sources, max(2, min(FOLDS, len(set(sources)))), classes=kinds, seed=recipe.seed)
    logits = np.full(examples.truth.shape, np.nan)
    for number in progress(range(len(folds)), "folds"):
        train, test = folds[number].train, folds[number].test
        part = examples.only(train)
        arrays = _learn(part, [clips[row] for row in train], recipe)
        for row in test:
            logits[row] = np.where(part.trainable, held(head_logits(arrays, clips[row])).amax(0), np.nan)
    reports = [_report(examples, at, logits[:, at], folds) for at in range(len(examples.classes))]
    weights = [array.numpy() for array in _learn(examples, clips, recipe)]
    thresholds = {report.name: report.threshold for report in reports}
    return Head(weights, thresholds, backbone.name, backbone.probe[:PROBE_VALUES].tolist()), reports


def loss_of(
    logits: Tensor, truth: Tensor, teacher: Tensor, positive_weight: Tensor, recipe: Recipe
) -> Tensor:
    """The mean over the cells of [clip, class]. NaN in `truth` or `teacher` is unknown, and costs nothing."""
    entropy = functional.binary_cross_entropy_with_logits
    hard = entropy(logits, truth.nan_to_num(), pos_weight=positive_weight, reduction="none")
    softened = (teacher.nan_to_num(0.5).logit(1e-5) / recipe.temperature).sigmoid()
    soft = entropy(logits / recipe.temperature, softened, reduction="none") * recipe.temperature**2
    share = recipe.alpha * ~teacher.isnan()
    return ((1 - share) * hard * ~truth.isnan() + share * soft).mean()


def _learn(examples: Examples, clips: Sequence[Tensor], recipe: Recipe) -> list[Tensor]:
    """Labels are for whole clips, so the loss is on clip scores: no silent window has to be called a shot."""
    torch.manual_seed(recipe.seed)
    windows = torch.cat(list(clips))
    spread = windows.std(0)
    sizes = (windows.shape[1], *HIDDEN, len(examples.classes))
    layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
    arrays = [windows.mean(0), torch.where(spread > 1e-6, spread, 1), *layers.parameters()]
    truth, teacher = torch.tensor(examples.truth).float(), torch.tensor(examples.teacher).float()
    positive_weight = ((truth == 0).sum(0).clamp(min=1) / (truth == 1).sum(0).clamp(min=1)).sqrt()

    def batch_loss(rng: Generator) -> Tensor:
        few = len(clips) < BATCH_CLIPS
        rows = torch.arange(len(clips)) if few else torch.tensor(rng.integers(len(clips), size=BATCH_CLIPS))
        stretches = [_stretch(clips[row], rng) for row in rows.tolist()]
        by_window = head_logits(arrays, torch.cat(stretches), DROPOUT)
        by_clip = by_window.split([len(each) for each in stretches])  # type: ignore[no-untyped-call]
        padded = nn.utils.rnn.pad_sequence(list(by_clip), padding_value=-torch.inf)
        return loss_of(held(padded).amax(0), truth[rows], teacher[rows], positive_weight, recipe)

    optimiser = torch.optim.AdamW(layers.parameters(), 2e-3, weight_decay=0.05, fused=True)
    steps = max(FEWEST_STEPS, recipe.epochs * len(clips) // BATCH_CLIPS)
    fit(layers, [optimiser], batch_loss, steps, seed=recipe.seed)
    learned = [array.detach() for array in arrays]
    untrained = torch.from_numpy(~examples.trainable)
    learned[-2][untrained], learned[-1][untrained] = 0, NEVER
    return learned


def _stretch(clip: Tensor, rng: Generator) -> Tensor:
    start = int(rng.integers(max(0, len(clip) - MOST_WINDOWS) + 1))
    return clip[start : start + MOST_WINDOWS]


def best_cut(truth: NDArray[np.bool_], logits: Numbers) -> float:
    """The logit with the best F1, halfway to the next score down. Without both kinds of clip, even odds."""
    if truth.all() or not truth.any():
        return 0.0
    curve = metrics.precision_recall_curve(truth, logits)
    best = int(curve.f1.argmax())
    return float(curve.thresholds[best : best + 2].mean())


def _report(examples: Examples, at: int, logits: Numbers, folds: Sequence[splits.Split]) -> ClassReport:
    name, truth = examples.classes[at], examples.truth[:, at] == 1
    counts = int(truth.sum()), len(set(examples.sources[truth]))
    if not examples.trainable[at]:
        return ClassReport(
            name, *counts, note=f"untrained, as {'every' if truth.any() else 'no'} clip has it"
        )
    known = ~np.isnan(examples.truth[:, at])
    if np.isnan(logits[known]).any():
        return ClassReport(name, *counts, 0.5, note="untested, with too few sources")
    found = np.zeros(len(truth), bool)
    for fold in folds:
        others = fold.train[known[fold.train]]
        found[fold.test] = logits[fold.test] >= best_cut(truth[others], logits[others])
    truth, found = truth[known], found[known]
    figures = metrics.recall(truth, found), metrics.recall(~truth, found), metrics.f1(truth, found)
    cut = torch.tensor(best_cut(truth, logits[known]), dtype=torch.float64)
    return ClassReport(name, *counts, float(cut.sigmoid()), *figures)
