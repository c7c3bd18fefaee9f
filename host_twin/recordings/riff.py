"""The layout of a WAV file: its format, its metadata, and where its audio really ends.

libsndfile believes the declared size, which recorders leave wrapped, clamped, stale or zero.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

from host_twin.recordings.source import UnreadableError

PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
MPEG = (0x50, 0x55)
MAX_METADATA_BYTES = 1 << 20  # in one chunk that we keep, and after the audio of an unfinished file
MAX_CHUNKS = 1000
MAX_PADDING_BYTES = 512  # fewer stray bytes after the declared audio are a writer's padding or tag

_KEPT = (b"fmt ", b"ds64", b"LIST", b"guan", b"bext", b"wamd")
_CHUNK_ID = re.compile(rb"[A-Za-z_][\w -]{3}")
_TRAILER_ID = re.compile(rb"LIST|guan|bext|wamd|iXML|id3 |ID3 |cue |_PMX")


@dataclass(frozen=True)
class Header:
    encoding: int
    channels: int
    rate: int
    frame_bytes: int
    bytes_per_second: int
    declared_bytes: int
    chunks: dict[bytes, bytes]

    @property
    def unfinished(self) -> bool:
        """Whether the size is one that writers put down before they know it: zero, or near 2 or 4 GiB."""
        size = self.declared_bytes
        return size in (0, 2**64 - 1) or 0x7FFF_0000 <= size <= 0x8000_0000 or 0xFFFF_0000 <= size < 2**32


def is_wav(magic: bytes) -> bool:
    return magic[:4] in (b"RIFF", b"RF64", b"BW64") and magic[8:12] == b"WAVE"


def read_header(read: Callable[[int], bytes]) -> Header:
    """Read from just after the 12-byte magic up to the first sample, without seeking."""
    chunks: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        if len(head := read(8)) < 8:
            break
        name, size = struct.unpack("<4sI", head)
        if name == b"data":
            return _header(chunks, size)
        if name in _KEPT and size <= MAX_METADATA_BYTES:
            chunks[name] = chunks.get(name, b"") + read(size + size % 2)[:size]
        else:
            _skip(read, size + size % 2)
    raise UnreadableError("damaged WAV: it ends before any audio")


def _skip(read: Callable[[int], bytes], size: int) -> None:
    while size and (skipped := len(read(min(size, MAX_METADATA_BYTES)))):
        size -= skipped


def _header(chunks: dict[bytes, bytes], size: int) -> Header:
    form = chunks.get(b"fmt ", b"")
    if len(form) < 16:
        raise UnreadableError("damaged WAV: no format before the audio")
    encoding, channels, rate, bytes_per_second, frame_bytes, bits = struct.unpack_from("<HHIIHH", form)
    if encoding == EXTENSIBLE:
        encoding = int.from_bytes(form[24:26], "little")
    if encoding in (PCM, FLOAT) and bits in (8, 16, 32, 64):  # home-made headers often get these two wrong
        frame_bytes = channels * bits // 8
        bytes_per_second = rate * frame_bytes
    if not (channels and rate and frame_bytes):
        raise UnreadableError("damaged WAV: its rate, channel count or frame size is zero")
    if size == 0xFFFF_FFFF and b"ds64" in chunks:
        size = int.from_bytes(chunks[b"ds64"][8:16], "little")
    return Header(encoding, channels, rate, frame_bytes, bytes_per_second, size, chunks)


ReadAt = Callable[[int, int], bytes]


def measure_audio(header: Header, available: int, read_at: ReadAt) -> tuple[int, dict[bytes, bytes]]:
    """How many of the `available` bytes after the header are audio, and the metadata that follows them.

    `read_at(offset, size)` counts from the first sample.
    """
    declared = header.declared_bytes
    if declared <= available:
        size = declared + (available - declared) // 2**32 * 2**32
        for start in (size + size % 2, size):  # not every writer pads to an even size
            chunks, end = _walk(read_at, start, available)
            # Audio can look like one chunk by chance, so a size of zero needs chunks right to the end.
            if end >= available or (size and end > start):
                return size, chunks
        tagged = read_at(size, 3) == b"ID3" or _TRAILER_ID.match(read_at(size + size % 2, 4))
        if not header.unfinished and (tagged or available - size < MAX_PADDING_BYTES):
            return size, {}
    elif not header.unfinished:
        return available, {}
    tail_start = max(0, available - MAX_METADATA_BYTES)
    size, chunks = split_trailer(read_at(tail_start, available - tail_start))
    return tail_start + size, chunks


def split_trailer(tail: bytes) -> tuple[int, dict[bytes, bytes]]:
    """Find the chunks that run exactly to the end of `tail`: where they start, and their content."""
    for _, found in zip(range(MAX_CHUNKS), _TRAILER_ID.finditer(tail), strict=False):
        chunks, end = _walk(lambda at, size: tail[at : at + size], found.start(), len(tail))
        if end >= len(tail):
            return found.start(), chunks
    return len(tail), {}


def _walk(read_at: ReadAt, position: int, end: int) -> tuple[dict[bytes, bytes], int]:
    """Follow well-formed chunks, and say where they stop."""
    chunks: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        if position + 8 > end:
            break
        name, size = struct.unpack("<4sI", read_at(position, 8))
        if not _CHUNK_ID.match(name) or position + 8 + size > end:
            break
        if name == b"LIST" and size and not _CHUNK_ID.match(read_at(position + 8, 4)):
            break
        if name in _KEPT and size <= MAX_METADATA_BYTES:
            chunks[name] = read_at(position + 8, size)
        elif name == b"RIFF":
            chunks[name] = b""
        position += 8 + size + size % 2
    return chunks, position
