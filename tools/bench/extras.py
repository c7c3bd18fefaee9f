"""Which benchmarks this installation can run."""

from importlib.util import find_spec

_MODULES = {
    "dev": ("mosqito", "psutil"),
    "device": ("paho", "serial", "tzlocal"),
    "loop": ("fastapi", "paho"),
    "station": ("fastapi", "uvicorn"),
    "study": ("sklearn", "torch"),
    "tag": ("torch", "transformers"),
    "train": ("torch",),
}


def lacking(extras: str) -> str:
    """A line that says how to install these extras, or nothing if they are there."""
    if all(find_spec(module) for extra in extras.split(",") if extra for module in _MODULES[extra]):
        return ""
    return f'Skipped: it needs `pip install ".[{extras}]"`'
