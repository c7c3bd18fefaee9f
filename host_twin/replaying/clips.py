"""Saves events as WAV files."""

import io
import re
import wave
from itertools import count
from pathlib import Path

from host_twin.binding import RATE_HZ
from host_twin.files import replacing
from host_twin.recordings.formats import is_url
from host_twin.replaying.excerpts import Excerpt

MAX_STEM_BYTES = 160

_CLIP_NAME = re.compile(r"_\d+h\d\dm\d\ds_[\w.+-]+\.wav$")
_DATE_BEFORE_TIME = re.compile(r"(?<!\d)(\d{4}-?\d\d-?\d\d)[_$T -]?(?=\d\d[-:._]?\d\d[-:._]?\d\d)")


def save_clip(folder: Path, excerpt: Excerpt) -> Path:
    """Named after the recording, the start and the label. A different file of that name is never replaced."""
    content = io.BytesIO()
    with wave.open(content, "wb") as wav:
        wav.setparams((1, 2, RATE_HZ, len(excerpt.samples), "NONE", ""))
        wav.writeframes(excerpt.samples.tobytes())
    name = _name(excerpt)
    for number in count(1):
        path = folder / (f"{name}.wav" if number == 1 else f"{name}_{number}.wav")
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(content.getbuffer())
            break
        if path.read_bytes() == content.getbuffer():
            break
    return path


def is_clip(folder: Path, path: str) -> bool:
    """Whether `save_clip` wrote this file. If `folder` lies among the recordings, it must not count again."""
    return bool(_CLIP_NAME.search(path)) and Path(path).parent.resolve() == folder.resolve()


def _name(excerpt: Excerpt) -> str:
    event = excerpt.event
    file = event.file or "-"
    stem = "stream" if file == "-" or is_url(file) else Path(file).stem
    stem = stem.encode(errors="replace")[:MAX_STEM_BYTES].decode(errors="ignore")
    # A recorder's date and time in the name would be read back as the clip's own, so it is broken up.
    stem = _DATE_BEFORE_TIME.sub(r"\1_at_", stem)
    minutes, seconds = divmod(int(event.start_s), 60)
    return re.sub(
        r"[^\w.+-]", "_", f"{stem}_{minutes // 60:02}h{minutes % 60:02}m{seconds:02}s_{event.label}"
    )
