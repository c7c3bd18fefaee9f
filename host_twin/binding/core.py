"""The compiled extension, its constants, and its structs as NumPy types."""

from typing import Any

import numpy as np

from host_twin.binding._core import ffi, lib

RATE_HZ: int = lib.SD_RATE_HZ
HOP_SAMPLES: int = lib.SD_HOP_SAMPLES
FRAME_SAMPLES: int = lib.SD_FRAME_SAMPLES
ALIGN_FRAMES: int = lib.SD_ALIGN_FRAMES
FRAME_S = HOP_SAMPLES / RATE_HZ
LANE_WIDTHS = tuple(width for width in (1, 4, 8) if width <= lib.sd_widest_lanes())


def text(characters: Any) -> str:
    return str(ffi.string(characters), "ascii")


def dtype_of(ctype: Any) -> np.dtype[Any]:
    """The NumPy type with the layout of a C type."""
    if ctype.kind == "array":
        return np.dtype((dtype_of(ctype.item), (ctype.length,)))
    if ctype.kind == "struct":
        return np.dtype([(name, dtype_of(field.type)) for name, field in ctype.fields], align=True)
    return np.dtype({"float": "float32", "_Bool": "bool"}.get(ctype.cname, ctype.cname.removesuffix("_t")))


VERSION = text(lib.VERSION)
EVIDENCE = dtype_of(ffi.typeof("sd_evidence"))
STAGES = dtype_of(ffi.typeof("sd_stages"))
VERDICT = dtype_of(ffi.typeof("sd_verdict"))

if (_status := lib.sd_self_test(ffi.new("sd_analyser *"))) != lib.SD_OK:
    raise ImportError(f"the detector failed its self-test: {text(lib.sd_status_text(_status))}")
