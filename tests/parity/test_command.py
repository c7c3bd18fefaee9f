"""`make parity FILE=...`, as a user calls it."""

import shlex

import pytest
import soundfile
from click.testing import CliRunner

from tests.parity.cases import scene
from tests.parity.conftest import CC
from tools.parity.__main__ import command


@pytest.fixture
def recording(tmp_path):
    soundfile.write(tmp_path / "my day.wav", scene("wail"), 16000)
    return str(tmp_path / "my day.wav")


def test_a_bad_file_fails_the_run_but_the_others_are_still_compared(recording):
    arguments = ["missing.wav", recording, "--compiler", shlex.join(CC), "--flags=-ffp-contract=off"]
    result = CliRunner().invoke(command, arguments)
    assert result.exit_code == 1
    assert "missing.wav" in result.stderr
    assert "my day.wav: identical (749 frames" in result.stdout


@pytest.mark.heavy
def test_a_recording_is_the_same_on_xtensa(recording):
    result = CliRunner().invoke(command, [recording])
    assert result.exit_code == 0
    assert "Xtensa and the host agree in every bit" in result.stdout


@pytest.mark.heavy
def test_a_cross_compiler_that_fuses_by_default_is_reported(recording):
    build = ["--compiler=aarch64-linux-gnu-gcc", "--flags=-O2 -static", "--runner=qemu-aarch64"]
    result = CliRunner().invoke(command, [recording, *build])
    assert result.exit_code == 1
    assert "fails the detector's self-test" in result.stdout
    assert "DIFFERS from the host at frame 0, stage spectrum" in result.stdout
