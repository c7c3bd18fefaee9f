"""From labelled clips to a model file."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ, Model
from host_twin.binding.model_file import ModelParts, encode
from host_twin.errors import InputError
from host_twin.evaluation import splits
from host_twin.evaluation.manifest import Clip, column
from host_twin.evaluation.splits import Indices, Split
from host_twin.training import calibrate
from host_twin.training.learn import learn
from host_twin.training.material import Material, gather, is_mined
from host_twin.training.progress import Progress, silent
from host_twin.training.recipe import Recipe

VALIDATION_SHARE = 0.2
SCARCE_SOURCES = 100  # a fifth of fewer is too much to give up, and too little to choose a threshold on


@dataclass(frozen=True)
class Trained:
    """`found` is for the clips that chose the threshold, each from a model that never heard its source."""

    model: Model
    truth: NDArray[np.bool_]
    found: NDArray[np.bool_]
    fold_models: Sequence[Model] = ()


def train(
    clips: Sequence[Clip], recipe: Recipe, folder: Path, *, folds: int = 0, progress: Progress = silent
) -> Trained:
    """Train on most sources and choose the threshold on the rest.

    With `folds`, train that many models first, choose the threshold on their pooled out-of-fold scores, and
    then train on everything. Working files go in `folder`; after an interruption, the same call resumes.
    """
    keeps_folds = bool(folds)
    if not folds and 2 * recipe.scarce_folds <= min(_source_counts(clips).values()) < SCARCE_SOURCES:
        folds = recipe.scarce_folds
    parts = divide(clips, folds, recipe.seed)
    work = workplace(clips, recipe, folder, folds)
    run = _Run(gather(clips, recipe, work, progress), recipe, work, progress)
    learnt = [run.learn(split.name, split.train) for split in parts]
    scores = np.zeros(len(clips), np.float32)
    for split, each in zip(parts, learnt, strict=True):
        scores[split.test] = calibrate.clip_scores(each, [run.material.audio[row] for row in split.test])

    everything = np.arange(len(clips))
    tested = everything if folds else parts[0].test
    threshold = run.threshold(tested, scores)
    final = run.learn("all", everything) if folds else learnt[0]
    # A fold's own threshold comes from the other folds, so its figures are at one chosen beforehand.
    fold_models = [
        run.finish(each, run.threshold(split.train, scores), split.train)
        for split, each in zip(parts, learnt, strict=True)
        if keeps_folds
    ]
    model = run.finish(final, threshold, everything)
    truth = _truth(clips)[tested]
    del run  # unmaps the working files
    shutil.rmtree(work, ignore_errors=True)
    return Trained(model, truth, scores[tested] >= threshold, fold_models)


def _truth(clips: Sequence[Clip]) -> NDArray[np.bool_]:
    return np.array([clip.positive for clip in clips], bool)


def _source_counts(clips: Sequence[Clip]) -> dict[str, int]:
    truth, sources = _truth(clips), column(clips, "source")
    return {"positive": len(set(sources[truth])), "negative": len(set(sources[~truth]))}


def divide(clips: Sequence[Clip], folds: int, seed: int) -> list[Split]:
    """The folds, or the one validation split. Every side of each holds both classes."""
    truth, sources = _truth(clips), column(clips, "source")
    needed = max(folds, 2)
    for name, count in _source_counts(clips).items():
        if count < needed:
            raise InputError(f"training needs {name} clips from at least {needed} sources, and has {count}")
    strata = column(clips, "dataset") if "dataset" in clips[0].columns else None
    if folds:
        parts = splits.by_group(sources, folds, classes=truth, strata=strata, seed=seed)
    else:
        parts = [splits.hold_out(sources, VALIDATION_SHARE, classes=truth, strata=strata, seed=seed)]
    if any(len(set(truth[side])) < 2 for split in parts for side in (split.train, split.test)):
        raise InputError(
            "too few sources to put both classes on each side of a split; add some, or use folds"
        )
    return parts


def workplace(clips: Sequence[Clip], recipe: Recipe, folder: Path, folds: int) -> Path:
    """A folder named after the job, so that a changed manifest or recipe never resumes another's work."""
    job = hashlib.sha256(repr((recipe, folds)).encode())
    for clip in clips:
        status = clip.path.stat()
        job.update(
            repr(
                (str(clip.path.resolve()), clip.columns, clip.positive, status.st_size, status.st_mtime)
            ).encode()
        )
    work = folder / job.hexdigest()[:16]
    work.mkdir(parents=True, exist_ok=True)
    return work


@dataclass(frozen=True)
class _Run:
    material: Material
    recipe: Recipe
    work: Path
    progress: Progress

    def learn(self, name: str, rows: Indices) -> ModelParts:
        pools = self.material.pools(rows)
        parts = learn(pools, self.recipe, self.work / f"{name}.pt", self.progress)
        return calibrate.with_wake_logit(parts, pools, np.random.default_rng(self.recipe.seed))

    def threshold(self, rows: Indices, scores: NDArray[np.float32]) -> float:
        rows = np.array([row for row in rows if not is_mined(self.material.clips[row])])
        truth, rate = _truth(self.material.clips)[rows], self.recipe.false_alarms_per_hour
        hours = sum(len(self.material.audio[row]) for row in rows[~truth]) / RATE_HZ / 3600
        return calibrate.choose_threshold(truth, scores[rows], None if rate is None else rate * hours)

    def finish(self, parts: ModelParts, threshold: float, rows: Indices) -> Model:
        rng = np.random.default_rng(self.recipe.seed)
        if self.recipe.centred:
            parts, threshold = calibrate.centred(parts, threshold), 0.5
        parts = calibrate.with_threshold(parts, threshold, self.material.pools(rows), rng)
        sources = sorted({self.material.clips[row].source for row in rows})
        provenance = {"sources": sources, "target": self.recipe.target, "recipe": asdict(self.recipe)}
        return Model(encode(replace(parts, provenance=provenance)))
