import contextlib
import os
import sys
import threading

import pytest


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.wav"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def piped(monkeypatch):
    """Puts bytes on standard input, through a real pipe."""

    def feed(writer, content):
        with contextlib.suppress(BrokenPipeError), os.fdopen(writer, "wb") as file:
            file.write(content)

    with contextlib.ExitStack() as cleanup:

        def pipe(content):
            reader, writer = os.pipe()
            threading.Thread(target=feed, args=(writer, content), daemon=True).start()
            monkeypatch.setattr(sys, "stdin", cleanup.enter_context(os.fdopen(reader)))
            return "-"

        yield pipe


@pytest.fixture(params=["saved", "piped"])
def delivered(request):
    return request.getfixturevalue(request.param)
