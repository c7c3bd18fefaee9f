"""Every way in which the project divides data. Each function takes one value per item and gives indices.

An item is a clip or a window. The same arguments and seed give the same split.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from host_twin.errors import InputError, SettingError

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted indices. A `leaky` split has the same recordings on both sides, so it flatters a model."""

    name: str
    train: Indices
    test: Indices
    leaky: bool = False


def by_group(
    groups: ArrayLike,
    folds: int = 5,
    *,
    classes: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    seed: int = 0,
) -> list[Split]:
    """Folds that keep each group whole and test each item once.

    They get even shares of each class, such as positive and negative, and of each class in each stratum.
    """
    if folds < 2:
        raise SettingError(f"the number of folds must be at least 2, not {folds}")
    fold_of = _deal(groups, np.full(folds, 1 / folds), classes, strata, seed)
    return [_split(f"fold {fold + 1}", fold_of == fold) for fold in range(folds)]


def hold_out(
    groups: ArrayLike,
    share: float = 0.2,
    *,
    classes: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    seed: int = 0,
) -> Split:
    """Whole groups with about `share` of the items as `test`, for validation. Balanced like `by_group`."""
    _check_share(share)
    return _split("held out", _deal(groups, np.array([1 - share, share]), classes, strata, seed) == 1)


def random_windows(
    count: int, folds: int = 5, *, classes: ArrayLike | None = None, seed: int = 0
) -> list[Split]:
    """Folds that ignore where an item came from. Useful only to show how much that flatters."""
    splits = by_group(np.arange(count), folds, classes=classes, seed=seed)
    return [Split(split.name, split.train, split.test, leaky=True) for split in splits]


def leave_one_out(groups: ArrayLike) -> list[Split]:
    """One split for each group, named after the group that it tests on."""
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    _check_enough(len(names), 2)
    return [_split(str(name), codes == code) for code, name in enumerate(names)]


def by_day(times: Sequence[datetime], share: float = 0.3) -> Split:
    """The last days as `test`: `share` of them, and at least one. A day is the date in a time's own zone."""
    _check_share(share)
    days, codes = np.unique([time.date().isoformat() for time in times], return_inverse=True)
    _check_enough(len(days), 2, "days")
    first = len(days) - int(np.clip(round(share * len(days)), 1, len(days) - 1))
    return _split(f"from {days[first]}", codes >= first)


def time_block(recordings: ArrayLike, starts_s: ArrayLike, share: float = 0.3, gap_s: float = 0.0) -> Split:
    """The last `share` of each recording's windows as `test`.

    Windows that start less than `gap_s` before those are on neither side: give the window length, so that no
    sample is on both. The recordings still are, so the split is leaky.
    """
    _check_share(share)
    starts = np.asarray(starts_s, dtype=float)
    _, codes, sizes = np.unique(np.asarray(recordings), return_inverse=True, return_counts=True)
    in_order = np.append(starts[np.lexsort((starts, codes))], np.inf)
    tested = np.minimum(np.maximum(np.round(share * sizes), 1), sizes - 1).astype(np.intp)
    cut = np.where(tested > 0, in_order[np.cumsum(sizes) - tested], np.inf)[codes]
    train, test = np.flatnonzero((starts < cut) & (starts <= cut - gap_s)), np.flatnonzero(starts >= cut)
    if not (len(train) and len(test)):
        raise InputError("the recordings are too short to split into time blocks")
    return Split("time block", train, test, leaky=True)


def _split(name: str, tested: NDArray[np.bool_]) -> Split:
    return Split(name, np.flatnonzero(~tested), np.flatnonzero(tested))


def _check_share(share: float) -> None:
    if not 0 < share < 1:
        raise SettingError(f"the share to hold out must be between 0 and 1, not {share}")


def _check_enough(count: int, needed: int, what: str = "groups") -> None:
    if count < needed:
        raise InputError(f"this split needs at least {needed} {what}, and the data has {count}")


def _codes(values: ArrayLike | None, count: int) -> Indices:
    if values is None:
        return np.zeros(count, np.intp)
    return np.unique(np.asarray(values), return_inverse=True)[1]


def _group_weights(group_of: Indices, kind_of: Indices) -> NDArray[np.float64]:
    """For each group, its share of each kind's items, and of the groups that hold that kind."""
    counts = np.zeros((group_of.max() + 1, kind_of.max() + 1))
    np.add.at(counts, (group_of, kind_of), 1)
    both = np.hstack([counts, counts > 0])
    return np.asarray(both / both.sum(axis=0))


def _deal(
    groups: ArrayLike,
    shares: NDArray[np.float64],
    classes: ArrayLike | None,
    strata: ArrayLike | None,
    seed: int,
) -> Indices:
    """Each item's part. Groups go, roughly the heaviest first, to the part that lacks most what they hold."""
    names, group_of = np.unique(np.asarray(groups), return_inverse=True)
    _check_enough(len(names), len(shares))
    class_of = _codes(classes, len(group_of))
    weights = _group_weights(group_of, class_of)
    if strata is not None:
        cell_of = _codes(_codes(strata, len(group_of)) * (class_of.max() + 1) + class_of, len(group_of))
        weights = np.hstack([2 * weights, _group_weights(group_of, cell_of)])
    jitter = np.random.default_rng(seed).uniform(0.5, 1, len(names))
    held = np.zeros((len(shares), weights.shape[1]))
    part_of = np.zeros(len(names), np.intp)
    empty = set(range(len(shares)))
    for dealt, group in enumerate(np.argsort(-weights.max(axis=1) * jitter, kind="stable")):
        fullness = (held + weights[group] / 2) @ weights[group] / shares
        part = int(np.lexsort((held.sum(axis=1), fullness))[0])
        if len(names) - dealt <= len(empty):
            part = min(empty)
        empty.discard(part)
        part_of[group] = part
        held[part] += weights[group]
    return part_of[group_of]
