"""Where the C is, and how the tools and tests build it outside the extension."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).parent.parent
DETECTOR = ROOT / "shared_c/detector"
SENSOR = ROOT / "shared_c/sensor"
BINDING = ROOT / "host_twin/binding"
PARITY = ROOT / "tools/parity"

INCLUDES = [f"-I{folder}" for folder in (DETECTOR / "include", SENSOR / "include", PARITY)]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
EXACT = ["-std=c99", "-ffp-contract=off", *WARNINGS]
SANITISED = ["-O1", "-g1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


class ToolError(Exception):
    """A compiler, an emulator or a program of ours is missing, or failed."""


def missing(program: object) -> ToolError:
    return ToolError(f"cannot run {program}; docs/parity.md lists the packages to install")


def run(*command: str | Path, stdin: str = "") -> str:
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    except OSError as error:
        raise missing(command[0]) from error
    if done.returncode:
        raise ToolError(f"{command[0]} failed with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def sources(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.c"))


def shared_by_widths() -> list[Path]:
    """The detector's sources, but for those that the binding compiles once for each vector width."""
    included = re.findall(r'#include "(\w+\.c)"', (BINDING / "one_width.h").read_text())
    return [source for source in sources(DETECTOR) if source.name not in included]


def wide_detector(lanes: int) -> list[str | Path]:
    """Compiler arguments for the detector as the binding has it, at one vector width."""
    return [
        f"-I{DETECTOR}",
        f"-Dsd_analyse=sd_analyse_{lanes}",
        BINDING / f"lanes{lanes}.c",
        *shared_by_widths(),
    ]


def build(program: Path, compiler: Sequence[str], arguments: Sequence[str | Path]) -> str:
    run(*compiler, *INCLUDES, *arguments, "-o", program)
    return str(program)
