name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make test

  parity:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm # Debian has LLVM 22, with its Xtensa back end
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update
      - run: >-
          apt-get install -y --no-install-recommends clang-22 llvm-22 libclang-rt-22-dev
          binutils-xtensa-lx106 qemu-user qemu-system-misc gcc-aarch64-linux-gnu libc6-dev-arm64-cross cmake
      - run: make parity

  wheels:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel>=3,<4"
      - run: python -m cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: cp311-* # one wheel serves every later Python
          CIBW_SKIP: "*-musllinux_*"
          CIBW_ARCHS: native
          CIBW_TEST_COMMAND: python {project}/tools/check_wheel.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl

  firmware:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        board: [devkitc, xiao_sense]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install platformio esptool
      - run: pio run -e ${{ matrix.board }}
      - run: python -m tools.merge_image ${{ matrix.board }}
      - uses: actions/upload-artifact@v4
        with:
          name: firmware-${{ matrix.board }}
          path: .pio/build/${{ matrix.board }}/siren-twin-${{ matrix.board }}.bin
          include-hidden-files: true
          if-no-files-found: error
