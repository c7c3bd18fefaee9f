"""What shows only in a real process: pipes, signals, imports and memory."""

import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

from host_twin.synthesis import RATE

ROOT = Path(__file__).parents[2]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def start(*arguments, python=("-m", "host_twin")):
    command = [sys.executable, *python, "replay", *arguments]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **PIPES)


def linked_folder(name, count, target="street.wav"):
    Path(name).mkdir()
    for number in range(count):
        Path(name, f"{number}.wav").symlink_to(Path(target).resolve())
    return name


def test_standard_input_gives_the_events_of_the_file(street_wav, run_replay):
    out, err = start("-", "--clips", "clips").communicate(street_wav.read_bytes())
    assert (out.decode(), err) == (run_replay("street.wav").stdout, b"")
    assert len(list(Path("clips").iterdir())) == 2


def test_a_live_siren_is_printed_at_once_and_ctrl_c_gives_no_traceback(street_wav):
    with start("-", "--format", "jsonl") as process:
        process.stdin.write(street_wav.read_bytes()[: 45 * RATE * 2])
        process.stdin.flush()
        assert b'"siren"' in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
        assert process.stderr.read().split() == [b"Aborted!"]


def test_a_damaged_mp3_is_named(street_wav, scene):
    soundfile.write("a.mp3", scene[: 10 * RATE], RATE)
    with Path("a.mp3").open("r+b") as file:
        file.seek(10_000)
        file.write(b"damage" * 500)
    assert b"a.mp3: truncated or damaged" in start("a.mp3").communicate()[1]


def test_a_closed_pipe_ends_it_quietly(street_wav):
    with start(linked_folder("many", 2000), "--jobs", "2") as process:
        process.stdout.readline()
        process.stdout.close()
        process.wait(30)
        assert process.stderr.read() == b""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_replay_resumes_to_the_whole_result(street_wav, run_replay, stop):
    arguments = [linked_folder("many", 150), "--format", "jsonl", "--all", "--jobs", "2"]
    with start(*arguments, "--resume", "journal") as process:
        for _ in range(20):
            process.stdout.readline()
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
        assert process.returncode != 0
    assert run_replay(*arguments, "--resume", "journal").stdout == run_replay(*arguments).stdout


@pytest.mark.parametrize("options", [[], ["--plot", "street.png"]])
def test_a_short_clip_loads_no_heavy_library(street_wav, options):
    _, imports = start("street.wav", *options, python=("-X", "importtime", "-m", "host_twin")).communicate()
    loaded = {line.split("|")[-1].strip() for line in imports.decode().splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "matplotlib", "tqdm", "sqlite3", "concurrent.futures"}


def peak_mb(*arguments):
    """Started from a small process, because a child inherits its parent's peak."""
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run([sys.executable, '-m', 'host_twin', *sys.argv[1:]], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    *_, summary, peak = start(*arguments, python=("-c", measure)).communicate()[0].decode().splitlines()
    return summary, int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


@pytest.mark.heavy
def test_a_day_replays_and_plots_in_under_200_mb(street_wav, scene):
    size = 86_400 * RATE * 2
    with Path("day.wav").open("wb") as file:  # sparse
        file.write(street_wav.read_bytes()[:4] + struct.pack("<I", size + 36) + street_wav.read_bytes()[8:40])
        file.write(struct.pack("<I", size))
        file.seek(44 + size - scene.nbytes)
        file.write(scene.tobytes())
    summary, peak = peak_mb("day.wav", "--jobs", "16", "--plot", "day.png")
    assert summary.startswith("1 siren in 24 h")
    assert peak < 200


@pytest.mark.heavy
def test_memory_hardly_grows_with_the_number_of_files(street_wav, scene):
    soundfile.write("short.wav", scene[:2000], RATE)
    _, few = peak_mb(linked_folder("few", 1000, "short.wav"), "--resume", "few.journal")
    summary, many = peak_mb(linked_folder("many", 20_000, "short.wav"), "--resume", "many.journal")
    assert "20,000 files" in summary
    assert many - few < 10
