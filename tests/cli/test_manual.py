"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from host_twin.cli import main
from host_twin.synthesis import RATE

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
NEED_A_BOARD_OR_SERVER = "device|listen|station"


def found_in(page, pattern):
    found = re.findall(pattern, (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture
def named_files(street_wav):
    """The files that the examples take for granted."""
    Path("street.txt").write_text("8\t20\tsiren\n52\t64\tsiren\n")
    for name in (
        "day",
        "today",
        "recordings/20260517_120000",
        *(f"labelled/2026051{n}_120000" for n in "78"),
    ):
        Path(name).parent.mkdir(exist_ok=True)
        for suffix in (".wav", ".txt"):
            shutil.copy(f"street{suffix}", f"{name}{suffix}")
    Path("window.toml").write_text(*found_in("settings.md", r"```toml\n(.*?)```"))


@pytest.mark.parametrize(
    "page", ["../README.md", "replay.md", "settings.md", "report.md", "evaluation.md", "synthesis.md"]
)
def test_the_commands_run(page, named_files):
    for line in found_in(page, rf"\n    siren-twin (?!{NEED_A_BOARD_OR_SERVER})([^\n>]*)"):
        words = shlex.split(re.sub(r"--minutes \d+", "--minutes 1", line), comments=True)
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        assert words[0] == "synth" or len(result.stdout.splitlines()) > 1, line
        for name in filter(re.compile(r".*\.(wav|png|html|toml|journal)$").match, words):
            assert Path(name).stat().st_size, line


def test_the_python_examples_run(named_files, capsys):
    for example in found_in("python.md", r"```python\n(.*?)```"):
        exec(example, {})
        assert len(capsys.readouterr().out.splitlines()) > 1


@pytest.mark.parametrize(
    ("page", "made"),
    [("evaluation.md", "evaluation"), ("recordings.md", "first"), ("synthesis.md", "samples")],
)
def test_the_other_pages_python_runs(page, made, named_files, scene):
    soundfile.write("day.flac", scene, RATE)
    soundfile.write("clip.mp3", scene[:RATE], RATE)
    for example in found_in(page, r"```python\n(.*?)```"):
        exec(example, names := {})
        assert names[made] is not None


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.heavy
def test_links_and_anchors_resolve():
    broken = []
    for page in [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]:
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken, "\n".join(broken)
