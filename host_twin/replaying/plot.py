"""A replay as a picture: level, floor, score and events over time, and the clearest events close up."""

from datetime import timedelta, tzinfo
from itertools import accumulate
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from host_twin.binding import FRAME_S, FRAME_SAMPLES, RATE_HZ, Analyser, Config
from host_twin.replaying.excerpts import Excerpt
from host_twin.replaying.overview import CLOSE_UPS, Overview, kind_of
from host_twin.replaying.summary import Summary
from host_twin.replaying.writers import clock, printable

INK, MUTED, GRID, LEVEL, FLOOR, PITCH = "#1b2430", "#66707d", "#e6e9ee", "#b4c0d0", "#22476e", "#55f0ff"
COLOURS = {"siren": "#dd2c45", "repeat": "#f0962b", "other": "#7d8fa8"}
SPECTRUM = LinearSegmentedColormap.from_list(
    "night", ["#0d1224", "#1d2350", "#6a2c72", "#c93a55", "#f07a3c", "#fdb457"]
)
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GRID,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
    "grid.color": GRID,
    "axes.axisbelow": True,
}
WIDTH_IN, LEFT_IN, RIGHT_IN, GUTTER_IN, DPI = 12.0, 0.75, 0.3, 0.16, 140
BADGE_IN = 0.24
TOP_HZ = 4000
DAY_S = 86_400
TICKS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10_800, 21_600, 43_200)


