"""Start-up, threads and memory of `replay`."""

import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

from host_twin import replay
from host_twin.synthesis import RATE
from tools.bench.audio import CLIP_S, SCENE_S, scene
from tools.bench.inputs import Inputs
from tools.bench.timing import best_times, heading, row, seconds, table, timer

DAY_S = 86_400

# A child starts with its parent's peak, so a small process in between does the measuring.
_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def start_up(inputs: Inputs) -> None:
    heading("Start-up")
    table("Command", "Time", "Times the import of NumPy and soundfile")
    lines = {
        "`import numpy, soundfile`": "floor load numpy soundfile",
        "`--help`": "--help",
        "`replay --help`": "replay --help",
        f"`replay`, {inputs.size} s WAV": "replay @16k.wav",
        f"`replay`, {inputs.size} s FLAC": "replay @16k.flac",
    }
    times = best_times([partial(inputs.run, line) for line in lines.values()], budget_s=8)
    for name, spent in zip(lines, times, strict=True):
        row(name, seconds(spent), f"{spent / times[0]:.2f}")


def threads(inputs: Inputs) -> None:
    heading("Threads")
    table("`host_twin.replay` of", "One, times real time", "Two", "Gain")
    audio_s, count = inputs.size, inputs.size // CLIP_S
    for name, path in (
        (f"One WAV of {audio_s // 3600} h", inputs.path("16k.wav")),
        (f"{count:,} WAVs of {CLIP_S} s", Inputs(inputs.folder, count).path("clips")),
    ):
        one, two = best_times([timer(partial(replay, path, jobs=jobs)) for jobs in (1, 2)], budget_s=6)
        row(name, f"{audio_s / one:,.0f}", f"{audio_s / two:,.0f}", f"{one / two:.2f}×")


def _sparse_day(path: Path) -> Path:
    """The scene at the start of every fourth hour, and silence that takes no room on the disk."""
    size = DAY_S * RATE * 2
    with path.open("wb") as file:
        layout = (b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, RATE, RATE * 2, 2, 16, b"data", size)
        header = file.write(struct.pack("<4sI8sIHHIIHH4sI", *layout))
        for at in range(0, DAY_S - SCENE_S, 4 * 3600):
            file.seek(header + at * RATE * 2)
            file.write(scene()[1].tobytes())
        file.truncate(header + size)
    return path


def memory(folder: Path) -> None:
    heading("Peak memory")
    table("`replay` of a 24 h WAV", "MB")
    day = _sparse_day(folder / "day.wav")
    for options in ("--jobs 1", "--jobs 8", "--jobs 8 --plot day.png"):
        placed = [str(folder / word) if word.endswith(".png") else word for word in options.split()]
        arguments = [sys.executable, "-c", _PEAK, "-m", "host_twin", "replay", str(day), *placed]
        peak = int(subprocess.check_output(arguments))
        row(f"`{options}`", f"{peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f}")
