"""Drops the lines that libsndfile's MP3 decoder prints about damage. It has no switch for them."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

_CHATTER = re.compile(rb"Note: |Warning: |\[.*libmpg123|$")


def _forward(reader: int, target: int) -> None:
    with os.fdopen(reader, "rb") as lines:
        for line in lines:
            if not _CHATTER.match(line):
                os.write(target, line)


@contextmanager
def without_chatter() -> Iterator[None]:
    """Filter what C writes to standard error. Python's messages and progress bars go straight out."""
    ours = sys.__stderr__
    if ours is None or ours is not sys.stderr:
        yield
        return
    with os.fdopen(os.dup(2), "w", 1, ours.encoding, ours.errors) as real, redirect_stderr(real):
        reader, writer = os.pipe()
        forwarder = threading.Thread(target=_forward, args=(reader, real.fileno()), daemon=True)
        forwarder.start()
        os.dup2(writer, 2)
        os.close(writer)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
            forwarder.join(1)  # a child that lives on may hold the pipe open
