"""Uncompressed WAV, from a file or a pipe."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from host_twin.recordings import riff
from host_twin.recordings.source import Depth, Source, truncated

_DEPTHS: dict[tuple[int, float], Depth] = {
    (riff.PCM, 1): "short",
    (riff.PCM, 2): "short",
    (riff.PCM, 3): "deep",
    (riff.PCM, 4): "deep",
    (riff.FLOAT, 4): "float",
    (riff.FLOAT, 8): "float",
}
_TRAILER_BYTES = 1 << 14  # held back on a pipe of unknown length, in case they are metadata


def is_uncompressed(header: riff.Header) -> bool:
    return (header.encoding, header.frame_bytes / header.channels) in _DEPTHS


def measure(
    file: BinaryIO, header: riff.Header, file_bytes: int
) -> tuple[int, dict[bytes, bytes], str | None]:
    """For a file at its first sample: the bytes of audio, all its metadata, and whether it is truncated."""
    first = file.tell()
    if file_bytes - first == header.declared_bytes:
        return header.declared_bytes, header.chunks, None

    def read_at(offset: int, size: int) -> bytes:
        file.seek(first + offset)
        return file.read(size)

    size, trailer = riff.measure_audio(header, file_bytes - first, read_at)
    file.seek(first)
    chunks = header.chunks | {name: header.chunks.get(name, b"") + body for name, body in trailer.items()}
    return size, chunks, _problem(header, size, trailer)


def _problem(header: riff.Header, size: int, trailer: dict[bytes, bytes]) -> str | None:
    per_second = header.bytes_per_second or header.rate * header.frame_bytes
    if b"RIFF" in trailer:
        return f"a second WAV file follows after {size / per_second:.1f} s, and was not read"
    if header.unfinished or size + header.frame_bytes > header.declared_bytes:
        return None
    return truncated(size / per_second, header.declared_bytes / per_second)


class _Wav(Source):
    def __init__(self, file: BinaryIO, header: riff.Header) -> None:
        self._file, self._header = file, header
        self._width = header.frame_bytes // header.channels
        self.rate, self.channels, self.chunks = header.rate, header.channels, header.chunks
        self.depth = _DEPTHS[header.encoding, self._width]

    def _decode(self, raw: NDArray[np.uint8]) -> NDArray[Any]:
        raw = raw[: len(raw) - len(raw) % self._header.frame_bytes]
        samples: NDArray[Any]
        if self._width == 2:
            samples = raw.view("<i2").astype(np.int16, copy=False)
        elif self._width == 8:
            with np.errstate(over="ignore", invalid="ignore"):
                samples = raw.view("<f8").astype(np.float32)
        elif self._header.encoding == riff.FLOAT:
            samples = raw.view("<f4")
        elif self._width == 1:
            samples = (raw.astype(np.int16) - 128) << 8
        else:
            samples = (raw.view("<i4") if self._width == 4 else _widen(raw)).astype(np.float32)
            samples *= 2.0**-31
        return samples.reshape(-1, self.channels)


def _widen(raw: NDArray[np.uint8]) -> NDArray[np.int32]:
    """24-bit samples as the top of int32: load four bytes every three, and shift the stranger out."""
    words = np.ndarray(len(raw) // 3, "<i4", np.append(raw, np.uint8(0)), strides=(3,))
    return words.astype(np.int32) << 8


class WavFile(_Wav):
    frames: int
    seekable = True

    def __init__(self, file: BinaryIO, header: riff.Header, file_bytes: int) -> None:
        super().__init__(file, header)
        self._first_byte = file.tell()
        size, self.chunks, self.problem = measure(file, header, file_bytes)
        self.frames = self._left = size // header.frame_bytes

    def seek(self, frame: int) -> None:
        frame = min(frame, self.frames)
        self._file.seek(self._first_byte + frame * self._header.frame_bytes)
        self._left = self.frames - frame

    def read(self, frames: int) -> NDArray[Any]:
        raw = np.empty(min(frames, self._left) * self._header.frame_bytes, np.uint8)
        size = self._file.readinto(raw)  # type: ignore[attr-defined]
        self._left -= size // self._header.frame_bytes
        if size < len(raw):
            self.problem = truncated((self.frames - self._left) / self.rate, self.frames / self.rate)
        return self._decode(raw[:size])


class WavPipe(_Wav):
    """Reads a little ahead, because only the end of a pipe shows which of its bytes were metadata."""

    live = True

    def __init__(self, file: BinaryIO, header: riff.Header) -> None:
        super().__init__(file, header)
        self._ahead = bytearray()
        self._given = 0
        self._ended = False

    def read(self, frames: int) -> NDArray[Any]:
        size = frames * self._header.frame_bytes
        self._fill(size + _TRAILER_BYTES)
        if not self._header.unfinished and self._given + size > self._header.declared_bytes >= self._given:
            self._fill(size + 16 * riff.MAX_METADATA_BYTES)  # cover art may follow the declared end
        raw = self._ahead[:size]
        del self._ahead[:size]
        self._given += len(raw)
        return self._decode(np.frombuffer(raw, np.uint8))

    def _fill(self, size: int) -> None:
        if self._ended or len(self._ahead) >= size:
            return
        self._ahead += self._file.read(size - len(self._ahead))
        if len(self._ahead) < size:
            self._ended = True
            audio, trailer = riff.measure_audio(self._header, self._given + len(self._ahead), self._read_at)
            del self._ahead[max(0, audio - self._given) :]
            self.problem = _problem(self._header, audio, trailer) or self.problem

    def _read_at(self, offset: int, size: int) -> bytes:
        """Bytes already given out read as silence, which is never taken for metadata."""
        start = offset - self._given
        return bytes(min(size, max(0, -start))) + self._ahead[max(0, start) : max(0, start + size)]
