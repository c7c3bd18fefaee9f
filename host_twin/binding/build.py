"""Describes the extension `_core` to cffi, from the real headers. setup.py runs it at the project root."""

import re
import sys
import tomllib
from pathlib import Path

from cffi import FFI

HERE = Path("host_twin/binding")
VERSION = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["version"]
SHARED = Path("shared_c")
HEADERS = [
    SHARED / "detector/include/siren_detector.h",
    SHARED / "sensor/include/siren_sensor.h",
    HERE / "dispatch.h",
]
# lanes*.c each include these, at their own width.
PER_WIDTH = re.findall(r'#include "(\w+\.c)"', (HERE / "one_width.h").read_text())
SOURCES = [
    *(path for path in sorted(SHARED.glob("detector/*.c")) if path.name not in PER_WIDTH),
    *sorted(SHARED.glob("sensor/*.c")),
    *sorted(HERE.glob("*.c")),
]
GNU_FLAGS = ["-std=c99", "-O3", "-funroll-loops", "-g0", "-ffp-contract=off", "-fno-fast-math", "-fno-wrapv"]


def declarations(header: Path) -> str:
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", header.read_text(), flags=re.DOTALL)
    return re.sub(r"^#.*", "", text, flags=re.MULTILINE)


ffi = FFI()
for header in HEADERS:
    ffi.cdef(declarations(header))
ffi.cdef("static char *const VERSION;")  # importlib.metadata is slow to load
ffi.set_source(
    "host_twin.binding._core",
    f'#define VERSION "{VERSION}"\n' + "".join(f'#include "{header.name}"\n' for header in HEADERS),
    sources=[path.as_posix() for path in SOURCES],
    depends=[path.as_posix() for path in [*SHARED.rglob("*.[ch]"), *HERE.glob("*.h")]],
    include_dirs=[str(SHARED / "detector"), *sorted({str(header.parent) for header in HEADERS})],
    extra_compile_args=["/O2", "/fp:precise", "/std:c11"] if sys.platform == "win32" else GNU_FLAGS,
)
