"""What the networks learn: to be right at each step, and above all at the step that decides a clip."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from host_twin.training.examples import ABSENT, PRESENT, Batch
from host_twin.training.network import Network
from host_twin.training.recipe import Recipe

STEP_WEIGHT = 0.5
NEGATIVE_WEIGHT = 2.0  # false alarms must be rare
SCOUT_BUSY_WEIGHT = 0.1  # waking the network for a horn or a song costs little


def _highest(values: Tensor, where: Tensor) -> Tensor:
    """A soft maximum over the steps of each example; very low where there are none."""
    return torch.logsumexp(values.masked_fill(~where, -30) * 2, 1) / 2 - 1


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return (values * where).sum(1) / where.sum(1).clamp(min=1)


def _losses(logits: Tensor, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each example's loss for missing and for firing. A real clip need not hold its class at every step."""
    present, absent = labels == PRESENT, labels == ABSENT
    quiet = absent & ~present.any(1, keepdim=True)
    missing = functional.softplus(-_highest(scores, present)) * present.any(1)
    firing = functional.softplus(_highest(scores, quiet))
    return (
        missing + STEP_WEIGHT * _mean(functional.softplus(-logits), present),
        firing + STEP_WEIGHT * _mean(functional.softplus(logits), absent),
    )


class Learner(nn.Module):
    """The network and its scout, trained on the same batches."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.net = Network(recipe.net)
        self.scout = Network(recipe.scout)

    def smoothed(self, logits: Tensor) -> Tensor:
        """A differentiable stand-in for the C's smoothing. Gradients pass the floor at the resting logit."""
        rest, steps = self.recipe.rest_logit, self.recipe.smoothing_steps
        raised = functional.leaky_relu(logits - rest, 0.1)
        return functional.avg_pool1d(functional.pad(raised, (steps - 1, 0)), steps, 1) + rest

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss, and each example's highest score."""
        features, labels = torch.from_numpy(batch.features), torch.from_numpy(batch.labels)
        logits = self.net(features)
        scores = self.smoothed(logits)
        missing, firing = _losses(logits, scores, labels)
        # Cross-entropy against a softened label differs from the hard one by this term.
        softening = torch.from_numpy(batch.doubts) * torch.where(
            (labels == PRESENT).any(1),
            _highest(scores, labels == PRESENT),
            -NEGATIVE_WEIGHT * _highest(scores, labels == ABSENT),
        )
        loss = (missing + NEGATIVE_WEIGHT * firing + softening).mean()
        if self.recipe.scout:
            calls = self.scout(features)
            missing, firing = _losses(calls, calls, _sooner(labels))
            weights = torch.where(torch.from_numpy(batch.plain), 2.0, SCOUT_BUSY_WEIGHT)
            loss = loss + (missing + weights * firing).mean()
        return loss, scores.detach().amax(1).sigmoid()


def _sooner(labels: Tensor) -> Tensor:
    """The scout must call before the network is due to answer."""
    return torch.where(functional.pad(labels[:, 5:], (0, 5)) == PRESENT, PRESENT, labels)
