"""What ffmpeg says about its input."""

import re
import threading
from typing import IO

from host_twin.recordings.source import Depth

SHORTFALL_S = 1.0  # codecs pad and trim less than this

_DURATION = re.compile(r"\[info\] +Duration: (\d+):(\d+):([\d.]+)(?:, start: ([\d.]+))?")
_TRACK = re.compile(r"\[info\] +Stream #0.*?: (\w+): (.*)")
_ERROR = re.compile(r"\[(?:error|fatal)\] (.+)|\[warning\] (Packet corrupt)")
_OF_ANY_OGG_CHAIN = "failed to create or replace stream"
_PLAINER = {
    "matches no streams": "it has no sound track",
    "moov atom not found": "it is truncated or was never finished, and lacks the index to its audio",
}


class Log(threading.Thread):
    """Drains the messages. `opened` is set once they have described the input.

    A WAV that is read `to_its_end` stops in the middle of a packet, which is then no error.
    """

    def __init__(self, stream: IO[bytes], address: str, *, network: bool, to_its_end: bool) -> None:
        super().__init__(daemon=True)
        self._stream, self._address, self._network, self._to_its_end = stream, address, network, to_its_end
        self._tracks: list[tuple[str, str]] = []
        self._estimated = False
        self._start_s = 0.0  # of its timestamps, which many containers count into the duration
        self.seconds: float | None = None
        self.error: str | None = None
        self.opened = threading.Event()
        self.start()

    @property
    def depth(self) -> Depth:
        """From a description such as `alac, 48000 Hz, mono, s32p (24 bit)`."""
        sound = next((text for kind, text in self._tracks if kind == "Audio"), "")
        if ", s32" in sound:
            return "deep"
        return "float" if re.match(r"pcm_f|wavpack.*, flt", sound) else "lossy"

    def fault(self, decoded_s: float) -> str | None:
        """After the last message. A stated duration binds the sound only if there is no other track."""
        stated_s = self.seconds if self.seconds and not self._estimated and len(self._tracks) == 1 else 0
        return self.error or ("it ends early" if decoded_s < stated_s - self._start_s - SHORTFALL_S else None)

    def run(self) -> None:
        for raw in self._stream:
            line = raw.decode(errors="replace").replace(f"{self._address}: ", "").replace(self._address, "")
            if found := _ERROR.search(line):
                if not (_OF_ANY_OGG_CHAIN in line or (found[2] and self._to_its_end)):
                    said = (found[1] or found[2]).strip()
                    self.error = self.error or next(
                        (_PLAINER[sign] for sign in _PLAINER if sign in said), said
                    )
            elif not self.opened.is_set():
                self._describe(line)
        self.opened.set()

    def _describe(self, line: str) -> None:
        self._estimated |= "Estimating duration" in line
        self._to_its_end |= "Ignoring maximum wav data size" in line
        if found := _DURATION.match(line):
            self.seconds = int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3])
            self._start_s = float(found[4] or 0)
        elif found := _TRACK.match(line):
            self._tracks.append((found[1], found[2]))
        elif "Output #0" in line:
            if self._network and self.seconds is None:  # a live stream is joined and left anywhere
                self.error, self._to_its_end = None, True
            self.opened.set()
