"""What to train, and on what mixture."""

import re
from dataclasses import dataclass, replace

from host_twin.binding.front_end import mel_bands, tonal_bands
from host_twin.binding.model_file import LayerShape
from host_twin.evaluation.manifest import DEFAULT_TARGET, Target


class Mean(LayerShape):
    """A layer whose time taps share their weights, so that it hears only their mean."""


BANDS = {"tonal": tonal_bands, "mel": mel_bands}
AIRCRAFT_NAME = re.compile(r"(air ?craft|(air|aero)?plane|helicopter|jet)s?")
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
# The next two run all the time, so they are as large as a whole sensor's budget for street noise allows.
# This one does not pool over the bands: a bark or a rumble is known by where it lies.
BROAD_NET = (
    LayerShape(16, (4, 4), (2, 4)),
    LayerShape(16, (3, 3), (2, 2)),
    LayerShape(32, (3, 3), (2, 2)),
    LayerShape(32, (1, 7), (1, 4)),
    LayerShape(32, (3, 1), dilation=1, residual=True),
    LayerShape(32, (3, 1), dilation=3, residual=True),
    ANSWER,
)
# Textures wherever they lie in the spectrum, averaged over 3 s, and only then combined. Aircraft differ so
# much in colour that a network which can see where things lie learns the recordings instead.
TEXTURE_NET = (
    LayerShape(8, (4, 4), (2, 4)),
    LayerShape(24, (8, 2), (2, 2)),
    LayerShape(48, (2, 1), (2, 1), pool=True),
    Mean(24, (5, 1), relu=False),
    Mean(48, (5, 1), dilation=5),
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
    synthetic: str = "sirens"  # one of synthetic.FAMILIES, or empty
    synthetic_share: float = 0.6  # of positives
    variants: int = 8  # of each positive clip, as if from another vehicle, street and microphone
    snr_db: tuple[float, float] = (-10.0, 24.0)
    unmixed_share: float = 0.3
    band_shift: int = 4
    stretch: float = 1.3
    resampled: bool = False  # stretch the audio, pitch and all: dropping frames would blur a fast beat
    equaliser: float = 1.0  # scales the random tilts and humps of the spectrum
    onset_steps: int = 6  # the network is not expected to know a sound sooner
    offset_steps: int = 7  # nor to let go of one sooner
    smoothing_steps: int = 8
    rest_logit: float = -4.0
    hold_steps: int = 16
    scarce_folds: int = 0  # choose the threshold by this many folds when there are few sources
    centred: bool = False  # move the scores so that the threshold is 0.5
    teacher: str | None = None  # a column of a larger model's scores
    false_alarms_per_hour: float | None = None  # None: the threshold with the best F1


ANY_SOUND = Recipe(
    bands="mel",
    net=BROAD_NET,
    scout=(),
    synthetic="",
    synthetic_share=0.0,
    snr_db=(0.0, 25.0),
    unmixed_share=0.5,
    band_shift=2,
    smoothing_steps=16,
    scarce_folds=3,
    centred=True,
)
AIRCRAFT = replace(
    ANY_SOUND,
    net=TEXTURE_NET,
    steps=2000,
    synthetic="aircraft",
    synthetic_share=0.5,
    variants=0,
    band_shift=1,
    stretch=1.25,
    resampled=True,
    equaliser=2.0,
    onset_steps=20,
    offset_steps=28,
    smoothing_steps=8,
)


def _names(target: Target) -> list[str]:
    return sorted(target.values) or [re.sub(r"^(is|has)_", "", target.column)]


def names_aircraft(target: Target) -> bool:
    return all(map(AIRCRAFT_NAME.fullmatch, _names(target)))


def for_target(target: Target) -> Recipe:
    """The target's name chooses the recipe, and names the model's class."""
    label = re.sub(r"[^ -~]", "_", "_".join(_names(target)))[:23]
    given = f"{target.column}={','.join(sorted(target.values))}" if target.values else target.column
    if label in ("siren", "sirens"):
        return Recipe(given)
    label = "target" if label in ("", "other") else label
    return replace(AIRCRAFT if names_aircraft(target) else ANY_SOUND, target=given, label=label)
