"""A survey as a picture: for each recorder, its calendar, its daily rhythm and its trend."""

import numpy as np
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from host_twin.reporting.buckets import CONFIDENCE, Bucket
from host_twin.reporting.survey import Survey
from host_twin.text import printable

MAX_RECORDERS = 12
_INK, _INTERVAL, _NO_DATA = "#b2182b", "#f4c7b8", "#d9d9d9"

Numbers = NDArray[np.float64]


def draw(survey: Survey) -> Figure | None:
    """None if no recording has a clock time. Of many recorders, those with the most hours are drawn."""
    timed = [name for name in survey.recorders if survey.buckets(name, "period")]
    if not timed:
        return None
    longest = sorted(timed, key=lambda name: -survey.buckets(name, "total")[0].hours_recorded)
    names = sorted(longest[:MAX_RECORDERS])
    figure = Figure(figsize=(14, 0.4 + 3.2 * len(names)), layout="constrained")
    for name, (calendar, rhythm, trend) in zip(
        names, figure.subplots(len(names), 3, squeeze=False), strict=True
    ):
        (total,) = survey.buckets(name, "total")
        title = f"{name[-40:]}: {total.sirens} sirens in {total.hours_recorded:.1f} h"
        calendar.set_title(printable(title), loc="left", parse_math=False)
        _draw_calendar(calendar, survey.buckets(name, "date_hour"))
        _draw_rhythm(rhythm, survey.buckets(name, "hour"))
        _draw_trend(trend, survey.buckets(name, "date"))
    some = f" The {len(names)} longest of {len(timed)} recorders." if len(timed) > len(names) else ""
    figure.supxlabel(
        f"Times are in {survey.zone_name}. Grey is no data; bands are {CONFIDENCE:.0%} intervals.{some}",
        fontsize="medium",
    )
    return figure


def _days(buckets: list[Bucket]) -> tuple[NDArray[np.int64], Numbers]:
    """Each bucket's day, from 0, and the edges of all days as Matplotlib's dates."""
    days = np.array([bucket.key[:10] for bucket in buckets], "datetime64[D]")
    return (days - days[0]).astype(np.int64), dates.date2num(np.arange(days[0], days[-1] + 2))  # type: ignore[no-untyped-call]


def _label_days(axes: Axes, edges: Numbers) -> None:
    starts = edges[: -1 : -(-(len(edges) - 1) // 4)]
    axes.set_xticks(starts + 0.5, [f"{dates.num2date(day, 'UTC'):%Y-%m-%d}" for day in starts])  # type: ignore[no-untyped-call]


def _draw_calendar(axes: Axes, buckets: list[Bucket]) -> None:
    days, edges = _days(buckets)
    rates = np.full((24, len(edges) - 1), np.nan)
    rates[[int(bucket.key[11:]) for bucket in buckets], days] = [bucket.per_hour for bucket in buckets]
    # One siren in a barely recorded hour is a huge rate, which must not wash out the rest.
    hours = np.array([bucket.hours_recorded for bucket in buckets])
    usual = [
        bucket.per_hour or 0
        for bucket, full in zip(buckets, hours >= np.median(hours) / 2, strict=True)
        if full
    ]
    image = axes.imshow(
        rates,
        cmap=colormaps["YlOrRd"].with_extremes(bad=_NO_DATA),
        vmin=0,
        vmax=max(1.0, *usual),
        origin="lower",
        extent=(edges[0], edges[-1], 0, 24),
        aspect="auto",
        interpolation="nearest",
    )
    axes.figure.colorbar(image, label="sirens per recorded hour")
    axes.set(ylabel="hour", yticks=range(0, 25, 6))
    _label_days(axes, edges)


def _draw_rhythm(axes: Axes, buckets: list[Bucket]) -> None:
    _draw_rates(axes, np.arange(25.0), np.arange(24), buckets)
    axes.set_title("By hour of the day", loc="left")
    axes.set_xticks(range(0, 25, 3))


def _draw_trend(axes: Axes, buckets: list[Bucket]) -> None:
    days, edges = _days(buckets)
    _draw_rates(axes, edges, days, buckets)
    axes.set_title("By date", loc="left")
    _label_days(axes, edges)


def _draw_rates(axes: Axes, edges: Numbers, places: NDArray[np.int64], buckets: list[Bucket]) -> None:
    rate, low, high = values = np.full((3, len(edges) - 1), np.nan)
    values.T[places] = [(bucket.per_hour, bucket.per_hour_low, bucket.per_hour_high) for bucket in buckets]
    recorded = np.isfinite(rate)
    top = 1.05 * min(np.nanmax(high), 2 * max(np.nanmedian(high), np.nanmax(rate)))
    axes.stairs(np.where(recorded, 0, top), edges, fill=True, color=_NO_DATA)
    axes.stairs(np.nan_to_num(high), edges, baseline=np.nan_to_num(low), fill=True, color=_INTERVAL)
    axes.hlines(
        rate[recorded], edges[:-1][recorded], edges[1:][recorded], color=_INK, lw=2, clip_on=False, zorder=3
    )
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, top), ylabel="sirens per recorded hour")
