"""Something to draw on, in pixels from its top left corner.

Pictures are drawn with Pillow, since loading Matplotlib takes several times as long as replaying an hour.
"""

import zlib
from abc import ABC, abstractmethod
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

Numbers = NDArray[np.float64]

INK, MUTED, GRID = "#1b2430", "#66707d", "#e6e9ee"


class Style(NamedTuple):
    colour: str = MUTED
    size: int = 17
    bold: bool = False


LABEL = Style()


@cache
def font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Matplotlib's, so that text is as wide in every format."""
    package = find_spec("matplotlib")
    folder = Path(str(package and package.origin)).with_name("mpl-data") / "fonts" / "ttf"
    return ImageFont.truetype(
        folder / f"DejaVuSans{'-Bold' * bold}.ttf", size, layout_engine=ImageFont.Layout.BASIC
    )


class Canvas(ABC):
    @abstractmethod
    def band(self, left: int, tops: Numbers, bottoms: Numbers, colour: str) -> None:
        """Fill each column from `left` on, between its top and its bottom. NaN leaves a column out."""

    @abstractmethod
    def text(self, x: float, y: float, text: str, align: str = "left", style: Style = LABEL) -> None:
        """`y` is its middle. `align` is left, center, right, or up for text that is centred and turned."""

    @abstractmethod
    def picture(self, left: int, top: int, picture: Image.Image) -> None: ...

    @abstractmethod
    def save(self, path: Path) -> None:
        """The format follows the suffix."""

    def box(self, left: int, top: float, width: int, height: float, colour: str) -> None:
        self.band(left, np.full(width, float(top)), np.full(width, float(top + height)), colour)

    def line(self, left: int, heights: Numbers, thickness: float, colour: str, dashed: bool = False) -> None:
        """Through a height for each column."""
        before = np.append(heights[:1], heights[:-1])
        tops, bottoms = np.fmin(before, heights) - thickness / 2, np.fmax(before, heights)
        tops[dashed & (np.arange(len(tops)) % 10 >= 6)] = np.nan
        self.band(left, tops, bottoms + thickness / 2, colour)

    def badge(self, x: float, y: float, letter: str, colour: str) -> None:
        self.text(x, y - 1, "●", "center", Style(colour, 36))
        self.text(x, y, letter, "center", Style("#ffffff", 16, bold=True))


class Raster(Canvas):
    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (width, height), "white")

    def band(self, left: int, tops: Numbers, bottoms: Numbers, colour: str) -> None:
        (columns,) = np.nonzero(bottoms > tops)
        if len(columns):
            top, bottom = tops[columns].astype(np.float32), bottoms[columns].astype(np.float32)
            rows = np.arange(int(top.min()), np.ceil(bottom.max()), dtype=np.float32)
            covered = np.minimum(bottom[:, None], rows + 1) - np.maximum(top[:, None], rows)
            mask = np.zeros((len(tops), len(rows)), np.uint8)
            mask[columns] = covered.clip(0, 1, out=covered) * 255
            turned = Image.fromarray(mask).transpose(Image.Transpose.TRANSPOSE)
            self._image.paste(colour, (left, int(rows[0])), turned)

    def text(self, x: float, y: float, text: str, align: str = "left", style: Style = LABEL) -> None:
        face = font(style.size, style.bold)
        if align == "up":
            mask = Image.new("L", (int(face.getlength(text)) + 2, 2 * style.size))
            ImageDraw.Draw(mask).text((1, style.size), text, 255, face, "lm")
            corner = round(x - style.size), round(y - mask.width / 2)
            self._image.paste(style.colour, corner, mask.rotate(90, expand=True))
        else:
            anchor = {"left": "lm", "center": "mm", "right": "rm"}[align]
            ImageDraw.Draw(self._image).text((round(x), round(y)), text, style.colour, face, anchor)

    def picture(self, left: int, top: int, picture: Image.Image) -> None:
        self._image.paste(picture, (left, top))

    def save(self, path: Path) -> None:
        self._image.save(path, compress_level=1, compress_type=zlib.Z_RLE, quality=92)


class Panel(NamedTuple):
    """A chart's place on the canvas, and the values at its edges."""

    left: int
    top: int
    width: int
    height: int
    first_s: float
    last_s: float
    low: float
    high: float

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def x(self, seconds: float) -> float:
        return self.left + (seconds - self.first_s) / (self.last_s - self.first_s) * self.width

    def y(self, values: ArrayLike) -> Numbers:
        shares = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray(self.bottom - np.clip(shares, 0, 1) * self.height)

    def label_times(self, canvas: Canvas, labels: dict[float, str]) -> None:
        for seconds, label in labels.items():
            canvas.box(round(self.x(seconds)) - 1, self.bottom, 2, 7, MUTED)
            canvas.text(self.x(seconds), self.bottom + 21, label, "center")

    def label_values(self, canvas: Canvas, title: str, values: range) -> None:
        canvas.text(self.left - 68, self.top + self.height / 2, title, "up")
        for value in values:
            canvas.text(self.left - 7, float(self.y(value)), str(value).replace("-", "−"), "right")


def round_values(low: float, high: float, most: int) -> range:
    """At most about so many whole numbers to mark an axis with."""
    step = next((step for step in (1, 2, 5, 10, 20, 50) if (high - low) / step <= most), 100)
    return range(-int(-low // step) * step, int(high // 1) + 1, step)
