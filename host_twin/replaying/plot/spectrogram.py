"""One event close up: its spectrum, and the pitch that the detector tracked."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from host_twin.binding import FRAME_S, FRAME_SAMPLES, RATE_HZ, Analyser, Config
from host_twin.replaying.excerpts import Excerpt
from host_twin.replaying.plot.canvas import Canvas, Numbers, Panel, round_values

HEIGHT = 235
TOP_KHZ = 4
SHADES = ("#0d1224", "#1d2350", "#6a2c72", "#c93a55", "#f07a3c", "#fdb457")
PITCH = "#55f0ff"
DARK_DB, LEAST_BRIGHT_DB = 2, 25


def draw_spectrogram(
    canvas: Canvas, left: int, top: int, width: int, excerpt: Excerpt, config: Config, first: bool
) -> None:
    evidence, stages = Analyser(Config(config.preset, None, config.settings)).stages(excerpt.samples)
    power_db = 10 * np.log10(stages["power"][:, : TOP_KHZ * 1000 * FRAME_SAMPLES // RATE_HZ + 1])
    pixels = _shaded(_without_tilt(power_db), width)
    (tonal,) = evidence["pitch_hz"].nonzero()
    rows = (HEIGHT * (1 - evidence["pitch_hz"][tonal] / (TOP_KHZ * 1000))).astype(int)
    columns = tonal * (width - 1) // len(evidence)
    for down, right in np.ndindex(2, 2):
        pixels[rows - down, columns + right] = ImageColor.getrgb(PITCH)
    canvas.picture(left, top, Image.fromarray(pixels))

    first_s = FRAME_S / 2 - excerpt.lead_s
    panel = Panel(left, top, width, HEIGHT, first_s, first_s + len(evidence) * FRAME_S, 0, TOP_KHZ)
    panel.label_times(
        canvas, {at: str(at).replace("-", "−") for at in round_values(first_s, panel.last_s, 6)}
    )
    canvas.text(left + width / 2, panel.bottom + 47, "Seconds from its start", "center")
    if first:
        panel.label_values(canvas, "kHz", range(TOP_KHZ + 1))


def _without_tilt(power_db: Numbers) -> Numbers:
    """Traffic falls steeply with frequency, and would outshine the harmonics."""
    octaves = np.log2(np.arange(power_db.shape[1]) + 4)
    some = np.sort(power_db[::4], axis=0)
    tilt_db = np.polyval(np.polyfit(octaves, some[len(some) // 5], 2), octaves)
    return np.asarray(power_db - tilt_db.astype(np.float32))


def _shaded(over_db: Numbers, width: int) -> NDArray[np.uint8]:
    some = np.sort(over_db[::4], axis=None)
    bright_db = max(LEAST_BRIGHT_DB, some[int(len(some) * 0.997)])
    shades = ((over_db.T[::-1] - DARK_DB) * (255 / (bright_db - DARK_DB))).clip(0, 255).astype(np.uint8)
    stops = np.transpose([ImageColor.getrgb(shade) for shade in SHADES])
    palette = [np.interp(np.arange(256), np.linspace(0, 255, len(SHADES)), stop) for stop in stops]
    picture = Image.fromarray(shades).resize((width, HEIGHT), Image.Resampling.BILINEAR)
    picture.putpalette(np.transpose(palette).astype(np.uint8).tobytes())
    return np.array(picture.convert("RGB"))
