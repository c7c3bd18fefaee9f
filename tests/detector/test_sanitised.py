"""The C tests, under AddressSanitizer and UBSan. tests/parity runs its properties under them too."""

from pathlib import Path

import pytest

from host_twin.binding import LANE_WIDTHS
from host_twin.binding.model_file import ModelParts, encode
from tests.parity.cases import LONG
from tests.parity.conftest import CC
from tools.compilers import (
    BINDING,
    DETECTOR,
    EXACT,
    SANITISED,
    build,
    run,
    shared_by_widths,
    sources,
    wide_detector,
)
from tools.parity.models import SMALLEST, blank, layers, random_parts

HERE = Path(__file__).parent


def test_the_public_calls_at_their_limits(tmp_path):
    assert run(build(tmp_path / "limits", [*CC, *EXACT], [HERE / "limits.c", *sources(DETECTOR)])) == ""


@pytest.mark.heavy
@pytest.mark.parametrize("lanes", [1, max(LANE_WIDTHS)])
def test_the_same_under_the_sanitizers(tmp_path, lanes):
    program = build(
        tmp_path / "limits", ["gcc", *EXACT, *SANITISED], [HERE / "limits.c", *wide_detector(lanes)]
    )
    assert run(program) == ""


def bare_shapes(parts):
    fields = [len(parts.scout), len(parts.net)]
    for layer in [*parts.scout, *parts.net]:
        s = layer.shape
        flags = s.relu + 2 * s.residual + 4 * s.pool
        fields += [s.channels, s.taps[0], s.stride[0], s.dilation, s.taps[1], s.stride[1], layer.shift, flags]
    return bytes(fields)


@pytest.mark.heavy
def test_no_file_makes_the_loader_or_a_loaded_model_misbehave(tmp_path):
    compiler = ["clang-22", *EXACT, *SANITISED, "-fsanitize=fuzzer", "-fno-sanitize-coverage=trace-cmp"]
    files = [HERE / "fuzz_model.c", *sources(BINDING), *shared_by_widths()]
    fuzzer = build(tmp_path / "fuzz", compiler, [f"-I{DETECTOR}", f"-I{BINDING}", *files])
    (corpus := tmp_path / "corpus").mkdir()
    small = layers(SMALLEST, blank)
    (corpus / "file").write_bytes(encode(ModelParts("siren", small, small, settings={"threshold": 0.5})))
    for seed in range(8):
        (corpus / f"shapes{seed}").write_bytes(bare_shapes(random_parts(seed)))
    effort = ["-max_total_time=600"] if LONG else ["-runs=15000", "-seed=1"]
    loaded = int(run(fuzzer, *effort, f"-artifact_prefix={tmp_path}/", corpus))
    assert loaded > 100  # the seeds are 9; the rest vary with every change to the C
