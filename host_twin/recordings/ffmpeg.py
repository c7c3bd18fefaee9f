"""Phone and camera files and network streams, which ffmpeg decodes into a WAV pipe."""

import re
import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any, BinaryIO, cast

from numpy.typing import NDArray

from host_twin.recordings import riff
from host_twin.recordings.source import Depth, UnreadableError, damaged
from host_twin.recordings.wav import WavPipe

STALL_S = 30
_NETWORK = "http,https,tcp,tls,udp,rtp,rtsp,rtsps,crypto"
_DURATION = re.compile(r"\[info\] +Duration: (\d+):(\d+):([\d.]+)")
_TRACK = re.compile(r"\[info\] +Stream #0.*: Audio: (.*)")
_ERROR = re.compile(r"\[(?:error|fatal)\] (.+)|\[warning\] (Packet corrupt)")
# Said of any Ogg chain, and of the last packet of a WAV whose length is ignored.
_HARMLESS = re.compile(r"failed to create or replace stream|\[wav @.*Packet corrupt")
_PLAINER = {
    "matches no streams": "it has no sound track",
    "moov atom not found": "it is truncated or was never finished, and lacks the index to its audio",
}


class _Log(threading.Thread):
    """Drains ffmpeg's messages, and keeps the duration, the sound track's format and the first error."""

    def __init__(self, stream: IO[bytes], address: str) -> None:
        super().__init__(daemon=True)
        self._stream, self._address = stream, address
        self.seconds: float | None = None
        self.track = ""
        self.error: str | None = None
        self.opened = threading.Event()
        self.start()

    def run(self) -> None:
        for raw in self._stream:
            line = raw.decode(errors="replace").replace(f"{self._address}: ", "").replace(self._address, "")
            if found := _DURATION.match(line):
                self.seconds = int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3])
            elif found := _TRACK.match(line):
                self.track = self.track or found[1]
            elif self.error is None and (found := _ERROR.search(line)) and not _HARMLESS.search(line):
                said = (found[1] or found[2]).strip()
                self.error = next((plain for sign, plain in _PLAINER.items() if sign in said), said)
            elif "Output #0" in line:
                self.opened.set()
        self.opened.set()


class Ffmpeg(WavPipe):
    """Keeps the recording's own rate and channels, so that they are treated like any other file's."""

    def __init__(self, address: str, cleanup: ExitStack, options: Sequence[str], *, network: bool) -> None:
        program = shutil.which("ffmpeg")
        if program is None:
            raise UnreadableError("reading it needs ffmpeg: install ffmpeg and put it on the PATH")
        address = address if network else f"file:{address}"
        self._process = cleanup.enter_context(
            subprocess.Popen(
                [program, *options, *_arguments(address, network)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )
        self._log = _Log(cast(BinaryIO, self._process.stderr), address)
        cleanup.callback(self._log.join)
        cleanup.callback(self._process.kill)
        output = cast(BinaryIO, self._process.stdout)
        self.live = network
        with self._deadline():
            if not riff.is_wav(output.read(12)):
                self._log.join()
                raise UnreadableError(f"ffmpeg cannot read it: {self._log.error or 'not audio'}")
            super().__init__(output, riff.read_header(output.read))
            self._log.opened.wait()
        if network:
            self._log.error = None  # a stream joined in mid-frame starts with complaints
        self.depth = "lossy" if network else _depth(self._log.track)
        self.frames = round(self._log.seconds * self.rate) if self._log.seconds else None

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        """Give up on a silent server. ffmpeg's own option for this differs by protocol and by version."""

        def give_up() -> None:
            self._log.error = f"nothing arrived for {STALL_S} s"
            self._process.kill()

        timer = threading.Timer(STALL_S, give_up)
        if self.live:
            timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def read(self, frames: int) -> NDArray[Any]:
        with self._deadline():
            piece = super().read(frames)
        if len(piece) < frames:
            self._log.join()
            if self._process.wait() or self._log.error:
                decoded = damaged(self._given // self._header.frame_bytes, self.frames, self.rate)
                self.problem = f"{decoded} ({self._log.error or 'ffmpeg stopped'})"
        return piece


def _depth(track: str) -> Depth:
    """From a description such as `alac, 48000 Hz, mono, s32p (24 bit)`."""
    if re.search(r", s32", track):
        return "deep"
    return "float" if re.match(r"pcm_f|wavpack.*, flt", track) else "lossy"


def _arguments(address: str, network: bool) -> list[str]:
    # The list of protocols keeps a playlist on disk off the network, and one on the network off the disk.
    reach = ["-protocol_whitelist", _NETWORK if network else "file"]
    if address.startswith("rtsp"):
        reach += ["-rtsp_flags", "prefer_tcp"]
    log = ["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info"]
    output = ["-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1"]
    return [*log, *reach, "-i", address, *output]
