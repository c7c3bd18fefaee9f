"""Builds the cffi extension. Everything else is in pyproject.toml."""

from setuptools import setup

setup(
    cffi_modules=["host_twin/binding/build.py:ffi"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
