"""Builds the cffi extension. Everything else is in pyproject.toml."""

from setuptools import setup
from setuptools.command.build_ext import build_ext


class AlsoInPlace(build_ext):
    """Python started in the checkout imports the checkout's package, even after `pip install .`."""

    def run(self):
        super().run()
        self.copy_extensions_to_source()


setup(
    cffi_modules=["host_twin/binding/build.py:ffi"],
    cmdclass={"build_ext": AlsoInPlace},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
