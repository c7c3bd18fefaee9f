"""Fits the networks to a set of pools, and gives them in integers."""

from dataclasses import replace
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from host_twin.binding import FRAME_S
from host_twin.binding.features import STEP_FRAMES
from host_twin.binding.model_file import ModelParts
from host_twin.training.examples import Mixer, Pools
from host_twin.training.fit import fit
from host_twin.training.objective import Learner
from host_twin.training.progress import Progress, silent
from host_twin.training.recipe import BANDS, Recipe

PRESSING_STEPS = 0.2  # as shares of the recipe's
PRESSING_RATE = 0.35


def _fit(learner: Learner, pools: Pools, recipe: Recipe, checkpoint: Path | None, progress: Progress) -> None:
    hardness = pools.negatives.hardness
    learner.register_buffer("hardness", torch.from_numpy(hardness))  # shared, so that checkpoints hold it
    mixer = Mixer(pools, recipe)

    def loss_of(rng: Generator) -> Tensor:
        batch = mixer.batch(rng)
        loss, scores = learner.forward(batch)
        drawn = batch.negative >= 0
        hardness[batch.negative[drawn]] += 0.5 * (scores.numpy()[drawn] - hardness[batch.negative[drawn]])
        return loss

    layers = [*learner.net.layers, *learner.scout.layers]
    hidden = [layer.weight for layer in layers if layer.norm]
    others = [each for each in learner.parameters() if all(each is not weight for weight in hidden)]
    optimisers = [
        torch.optim.Muon(hidden, recipe.learning_rate, recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, recipe.learning_rate, weight_decay=0, fused=True),
    ]
    fit(
        learner, optimisers, loss_of, recipe.steps, seed=recipe.seed, checkpoint=checkpoint, progress=progress
    )


def learn(pools: Pools, recipe: Recipe, checkpoint: Path | None, progress: Progress = silent) -> ModelParts:
    """First what the class is, then briefly what it is not. The result still needs its thresholds."""
    torch.manual_seed(recipe.seed)
    learner = Learner(recipe)
    _fit(learner, pools, recipe, checkpoint, progress)
    if pressed := pools.pressed_negatives:
        pressed.hardness[: len(pools.negatives)] = pools.negatives.hardness
        steps, rate = round(recipe.steps * PRESSING_STEPS), recipe.learning_rate * PRESSING_RATE
        briefly = replace(recipe, steps=steps, learning_rate=rate, seed=recipe.seed + 1)
        checkpoint = checkpoint and checkpoint.with_stem(f"{checkpoint.stem} pressed")
        _fit(learner, replace(pools, negatives=pressed), briefly, checkpoint, progress)
    return ModelParts(
        recipe.label,
        learner.net.export(),
        learner.scout.export(),
        BANDS[recipe.bands](),
        {"smoothing_s": recipe.smoothing_steps * STEP_FRAMES * FRAME_S},
        rest_logit=recipe.rest_logit,
        hold_steps=recipe.hold_steps if recipe.scout else 1,
    )
