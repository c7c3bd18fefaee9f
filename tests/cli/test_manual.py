"""The manual's examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def found_in(page, pattern):
    found = re.findall(pattern, (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def named_files(street_wav):
    shutil.copy(street_wav, "day.wav")
    Path("recordings").mkdir()
    shutil.copy(street_wav, "recordings/20260517_120000.wav")
    Path("window.toml").write_text(*found_in("settings.md", r"```toml\n(.*?)```"))


@pytest.mark.parametrize("page", ["replay.md", "settings.md"])
def test_the_commands_run(page, run_replay):
    for arguments in found_in(page, r"\n    siren-twin replay ([^\n>]*)"):
        assert len(run_replay(*shlex.split(arguments)).stdout.splitlines()) > 1


def test_the_python_examples_run(capsys):
    for example in found_in("python.md", r"```python\n(.*?)```"):
        exec(example, {})
        assert len(capsys.readouterr().out.splitlines()) > 1