def save_plot(
    path: Path, overview: Overview, summary: Summary, config: Config, name: str, zone: tzinfo | None
) -> None:
    """The format follows the suffix of `path`."""
    height_in = 7.1 if overview.close_ups else 4.6
    with mpl.rc_context(STYLE):
        figure = Figure((WIDTH_IN, height_in), DPI)

        def panel(top_in: float, tall_in: float, column: int = 0, columns: int = 1) -> Axes:
            pitch = (WIDTH_IN - LEFT_IN - RIGHT_IN + GUTTER_IN) / columns
            left, wide = (LEFT_IN + column * pitch) / WIDTH_IN, (pitch - GUTTER_IN) / WIDTH_IN
            return figure.add_axes((left, 1 - (top_in + tall_in) / height_in, wide, tall_in / height_in))

        left = LEFT_IN / WIDTH_IN
        figure.text(left, 1 - 0.42 / height_in, summary.headline(), size=17, weight="bold")
        subtitle = "  ·  ".join([printable(name)[-60:], *summary.details()])
        figure.text(left, 1 - 0.68 / height_in, subtitle, size=10, color=MUTED)
        levels, scores = panel(1.0, 2.25), panel(3.37, 0.68)
        _draw_timeline(levels, scores, overview, config)
        _draw_legend(figure, overview, config, 1 - 0.22 / height_in)
        _label_time(levels, scores, overview, zone)
        columns = max(len(overview.close_ups), CLOSE_UPS // 2)
        badges_s = _spread([close_up.middle_s for close_up in overview.close_ups], levels.get_xlim()[1])
        for column, close_up in enumerate(overview.close_ups):
            axes = panel(4.95, 1.68, column, columns)
            _draw_spectrogram(axes, close_up.excerpt, config, first=not column)
            _label_close_up(axes, levels, "ABCDEFGH"[column], close_up.excerpt, badges_s[column], zone)
        figure.savefig(path)


def _spread(places_s: list[float], end_s: float) -> list[float]:
    """Move badges apart where they would cover each other."""
    room_s = end_s * BADGE_IN / WIDTH_IN
    apart = accumulate(places_s, lambda before, place: max(place, before + room_s))
    return [min(place, end_s - (len(places_s) - 1 - at) * room_s) for at, place in enumerate(apart)]


def _draw_timeline(levels: Axes, scores: Axes, overview: Overview, config: Config) -> None:
    timeline = overview.timeline
    bin_s, end_s = timeline.bin_frames * FRAME_S, max(timeline.frames, 1) * FRAME_S
    level, floor, score = timeline.peaks + np.array([[1], [1], [0]]) * config.settings["calibration_db"]
    times = (np.arange(len(level)) + 0.5) * bin_s
    heard = np.isfinite(level)
    low, high = (np.percentile(floor[heard], 5) - 6, level[heard].max() + 5) if heard.any() else (-90, 0)
    levels.fill_between(times, low, level, color=LEVEL, lw=0, step="mid")
    scores.fill_between(times, 0, score, color=LEVEL, lw=0, step="mid")
    for kind in ("other", "repeat", "siren"):
        spans = [(first, last + 1) for first, last, other in timeline.spans if other == kind]
        inside = np.zeros(len(level), bool)
        for first, end in spans:
            inside[first:end] = True
        for axes, base, top in ((levels, low, level), (scores, 0, score)):
            axes.fill_between(
                times, base, top, where=inside.tolist(), color=COLOURS[kind], lw=0.6, step="mid"
            )
            if kind != "other":
                bars = [(first * bin_s, (end - first) * bin_s) for first, end in spans]
                axes.broken_barh(
                    bars, (0, 1), transform=axes.get_xaxis_transform(), color=COLOURS[kind], alpha=0.1, lw=0
                )
    levels.plot(times, floor, color=FLOOR, lw=1.3)
    levels.plot(times, floor + config.settings["loud_margin_db"], color=FLOOR, lw=0.7, ls=(0, (4, 3)))
    scores.axhline(config.settings["threshold"], color=FLOOR, lw=0.7, ls=(0, (4, 3)))
    unit = "dB SPL" if config.settings["calibration_db"] or low > 0 else "dBFS"
    levels.set(xlim=(0, end_s), ylim=(low, max(high, low + 25)), ylabel=f"Level ({unit})")
    scores.set(xlim=(0, end_s), ylim=(0, 1.03), yticks=[0, 1], ylabel="Score")
    levels.grid(axis="y")


def _draw_legend(figure: Figure, overview: Overview, config: Config, top: float) -> None:
    kinds = {kind for _, _, kind in overview.timeline.spans}
    names = {"siren": config.label, "repeat": "repeat", "other": "other loud sound"}
    handles: list[Patch | Line2D] = [
        *(Patch(color=COLOURS[kind], label=name) for kind, name in names.items() if kind in kinds),
        Line2D([], [], color=FLOOR, lw=1.3, label="noise floor"),
        Line2D([], [], color=FLOOR, lw=0.7, ls=(0, (4, 3)), label="threshold"),
    ]
    if overview.close_ups:
        handles.append(Line2D([], [], color="#19c3d8", ls="", marker=".", label="tracked pitch"))
    figure.legend(
        handles=handles,
        loc="upper right",
        bbox_to_anchor=(1 - RIGHT_IN / WIDTH_IN, top),
        ncols=3,
        frameon=False,
        borderaxespad=0,
        handlelength=1.4,
        labelcolor=MUTED,
    )


def _label_time(levels: Axes, scores: Axes, overview: Overview, zone: tzinfo | None) -> None:
    end_s = scores.get_xlim()[1]
    step = next((step for step in TICKS_S if end_s / step <= 12), DAY_S * np.ceil(end_s / DAY_S / 10))
    if origin := overview.origin:
        first = origin.astimezone(zone or origin.tzinfo)
        since_midnight = (first - first.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
        ticks = np.arange(-since_midnight % min(step, DAY_S), end_s, step)
        layout = (
            "%H:%M:%S"
            if step < 60
            else "%H:%M"
            if step < 21_600
            else "%d %b %H:%M"
            if step < DAY_S
            else "%d %b"
        )
        labels = [f"{(origin + timedelta(seconds=at)).astimezone(first.tzinfo):{layout}}" for at in ticks]
        scores.set_xlabel(f"From {first:%Y-%m-%d %H:%M %Z}", loc="right")
    else:
        ticks = np.arange(0, end_s + FRAME_S * 3, step)
        labels = [clock(at)[:-2] for at in ticks]
    scores.set_xticks(ticks, labels)
    levels.set_xticks([])


def _draw_spectrogram(axes: Axes, excerpt: Excerpt, config: Config, first: bool) -> None:
    evidence, stages = Analyser(config).stages(excerpt.samples)
    bin_khz = RATE_HZ / FRAME_SAMPLES / 1000
    power_db = 10 * np.log10(stages["power"][:, : round(TOP_HZ / 1000 / bin_khz) + 1].T + 1e-14)
    # Traffic falls steeply with frequency, and would outshine the harmonics.
    power_db -= np.polyval(
        np.polyfit(tilt := np.log(np.arange(len(power_db)) + 4), np.percentile(power_db, 20, axis=1), 2), tilt
    )[:, None]
    times = (np.arange(len(evidence)) + 1) * FRAME_S - excerpt.lead_s
    axes.imshow(
        power_db,
        cmap=SPECTRUM,
        vmin=2,
        vmax=max(25, np.percentile(power_db, 99.7)),
        origin="lower",
        aspect="auto",
        interpolation_stage="data",
        extent=(times[0], times[-1], -bin_khz / 2, TOP_HZ / 1000 + bin_khz / 2),
    )
    pitch = np.where(evidence["pitch_hz"] > 0, evidence["pitch_hz"] / 1000, np.nan)
    axes.plot(times, pitch, ".", color=PITCH, ms=2, mew=0)
    axes.set(xlabel="Seconds from its start", ylabel="kHz" if first else "", ylim=(0, TOP_HZ / 1000))
    axes.locator_params(axis="x", integer=True, nbins=6)
    axes.set_yticks(range(TOP_HZ // 1000 + 1) if first else [])


def _label_close_up(
    axes: Axes, levels: Axes, letter: str, excerpt: Excerpt, at_s: float, zone: tzinfo | None
) -> None:
    event = excerpt.event
    badge = {"boxstyle": "circle,pad=0.28", "color": COLOURS[kind_of(event)]}
    for target, x, y, transform in (
        (levels, at_s, 1.0, levels.get_xaxis_transform()),
        (axes, 0.035, 1.095, axes.transAxes),
    ):
        target.text(
            x,
            y,
            letter,
            transform=transform,
            bbox=badge,
            color="w",
            size=8,
            weight="bold",
            ha="center",
            va="center",
        )
    when = (
        f"{event.time.astimezone(zone or event.time.tzinfo):%H:%M:%S}"
        if event.time
        else clock(event.start_s)[:-2]
    )
    facts = f"{when}  ·  {event.end_s - event.start_s:.0f} s  ·  score {event.score:.2f}"
    axes.text(0.1, 1.09, facts, transform=axes.transAxes, va="center")
