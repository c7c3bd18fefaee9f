"""Audio, from any origin. A clip and its samples are stored in one transaction."""

import io
import secrets
import wave

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import RATE_HZ
from host_twin.station import counts
from host_twin.station.events import timing
from host_twin.station.store import Db, insert, now_ms

Samples = NDArray[np.int16]


def uncertainty(score: float, threshold: float) -> float:
    """A clip's priority: 1 at the threshold, and less the further its score is from it."""
    return 1 - abs(score - threshold)


def add_clip(
    db: Db,
    sensor: int,
    key: str,
    samples: Samples,
    *,
    time_ms: int | None,
    target: str,
    origin: str,
    priority: float = 1.0,
    request: int | None = None,
    description: str | None = None,
) -> int | None:
    """Queue a clip for labelling as `target` or not, and give its id; None if the sensor has this `key`.

    `origin` says why it was recorded, and is exported with its label. A clip belongs to the event that has
    its key, and needs none.
    """
    values = {"name": secrets.token_hex(12), "lot": secrets.randbits(62), "stored_ms": now_ms()}
    values |= {"sensor": sensor, "key": key, "samples": len(samples), **timing(time_ms)}
    values |= {"target": target, "origin": origin, "priority": priority, "request": request}
    clip = insert(db, "clips", values)
    if clip is not None:
        audio = samples.astype("<i2", copy=False).tobytes()
        insert(db, "audio", {"clip": clip, "description": description, "samples": audio})
        counts.add_class(db, target)
    return clip


def samples_of(db: Db, clip: int) -> Samples | None:
    """None once retention has removed them."""
    row = db.execute("SELECT samples FROM audio WHERE clip = ?", (clip,)).fetchone()
    return np.frombuffer(row[0], "<i2") if row else None


def as_wav(samples: Samples) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as wav:
        wav.setparams((1, 2, RATE_HZ, len(samples), "NONE", ""))
        wav.writeframes(samples.tobytes())
    return content.getvalue()
