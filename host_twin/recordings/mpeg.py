"""MP3 and MP2, fed to libsndfile through a pipe.

Given a file without a length tag, libsndfile guesses the length from the first frame and stops there, which
can drop most of a variable-bit-rate recording without a word. From a pipe it reads to the end.
"""

import os
import re
import shutil
import threading
from contextlib import ExitStack, suppress
from typing import BinaryIO

SYNC = re.compile(rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd]")  # layers 2 and 3; AAC has a sync word too
_LENGTH_TAG = re.compile(rb"(?:Xing|Info)\0\0\0[\3\7\x0b\x0f]....(....)", re.DOTALL)
_MAX_ID3_TAGS = 8
_ID3V1_BYTES = 355  # the longest form of the tag that may end the file


def find_first_frame(file: BinaryIO) -> int | None:
    """Where MPEG audio starts, after any ID3 tags and padding, or None if this is another format."""
    position = 0
    for _ in range(_MAX_ID3_TAGS):
        file.seek(position)
        head = file.read(4096)
        if head[:3] != b"ID3":
            audio = head.lstrip(b"\0")
            return position + len(head) - len(audio) if SYNC.match(audio) else None
        position += 10 + sum(byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=False))
    return None


def pipe_from(file: BinaryIO, start: int, cleanup: ExitStack) -> int:
    """A descriptor that yields the file from `start`. Close it before `cleanup` ends."""
    size = file.seek(0, os.SEEK_END) - start
    file.seek(start)
    head = file.read(64)
    if (tag := _LENGTH_TAG.search(head)) and size > int.from_bytes(tag[1]) * 1.01 + _ID3V1_BYTES:
        head = head[: tag.start()] + b"    " + head[tag.start() + 4 :]  # files joined end to end
    reader, writer = os.pipe()

    def feed() -> None:
        with suppress(OSError), os.fdopen(writer, "wb") as pipe:
            pipe.write(head)
            shutil.copyfileobj(file, pipe)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    cleanup.callback(feeder.join)
    return reader
