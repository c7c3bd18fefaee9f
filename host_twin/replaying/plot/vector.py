"""The canvas for SVG and PDF."""

from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from PIL import Image

from host_twin.replaying.plot.canvas import LABEL, Canvas, Numbers, Style

DPI = 140


def _steps(left: int, heights: Numbers) -> Numbers:
    """The corners of the columns' outline, to half a pixel."""
    heights = np.round(heights * 2) / 2
    firsts = np.flatnonzero(np.diff(heights, prepend=np.inf))
    edges = left + np.append(firsts, len(heights))
    return np.column_stack([np.repeat(edges, 2)[1:-1], np.repeat(heights[firsts], 2)])


class Vector(Canvas):
    def __init__(self, width: int, height: int) -> None:
        self._figure = Figure((width / DPI, height / DPI), DPI)
        self._axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self._axes.set_axis_off()

    def band(self, left: int, tops: Numbers, bottoms: Numbers, colour: str) -> None:
        outlines = []
        for first, end in np.flatnonzero(np.diff(bottoms > tops, prepend=False, append=False)).reshape(-1, 2):
            upper, lower = (_steps(left + first, side[first:end]) for side in (tops, bottoms))
            outlines.append(np.vstack([upper, lower[::-1]]))
        self._axes.add_collection(PolyCollection(outlines, facecolors=colour, lw=0), autolim=False)

    def text(self, x: float, y: float, text: str, align: str = "left", style: Style = LABEL) -> None:
        turned = align == "up"
        self._axes.text(
            x,
            y if turned else y + style.size * 0.35,
            text,
            color=style.colour,
            size=style.size * 72 / DPI,
            family="DejaVu Sans",
            weight="bold" if style.bold else "normal",
            ha="center" if turned else align,
            va="center" if turned else "baseline",
            rotation=90 * turned,
            parse_math=False,
        )

    def picture(self, left: int, top: int, picture: Image.Image) -> None:
        extent = left, left + picture.width, top + picture.height, top
        self._axes.imshow(picture, extent=extent, aspect="auto", interpolation="none")

    def save(self, path: Path) -> None:
        self._figure.savefig(path)
