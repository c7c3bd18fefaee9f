"""Model files: the part that the C reads, then a compressed record of where the model came from."""

import json
import os
import zlib
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from host_twin.binding._core import ffi, lib
from host_twin.binding.core import text
from host_twin.errors import InputError

MAX_FILE_BYTES = 16 << 20
MAX_PROVENANCE_BYTES = 128 << 20


class Model:
    """A checked model. `name` is how errors refer to it."""

    def __init__(self, data: bytes, name: str = "model") -> None:
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{name}: over {MAX_FILE_BYTES >> 20} MB, so not a model file")
        self.data = bytes(data)
        self.name = name
        self._words = ffi.new("uint32_t[]", len(data) // 4 + 1)  # aligned, and kept for `c` to point into
        ffi.memmove(self._words, self.data, len(data))
        self.c = ffi.new("sd_model *")
        if (status := lib.sd_model_load(self.c, self._words, len(data))) != lib.SD_OK:
            raise InputError(f"{name}: {text(lib.sd_status_text(status))}")
        self.label = text(self.c.label)
        self.checksum: int = self.c.checksum
        self.chip_bytes = self.data[: self.c.size]
        self._record = self._unpack_record(self.data[self.c.size :])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with Path(path).open("rb") as file:
                return cls(file.read(MAX_FILE_BYTES + 1), str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    def _unpack_record(self, trailer: bytes) -> bytes:
        if not trailer:
            return b"{}"
        inflater = zlib.decompressobj()
        try:
            record = inflater.decompress(trailer, MAX_PROVENANCE_BYTES)
        except zlib.error as error:
            raise self._damaged() from error
        if not inflater.eof or inflater.unused_data:
            raise self._damaged()
        return record

    def _damaged(self) -> InputError:
        return InputError(f"{self.name}: the model file's record of its training is damaged")

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """How it was trained. Empty for a file cut down to the chip's part."""
        try:
            return dict(json.loads(self._record))
        except (ValueError, TypeError, RecursionError) as error:
            raise self._damaged() from error

    @cached_property
    def sources(self) -> frozenset[str]:
        """The sources that trained it or chose its thresholds."""
        return frozenset(self.provenance.get("sources", ()))

    def __reduce__(self) -> tuple[type[Self], tuple[bytes, str]]:
        return type(self), (self.data, self.name)

    def __repr__(self) -> str:
        return f"<Model {self.label} {self.checksum:08x}>"


@cache
def default_model() -> Model:
    """The siren model that ships in the package and the firmware."""
    return Model.load(Path(__file__).with_name("siren.sdm"))
