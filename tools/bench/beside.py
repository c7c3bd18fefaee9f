"""Tables of work beside its floor: the commands of `cases`, and the Python interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from host_twin import Config, Detector, replay
from host_twin.binding import Analyser, Decider
from host_twin.recordings import read
from host_twin.replaying import Job, scan
from tools.bench import floors
from tools.bench.audio import Samples
from tools.bench.cases import CLIPS, LIVE, RECORDING, Case, Sizes
from tools.bench.inputs import FailedError, Inputs
from tools.bench.timing import Timer, best_times, heading, row, seconds, table, timer

LIMIT = 1.5

Pair = Callable[[Inputs], Sequence[Timer]]  # the work, and its floor


@dataclass(frozen=True)
class Comparison:
    name: str
    floor: str
    pair: Pair
    sizes: Sizes
    reason: str = ""


def of_command(case: Case) -> Comparison:
    def pair(inputs: Inputs) -> Sequence[Timer]:
        return partial(inputs.run, case.line), partial(inputs.run, case.floor.line)

    return Comparison(case.name, case.floor.name, pair, case.sizes, case.reason)


def _push(samples: Samples, size: int = 1 << 40) -> None:
    detector = Detector()
    for first in range(0, len(samples), size):
        detector.push(samples[first : first + size])
    detector.flush()


def _halves(samples: Samples) -> None:
    decider = Decider(config := Config())
    decider.decide(Analyser(config).analyse(samples))
    decider.finish()


def _beside_one_push(work: Callable[[Samples], None]) -> Pair:
    def pair(inputs: Inputs) -> Sequence[Timer]:
        samples = read(inputs.path("16k.wav"))
        return timer(partial(work, samples)), timer(partial(_push, samples))

    return pair


def _replay(inputs: Inputs) -> Sequence[Timer]:
    path = str(inputs.path("16k.wav"))
    return timer(partial(replay, path, jobs=1)), timer(partial(floors.detect, path))


def _scan(inputs: Inputs) -> Sequence[Timer]:
    paths = list(map(str, inputs.path("clips").glob("*.wav")))
    scanned = timer(lambda: list(scan(paths, Job(Config()), jobs=1)))
    return scanned, timer(lambda: list(map(floors.detect, paths)))


PYTHON = [
    Comparison("`replay`, one thread", "one read, one `push`", _replay, RECORDING),
    Comparison("`scan`, one thread", "one read, one `push`", _scan, CLIPS),
    Comparison("`Analyser` and `Decider`", "one `push`", _beside_one_push(_halves), LIVE),
    Comparison(
        "`Detector.push`, 1 s at a time",
        "one `push`",
        _beside_one_push(partial(_push, size=16_000)),
        LIVE,
        "Each call has a fixed cost",
    ),
    Comparison(
        "`Detector.push`, 16 ms at a time",
        "one `push`",
        _beside_one_push(partial(_push, size=256)),
        LIVE,
        "Python's slice and call take as long as the detector does for a frame",
    ),
]


def _cells(comparison: Comparison, folder: Path, quick: bool) -> list[str]:
    cells, worst = ["", ""], 0.0
    for at, (label, size) in enumerate(list(comparison.sizes.items())[: 1 if quick else 2]):
        inputs = Inputs(folder, size)
        ours, floor = best_times(comparison.pair(inputs))
        inputs.drop_formats()
        cells[at] = f"{label}: {seconds(ours)}, {ours / floor:.2f}×".removeprefix(": ")
        worst = max(worst, ours / floor)
    return [*cells, (comparison.reason or "UNEXPLAINED") * (worst > LIMIT)]


def beside_floors(title: str, comparisons: Sequence[Comparison], folder: Path, quick: bool) -> None:
    """One that cannot run, as when its extra is missing, says why in its row, and the rest go on."""
    if comparisons:
        heading(title)
        table("Work", "Floor", "Small", "Large", f"Why over {LIMIT}×")
    for comparison in comparisons:
        try:
            cells = _cells(comparison, folder, quick)
        except (FailedError, ModuleNotFoundError, FileNotFoundError) as error:
            cells = ["", "", f"NOT TIMED: {str(error).splitlines()[-1]}"]
        row(comparison.name, comparison.floor, *cells)
