"""A clip as sound and as a picture. Neither says anything about what the detector made of it."""

import io

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from PIL import Image

from host_twin.binding import FRAME_SAMPLES, RATE_HZ, Analyser, Config
from host_twin.station import clips
from host_twin.station.web.site import site_of

TOP_HZ = 4000
LEAST_RANGE_DB = 30  # or plain noise would look like something
THUMBNAIL_PIXELS = (320, 64)
LISTENING_PEAK, MOST_GAIN = 20_000, 300
CACHED = {"Cache-Control": "private, max-age=86400"}

_COLOURS = np.array(
    [(11, 14, 32), (44, 30, 96), (136, 44, 122), (232, 98, 72), (253, 200, 110), (255, 252, 225)]
)
_PALETTE = np.array(
    [np.interp(np.linspace(0, len(_COLOURS) - 1, 64), range(len(_COLOURS)), part) for part in _COLOURS.T],
    np.uint8,
).T

router = APIRouter(prefix="/clips")


def _samples(request: Request, name: str) -> clips.Samples:
    db = site_of(request).store.db
    clip = db.execute("SELECT id FROM clips WHERE name = ?", (name,)).fetchone()
    if not clip or (samples := clips.samples_of(db, clip["id"])) is None:
        raise HTTPException(404, "no such clip")
    return samples


@router.get("/{name}.wav")
def sound(request: Request, name: str, louder: bool = False) -> Response:
    """A street at its true level is too quiet for a laptop's speaker, so the pages ask for it `louder`."""
    samples = _samples(request, name)
    if louder:
        peak = np.abs(samples.astype(np.int32)).max(initial=1)
        samples = (samples * np.clip(LISTENING_PEAK / peak, 1, MOST_GAIN)).astype(np.int16)
    return Response(clips.as_wav(samples), media_type="audio/wav", headers=CACHED)


@router.get("/{name}.png")
def picture(request: Request, name: str, small: bool = False) -> Response:
    return Response(spectrogram(_samples(request, name), small), media_type="image/png", headers=CACHED)


def spectrogram(samples: clips.Samples, small: bool) -> bytes:
    """The detector's own spectrum, with half of the street's steady colour taken out."""
    padded = np.pad(samples, (0, max(0, 2 * FRAME_SAMPLES - len(samples))))
    power = Analyser(Config(model=None)).stages(padded)[1]["power"]
    level_db = 10 * np.log10(power[:, TOP_HZ * FRAME_SAMPLES // RATE_HZ : 0 : -1].T + 1e-20)
    level_db -= np.percentile(level_db, 25, axis=1, keepdims=True) / 2
    if small:
        level_db = np.asarray(Image.fromarray(level_db.astype(np.float32)).resize(THUMBNAIL_PIXELS))
    low_db, high_db = np.percentile(level_db, [10, 99.9])
    shades = np.clip((level_db - low_db) / max(high_db - low_db, LEAST_RANGE_DB), 0, 1) * (len(_PALETTE) - 1)
    image = Image.fromarray(shades.astype(np.uint8))
    image.putpalette(_PALETTE.tobytes())
    content = io.BytesIO()
    image.save(content, "png", compress_level=3)
    return content.getvalue()
