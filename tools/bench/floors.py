"""Each command and the Python interface beside its floor: the work that it cannot avoid."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from host_twin import Detector, replay
from host_twin.recordings import read
from tools.bench.extras import lacking
from tools.bench.inputs import Files, Samples
from tools.bench.timing import Effort, Work, best_times, command, heading, python, row, seconds

LIMIT = 1.5
START = ("--start", "2026-05-17T12:00Z")

Pair = tuple[Work, Work]  # a case's own work, and its floor's

_DECODE = """
import sys, soundfile, soxr
with soundfile.SoundFile(sys.argv[1]) as file:
    stream = soxr.ResampleStream(file.samplerate, 16000, 1)
    while len(block := file.read(1 << 17, "float32", always_2d=True)):
        if file.samplerate != 16000:
            stream.resample_chunk(block[:, 0].copy())
"""

_NOISE = """
import sys, numpy, soundfile
with soundfile.SoundFile(sys.argv[1], "w", 16000, 1) as file:
    for seed in range(int(sys.argv[2]) // 10):
        file.write(numpy.random.default_rng(seed).standard_normal(160_000, "float32") / 8)
"""

_STEPS = """
import sys, torch
from host_twin.binding.features import STEP_FRAMES
from host_twin.training.network import Network
from host_twin.training.recipe import Recipe
networks = torch.nn.ModuleList([Network(Recipe.net), Network(Recipe.scout)])
optimiser = torch.optim.AdamW(networks.parameters())
batch = torch.randn(Recipe.batch, Recipe.crop_steps * STEP_FRAMES, 64, 2)
for _ in range(int(sys.argv[1])):
    optimiser.zero_grad()
    sum(network(batch).square().mean() for network in networks).backward()
    optimiser.step()
"""


class Case(NamedTuple):
    name: str
    floor: str
    works: Callable[[Files], Pair | AbstractContextManager[Pair]]
    reason: str = ""  # why it may take over LIMIT times its floor
    sizes_s: tuple[int, int] = (60, 36_000)  # the usual recording lasts an hour
    extra: str = ""


def _format(suffix: str, rate: int, channels: int = 1) -> Callable[[Files], Pair]:
    def works(files: Files) -> Pair:
        path = files.recording(suffix, rate, channels)
        return command("replay", path), python("-c", _DECODE, path)

    return works


def _afresh(output: Path, work: Work) -> Work:
    def run() -> None:
        shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
        work()

    return run


def _writing(option: str, name: str, many: bool = False) -> Callable[[Files], Pair]:
    def works(files: Files) -> Pair:
        path, output = files.clips() if many else files.recording(), files.scratch(name)
        return _afresh(output, command("replay", path, option, output)), command("replay", path)

    return works


def _levels(files: Files) -> Pair:
    trace = files.scratch("levels.csv")
    command("replay", files.recording(), "--trace", trace)()
    load = "import sys, numpy; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1)"
    return command("replay", "--levels", trace), python("-c", load, trace)


def _report(files: Files) -> Pair:
    arguments = (files.recording(), *START)
    return command("report", *arguments), command("replay", *arguments)


def _evaluate(files: Files) -> Pair:
    scored = command("evaluate", files.clips() / "manifest.csv", allowed=(0, 1))  # 1: it missed the bar
    return scored, command("replay", files.clips())


def _tune(files: Files) -> Pair:
    output = files.scratch("tuned.toml")
    tuned = command("tune", files.clips() / "manifest.csv", "--out", output)
    return _afresh(output, tuned), command("replay", files.clips())


def _simulate(files: Files) -> Pair:
    path, state = files.recording(), files.scratch("sensor")
    return _afresh(state, command("simulate", path, "--state", state)), command("replay", path)


def _train(files: Files) -> Pair:
    steps, pressing_steps = max(20, files.seconds // 60), 20  # no stage of training is shorter than 20 steps
    trained = command(
        "train", files.clips() / "manifest.csv", "--steps", steps, "--out", files.scratch("model.sdm")
    )
    return trained, python("-c", _STEPS, steps + pressing_steps)


def _collect(files: Files) -> Pair:
    path, data = files.recording(), files.scratch("station")
    collected = command("loop", "collect", path, *START, "--events", files.siren_log(), "--data", data)
    return _afresh(data, collected), command("replay", path)


@contextmanager
def _verify(files: Files) -> Iterator[Pair]:
    path, board = files.recording(), files.scratch("board")
    arguments = ("simulate", str(path), "--state", str(board), "--serial")
    with subprocess.Popen(
        [sys.executable, "-m", "host_twin", *arguments], stdout=subprocess.DEVNULL
    ) as sensor:
        try:
            while sensor.poll() is None and not (board / "serial").exists():
                time.sleep(0.05)
            yield command("device", "verify", path, "--port", board), _simulate(files)[0]
        finally:
            sensor.terminate()


def _synth(files: Files) -> Pair:
    path = files.scratch("synth.wav")
    return command("synth", path, "--minutes", files.seconds / 60), python("-c", _NOISE, path, files.seconds)


def _push(samples: Samples, size: int) -> None:
    detector = Detector()
    for first in range(0, len(samples), size):
        detector.push(samples[first : first + size])
    detector.flush()


def _function(files: Files) -> Pair:
    path = files.recording()
    return partial(replay, path, jobs=1), lambda: _push(np.fromfile(path, np.int16, offset=44), 1 << 40)


def _pieces(size: int) -> Callable[[Files], Pair]:
    def works(files: Files) -> Pair:
        samples = read(files.recording())
        return partial(_push, samples, size), partial(_push, samples, len(samples))

    return works


SHORTER = (60, 3600)  # where ten hours would take minutes to prepare or to run

START_UP = "Loading the command line and the detector takes a fixed time"

CASES = [
    Case("`replay`, FLAC", "decoding", _format("flac", 16_000), START_UP),
    Case("`replay`, MP3 at 44.1 kHz", "decoding", _format("mp3", 44_100), START_UP, SHORTER),
    Case("`replay`, WAV at 44.1 kHz", "decoding", _format("wav", 44_100), START_UP, SHORTER),
    Case("`replay`, stereo WAV at 48 kHz", "decoding", _format("wav", 48_000, 2), START_UP, SHORTER),
    Case(
        "`replay --plot`",
        "`replay`",
        _writing("--plot", "plot.png"),
        "Loading matplotlib and drawing take a fixed time",
    ),
    Case("`replay --clips`", "`replay`", _writing("--clips", "cut")),
    Case(
        "`replay --trace`",
        "`replay`",
        _writing("--trace", "trace.csv"),
        "It formats 62.5 rows for each second of audio",
    ),
    Case("`replay --resume`, clips", "`replay`", _writing("--resume", "journal", many=True)),
    Case(
        "`replay --levels`",
        "`numpy.loadtxt`",
        _levels,
        "It also checks the rows, and runs the floor and the gate",
    ),
    Case("`report`", "`replay`", _report, "Loading SciPy, for the intervals, takes a fixed time"),
    Case("`evaluate`, clips", "`replay`", _evaluate),
    Case("`tune`, clips", "`replay`", _tune, "It decides once for each candidate", (600, 3600)),
    Case(
        "`simulate`",
        "`replay`",
        _simulate,
        "One thread runs the whole sensor, and writes clips to its flash",
    ),
    Case(
        "`device verify`, a simulated board",
        "`simulate`",
        _verify,
        "Both ends run the detector, and each line of audio waits for its reply",
        (60, 600),
        "device",
    ),
    Case(
        "`loop collect`, a recording",
        "`replay`",
        _collect,
        "It loads the station, and commits each clip to its database",
        SHORTER,
        "loop",
    ),
    Case(
        "`train`, 20 and 60 steps",
        "the networks' steps on one batch",
        _train,
        "It also synthesises sounds, mixes each batch as audio, and calibrates through the C",
        (600, 3600),
        "train",
    ),
    Case("`synth`", "writing white noise", _synth, "Each sound is filtered, moved and reverberated", SHORTER),
    Case(
        "`host_twin.replay`, one thread",
        "one read, one `push`",
        _function,
        "Opening a file takes a fixed time",
    ),
    Case(
        "`Detector.push`, 1 s at a time", "one `push`", _pieces(16_000), "Each call has a fixed cost", SHORTER
    ),
    Case(
        "`Detector.push`, 16 ms at a time",
        "one `push`",
        _pieces(256),
        "One frame cannot fill the vector lanes",
        SHORTER,
    ),
]


def _times(case: Case, files: Files, effort: Effort) -> list[float]:
    made = case.works(files)
    with nullcontext(made) if isinstance(made, tuple) else made as works:
        return best_times(works, effort)


def beside_floors(files: Files, effort: Effort, only: str) -> None:
    heading("Each interface beside its floor", "Work", "Floor", "Small", "Large", f"Why over {LIMIT}×")
    for case in CASES:
        if only not in case.name:
            continue
        if line := lacking(case.extra):
            row(case.name, case.floor, "", "", line)
            continue
        cells, worst = [], 0.0
        for size_s in (min(size_s, effort.longest_s) for size_s in case.sizes_s):
            ours, floor = _times(case, files.lasting(size_s), effort)
            length = f"{size_s // 60} min" if size_s < 3600 else f"{size_s // 3600} h"
            cells.append(f"{length}: {seconds(ours)}, {ours / floor:.2f}×")
            worst = max(worst, ours / floor)
        row(case.name, case.floor, *cells, (case.reason or "UNEXPLAINED") * (worst > LIMIT))
