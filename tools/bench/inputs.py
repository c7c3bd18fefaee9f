"""Runs command lines in which `@NAME` stands for an input. Each is made when first named, and untimed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from host_twin.binding import default_model
from tools.bench import audio

PACE = 20  # of the simulated board, as a multiple of real time

_HERE = Path(__file__).resolve().parent
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [_HERE.parents[1], _HERE / "card"]))}


class FailedError(Exception):
    pass


def _history(folder: Path, events: int) -> None:
    from tools.bench.history import fill

    fill(folder, events)


def _backbone(folder: Path, _size: int) -> None:
    from tools.random_ced import write_ced

    write_ced(folder)


# At ten hours these take gigabytes each.
FORMATS: dict[str, Callable[[Path, int], object]] = {
    "16k.flac": audio.write_recording,
    "44k.mp3": audio.write_lossy,
    "44k.m4a": audio.write_lossy,
    "44k.wav": partial(audio.write_recording, rate=44_100),
    "48k.wav": partial(audio.write_recording, rate=48_000),
    "48k-stereo.wav": partial(audio.write_recording, rate=48_000, channels=2),
    "48k-24bit.wav": partial(audio.write_recording, rate=48_000, subtype="PCM_24"),
    "48k-float.wav": partial(audio.write_recording, rate=48_000, subtype="FLOAT"),
}
# A function of a path and a size, or a command that writes to {path}.
MAKERS: dict[str, Callable[[Path, int], object] | str] = {
    **FORMATS,
    "16k.wav": audio.write_recording,
    "clips": audio.write_clips,
    "sirens.csv": audio.write_siren_log,
    "model.sdm": lambda path, _size: path.write_bytes(default_model().data),
    "ced": _backbone,
    "history": _history,
    "trace.csv": "replay @16k.wav --trace {path}",
    "imported": "station import @16k.wav --all --data {path}",
    "labelled": "loop import @clips/manifest.csv --data {path}",
    "backup.db": "station backup {path} --data @labelled",
    "study": "study @clips/manifest.csv --models cnn --folds 2 --epochs 1 --out {path}",
    "head": "train-head @clips/manifest.csv --backbone @ced --out {path}",
}
STATIONS = ("history", "imported", "labelled")  # commands change them, so each run gets a copy
FIXED_SIZES = {"study": 12, "head": 6, "ced": 0}  # no larger for a larger job


@dataclass(frozen=True)
class Inputs:
    """`size` counts seconds for a recording, clips for a folder of them, and events for a history."""

    folder: Path
    size: int

    def path(self, name: str) -> Path:
        sized = Inputs(self.folder, FIXED_SIZES.get(name, self.size))
        path, maker = self.folder / f"{sized.size}-{name}", MAKERS[name]
        if not path.exists():
            sized.run(maker, path=path) if isinstance(maker, str) else maker(path, sized.size)
        return path

    def drop_formats(self) -> None:
        for name in FORMATS:
            (self.folder / f"{self.size}-{name}").unlink(missing_ok=True)

    def run(self, line: str, **values: object) -> float:
        """The seconds that it took, start-up included, in a fresh process and an empty folder.

        The line is a command of siren-twin's, unless it begins with `floor` or `ffmpeg`.
        """
        values |= {"size": self.size, "minutes": self.size / 60, "paced_s": self.size / PACE}
        with tempfile.TemporaryDirectory(dir=self.folder) as here, ExitStack() as stack:
            words = [self._input(word.format_map(values), Path(here), stack) for word in line.split()]
            began = time.perf_counter()
            done = subprocess.run(
                _program(words),
                input="a password\n",
                cwd=here,
                env=ENVIRONMENT,
                capture_output=True,
                text=True,
            )
            spent = time.perf_counter() - began
        missed_the_bar = words[0] == "evaluate" and done.stdout
        if done.returncode and not missed_the_bar:
            raise FailedError(f"{line}: {done.stderr.strip()}")
        return spent

    def _input(self, word: str, here: Path, stack: ExitStack) -> str:
        if not word.startswith("@"):
            return word
        name, _, inside = word[1:].partition("/")
        if name == "board":
            return str(stack.enter_context(_board(Inputs(self.folder, 60).path("16k.wav"), here / name)))
        if name in STATIONS:
            return str(shutil.copytree(self.path(name), here / name, copy_function=_copy_to_disk) / inside)
        return str(self.path(name) / inside)


def _program(words: list[str]) -> list[str]:
    if words[0] == "ffmpeg":
        return words
    module = ["tools.bench.floors", *words[1:]] if words[0] == "floor" else ["host_twin", *words]
    return [sys.executable, "-m", *module]


def _copy_to_disk(source: str, target: str) -> None:
    """Or the command's first commit would pay for writing the copy."""
    with Path(shutil.copy(source, target)).open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def _board(recording: Path, state: Path) -> Iterator[Path]:
    words = ["simulate", str(recording), "--state", str(state), "--serial", "--loop", "--speed", str(PACE)]
    with subprocess.Popen(
        _program(words), env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as board:
        try:
            assert board.stderr
            if "serial port" not in (greeting := board.stderr.readline()):
                raise FailedError(f"the simulated board: {greeting}{board.stderr.read()}")
            yield state
        finally:
            board.terminate()
