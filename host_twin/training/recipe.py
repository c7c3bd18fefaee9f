"""What to train, and on what mixture."""

import re
from dataclasses import dataclass, replace

from host_twin.binding.front_end import mel_bands, tonal_bands
from host_twin.binding.model_file import LayerShape
from host_twin.evaluation.manifest import DEFAULT_TARGET, Target

BANDS = {"tonal": tonal_bands, "mel": mel_bands}
ANSWER = LayerShape(8, relu=False)  # the first channel is the logit; layers come in eights

NET = (
    LayerShape(16, (4, 5), (2, 2)),
    LayerShape(16, (3, 3), (2, 2)),
    LayerShape(24, (3, 3), (2, 1)),
    LayerShape(32, (3, 3), (1, 2), dilation=2),
    LayerShape(32, (3, 3), dilation=4, residual=True),
    LayerShape(48, pool=True),
    LayerShape(32, (3, 1)),
    LayerShape(32, (3, 1), dilation=3, residual=True),
    LayerShape(32, (3, 1), dilation=5, residual=True),
    ANSWER,
)
# No pooling over the bands: a rumble is known by where it lies. It also trains in half the time.
BROAD_NET = (
    LayerShape(16, (4, 4), (2, 4)),
    LayerShape(24, (3, 3), (2, 2)),
    LayerShape(32, (3, 3), (2, 2)),
    LayerShape(32, (1, 7), (1, 4)),
    LayerShape(32, (3, 1), dilation=1, residual=True),
    LayerShape(32, (3, 1), dilation=3, residual=True),
    ANSWER,
)
SCOUT = (
    LayerShape(8, (4, 4), (4, 2)),
    LayerShape(16, (3, 3), (2, 2)),
    LayerShape(16, (3, 3), (1, 2), pool=True),
    LayerShape(16, (4, 1), dilation=2),
    ANSWER,
)


@dataclass(frozen=True)
class Recipe:
    """The defaults suit sirens; `for_target` adapts them."""

    target: str = DEFAULT_TARGET  # as given to --target
    label: str = "siren"
    bands: str = "tonal"
    net: tuple[LayerShape, ...] = NET
    scout: tuple[LayerShape, ...] = SCOUT
    steps: int = 2500
    seed: int = 0
    batch: int = 32
    crop_steps: int = 40  # of the network, 128 ms each
    learning_rate: float = 0.01
    weight_decay: float = 0.05
    positive_share: float = 0.35
    synthetic_share: float = 0.6  # of positives; 0 for a class that the synthesiser cannot make
    snr_db: tuple[float, float] = (-10.0, 24.0)
    unmixed_share: float = 0.3
    band_shift: int = 4
    stretch: float = 1.3
    smoothing_steps: int = 8
    rest_logit: float = -4.0
    hold_steps: int = 16
    teacher: str | None = None  # a column of a larger model's scores
    false_alarms_per_hour: float | None = None  # None: the threshold with the best F1


def for_target(target: Target) -> Recipe:
    """Sirens get the synthesiser and the scout. Other sounds get broad bands and a network always awake."""
    name = "_".join(sorted(target.values)) or re.sub(r"^(is|has)_", "", target.column)
    label = re.sub(r"[^ -~]", "_", name)[:23]
    recipe = Recipe(f"{target.column}={','.join(sorted(target.values))}" if target.values else target.column)
    if label in ("siren", "sirens"):
        return recipe
    return replace(
        recipe,
        label="target" if label in ("", "other") else label,
        bands="mel",
        net=BROAD_NET,
        scout=(),
        synthetic_share=0.0,
        snr_db=(0.0, 25.0),
        unmixed_share=0.5,
        band_shift=2,
        smoothing_steps=16,
    )
