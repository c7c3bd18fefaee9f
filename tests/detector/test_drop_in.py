"""shared_c/detector, copied out of the checkout as a user would."""

import json
import shutil
import sys
import tomllib

import pytest

from host_twin.binding import Detector, default_model
from tests.parity.cases import scene
from tests.parity.conftest import CC
from tools.compilers import BINDING, DETECTOR, ROOT, WARNINGS, ToolError, run

MODEL = BINDING / "siren.sdm"
# ESP-IDF's two commands, as far as the component uses them.
IDF_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(app C)
set(ESP_PLATFORM 1)
function(idf_build_get_property name property)
    set(${name} "${IDF_${property}}" PARENT_SCOPE)
endfunction()
macro(idf_component_register)
    cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    set(COMPONENT_LIB __idf_detector)
    add_library(${COMPONENT_LIB} STATIC ${given_SRCS})
    target_include_directories(${COMPONENT_LIB} PUBLIC ${given_INCLUDE_DIRS})
endmacro()
include(detector/project_include.cmake)
add_subdirectory(detector)
add_executable(listen detector/examples/listen/listen.c)
target_link_libraries(listen __idf_detector)
siren_embed_model(listen "${MODEL}")
"""


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(DETECTOR, tmp_path / "their project" / "detector")


def assert_hears_as_the_twin_does(tmp_path, *command):
    samples, detector = scene("wail"), Detector()
    (siren,) = detector.push(samples) + detector.flush()
    samples.tofile(tmp_path / "street.raw")
    assert (
        run(*command, tmp_path / "street.raw") == f"siren from {siren.start_s:.3f} to {siren.end_s:.3f} s\n"
    )


def test_the_example_builds_from_the_platformio_manifest(copy, tmp_path):
    recipe = json.loads((copy / "library.json").read_text())["build"]
    files = [path for rule in recipe["srcFilter"] for path in (copy / recipe["srcDir"]).glob(rule[2:-1])]
    run(sys.executable, copy / "embed_model.py", MODEL, tmp_path / "siren_model.h")
    flags = [*WARNINGS, *recipe["flags"], f"-I{copy / recipe['includeDir']}", f"-I{tmp_path}"]
    run(*CC, *flags, copy / "examples/listen/listen.c", *files, "-o", tmp_path / "listen")
    assert_hears_as_the_twin_does(tmp_path, tmp_path / "listen")
    assert (tmp_path / "siren_model.h").read_text().count("0x") * 4 == len(default_model().chip_bytes)


def test_the_library_has_the_projects_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert json.loads((DETECTOR / "library.json").read_text())["version"] == project["version"]


def test_half_a_model_is_not_embedded(tmp_path):
    (tmp_path / "half.sdm").write_bytes(MODEL.read_bytes()[:2000])
    with pytest.raises(ToolError, match=r"half\.sdm: not a whole model file"):
        run(sys.executable, DETECTOR / "embed_model.py", tmp_path / "half.sdm", tmp_path / "model.h")
    assert not (tmp_path / "model.h").exists()


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["cmake", "component"])
def test_the_example_is_exact_under_a_compiler_that_fuses_by_default(copy, tmp_path, kind):
    (copy.parent / "CMakeLists.txt").write_text(IDF_PROJECT)
    project, out = copy / "examples/listen" if kind == "cmake" else copy.parent, tmp_path / "build"
    options = [f"-DMODEL={MODEL}", f"-DIDF_PYTHON={sys.executable}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_C_FLAGS=-static",
    ]
    run("cmake", "-S", project, "-B", out, *options, *cross)
    run("cmake", "--build", out)
    assert_hears_as_the_twin_does(tmp_path, "qemu-aarch64", out / "listen")
    for unit in json.loads((out / "compile_commands.json").read_text()):  # the example's own too
        assert "-ffp-contract=off" in unit["command"]


@pytest.mark.heavy
def test_the_header_compiles_as_cpp():
    source = '#include "siren_detector.h"\nint main() { return sizeof(sd_detector) == 0; }'
    flags = [*WARNINGS, "-pedantic", "-fsyntax-only", f"-I{DETECTOR / 'include'}"]
    assert run("clang-22", "-x", "c++", "-std=c++11", *flags, "-", stdin=source) == ""
