"""Chooses the decoder for a path, by its content."""

import os
import re
import stat
import sys
from contextlib import ExitStack
from typing import BinaryIO

from host_twin.recordings import mpeg, riff, wav
from host_twin.recordings.source import Source, UnreadableError

MAX_SPOOL_BYTES = 8 << 30

_OGG_PAGE_BYTES = 1 << 16  # a page is shorter
_UNRECOGNISED = 1  # libsndfile's error code
_NOT_AUDIO = "not audio, or not in a known format"
_URL = re.compile(r"(?:https?|rtsps?)://", re.IGNORECASE)
_FFMPEG_MAGIC = re.compile(
    rb"....(?:ftyp|moov|mdat|wide)|RIFF....(?:AVI |WAVE)|\x1aE\xdf\xa3|0&\xb2u|#!AMR|wvpk|OggS|ID3"
    rb"|FLV\x01|caff|\xff[\xf1\xf9]|\x0bw|\0\0\x01\xba",
    re.DOTALL,
)


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def without_password(path: str) -> str:
    return re.sub(r"//[^/]*@", "//", path, count=1) if is_url(path) else path


def open_source(path: str, cleanup: ExitStack) -> Source:
    """Whatever has to be closed afterwards goes on `cleanup`."""
    if is_url(path):
        return _open_ffmpeg(path, cleanup)
    if path == "-" and sys.stdin.isatty():
        raise UnreadableError("standard input is a terminal: pipe a recording into it")
    file = sys.stdin.buffer if path == "-" else cleanup.enter_context(open(path, "rb"))  # noqa: PTH123, SIM115
    status = os.fstat(file.fileno())
    if path != "-" and stat.S_ISREG(status.st_mode):
        return _open_file(file, path, status.st_size, cleanup)
    return _open_pipe(file, stat.S_ISREG(status.st_mode), status.st_size, cleanup)


def _open_file(file: BinaryIO, path: str, size: int, cleanup: ExitStack) -> Source:
    magic = file.read(12)
    if not magic:
        raise UnreadableError("the file is empty")
    if magic[:4] == b"OggS":
        return _open_ogg(file, path, magic, cleanup)
    if riff.is_wav(magic):
        return _open_wav(file, path, magic, size, cleanup)
    return _open_encoded(file, path, magic, mpeg.find_first_frame(file), cleanup)


def _open_wav(file: BinaryIO, path: str, magic: bytes, size: int, cleanup: ExitStack) -> Source:
    header = riff.read_header(file.read)
    if wav.is_uncompressed(header):
        return wav.WavFile(file, header, size)
    audio_bytes, chunks, problem = wav.measure(file, header, size)
    if header.encoding in riff.MPEG:
        source = _open_encoded(file, path, magic, file.tell(), cleanup)
    elif audio_bytes > header.declared_bytes:  # libsndfile would stop there
        source = _open_ffmpeg(path, cleanup, to_its_end=True)
    else:
        source = _open_encoded(file, path, magic, None, cleanup)
    source.chunks, source.problem = chunks, source.problem or problem
    return source


def _open_ogg(file: BinaryIO, path: str, magic: bytes, cleanup: ExitStack) -> Source:
    """The last page shows a cut, and a chain of streams, of which libsndfile would read only the first."""
    file.seek(14)
    serial = file.read(4)
    file.seek(max(0, file.seek(0, os.SEEK_END) - _OGG_PAGE_BYTES))
    _, marker, rest = file.read().rpartition(b"OggS\0")
    page = marker + rest
    chained = marker and len(page) >= 18 and page[14:18] != serial
    source = _open_ffmpeg(path, cleanup) if chained else _open_encoded(file, path, magic, None, cleanup)
    if not marker or len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        source.problem = "truncated: its last page is cut short"
    return source


def _open_encoded(
    file: BinaryIO, path: str, magic: bytes, mpeg_start: int | None, cleanup: ExitStack
) -> Source:
    from soundfile import LibsndfileError

    from host_twin.recordings.sndfile import Sndfile

    if mpeg_start is None:
        descriptor = os.dup(file.fileno())
        os.lseek(descriptor, 0, os.SEEK_SET)
    else:
        descriptor = mpeg.pipe_from(file, mpeg_start, cleanup)
    try:
        source = Sndfile(descriptor)
    except LibsndfileError as error:
        if _FFMPEG_MAGIC.match(magic) or _starts_midstream(path):
            return _open_ffmpeg(path, cleanup)
        known = error.code != _UNRECOGNISED and mpeg_start is None
        raise UnreadableError(f"damaged: {error.error_string}" if known else _NOT_AUDIO) from None
    cleanup.callback(source.close)
    return source


def _starts_midstream(path: str) -> bool:
    """Whether this may be a capture of a broadcast, which has no magic bytes."""
    if not path.lower().endswith(".mp3"):
        return path.lower().endswith((".ts", ".mts", ".m2ts"))
    with open(path, "rb") as file:  # noqa: PTH123
        return len(mpeg.SYNC.findall(file.read(1 << 14))) > 8


def _open_ffmpeg(path: str, cleanup: ExitStack, to_its_end: bool = False) -> Source:
    from host_twin.recordings.ffmpeg import Ffmpeg

    return Ffmpeg(path, cleanup, network=is_url(path), to_its_end=to_its_end)


def _open_pipe(pipe: BinaryIO, regular: bool, size: int, cleanup: ExitStack) -> Source:
    """Uncompressed WAV is decoded as it arrives. Other decoders seek, so they get a temporary copy."""
    import tempfile

    taken = bytearray()

    def take(count: int) -> bytes:
        data = pipe.read(count)
        taken.extend(data)
        return data

    magic = take(12)
    if not magic:
        raise UnreadableError("the input is empty")
    if riff.is_wav(magic) and wav.is_uncompressed(header := riff.read_header(take)):
        return wav.WavFile(pipe, header, size) if regular else wav.WavPipe(pipe, header)
    path = f"{cleanup.enter_context(tempfile.TemporaryDirectory())}/input"
    copy = cleanup.enter_context(open(path, "w+b"))  # noqa: PTH123, SIM115
    size = copy.write(taken)
    while data := pipe.read(1 << 20):
        size += copy.write(data)
        if size > MAX_SPOOL_BYTES:
            raise UnreadableError(f"over {MAX_SPOOL_BYTES >> 30} GiB on a pipe must be uncompressed WAV")
    copy.seek(0)
    return _open_file(copy, path, size, cleanup)
