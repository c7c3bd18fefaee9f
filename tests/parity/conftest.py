import os
import shlex
from contextlib import closing

import pytest

from host_twin.binding import LANE_WIDTHS
from tools.compilers import EXACT, SANITISED, wide_detector
from tools.parity.targets import Binding, native_probe, xtensa_probe

CC = shlex.split(os.environ.get("CC", "cc"))
PLAIN = {"cc -O0": ([*CC, "-O0"],), "cc -O2": ([*CC, "-O2"],)}
HEAVY = {
    "clang -O0": (["clang-22", "-O0"],),
    "clang -O2": (["clang-22", "-O2"],),
    "clang -O2, widest": (["clang-22", "-O2"], [], wide_detector(max(LANE_WIDTHS))),
    "subnormals flushed": (["gcc", "-O2", "-l:crtfastmath.o"],),
    "ARM64 NEON": (["aarch64-linux-gnu-gcc", "-O3", "-static"], ["qemu-aarch64"], wide_detector(4)),
    **{f"sanitised, width {n}": (["gcc", *SANITISED], [], wide_detector(n)) for n in LANE_WIDTHS},
}


@pytest.fixture(
    scope="session",
    params=[
        *(pytest.param(lanes, id=f"binding, width {lanes}") for lanes in LANE_WIDTHS),
        *PLAIN,
        *(pytest.param(name, marks=pytest.mark.heavy) for name in [*HEAVY, "Xtensa"]),
    ],
)
def target(request, tmp_path_factory):
    name = request.param
    if name in LANE_WIDTHS:
        yield Binding(name)
        return
    folder = tmp_path_factory.mktemp("probe")
    if name == "Xtensa":
        probe = xtensa_probe(folder)
    else:
        compiler, *rest = (PLAIN | HEAVY)[name]
        probe = native_probe(name, folder, [*compiler, *EXACT], *rest)
    with closing(probe):
        assert probe.passes_self_test
        yield probe
