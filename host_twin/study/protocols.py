"""The ways in which a study splits its data, and whether a target's score under one can mean anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from host_twin.errors import InputError
from host_twin.evaluation import splits
from host_twin.evaluation.manifest import some_of
from host_twin.evaluation.splits import Split
from host_twin.study.clips import Items, Texts

RANDOM, TIME_BLOCK = "random", "time_block"

MOST_LEFT_OUT_SINGLY = 8  # more groups than this are dealt into folds
MOST_SHARED = 0.2  # of a training side, which is dropped for sharing sources with the test side
ENOUGH_GROUPS = 5  # with so many to each class, groups that each hold one class are just larger recordings


@dataclass(frozen=True, eq=False)
class Protocol:
    """`meaningless` gives the reason for each target that is not worth running, and `notes` lesser doubts."""

    name: str
    folds: Sequence[Split]
    meaningless: dict[str, str]
    notes: dict[str, str]

    @property
    def leaky(self) -> bool:
        return self.name in (RANDOM, TIME_BLOCK)


def random_windows(items: Items, folds: int, seed: int) -> Protocol:
    count = min(folds, len(items))
    return _judged(RANDOM, items, splits.random_windows(len(items), count, classes=items.kinds, seed=seed))


def time_block(items: Items, starts_s: NDArray[np.float64], window_s: float) -> Protocol:
    try:
        return _judged(TIME_BLOCK, items, [splits.time_block(items.paths, starts_s, gap_s=window_s)])
    except InputError as error:
        return Protocol(TIME_BLOCK, [], dict.fromkeys(items.targets, str(error)), {})


def by_group(items: Items, name: str, folds: int, seed: int) -> Protocol:
    """Items whose group is unknown are on neither side, and no source is on both."""
    known = np.flatnonzero(items.groups[name] != "")
    groups = items.groups[name][known]
    if len(set(groups)) < 2:
        return Protocol(
            name, [], dict.fromkeys(items.targets, f"fewer than two values of {name} are left"), {}
        )
    if len(set(groups)) <= max(folds, MOST_LEFT_OUT_SINGLY):
        parts = splits.leave_one_out(groups)
    else:
        parts = splits.by_group(groups, folds, classes=items.kinds[known], seed=seed)
    whole = [Split(part.name, known[part.train], known[part.test]) for part in parts]
    return _judged(
        name, items, [fold for each in whole for fold in _without_shared_sources(each, items, seed)]
    )


def _without_shared_sources(fold: Split, items: Items, seed: int) -> Iterator[Split]:
    """If every take was recorded by every microphone, half of the takes are held out with each microphone."""
    shared = fold.train[np.isin(items.sources[fold.train], items.sources[fold.test])]
    if len(shared) <= MOST_SHARED * len(fold.train) or len(set(items.sources[shared])) < 2:
        yield Split(fold.name, np.setdiff1d(fold.train, shared), fold.test)
        return
    tested = items.sources[fold.test]
    for half in splits.by_group(tested, 2, classes=items.kinds[fold.test], seed=seed):
        train = fold.train[~np.isin(items.sources[fold.train], tested[half.test])]
        yield Split(fold.name, train, fold.test[half.test])


def _judged(name: str, items: Items, folds: Sequence[Split]) -> Protocol:
    protocol = Protocol(name, folds, {}, {})
    for target, classes in items.targets.items():
        groups = None if protocol.leaky else items.groups[name]
        known = (classes != "") & (True if groups is None else groups != "")
        reason = (
            _too_few_classes(classes[known], target, name)
            or _single_recording(classes[known], items.sources[known])
            or (groups is not None and _decided(classes[known], groups[known], items.sources[known], name))
            or _missing_from_training(classes, folds)
        )
        if reason:
            protocol.meaningless[target] = reason
        elif note := _missing_from_tests(classes, folds):
            protocol.notes[target] = note
    return protocol


def _too_few_classes(classes: Texts, target: str, group: str) -> str | None:
    if not len(classes):
        return f"no clip has both {target} and {group}, so every fold is empty"
    return f"its only class is {classes[0]}" if len(set(classes)) == 1 else None


def _spread(keys: Texts, values: Texts) -> dict[str, int]:
    """How many different values go with each key."""
    names, counts = np.unique(np.unique(np.column_stack([keys, values]), axis=0)[:, 0], return_counts=True)
    return dict(zip(names.tolist(), counts.tolist(), strict=True))


def _single_recording(classes: Texts, sources: Texts) -> str | None:
    if lone := [name for name, count in _spread(classes, sources).items() if count == 1]:
        return (
            f"there is a single recording of {some_of(lone)}, so a model has only to recognise the recording"
        )
    return None


def _decided(classes: Texts, groups: Texts, sources: Texts, group: str) -> str | None:
    if max(_spread(groups, classes).values()) > 1 or max(_spread(groups, sources).values()) == 1:
        return None
    if min(_spread(classes, groups).values()) >= ENOUGH_GROUPS:
        return None
    return f"{group} decides it: each {group} holds one class, so the two cannot be told apart"


def _missing_from_training(classes: Texts, folds: Sequence[Split]) -> str | None:
    tested = {name for fold in folds for name in classes[fold.test].tolist()} - {""}
    if len(tested) < 2:
        return "fewer than two classes are ever held out"
    for fold in folds:
        if any(classes[fold.test]) and (missing := sorted(tested - set(classes[fold.train].tolist()))):
            return f"class {some_of(missing)} is missing from training when {fold.name} is held out"
    return None


def _missing_from_tests(classes: Texts, folds: Sequence[Split]) -> str | None:
    every = {name for fold in folds for name in classes[fold.test].tolist()} - {""}
    lacking = {
        f"{fold.name} (no {some_of(sorted(every - found))})": None
        for fold in folds
        if (found := set(classes[fold.test].tolist()) - {""}) and found != every
    }
    return f"a class is missing from held-out {some_of(list(lacking))}" if lacking else None
