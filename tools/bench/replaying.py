"""Start-up, threads and memory of `replay`."""

import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

from host_twin import replay
from host_twin.synthesis import RATE
from tools.bench.inputs import CLIP_S, SCENE_S, Files, scene
from tools.bench.timing import best_times, command, heading, python, row, seconds

DAY_S = 86_400

# A child starts with its parent's peak, so a small process in between does the measuring.
_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def start_up(files: Files) -> None:
    heading("Start-up", "Command", "Time", "Times the import of NumPy and soundfile")
    works = {
        "`import numpy, soundfile`": python("-c", "import numpy, soundfile"),
        "`--help`": command("--help"),
        "`replay --help`": command("replay", "--help"),
        "`replay`, 10 s WAV": command("replay", files.recording()),
        "`replay`, 10 s FLAC at 44.1 kHz": command("replay", files.recording("flac", 44_100)),
    }
    times = best_times(list(works.values()))
    for name, spent in zip(works, times, strict=True):
        row(name, seconds(spent), f"{spent / times[0]:.2f}")


def threads(files: Files) -> None:
    heading("Threads, through `host_twin.replay`", "Input", "One, times real time", "Two", "Gain")
    audio_s = files.seconds
    for name, path in (
        (f"One WAV of {audio_s // 3600} h", files.recording()),
        (f"{audio_s // CLIP_S:,} WAVs of {CLIP_S} s", files.clips()),
    ):
        one, two = best_times([partial(replay, path, jobs=jobs) for jobs in (1, 2)])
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
    heading("Peak memory for a WAV of 24 h", "Options", "MB")
    day = _sparse_day(folder / "day.wav")
    for options in ("--jobs 1", "--jobs 8", "--jobs 8 --plot day.png"):
        placed = [str(folder / word) if word.endswith(".png") else word for word in options.split()]
        arguments = [sys.executable, "-c", _PEAK, "-m", "host_twin", "replay", str(day), *placed]
        peak = int(subprocess.check_output(arguments))
        row(f"`{options}`", f"{peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f}")
