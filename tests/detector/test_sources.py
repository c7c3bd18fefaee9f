"""Checks on the C as files: what is generated, what is listed, and what it links against."""

import re
from pathlib import Path

import pytest

from tests.parity.conftest import CC
from tools import tables, xtensa
from tools.compilers import DETECTOR, EXACT, INCLUDES, run, sources


def symbols(lister: str, objects: list[Path]) -> tuple[set[str], set[str]]:
    """The names that the objects need from outside, and those of their writable data."""
    rows = [line.split()[:2] for line in run(lister, "-P", *objects).splitlines() if not line.endswith(":")]
    rows = [(row[0].lstrip("_"), row[1]) for row in rows if row]
    defined = {name for name, kind in rows if kind != "U"}
    return {name for name, _ in rows} - defined, {name for name, kind in rows if kind in "bBdDC"}


def test_tables_c_is_what_the_tool_generates():
    assert "".join((DETECTOR / "tables.c").read_text().split()) == "".join(tables.source().split())


def test_cmake_lists_every_source():
    listed = re.findall(r"\w+\.c\b", (DETECTOR / "CMakeLists.txt").read_text())
    assert listed == [source.name for source in sources(DETECTOR)]


def test_it_is_strict_c99_and_needs_only_memcpy_and_memset(tmp_path):
    strict = ["-pedantic", "-Wconversion", "-Wdouble-promotion", "-Wshadow", "-Wvla"]
    bare = ["-fno-builtin", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=0"]
    for source in sources(DETECTOR):
        run(*CC, *EXACT, *strict, *bare, *INCLUDES, "-c", source, "-o", tmp_path / f"{source.stem}.o")
    needed, _ = symbols("nm", list(tmp_path.glob("*.o")))
    assert needed - {"GLOBAL_OFFSET_TABLE_"} == {"memcpy", "memset"}


@pytest.mark.heavy
def test_on_xtensa_it_needs_no_runtime_library_and_has_no_variables(tmp_path):
    """Doubles, float division and 64-bit division would all show as calls."""
    objects = [xtensa.compile_c(source, tmp_path) for source in sources(DETECTOR)]
    assert symbols("llvm-nm-22", objects) == ({"memcpy", "memset"}, set())
