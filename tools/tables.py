"""Print shared_c/detector/tables.c: `python -m tools.tables | clang-format > shared_c/detector/tables.c`."""

import runpy
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT = Path(__file__).parent.parent


def initialiser(values: ArrayLike) -> str:
    array = np.asarray(values)
    if array.ndim:
        return "{" + ", ".join(initialiser(item) for item in array) + "}"
    if array.dtype.kind == "f":
        return f"{np.float32(np.round(array, 12) + 0.0)!s}f"
    return f"{array}u" if array > 65535 else str(array)


def a_weighting(hz: NDArray[np.float64]) -> NDArray[np.float64]:
    """The power response of IEC 61672's A curve."""
    f2 = hz**2
    poles = (f2 + 20.6**2) ** 2 * (f2 + 107.7**2) * (f2 + 737.9**2) * (f2 + 12194.0**2) ** 2
    return 12194.0**4 * f2**4 / poles * 10**0.2


def crc(value: int, bits: int) -> int:
    for _ in range(bits):
        value = (value >> 1) ^ (0xEDB88320 * (value & 1))
    return value


def source() -> str:
    turns = 2 * np.pi * np.arange(512) / 512
    pitches_hz = 340 * 2 ** (np.arange(90) / 36)
    # By path: importing the binding would need the extension that these tables go into.
    bands = runpy.run_path(str(ROOT / "host_twin/binding/front_end.py"))["tonal_bands"]()
    tables: dict[str, ArrayLike] = {
        "float sd_window[]": 0.5 - 0.5 * np.cos(turns),
        "float sd_twiddles[][2]": np.stack([np.cos(turns), -np.sin(turns)], axis=1)[:384],
        "uint8_t sd_digit_reversed[]": np.arange(256).reshape(4, 4, 4, 4).T.ravel(),
        "float sd_a_weights[]": a_weighting(np.linspace(0, 8000, 257)),
        "float sd_pitches_hz[]": pitches_hz,
        "uint8_t sd_harmonic_bins[][3]": np.rint(np.outer(pitches_hz, [1, 2, 3]) / 31.25).astype(int),
        "float sd_sigmoid[]": 1 / (1 + np.exp(-np.arange(-48, 50) / 4)),
        "uint32_t sd_crc_bytes[][256]": [
            [crc(byte, bits) for byte in range(256)] for bits in (8, 16, 24, 32)
        ],
    }
    initialisers = {name: initialiser(values) for name, values in tables.items()}
    initialisers["sd_front_end sd_siren_front_end"] = "{" + ", ".join(map(initialiser, bands.values())) + "}"
    body = "".join(f"\nconst {name} = {text};\n" for name, text in initialisers.items())
    return f'/* Written by tools/tables.py. */\n#include "tables.h"\n{body}'


if __name__ == "__main__":
    print(source(), end="")
