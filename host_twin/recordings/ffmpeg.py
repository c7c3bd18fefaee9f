"""Phone and camera files and network streams, which ffmpeg decodes into a WAV pipe."""

import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, cast

from numpy.typing import NDArray

from host_twin.recordings import riff
from host_twin.recordings.ffmpeg_log import Log
from host_twin.recordings.source import UnreadableError, damaged
from host_twin.recordings.wav import WavPipe

STALL_S = 30
_NETWORK = "http,https,tcp,tls,udp,rtp,rtsp,rtsps,crypto"


class Ffmpeg(WavPipe):
    """Keeps the recording's own rate and channels, so that they are treated like any other file's."""

    def __init__(self, address: str, cleanup: ExitStack, *, network: bool, to_its_end: bool) -> None:
        program = shutil.which("ffmpeg")
        if program is None:
            raise UnreadableError("reading it needs ffmpeg: install ffmpeg and put it on the PATH")
        address = address if network else f"file:{address}"
        self._process = cleanup.enter_context(
            subprocess.Popen(
                [program, *["-ignore_length", "1"] * to_its_end, *_arguments(address, network)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )
        self._log = Log(cast(BinaryIO, self._process.stderr), address, network=network, to_its_end=to_its_end)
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
        self.depth = self._log.depth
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
            decoded = self._given // self._header.frame_bytes
            fault = self._log.fault(decoded / self.rate)
            if self._process.wait() or fault:
                self.problem = f"{damaged(decoded, self.frames, self.rate)} ({fault or 'ffmpeg stopped'})"
        return piece


def _arguments(address: str, network: bool) -> list[str]:
    # The list of protocols keeps a playlist on disk off the network, and one on the network off the disk.
    reach = ["-protocol_whitelist", _NETWORK if network else "file"]
    if address.startswith("rtsp"):
        reach += ["-rtsp_flags", "prefer_tcp"]
    log = ["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info"]
    output = ["-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1"]
    return [*log, *reach, "-i", address, *output]
