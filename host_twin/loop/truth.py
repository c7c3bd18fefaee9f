"""What every truth sensor gives: when the sound was near, when it may have been, and when anyone was looking.

Times are Unix seconds at the microphone.
"""

import math
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

RETRY_S = (0.5, 1, 2, 5)
JITTER_S = 2.0  # by which a feed's times may run backwards

Span = tuple[float, float]


class Spans:
    """A set of times. One thread may add to it while another asks."""

    def __init__(self) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []
        self._lock = threading.Lock()

    def add(self, start: float, end: float) -> None:
        if end < start:
            return
        with self._lock:
            touched = slice(bisect_left(self._ends, start), bisect_right(self._starts, end))
            self._starts[touched] = [min([start, *self._starts[touched]])]
            self._ends[touched] = [max([end, *self._ends[touched]])]

    def first(self, start: float, end: float) -> Span | None:
        """The earliest unbroken part of this stretch that is in the set."""
        with self._lock:
            at = bisect_right(self._ends, start)
            if at == len(self._starts) or self._starts[at] > end:
                return None
            return max(start, self._starts[at]), min(end, self._ends[at])

    def covers(self, start: float, end: float) -> bool:
        return self.first(start, end) == (start, end)

    def extent(self) -> Span | None:
        return (self._starts[0], self._ends[-1]) if self._starts else None


class Truth:
    """Time that is neither near nor clear is unknown, and gives no label.

    A sensor that is silent for over `silence_s` is not watching. What it sees tells about the microphone only
    from `lead_s` after it starts, and up to `lag_s` before its latest word.
    """

    def __init__(self, silence_s: float, lead_s: float = 0, lag_s: float = 0) -> None:
        self.near = Spans()
        self.around = Spans()
        self.watched = Spans()
        self.malformed = 0
        self._silence_s, self._lead_s, self._lag_s = silence_s, lead_s, lag_s
        self._since = self._latest = -math.inf

    def note_alive(self, time: float) -> None:
        if not -JITTER_S <= time - self._latest <= self._silence_s:
            self._since = time
        self._latest = time
        self.watched.add(self._since + self._lead_s, time - self._lag_s)

    def note_lost(self) -> None:
        """Something may be missed from now on, however short the silence."""
        self._latest = -math.inf

    def is_watching(self, now: float) -> bool:
        return self.watched.first(now - self._silence_s - self._lag_s, now) is not None

    def saw_nothing(self, start: float, end: float) -> bool:
        return not (self.near.first(start, end) or self.around.first(start, end))

    def is_clear(self, start: float, end: float) -> bool:
        return self.watched.covers(start, end) and self.saw_nothing(start, end)


class Feed(Protocol):
    """A live truth sensor."""

    name: str
    truth: Truth

    def listen(self, stop: threading.Event, connected: Callable[[], None]) -> None:
        """Fill `truth` until `stop` is set. A lost connection raises `OSError`."""


@contextmanager
def following(feed: Feed, say: Callable[[str], None]) -> Iterator[Truth]:
    """Listen in the background, and connect again whenever the connection is lost."""
    stop, failures = threading.Event(), 0

    def connected() -> None:
        nonlocal failures
        if failures:
            say(f"{feed.name}: connected again.")
        failures = 0

    def keep_listening() -> None:
        nonlocal failures
        while not stop.is_set():
            try:
                feed.listen(stop, connected)
            except OSError as error:
                if not failures:
                    say(
                        f"{feed.name}: {error.strerror or error}. Trying again; until then, nothing is known."
                    )
                stop.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])
                failures += 1

    thread = threading.Thread(target=keep_listening, daemon=True)
    thread.start()
    try:
        yield feed.truth
    finally:
        stop.set()
        thread.join(2)
