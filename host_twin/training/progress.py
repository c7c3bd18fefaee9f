"""How long work shows its progress without printing."""

from collections.abc import Callable, Iterable

Progress = Callable[[Iterable[int], str], Iterable[int]]  # wraps a range and takes a title, as tqdm does


def silent(steps: Iterable[int], _title: str) -> Iterable[int]:
    return steps
