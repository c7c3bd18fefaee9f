"""Chooses a trained model's thresholds and lags, by running it through the C."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit, logit

from host_twin.binding import RATE_HZ, Analyser, Config, Detector, Model, highest_score
from host_twin.binding.model_file import UNIT, ModelParts, encode
from host_twin.evaluation import metrics
from host_twin.training.bank import Samples, normalised
from host_twin.training.examples import Pools

PROBES = 600
CLEAR_DB = 10.0
LEAD_SAMPLES = 4 * RATE_HZ
WAKE_LOGITS = np.linspace(-4, -1.5, 21).tolist()  # any higher loses faint sirens
AWAKE_SHARE = 0.07
MOST_PASSED = 0.04  # of negatives
RELEASE_BELOW = 2.5  # logits under the threshold
LONGEST_LAG_S = 4.0


def clip_scores(model: Model | ModelParts, clips: Sequence[Samples]) -> NDArray[np.float32]:
    """Each clip's highest score."""
    config = Config(model=model if isinstance(model, Model) else Model(encode(model)))
    return np.array([highest_score(config, samples) for samples in clips], np.float32)


def _clear_sound(pools: Pools, rng: Generator) -> Samples:
    """A positive over a background that starts LEAD_SAMPLES sooner and ends as much later."""
    pool = pools.synthetic_positives or pools.positives
    index = pool.draw(rng)
    sound = pool.sounds[index][: 6 * RATE_HZ]
    audio = pools.backgrounds.looped(len(sound) + 2 * LEAD_SAMPLES, rng)
    audio[LEAD_SAMPLES:-LEAD_SAMPLES] += sound * np.float32(10 ** (CLEAR_DB / 20) / pool.level(index))
    return normalised(audio)


def with_wake_logit(parts: ModelParts, pools: Pools, rng: Generator) -> ModelParts:
    """Make the scout as eager as it can be while the network sleeps through most background noise."""
    if not parts.scout:
        return parts
    noise = [normalised(pools.backgrounds.looped(6 * RATE_HZ, rng)) for _ in range(PROBES)]

    def sleeps_enough(wake_logit: float) -> bool:
        config = Config(model=Model(encode(replace(parts, wake_logit=wake_logit))))
        return bool(np.mean([Analyser(config).analyse(each)["awake"] for each in noise]) <= AWAKE_SHARE)

    lowest = bisect_left(WAKE_LOGITS[:-1], True, key=sleeps_enough)
    return replace(parts, wake_logit=WAKE_LOGITS[lowest])


def _threshold_passing(truth: NDArray[np.bool_], scores: NDArray[np.float32], negatives: float) -> float:
    threshold = metrics.threshold_at_false_alarms(truth, scores, math.floor(negatives))
    return float(np.clip(math.ceil(max(threshold, 0) * 1000) / 1000, 0.05, 0.999))


def choose_threshold(
    truth: NDArray[np.bool_], scores: NDArray[np.float32], false_alarms: float | None = None
) -> float:
    """The threshold that lets so many negatives through, or else the one with the best F1.

    Validation sets are small, so F1 is averaged over nearby thresholds rather than trusted at one. The sound
    is rarer outside than among the clips, so the best F1 may not let through more than MOST_PASSED.
    """
    if false_alarms is not None:
        return _threshold_passing(truth, scores, false_alarms)
    candidates = expit(np.arange(-3, 7, 0.1))
    f1 = np.nan_to_num([metrics.f1(truth, scores >= candidate) for candidate in candidates])
    best = round(float(candidates[np.argmax(np.convolve(f1, np.hanning(15), "same"))]), 3)
    return max(best, _threshold_passing(truth, scores, max(1, MOST_PASSED * (~truth).sum())))


def centred(parts: ModelParts, threshold: float) -> ModelParts:
    """The same model with every logit moved, so that what scored `threshold` scores 0.5."""
    offset, last = round(logit(threshold) * UNIT), parts.net[-1]
    last = replace(last, biases=last.biases - np.int32(offset << last.shift))
    return replace(parts, net=[*parts.net[:-1], last], rest_logit=parts.rest_logit - offset / UNIT)


def with_threshold(parts: ModelParts, threshold: float, pools: Pools, rng: Generator) -> ModelParts:
    """Set the threshold, and the lags that go with it: the middle of the usual lateness on clear sounds."""
    release = max(expit(logit(threshold) - RELEASE_BELOW), expit(parts.rest_logit + 0.5))
    settings = {**parts.settings, "threshold": threshold, "release": round(float(release), 3)}
    config = Config(model=Model(encode(parts)), settings=settings | {"onset_lag_s": 0, "offset_lag_s": 0})
    lead_s, late = LEAD_SAMPLES / RATE_HZ, []
    for _ in range(PROBES // 3):
        samples = _clear_sound(pools, rng)
        detector = Detector(config)
        if events := detector.push(samples) + detector.flush():
            late.append((events[0].start_s - lead_s, events[-1].end_s + lead_s - len(samples) / RATE_HZ))
    middle = np.quantile(late or [(0, 0)], [0.1, 0.85], axis=0).mean(axis=0)
    onset, offset = np.clip(middle, 0, LONGEST_LAG_S).round(2).tolist()
    return replace(parts, settings=settings | {"onset_lag_s": onset, "offset_lag_s": offset})
