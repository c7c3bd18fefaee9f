"""The files that describe the build, and the tool that merges one."""

import configparser
import os
import re
import runpy
import sys
from itertools import pairwise
from pathlib import Path
from string import Template
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from host_twin.binding._core import lib

from tools import merge_image

ROOT = Path(__file__).parents[2]
PARTS = {"bootloader": 0, "partitions": 0x8000, "ota_data_initial": 0x9000, "firmware": 0x10000}


def test_partitions_fit_8_mb_and_hold_what_the_sensor_needs():
    table = merge_image.partitions()
    assert all(before.stop <= after.start for before, after in pairwise(table.values()))
    assert table["spool"].stop <= 8 << 20
    assert all(table[name].start % 0x10000 == 0 for name in ("app0", "app1", "model0", "model1"))
    assert min(len(table["model0"]), len(table["model1"])) >= lib.SD_MAX_MODEL_BYTES
    assert all(table[name].start >= table["app1"].stop for name in ("nvs", "model0", "model1", "spool"))


def test_platformio_names_files_that_exist_and_the_firmwares_baud_rate():
    text = (ROOT / "platformio.ini").read_text()
    named = re.findall(r"firmware_esp32s3/[\w.]*\w|sdkconfig\.defaults", text)
    assert len(named) > 3
    assert [name for name in named if not (ROOT / name).is_file()] == []
    ini = configparser.ConfigParser()
    ini.read_string(text)
    assert f"BAUDRATE={ini['env']['monitor_speed']}\n" in (ROOT / "sdkconfig.defaults").read_text()


@pytest.mark.heavy
@pytest.mark.parametrize(("spelling", "clean"), [("monitor_speed", True), ("monitor_sped", False)])
def test_platformio_lints_its_file(tmp_path, monkeypatch, spelling, clean):
    """Through its library: the `pio` command would call home."""
    from platformio.project.config import ProjectConfig

    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    ini = tmp_path / "platformio.ini"
    ini.write_text((ROOT / "platformio.ini").read_text().replace("monitor_speed", spelling))
    assert (ProjectConfig.lint(str(ini)) == {"errors": [], "warnings": []}) == clean
    arguments = ProjectConfig(str(ini)).get("env:xiao_sense", "board_build.cmake_extra_args")
    assert arguments.endswith(';firmware_esp32s3/psram.defaults"')  # the semicolon began no comment


@pytest.mark.parametrize(("built_at", "kept"), [(0, False), (2**31 - 1, True)])
def test_a_build_older_than_the_model_is_configured_again(tmp_path, monkeypatch, built_at, kept):
    sources = ["sdkconfig.defaults", "host_twin/binding/siren.sdm"]
    generated = ["sdkconfig.devkitc", "build/CMakeCache.txt"]
    for name in sources + generated:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for name in generated:
        os.utime(tmp_path / name, (built_at, built_at))
    variables = {"PROJECT_DIR": tmp_path, "BUILD_DIR": tmp_path / "build", "PIOENV": "devkitc"}
    env = SimpleNamespace(subst=lambda text: Template(text).substitute(variables))
    monkeypatch.setitem(sys.modules, "SCons.Script", SimpleNamespace(DefaultEnvironment=lambda: env))
    runpy.run_path(str(ROOT / "firmware_esp32s3/reconfigure.py"))
    assert [(tmp_path / name).exists() for name in generated] == [kept, kept]


@pytest.fixture
def build(tmp_path):
    (tmp_path / "devkitc").mkdir()
    for name in PARTS:
        (tmp_path / f"devkitc/{name}.bin").write_bytes(name.encode().ljust(64, b"."))
    return tmp_path / "devkitc"


def merge(build):
    return CliRunner().invoke(merge_image.main, [build.name, "--build-dir", str(build.parent)])


def test_each_part_is_merged_at_its_address(build):
    assert merge(build).exit_code == 0
    image = (build / "siren-twin-devkitc.bin").read_bytes()
    assert {name: image.find(name.encode()) for name in PARTS} == PARTS
    assert len(image) == 0x10000 + 64


def test_a_missing_or_oversized_part_is_named(build):
    (build / "firmware.bin").write_bytes(bytes(2 << 20))
    assert "firmware.bin is over the 1,835,008 bytes" in merge(build).output
    (build / "bootloader.bin").unlink()
    assert "pio run -e devkitc" in merge(build).output
    assert not list(build.glob("siren-twin*"))
