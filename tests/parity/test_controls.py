"""Builds that are wrong on purpose. If the comparison misses them, it proves nothing."""

import platform
import shutil
from contextlib import closing

import numpy as np
import pytest

from host_twin.binding import LANE_WIDTHS, Config
from host_twin.synthesis import SIRENS
from tests.parity.cases import scene
from tests.parity.conftest import CC
from tests.parity.steering import moved_threshold
from tools.compilers import DETECTOR, EXACT, sources
from tools.parity.compare import compare, first_difference
from tools.parity.job import Job
from tools.parity.targets import Binding, Trace, native_probe, xtensa_probe

X86 = platform.machine() == "x86_64"

# The threshold that the user typed, in float64, as a copy of the detector in Python would hold it.
AS_TYPED = """
#include <stdio.h>
#include <stdlib.h>
static double as_typed(float value) {
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    return strtod(text, NULL);
}
"""


def assert_caught_fusing(probe):
    with closing(probe):
        difference = compare(Binding(), probe, Job(Config()), [scene("wail")]).difference
    assert (difference.frame, difference.stage) == (0, "spectrum")
    assert not probe.passes_self_test


@pytest.mark.skipif(X86 and 8 not in LANE_WIDTHS, reason="this processor has no fused multiply-add")
def test_fused_multiply_add_is_caught_and_fails_the_self_test(tmp_path):
    flags = ["-O2", "-ffp-contract=fast", *(["-mfma"] if X86 else [])]
    assert_caught_fusing(native_probe("fused", tmp_path, [*CC, *flags]))


@pytest.mark.heavy
def test_fused_multiply_add_is_caught_on_xtensa(tmp_path):
    assert_caught_fusing(xtensa_probe(tmp_path, fused=True))


@pytest.mark.heavy
def test_fast_math_fails_the_self_test(tmp_path):
    with closing(native_probe("fast", tmp_path, [*CC, "-O2", "-ffast-math", "-ffp-contract=off"])) as probe:
        assert not probe.passes_self_test


def test_a_float64_threshold_is_caught_but_only_by_steered_audio(tmp_path):
    copy = shutil.copytree(DETECTOR, tmp_path / "detector")
    code = (copy / "decide.c").read_text()
    (copy / "decide.c").write_text(
        AS_TYPED + code.replace("settings->loud_margin_db", "as_typed(settings->loud_margin_db)")
    )
    signals = [scene(kind) for kind in sorted(SIRENS)[:10]]
    steered = [moved_threshold("loud_margin_db", samples, 0) for samples in signals]
    with closing(native_probe("float64", tmp_path, [*CC, *EXACT], detector=sources(copy))) as probe:
        plain = [compare(Binding(), probe, Job(Config()), [samples]).difference for samples in signals[:2]]
        found = [compare(Binding(), probe, job, [samples]).difference for job, samples in steered]
    assert plain == [None, None]
    assert {difference.stage for difference in found if difference} == {"events"}


@pytest.fixture(scope="module")
def trace():
    binding = Binding()
    binding.start(Job(Config()))
    return binding.push(np.concatenate([scene("wail"), np.zeros(160000, np.int16)]))


def flip_a_bit(trace, part, field, row):
    copy = Trace(*(records.copy() for records in trace))
    records = getattr(copy, part)
    records[row : row + 1].view(np.uint8)[records.dtype.fields[field][1]] ^= 1
    return copy


def test_one_bit_is_noticed_in_any_field(trace):
    for part, records in trace._asdict().items():
        for field in records.dtype.names:
            assert field in first_difference(trace, flip_a_bit(trace, part, field, 0), 0).detail


def test_the_earliest_frame_and_then_the_earliest_stage_is_named(trace):
    changed = trace
    for where in [("stages", "power", 9), ("stages", "features", 7), ("evidence", "level_db", 7)]:
        changed = flip_a_bit(changed, *where)
    assert str(first_difference(trace, changed, 100)).startswith("frame 107, stage level: level_db is ")


def test_a_missing_event_is_noticed(trace):
    assert "missing" in first_difference(trace, trace._replace(events=trace.events[:-1]), 0).detail
