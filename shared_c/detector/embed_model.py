"""Write the chip's part of a model file as a C header: `python embed_model.py siren.sdm siren_model.h`."""

import argparse
import struct
import textwrap
from pathlib import Path


def header(data: bytes) -> str:
    """Whole words, so that the array is aligned. The record of training after them is left out."""
    size = int.from_bytes(data[8:12], "little")
    if data[:4] != b"SDMF" or not 0 < size <= len(data) or size % 4:
        raise ValueError("not a whole model file")
    words = " ".join(f"0x{word:08X}," for (word,) in struct.iter_unpack("<I", data[:size]))
    return (
        "/* Written by embed_model.py. Use: sd_model_load(&model, siren_model, sizeof siren_model) */\n"
        "#pragma once\n#include <stdint.h>\n\n"
        f"static const uint32_t siren_model[] = {{\n{textwrap.fill(words, 100)}\n}};\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("header", type=Path)
    arguments = parser.parse_args()
    try:
        arguments.header.write_text(header(arguments.model.read_bytes()))
    except OSError as error:
        parser.exit(1, f"{error.filename}: {error.strerror}\n")
    except ValueError as error:
        parser.exit(1, f"{arguments.model}: {error}\n")


if __name__ == "__main__":
    main()
