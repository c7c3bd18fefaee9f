"""Builds firmware_esp32s3 and shared_c for the host, against the doubles, and runs them as a board."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from host_twin.device.link import Link
from tools.merge_image import partitions

ROOT = Path(__file__).parents[2]
GLUE, DOUBLES = ROOT / "firmware_esp32s3", Path(__file__).with_name("doubles")
BOARDS = {"devkitc": [], "xiao_sense": ["-DBOARD_XIAO_SENSE"]}
COMPILER = [
    *shlex.split(os.environ.get("CC", "cc")),
    *("-std=gnu17", "-ffp-contract=off", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror", "-pthread"),
    *(f"-I{folder}" for folder in [*ROOT.glob("shared_c/*/include"), DOUBLES]),
]


def write_headers(folder):
    """The model as the real build embeds it, and each ESP-IDF header as another name for the doubles' one."""
    script, model = ROOT / "shared_c/detector/embed_model.py", ROOT / "host_twin/binding/siren.sdm"
    subprocess.run([sys.executable, script, model, folder / "siren_model.h"], check=True)
    included = {
        name for path in GLUE.glob("*.[ch]") for name in re.findall('#include "(.+?)"', path.read_text())
    }
    for name in included:
        if not name.startswith("siren_") and not (GLUE / name).exists():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text('#include "esp_idf.h"\n')


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    if sys.platform == "win32":
        pytest.skip("the doubles need POSIX threads and pseudo-terminals")
    folder = tmp_path_factory.mktemp("firmware")
    write_headers(folder)
    common = folder / "common.o"
    sources = [*ROOT.glob("shared_c/*/*.c"), *DOUBLES.glob("*.c")]
    subprocess.run([*COMPILER, "-r", "-nostdlib", "-o", common, *sources], check=True)
    listed = re.search(r"SRCS(.*?)PRIV_REQUIRES", (GLUE / "CMakeLists.txt").read_text(), re.DOTALL)[1].split()
    for board, flags in BOARDS.items():
        options = [*flags, f"-I{folder}", '-DSPOOL_FOLDER="spool"', "-o", folder / board]
        subprocess.run([*COMPILER, *options, *(GLUE / name for name in listed), common], check=True)
    return folder


class Board:
    """`folder` is its flash and its world. `port` is the one socket that is plugged in."""

    def __init__(self, program, folder, socket):
        import tty

        self.folder = folder
        self._terminal = far, near = os.openpty()
        tty.setraw(near)
        self.port = os.ttyname(near)
        with (folder / "trace").open("w") as trace:
            environment = os.environ | {f"{socket}_FD": str(far)}
            self.process = subprocess.Popen(
                program, cwd=folder, stdout=trace, env=environment, pass_fds=[far]
            )

    def cut_power(self):
        self.process.kill()
        self.process.wait()

    def unplug(self):
        self.cut_power()
        for descriptor in self._terminal:
            os.close(descriptor)

    def traced(self, start=""):
        return [line for line in (self.folder / "trace").read_text().splitlines() if line.startswith(start)]

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert self.process.poll() is None, self.traced()[-3:]
            assert time.monotonic() < deadline, self.traced()[-20:]
            time.sleep(0.05)
        return value


@pytest.fixture
def boot(programs, tmp_path):
    """Gives a board and an open link to it. The boards of one test share their flash."""
    (tmp_path / "partitions").write_text(
        "".join(f"{name} {len(span)}\n" for name, span in partitions().items())
    )
    with contextlib.ExitStack() as cleanup:

        def start(*world, name="devkitc", socket="USB"):
            for fact in world:
                (tmp_path / fact).touch()
            board = Board(programs / name, tmp_path, socket)
            cleanup.callback(board.unplug)
            return board, cleanup.enter_context(Link(board.port))

        yield start
