"""Each way of installing gives a `replay` that runs from outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the tracked files, as they are now."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", ".", cwd=folder)
    return folder


def source(kind, checkout, out):
    if kind == "git":
        return f"git+{checkout.as_uri()}"
    if kind == "folder":
        return checkout
    run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--outdir", out, checkout)
    return next(out.iterdir())


@pytest.mark.parametrize("kind", ["folder", "sdist", "git"])
def test_an_installed_package_replays(kind, checkout, tmp_path, run_replay):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    # The dependencies are borrowed, so that nothing is downloaded. An editable install is not.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = home / "bin" / "python"
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", *install, source(kind, checkout, tmp_path / "dist"))

    assert run(python, "-c", "import host_twin; print(host_twin.__file__)").startswith(str(packages))
    assert run(home / "bin" / "siren-twin", "replay", "street.wav") == run_replay("street.wav").stdout
    if kind == "folder":  # there, Python finds the checkout's package before the installed one
        assert "PATH" in run(python, "-m", "host_twin", "replay", "--help", cwd=checkout)
    needed = {
        path.relative_to(checkout)
        for path in (checkout / "host_twin").rglob("*")
        if path.is_file() and path.suffix not in (".c", ".h", ".pyc", ".so")
    }
    assert not {path for path in needed if not (packages / path).exists()}
