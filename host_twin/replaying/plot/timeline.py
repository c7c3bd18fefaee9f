"""Level, floor, score and events over time."""

from datetime import datetime, timedelta, tzinfo

import numpy as np

from host_twin.binding import FRAME_S, Config
from host_twin.recordings.clock import DAY_S
from host_twin.replaying.plot.canvas import GRID, Canvas, Numbers, Panel, round_values
from host_twin.replaying.plot.overview import Overview, Timeline
from host_twin.text import clock

LEVEL, FLOOR = "#b4c0d0", "#22476e"
COLOURS = {"other": "#7d8fa8", "repeat": "#f0962b", "siren": "#dd2c45"}  # the last is drawn on top
BACKDROPS = {"repeat": "#fdf4ea", "siren": "#fceaec"}
TICKS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10_800, 21_600, 43_200)
TIME_LAYOUTS = {DAY_S: "%d %b", 21_600: "%d %b %H:%M", 60: "%H:%M", 0: "%H:%M:%S"}  # by the least step


def draw_floor(canvas: Canvas, left: int, heights: Numbers) -> None:
    canvas.line(left, heights, 2.5, FLOOR)


def draw_threshold(canvas: Canvas, left: int, heights: Numbers) -> None:
    canvas.line(left, heights, 1.3, FLOOR, dashed=True)


def draw_timeline(
    canvas: Canvas, left: int, width: int, overview: Overview, config: Config, zone: tzinfo | None
) -> Panel:
    """Returns the panel of levels."""
    settings, end_s = config.settings, max(overview.timeline.frames, 1) * FRAME_S
    (level, floor, score), inside = _columns(overview.timeline, width)
    level, floor = level + settings["calibration_db"], floor + settings["calibration_db"]
    floors = np.sort(floor[np.isfinite(floor)])
    low, high = (floors[len(floors) // 20] - 6, np.nanmax(level) + 5) if len(floors) else (-90, 0)
    levels = Panel(left, 140, width, 315, 0, end_s, low, max(high, low + 25))
    scores = Panel(left, 472, width, 95, 0, end_s, 0, 1.03)
    unit = "dB SPL" if settings["calibration_db"] or low > 0 else "dBFS"
    _draw_area(canvas, levels, level, inside, f"Level ({unit})", round_values(levels.low, levels.high, 8))
    _draw_area(canvas, scores, score, inside, "Score", range(2))
    draw_floor(canvas, left, levels.y(floor))
    draw_threshold(canvas, left, levels.y(floor + settings["loud_margin_db"]))
    draw_threshold(canvas, left, scores.y(np.full(width, settings["threshold"])))
    _label_times(canvas, scores, overview.origin, zone)
    return levels


def _columns(timeline: Timeline, width: int) -> tuple[Numbers, dict[str, Numbers]]:
    """For each column of pixels: its peaks, and for each kind of event, 0 inside one and else NaN."""
    frames = max(timeline.frames, 1)
    firsts = np.arange(width) * frames // (width * timeline.bin_frames)
    marks = {kind: np.full(timeline.peaks.shape[1], np.nan) for kind in COLOURS}
    for first, last, kind in timeline.spans:
        marks[kind][first : last + 1] = 0
    inside = {kind: np.fmax.reduceat(marked, firsts) for kind, marked in marks.items()}
    return np.fmax.reduceat(timeline.peaks, firsts, axis=1), inside


def _draw_area(
    canvas: Canvas, panel: Panel, values: Numbers, inside: dict[str, Numbers], title: str, ticks: range
) -> None:
    tops, bottoms = panel.y(values), np.full(panel.width, float(panel.bottom))
    for kind, colour in BACKDROPS.items():
        canvas.band(panel.left, inside[kind] + panel.top, bottoms, colour)
    for y in [*panel.y(ticks).round(), panel.bottom]:
        canvas.box(panel.left, y, panel.width, 1, GRID)
    canvas.band(panel.left, tops, bottoms, LEVEL)
    for kind, colour in COLOURS.items():
        canvas.band(panel.left, inside[kind] + np.minimum(tops, bottoms - 2), bottoms, colour)
    panel.label_values(canvas, title, ticks)


def _label_times(canvas: Canvas, panel: Panel, origin: datetime | None, zone: tzinfo | None) -> None:
    end_s = panel.last_s
    step = next((step for step in TICKS_S if end_s / step <= 12), DAY_S * np.ceil(end_s / DAY_S / 10))
    if origin is None:
        panel.label_times(
            canvas, {at: clock(at)[:-2] for at in np.arange(0, end_s + FRAME_S * 3, step).tolist()}
        )
        return
    first = origin.astimezone(zone or origin.tzinfo)
    since_midnight = (first - first.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
    layout = next(layout for least, layout in TIME_LAYOUTS.items() if step >= least)
    ticks = np.arange(-since_midnight % min(step, DAY_S), end_s, step).tolist()
    times = {at: (origin + timedelta(seconds=at)).astimezone(first.tzinfo) for at in ticks}
    panel.label_times(canvas, {at: f"{time:{layout}}" for at, time in times.items()})
    canvas.text(panel.left + panel.width, panel.bottom + 48, f"From {first:%Y-%m-%d %H:%M %Z}", "right")
