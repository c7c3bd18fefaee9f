"""Each command and the Python interface beside its floor: the work that it cannot avoid."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from host_twin import Detector, replay
from host_twin.recordings import read
from tools.bench.inputs import Files, Samples
from tools.bench.timing import Work, best_times, command, heading, python, row, seconds

LIMIT = 1.5

_DECODE = """
import sys, soundfile, soxr
with soundfile.SoundFile(sys.argv[1]) as file:
    stream = soxr.ResampleStream(file.samplerate, 16000, 1)
    while len(block := file.read(1 << 17, "float32", always_2d=True)):
        if file.samplerate != 16000:
            stream.resample_chunk(block[:, 0].copy())
"""


class Case(NamedTuple):
    name: str
    floor: str
    works: Callable[[Files], tuple[Work, Work]]  # its own, and the floor's
    reason: str = ""  # why it may take over LIMIT times its floor
    sizes_s: tuple[int, int] = (60, 36_000)  # the usual recording lasts an hour


def _format(suffix: str, rate: int, channels: int = 1) -> Callable[[Files], tuple[Work, Work]]:
    def works(files: Files) -> tuple[Work, Work]:
        path = files.recording(suffix, rate, channels)
        return command("replay", path), python("-c", _DECODE, path)

    return works


def _afresh(output: Path, work: Work) -> Work:
    def run() -> None:
        shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
        work()

    return run


def _writing(option: str, name: str, many: bool = False) -> Callable[[Files], tuple[Work, Work]]:
    def works(files: Files) -> tuple[Work, Work]:
        path, output = files.clips() if many else files.recording(), files.scratch(name)
        return _afresh(output, command("replay", path, option, output)), command("replay", path)

    return works


def _levels(files: Files) -> tuple[Work, Work]:
    trace = files.scratch("levels.csv")
    command("replay", files.recording(), "--trace", trace)()
    load = "import sys, numpy; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1)"
    return command("replay", "--levels", trace), python("-c", load, trace)


def _report(files: Files) -> tuple[Work, Work]:
    arguments = (files.recording(), "--start", "2026-05-17T12:00Z")
    return command("report", *arguments), command("replay", *arguments)


def _evaluate(files: Files) -> tuple[Work, Work]:
    scored = command("evaluate", files.clips() / "manifest.csv", allowed=(0, 1))  # 1: it missed the bar
    return scored, command("replay", files.clips())


def _tune(files: Files) -> tuple[Work, Work]:
    output = files.scratch("tuned.toml")
    tuned = command("tune", files.clips() / "manifest.csv", "--out", output)
    return _afresh(output, tuned), command("replay", files.clips())


def _push(samples: Samples, size: int) -> None:
    detector = Detector()
    for first in range(0, len(samples), size):
        detector.push(samples[first : first + size])
    detector.flush()


def _function(files: Files) -> tuple[Work, Work]:
    path = files.recording()
    return partial(replay, path, jobs=1), lambda: _push(np.fromfile(path, np.int16, offset=44), 1 << 40)


def _pieces(size: int) -> Callable[[Files], tuple[Work, Work]]:
    def works(files: Files) -> tuple[Work, Work]:
        samples = read(files.recording())
        return partial(_push, samples, size), partial(_push, samples, len(samples))

    return works


SHORTER = (60, 3600)  # where ten hours would take minutes to prepare or to run

CASES = [
    Case("`replay`, FLAC", "decoding", _format("flac", 16_000)),
    Case("`replay`, MP3 at 44.1 kHz", "decoding", _format("mp3", 44_100), sizes_s=SHORTER),
    Case("`replay`, WAV at 44.1 kHz", "decoding", _format("wav", 44_100), sizes_s=SHORTER),
    Case("`replay`, stereo WAV at 48 kHz", "decoding", _format("wav", 48_000, 2), sizes_s=SHORTER),
    Case("`replay --plot`", "`replay`", _writing("--plot", "plot.png")),
    Case("`replay --clips`", "`replay`", _writing("--clips", "cut")),
    Case("`replay --trace`", "`replay`", _writing("--trace", "trace.csv")),
    Case("`replay --resume`, clips", "`replay`", _writing("--resume", "journal", many=True)),
    Case("`replay --levels`", "`numpy.loadtxt`", _levels),
    Case("`report`", "`replay`", _report),
    Case("`evaluate`, clips", "`replay`", _evaluate),
    Case("`tune`, clips", "`replay`", _tune, sizes_s=(600, 36_000)),
    Case("`host_twin.replay`, one thread", "one read, one `push`", _function),
    Case("`Detector.push`, 1 s at a time", "one `push`", _pieces(16_000), sizes_s=SHORTER),
    Case("`Detector.push`, 16 ms at a time", "one `push`", _pieces(256), sizes_s=SHORTER),
]


def beside_floors(folder: Path, only: str) -> None:
    heading("Each interface beside its floor", "Work", "Floor", "Small", "Large", f"Why over {LIMIT}×")
    for case in CASES:
        if only not in case.name:
            continue
        cells, worst = [], 0.0
        for size_s in case.sizes_s:
            ours, floor = best_times(case.works(Files(folder, size_s)))
            length = f"{size_s // 60} min" if size_s < 3600 else f"{size_s // 3600} h"
            cells.append(f"{length}: {seconds(ours)}, {ours / floor:.2f}×")
            worst = max(worst, ours / floor)
        row(case.name, case.floor, *cells, (case.reason or "UNEXPLAINED") * (worst > LIMIT))
