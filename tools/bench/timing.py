"""Times work beside its peer, and prints Markdown tables."""

import time
from collections.abc import Callable, Sequence

Timer = Callable[[], float]  # does some work once, and gives the seconds that count

MAX_ROUNDS = 15
BUDGET_S = 2.0


def timer(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> Timer:
    def run() -> float:
        began = clock()
        work()
        return clock() - began

    return run


def best_times(timers: Sequence[Timer], budget_s: float = BUDGET_S) -> list[float]:
    """The shortest time of each. They take turns, so that a busy moment does not fall on one alone.

    Another round starts only while the rounds so far have taken less than `budget_s`.
    """
    rounds = [[each() for each in timers]]
    while len(rounds) < MAX_ROUNDS and sum(map(sum, rounds)) < budget_s:
        rounds.append([each() for each in timers])
    return [min(times) for times in zip(*rounds, strict=True)]


def heading(title: str) -> None:
    print(f"\n### {title}", flush=True)


def table(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
