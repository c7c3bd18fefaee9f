"""Control signals: pitch and loudness curves with one point a millisecond, cheap to compute at any length."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

CONTROL_RATE = 1000

Curve = NDArray[np.floating[Any]]
T = TypeVar("T")


def clock(seconds: float) -> Curve:
    """The times of the control points that cover a sound."""
    return np.arange(int(seconds * CONTROL_RATE) + 2) / CONTROL_RATE


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def near(rng: Generator, value: float, tolerance: float) -> float:
    return value * rng.uniform(1 - tolerance, 1 + tolerance)


def pick(rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def from_db(db: ArrayLike) -> Curve:
    gain: Curve = np.exp(np.asarray(db) * 0.11512925464970229)
    return gain


def wander(t: Curve, rng: Generator, rate_hz: float) -> Curve:
    """A random curve of about unit deviation that turns about `rate_hz` times a second."""
    knots = rng.standard_normal(int(t[-1] * rate_hz) + 3)
    position = t * rate_hz + rng.random()
    index = position.astype(np.intp)
    share = position - index
    curve: Curve = knots[index] + np.diff(knots)[index] * share * share * (3 - 2 * share)
    return curve


def smooth(curve: Curve, seconds: float) -> Curve:
    """Round off corners with a centred moving average, applied twice."""
    half = round(seconds * CONTROL_RATE / 4)
    width = 2 * half + 1
    for _ in range(2):
        total = np.cumsum(np.pad(curve, (half + 1, half), mode="edge"), dtype=np.float64)
        curve = (total[width:] - total[:-width]) / width
    return curve


def cycle(t: Curve, rng: Generator, period_s: float) -> Curve:
    """The position, from 0 to 1, in a cycle that began at a random time."""
    turns = t / period_s + rng.random()
    return turns - np.floor(turns)


def pattern(t: Curve, rng: Generator, values: ArrayLike, durations_s: ArrayLike) -> Curve:
    """Hold each value for its duration, over and over, from a random point at which the value is not 0."""
    points = np.maximum(np.round(np.asarray(durations_s) * CONTROL_RATE).astype(np.intp), 1)
    once = np.repeat(np.asarray(values, np.float64), points)
    return np.resize(np.roll(once, -rng.choice(np.flatnonzero(once))), len(t))


def bursts(
    t: Curve, rng: Generator, on_s: tuple[float, float], off_s: tuple[float, float]
) -> tuple[NDArray[np.intp], Curve]:
    """Irregular bursts, the first under way at time 0: each point's burst and its progress, 1 in a pause."""
    count = int(t[-1] / (on_s[0] + off_s[0])) + 3
    lengths = rng.uniform(*on_s, count)
    spans = lengths + rng.uniform(*off_s, count)
    starts = np.cumsum(spans) - spans - rng.uniform(0.02, 0.3) * lengths[0]
    index = np.searchsorted(starts, t, side="right") - 1
    return index, np.minimum((t - starts[index]) / lengths[index], 1.0)


def each(index: NDArray[np.intp], rng: Generator, low: float, high: float) -> Curve:
    """One random value for each burst."""
    return rng.uniform(low, high, int(index[-1]) + 1)[index]


def arch(progress: Curve, flatness: ArrayLike) -> Curve:
    """From 0 up to 1 and back as progress runs from 0 to 1; flatter on top for a larger flatness."""
    curve: Curve = (4 * progress * (1 - progress)) ** (1 / np.asarray(flatness))
    return curve


def settle(t: Curve, start: float, target: float, time_constant_s: float) -> Curve:
    """An exponential approach, as of a motor to its speed."""
    return np.asarray(target + (start - target) * np.exp(-t / time_constant_s))
