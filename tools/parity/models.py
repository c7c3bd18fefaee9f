"""Untrained models of any shape that the loader accepts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from host_twin.binding import Model
from host_twin.binding.front_end import mel_bands, tonal_bands
from host_twin.binding.model_file import Layer, LayerShape, ModelParts, encode, quantise
from host_twin.errors import InputError

Shapes = tuple[LayerShape, ...]
Weigh = Callable[[LayerShape, tuple[int, ...]], Layer]

SMALLEST: Shapes = (LayerShape(8, stride=(8, 1), pool=True), LayerShape(8, relu=False))
BANDS = (tonal_bands(), mel_bands())


def blank(shape: LayerShape, size: tuple[int, ...]) -> Layer:
    return Layer(shape, np.zeros(size, np.int16), np.zeros(shape.channels, np.int32), 1)


def lively(rng: Generator) -> Weigh:
    """Weights that keep activations in range, as trained ones do."""
    return lambda shape, size: quantise(
        shape, rng.normal(0, 1.4 / np.sqrt(np.prod(size[1:])), size), rng.normal(0, 0.2, size[0])
    )


def wild(rng: Generator) -> Weigh:
    """Weights that overflow sums and saturate outputs."""
    return lambda shape, size: Layer(
        shape,
        rng.integers(-40000, 40000, size).clip(-32768, 32767).astype(np.int16),
        rng.integers(-(2**31), 2**31, size[0], np.int32),
        int(rng.integers(1, 31)),
    )


def layers(shapes: Sequence[LayerShape], weigh: Weigh) -> list[Layer]:
    inputs = [2, *(shape.channels for shape in shapes)]
    return [weigh(shape, (shape.channels, *shape.taps, n)) for shape, n in zip(shapes, inputs, strict=False)]


def try_model(net: Shapes, scout: Shapes = (), **parts: Any) -> Model | None:
    """A model with blank weights, or None if the loader refuses it."""
    parts = {"bands": BANDS[0]} | parts
    try:
        return Model(encode(ModelParts("siren", layers(net, blank), layers(scout, blank), **parts)))
    except InputError:
        return None


def mutated(shapes: Shapes, rng: Generator) -> Shapes:
    """One random change, which the loader may refuse."""

    def up_to(highest: int) -> int:
        return int((highest + 1) ** rng.random())

    at = int(rng.integers(len(shapes)))
    old = shapes[at]
    if rng.random() < 0.1:  # the time strides must still multiply to 8
        doublings = np.bincount(rng.integers(len(shapes) - 1, size=3), minlength=len(shapes)).tolist()
        return tuple(replace(s, stride=(2**n, s.stride[1])) for s, n in zip(shapes, doublings, strict=True))
    choices = [
        [old, LayerShape(old.channels, residual=bool(rng.integers(2)))],
        [replace(old, channels=8 * up_to(16))],
        [replace(old, taps=(up_to(8), old.taps[1]))],
        [replace(old, taps=(old.taps[0], up_to(16)))],
        [replace(old, stride=(old.stride[0], up_to(8)))],
        [replace(old, dilation=up_to(12))],
        [replace(old, relu=not old.relu)],
        [replace(old, residual=not old.residual)],
        [replace(old, pool=not old.pool)],
    ]
    return (*shapes[:at], *choices[rng.integers(len(choices))], *shapes[at + 1 :])


def random_parts(seed: int) -> ModelParts:
    rng = np.random.default_rng(seed)
    net, scout, hold_steps = SMALLEST, SMALLEST * int(rng.integers(2)), int(rng.integers(1, 20))
    for _ in range(rng.integers(10, 80)):
        trial = (net, mutated(scout, rng)) if scout and rng.random() < 0.3 else (mutated(net, rng), scout)
        if try_model(*trial, hold_steps=hold_steps):
            net, scout = trial
    weigh = wild(rng) if rng.random() < 0.25 else lively(rng)
    return ModelParts(
        "siren",
        layers(net, weigh),
        layers(scout, weigh),
        bands=BANDS[rng.integers(2)],
        wake_logit=rng.normal(),
        rest_logit=rng.uniform(-12, 0),
        hold_steps=hold_steps,
    )
