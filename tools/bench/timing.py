"""Times work beside its peer, and prints the rows of Markdown tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence

Work = Callable[[], object]

MIN_ROUNDS = 3
MAX_ROUNDS = 15
BUDGET_S = 4.0  # for each comparison, after its first rounds


def best_times(works: Sequence[Work], clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """The shortest time of each. They take turns, so that a busy moment does not fall on one alone."""
    best = [float("inf")] * len(works)
    deadline = time.monotonic() + BUDGET_S
    for done in range(MAX_ROUNDS):
        if done >= MIN_ROUNDS and time.monotonic() > deadline:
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
