"""A head and its folder: `head_weights.bin` in the published layout, and `head.json` for the rest.

The weights are little-endian float32: the scaler's means and scales, then each layer's W[out, in] and b[out].
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from host_twin.errors import InputError
from host_twin.files import replacing
from host_twin.tagging.windows import Floats

VERSION = 1
WEIGHTS_FILE, SETTINGS_FILE = "head_weights.bin", "head.json"
HIDDEN = (512, 256, 128)
DEFAULT_THRESHOLD = 0.5

PUBLISHED_BACKBONE = "mispeech/ced-mini"
PUBLISHED_INPUTS = 527
PUBLISHED_CLASSES = (
    *("siren", "horn", "gunshot", "glass", "knock", "loud_voice", "dog_bark", "baby_cry", "chainsaw"),
    *("drilling", "smoke_alarm", "speech", "cat", "explosion", "vehicle_crash", "scream", "music"),
)


@dataclass(frozen=True, eq=False)
class Head:
    """`arrays` are in the file's order. A class whose threshold is None is untrained, and never fires.

    `probe` is the start of `Backbone.probe`. With `takes_probabilities`, the backbone's outputs go through a
    sigmoid first.
    """

    arrays: Sequence[Floats]
    thresholds: dict[str, float | None]
    backbone: str
    probe: Sequence[float] = ()
    takes_probabilities: bool = False

    @property
    def inputs(self) -> int:
        return len(self.arrays[0])

    @property
    def trained(self) -> list[str]:
        return [name for name, threshold in self.thresholds.items() if threshold is not None]

    @property
    def untrained(self) -> list[str]:
        return [name for name, threshold in self.thresholds.items() if threshold is None]


def shapes(inputs: int, classes: int) -> list[tuple[int, ...]]:
    layers = [[(out, into), (out,)] for into, out in pairwise((inputs, *HIDDEN, classes))]
    return [(inputs,), (inputs,), *(shape for layer in layers for shape in layer)]


def write_head(head: Head, folder: Path) -> None:
    settings = {
        "version": VERSION,
        "backbone": head.backbone,
        "inputs": head.inputs,
        "takes_probabilities": head.takes_probabilities,
        "thresholds": head.thresholds,
        "probe": list(head.probe),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / SETTINGS_FILE) as described, replacing(folder / WEIGHTS_FILE) as weights:
        described.write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
        weights.write_bytes(b"".join(array.astype("<f4").tobytes() for array in head.arrays))


def read_head(folder: Path, bare_inputs: int = PUBLISHED_INPUTS) -> Head:
    """Weights without a `head.json` are taken for the 17 published classes, on `bare_inputs` inputs."""
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(f"{folder}: not a folder with a {WEIGHTS_FILE}; train-head makes one")
    if is_bare(folder):
        arrays = _read_weights(folder / WEIGHTS_FILE, bare_inputs, len(PUBLISHED_CLASSES))
        # The mean logit of a rare class is far below zero.
        probabilities = bare_inputs == PUBLISHED_INPUTS and bool(((arrays[0] > 0) & (arrays[0] < 1)).all())
        thresholds = dict.fromkeys(PUBLISHED_CLASSES, DEFAULT_THRESHOLD)
        return Head(arrays, {**thresholds}, PUBLISHED_BACKBONE, takes_probabilities=probabilities)
    inputs, settings = _read_settings(folder / SETTINGS_FILE)
    return Head(_read_weights(folder / WEIGHTS_FILE, inputs, len(settings["thresholds"])), **settings)


def is_bare(folder: Path) -> bool:
    return not (folder / SETTINGS_FILE).exists()


def _read_settings(path: Path) -> tuple[int, dict[str, Any]]:
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] > VERSION:
            raise ValueError(
                f"version {saved['version']} is newer than this program reads; upgrade siren-twin"
            )
        for name, threshold in saved["thresholds"].items():
            if threshold is not None and not (type(threshold) in (int, float) and 0 <= threshold <= 1):
                raise ValueError(f"the threshold of {name} is {threshold!r}: write 0 to 1, or null")
        if not isinstance(saved["takes_probabilities"], bool):
            raise ValueError("takes_probabilities must be true or false")
        return int(saved["inputs"]), {
            "thresholds": saved["thresholds"],
            "backbone": str(saved["backbone"]),
            "probe": [float(value) for value in saved.get("probe", ())],
            "takes_probabilities": saved["takes_probabilities"],
        }
    except KeyError as error:
        raise InputError(f"{path}: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from None


def _read_weights(path: Path, inputs: int, classes: int) -> list[Floats]:
    layout = shapes(inputs, classes)
    sizes = [math.prod(shape) for shape in layout]
    if (found := path.stat().st_size) != 4 * sum(sizes):
        raise InputError(
            f"{path}: {found} bytes, but expected {4 * sum(sizes)}: {sum(sizes)} float32 values for a scaler "
            f"and layers of {'-'.join(map(str, (inputs, *HIDDEN, classes)))}"
        )
    values = np.fromfile(path, "<f4").astype(np.float32)
    arrays = [
        part.reshape(shape) for part, shape in zip(np.split(values, np.cumsum(sizes)), layout, strict=False)
    ]
    if not np.isfinite(values).all() or (arrays[1] <= 0).any():
        raise InputError(f"{path}: damaged: every value must be finite, and every scale above zero")
    return arrays
