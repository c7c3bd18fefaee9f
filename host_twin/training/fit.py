"""The project's one training loop: it anneals, reports progress, and resumes after an interruption."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import OneCycleLR

from host_twin.files import replacing
from host_twin.training.progress import Progress, silent

SAVE_EVERY_S = 20.0


def fit(
    module: nn.Module,
    optimisers: Sequence[Optimizer],
    loss_of: Callable[[Generator], Tensor],
    steps: int,
    *,
    seed: int = 0,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Take `steps` steps on a one-cycle schedule that peaks at each optimiser's rate.

    `loss_of` draws a batch with the generator that it is given. A run resumed from `checkpoint` ends as an
    unbroken one would, provided that all else that changes is in `module.state_dict()`.
    """
    steps = max(steps, 20)  # the schedule needs some on either side of its peak
    schedules = [
        OneCycleLR(
            each,
            [group["lr"] for group in each.param_groups],
            steps,
            pct_start=0.1,
            anneal_strategy="linear",
            cycle_momentum=False,
        )
        for each in optimisers
    ]
    parts: list[nn.Module | Optimizer | OneCycleLR] = [module, *optimisers, *schedules]
    if checkpoint and checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)

    module.train()
    saved_at = time.monotonic()
    for step in progress(range(schedules[0].last_epoch, steps), "training"):
        module.zero_grad()
        torch.autograd.backward(loss_of(np.random.default_rng([seed, step])))
        nn.utils.clip_grad_norm_(module.parameters(), 2.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        if checkpoint and (step + 1 == steps or time.monotonic() - saved_at > SAVE_EVERY_S):
            with replacing(checkpoint) as draft:
                torch.save([part.state_dict() for part in parts], draft)
            saved_at = time.monotonic()
    module.eval()
