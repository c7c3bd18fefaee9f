"""Lays the picture out."""

from datetime import tzinfo
from itertools import accumulate
from pathlib import Path

import numpy as np

from host_twin.binding import Config, Event
from host_twin.replaying.plot.canvas import INK, LABEL, MUTED, Canvas, Panel, Raster, Style, font
from host_twin.replaying.plot.overview import CLOSE_UPS, Overview, kind_of
from host_twin.replaying.plot.spectrogram import draw_spectrogram
from host_twin.replaying.plot.timeline import COLOURS, draw_floor, draw_threshold, draw_timeline
from host_twin.replaying.summary import Summary
from host_twin.text import clock, printable

WIDTH, LEFT, RIGHT, GUTTER = 1680, 105, 1630, 22
SHORT, TALL, CLOSE_UPS_TOP = 644, 994, 693
BADGE_ROOM = 32
VECTOR_SUFFIXES = (".svg", ".pdf")


def save_plot(
    path: Path, overview: Overview, summary: Summary, config: Config, name: str, zone: tzinfo | None
) -> None:
    """The format follows the suffix of `path`."""
    canvas = _canvas(path, TALL if overview.close_ups else SHORT)
    canvas.text(LEFT, 46, summary.headline(), style=Style(INK, 33, bold=True))
    canvas.text(LEFT, 88, "  ·  ".join([printable(name)[-60:], *summary.details()]), style=Style(MUTED, 19))
    _draw_legend(canvas, overview, config)
    levels = draw_timeline(canvas, LEFT, RIGHT - LEFT, overview, config, zone)
    _draw_close_ups(canvas, levels, overview, config, zone)
    canvas.save(path)


def _canvas(path: Path, height: int) -> Canvas:
    if path.suffix.lower() not in VECTOR_SUFFIXES:
        return Raster(WIDTH, height)
    from host_twin.replaying.plot.vector import Vector

    return Vector(WIDTH, height)


def _draw_legend(canvas: Canvas, overview: Overview, config: Config) -> None:
    """Events in one row and lines in another, each from the right."""

    def name(text: str, right: int, y: int) -> int:
        canvas.text(right, y, text, "right")
        return right - round(font(LABEL.size, LABEL.bold).getlength(text)) - 36

    kinds, right = {kind for _, _, kind in overview.timeline.spans}, RIGHT
    for kind, text in (("other", "other loud sound"), ("repeat", "repeat"), ("siren", config.label)):
        if kind in kinds:
            left = name(text, right, 30)
            canvas.box(left, 23, 26, 14, COLOURS[kind])
            right = left - 28
    right = RIGHT
    if overview.close_ups:
        left = name("tracked pitch", right, 57)
        canvas.text(left + 18, 57, "•", "center", Style("#19c3d8", 24))
        right = left - 16
    for text, draw in (("threshold", draw_threshold), ("noise floor", draw_floor)):
        left = name(text, right, 57)
        draw(canvas, left, np.full(26, 57.5))
        right = left - 28


def _draw_close_ups(
    canvas: Canvas, levels: Panel, overview: Overview, config: Config, zone: tzinfo | None
) -> None:
    pitch = (RIGHT - LEFT + GUTTER) // max(len(overview.close_ups), CLOSE_UPS // 2)
    places = _spread([levels.x(close_up.middle_s) for close_up in overview.close_ups])
    for column, (excerpt, _) in enumerate(overview.close_ups):
        left, letter, colour = LEFT + column * pitch, chr(ord("A") + column), COLOURS[kind_of(excerpt.event)]
        canvas.badge(places[column], levels.top, letter, colour)
        canvas.badge(left + 13, CLOSE_UPS_TOP - 22, letter, colour)
        canvas.text(left + 37, CLOSE_UPS_TOP - 22, _facts(excerpt.event, zone), style=Style(INK))
        draw_spectrogram(canvas, left, CLOSE_UPS_TOP, pitch - GUTTER, excerpt, config, first=not column)


def _spread(places: list[float]) -> list[float]:
    """Move badges apart where they would cover each other."""
    apart = accumulate(places, lambda before, place: max(place, before + BADGE_ROOM))
    return [min(place, RIGHT - (len(places) - 1 - at) * BADGE_ROOM) for at, place in enumerate(apart)]


def _facts(event: Event, zone: tzinfo | None) -> str:
    time = event.time and event.time.astimezone(zone or event.time.tzinfo)
    when = f"{time:%H:%M:%S}" if time else clock(event.start_s)[:-2]
    return f"{when}  ·  {event.end_s - event.start_s:.0f} s  ·  score {event.score:.2f}"
