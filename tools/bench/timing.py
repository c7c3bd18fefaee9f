"""Times work beside its peer, and prints the rows of Markdown tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

Work = Callable[[], object]

MAX_ROUNDS = 15


class Effort(NamedTuple):
    min_rounds: int
    budget_s: float  # once a comparison has taken this long, it starts no further round
    longest_s: int  # of audio


THOROUGH = Effort(3, 4.0, 36_000)
QUICK = Effort(1, 1.5, 3600)


def best_times(
    works: Sequence[Work], effort: Effort = THOROUGH, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The shortest time of each. They take turns, so that a busy moment does not fall on one alone."""
    best = [float("inf")] * len(works)
    deadline = time.monotonic() + effort.budget_s
    for done in range(MAX_ROUNDS):
        if done >= effort.min_rounds and time.monotonic() > deadline:
            break
        for index, work in enumerate(works):
            began = clock()
            work()
            best[index] = min(best[index], clock() - began)
    return best


def python(*arguments: object, allowed: Sequence[int] = (0,)) -> Work:
    """Work that runs in a fresh interpreter, start-up included."""

    def run() -> None:
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode not in allowed or not (done.returncode == 0 or done.stdout):
            raise SystemExit(f"{' '.join(map(str, arguments))} failed:\n{done.stderr}")

    return run


def command(*arguments: object, allowed: Sequence[int] = (0,)) -> Work:
    return python("-m", "host_twin", *arguments, allowed=allowed)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
