"""The base install: a command that needs more says what to install."""

import os
import subprocess
import sys
from pathlib import Path

from host_twin.station.store import Store

WITHOUT_EXTRAS = """
import shlex, sys
from click.testing import CliRunner
from host_twin.cli import main

class Absent:
    NAMES = "fastapi paho pydantic safetensors serial sklearn sounddevice torch transformers tzlocal uvicorn"

    def find_spec(self, name, *_):
        if name in self.NAMES.split():
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
for line in sys.argv[1:]:
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    print(result.exit_code, *result.stderr.splitlines()[-1:])
"""

EXTRAS = {
    "train clips.csv --out mine.sdm": "train",
    "study clips.csv --targets is_siren --groups source": "study",
    "tag street.wav --head head": "tag",
    "device status --port sensor": "device",
    "listen --list": "device",
    "station serve --port 0 --data station": "station",
    "loop run --data station": "loop",
}


def test_a_missing_extra_gives_the_line_that_installs_it(street_wav):
    rows = [f"{number}.wav,{number // 2},{number % 2}" for number in range(20)]
    for number in range(20):
        os.link(street_wav, f"{number}.wav")
    Path("clips.csv").write_text("\n".join(["path,source,is_siren", *rows]))
    Store("station").close()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    output = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_EXTRAS, *EXTRAS], text=True, env=environment
    )
    for line, extra in zip(output.splitlines(), EXTRAS.values(), strict=True):
        assert line.startswith("1 "), line
        assert line.endswith(f'pip install ".[{extra}]"'), line
