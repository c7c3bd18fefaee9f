# The firmware, as an ESP-IDF project. PlatformIO builds it: see platformio.ini.
cmake_minimum_required(VERSION 3.16)

# PlatformIO passes its source folder in this variable, so add to it.
list(APPEND EXTRA_COMPONENT_DIRS
    "${CMAKE_CURRENT_LIST_DIR}/firmware_esp32s3"
    "${CMAKE_CURRENT_LIST_DIR}/shared_c/detector"
    "${CMAKE_CURRENT_LIST_DIR}/shared_c/sensor")

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/pyproject.toml" version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9][^\"]*" PROJECT_VER "${version_line}")

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(siren_twin)
