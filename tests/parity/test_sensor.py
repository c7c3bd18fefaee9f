"""A whole sensor says and stores the same bytes on every build: serial lines, reports, MQTT and clips."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from host_twin.binding import RATE_HZ, Config
from host_twin.synthesis import Sound, render
from tests.parity import cases
from tests.parity.conftest import CC
from tools import xtensa
from tools.budget.meter import SENSOR_LIBRARY, SENSOR_SUBJECT
from tools.compilers import EXACT, PARITY, SANITISED, build
from tools.parity.job import Job, run_whole

pytestmark = pytest.mark.heavy

FILES = [Path(__file__).with_name("transcript.c"), *SENSOR_SUBJECT, *SENSOR_LIBRARY]
AFTERMATH = np.random.default_rng(1).integers(-50, 50, 15 * RATE_HZ, np.int16)


@cache
def street():
    return render([Sound("wail", 8, 12, 25), Sound("lorry", 32, 8, 22)], seconds=50, seed=1)


def native(folder, *compiler):
    return [build(folder / "transcript", [*compiler, *EXACT], [*FILES, PARITY / "pipe_stdio.c"])]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return native(tmp_path_factory.mktemp("host"), *CC, "-O2")


@pytest.fixture(scope="module", params=["Xtensa", "sanitised"])
def other(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    if request.param == "sanitised":
        return native(folder, "gcc", *SANITISED)
    return xtensa.link_fast([xtensa.compile_c(source, folder) for source in FILES], folder / "transcript")


def agreed(host, other, job, samples):
    ours, theirs = run_whole(host, job, samples), run_whole(other, job, samples)
    assert theirs.splitlines(keepends=True) == ours.splitlines(keepends=True)
    return ours


def test_on_a_siren_and_a_lorry(host, other):
    said = agreed(host, other, Job(Config()), street())
    for expected in (b'"label":"siren"', b'"label":"other"', b'"event_type"', b'"audio_checksum"'):
        assert expected in said


@cases.examples(8)
@given(changes=cases.changes, samples=cases.audio)
def test_on_any_audio_and_settings(host, other, changes, samples):
    agreed(host, other, Job(Config(settings=changes)), np.concatenate([samples, AFTERMATH]))
