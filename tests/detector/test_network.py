"""The streaming integer network against whole-array NumPy, exactly, on models of any shape."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from numpy.lib.stride_tricks import sliding_window_view

from host_twin.binding import Analyser, Config, Model
from host_twin.binding.model_file import UNIT, encode
from tests.parity.cases import examples, scene, seeds
from tools.parity.models import random_parts

STEP = 8


def convolved(layer, rows):
    """`rows` is (time, band, channel)."""
    shape = layer.shape
    history, side = (shape.taps[0] - 1) * shape.dilation, (shape.taps[1] - 1) // 2
    windows = sliding_window_view(
        np.pad(rows, [(history, 0), (side, side), (0, 0)]), (history + 1, shape.taps[1]), (0, 1)
    )
    times = slice(shape.stride[0] - 1, None, shape.stride[0])
    windows = windows[times, :: shape.stride[1], :, :: shape.dilation]
    sums = np.einsum("tbiuv,ouvi->tbo", windows, layer.weights.astype(np.int64)) + layer.biases
    values = (sums.astype(np.int32) >> layer.shift).astype(np.int64).clip(0 if shape.relu else -32768)
    values = (values + rows[times] if shape.residual else values).clip(-32768, 32767)
    return values.max(axis=1, keepdims=True) if shape.pool else values


def answers(layers, features):
    rows = features.reshape(-1, 64, 2).astype(np.int64)
    for layer in layers:
        rows = convolved(layer, rows)
    return rows[:, 0, 0]


@examples(30)
@given(seeds)
def test_both_networks_answer_as_numpy_does_and_the_scout_wakes_the_other(seed):
    parts = replace(random_parts(seed), rest_logit=-12)
    evidence, stages = Analyser(Config(model=Model(encode(parts)))).stages(scene("yelp")[16000:64000])
    steps = len(evidence) // STEP
    features = stages["features"][: steps * STEP]

    awake = np.ones(steps, bool)
    if parts.scout:
        scouted = answers(parts.scout, features)[:-1]  # each is known in the step after
        assert stages["scout_logit"][STEP::STEP][: steps - 1].tolist() == scouted.tolist()
        called = np.r_[False, scouted >= round(parts.wake_logit * UNIT)]
        awake = np.convolve(called, np.ones(parts.hold_steps))[:steps] > 0

    logits = np.full(steps, -12 * UNIT)
    for first, end in np.flatnonzero(np.diff(np.r_[0, awake, 0])).reshape(-1, 2):
        logits[first + 1 : end] = answers(parts.net, features[first * STEP : end * STEP])[:-1].clip(
            -12 * UNIT
        )
    assert evidence["awake"][: steps * STEP].tolist() == np.repeat(awake, STEP).tolist()
    assert evidence["logit"][: steps * STEP].tolist() == np.repeat(logits, STEP).tolist()
