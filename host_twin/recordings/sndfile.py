"""FLAC, MP3, Ogg, AIFF and the rest of what libsndfile decodes."""

import re
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from host_twin.recordings.source import Depth, Source, damaged, truncated

_DEPTHS: dict[str, Depth] = {
    **dict.fromkeys(("PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW"), "short"),
    **dict.fromkeys(("PCM_24", "PCM_32", "ALAC_20", "ALAC_24", "ALAC_32"), "deep"),
    **dict.fromkeys(("FLOAT", "DOUBLE"), "float"),
}
_UNKNOWN_FRAMES = 2**62
# libsndfile shortens a cut file to what is there, and says so only in its log.
_SHORTENED = re.compile(r"^ *(?:SSND|data|Data Size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE)


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stops soundfile from seeking after every read, which slows FLAC and garbles MP3."""
        return False


class Sndfile(Source):
    def __init__(self, descriptor: int) -> None:
        """Takes over the descriptor. Raises `soundfile.LibsndfileError` for an unknown format."""
        self._sound = sound = _Sequential(descriptor)
        self.rate, self.channels = sound.samplerate, sound.channels
        self.depth = _DEPTHS.get(sound.subtype, "lossy")
        self.frames = sound.frames if sound.frames < _UNKNOWN_FRAMES else None
        self.seekable = self.depth != "lossy" and self.frames is not None
        self.chunks = {b"LIST": sound.comment.encode()}  # AudioMoth's comment survives conversion to FLAC
        self._position = 0
        self._failed = False
        cut = _SHORTENED.search(sound.extra_info)
        if cut and int(cut[2]) < int(cut[1]) < 0x7F00_0000:
            seconds = sound.frames / self.rate
            self.problem = truncated(seconds, seconds * int(cut[1]) / max(1, int(cut[2])))

    def close(self) -> None:
        self._sound.close()

    def seek(self, frame: int) -> None:
        self._position = min(frame, self._sound.frames)
        try:
            self._sound.seek(self._position)
            self._failed = False
        except soundfile.LibsndfileError:
            self._failed = True

    def read(self, frames: int) -> NDArray[Any]:
        out = np.zeros((frames, self.channels), np.int16 if self.depth == "short" else np.float32)
        count = 0
        try:
            count = 0 if self._failed else len(self._sound.read(frames, out=out))
        except soundfile.LibsndfileError:
            self._failed = True
            count = int(np.flatnonzero(out.any(axis=1)).max(initial=-1)) + 1  # decoded before the error
        self._position += count
        if self._failed or (count < frames and self._position < (self.frames or 0)):
            self.problem = damaged(self._position, self.frames, self.rate)
        return out[:count]
