"""A study as a picture: each target's scores by protocol, above how far each descriptor shifts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from host_twin.study.descriptors import NAMES
from host_twin.study.results import Study
from host_twin.text import printable

WIDEST_D = 2.5
_COLOURS = {"cnn": "#2166ac", "cnn-full": "#053061", "forest": "#b2182b", "forest-no-level": "#f4a582"}


def draw(study: Study) -> Figure:
    targets, shifts = study.each("target"), study.largest_shifts
    heights = [2.3] * len(targets) + [1.7 + 0.25 * len(shifts)] * bool(shifts)
    figure = Figure(figsize=(10, sum(heights)), layout="constrained")
    panels = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    for panel, target in zip(panels, targets, strict=False):
        _draw_scores(panel.subplots(), study, target)
    if shifts:
        axes = panels[-1].subplots()
        image = axes.imshow(list(shifts.values()), "RdBu_r", vmin=-WIDEST_D, vmax=WIDEST_D, aspect="auto")
        axes.set_xticks(range(len(NAMES)), NAMES, rotation=90, fontsize="small")
        axes.set_yticks(range(len(shifts)), map(printable, shifts), parse_math=False)
        axes.set_title("Cohen's d, held out against training, in each descriptor's worst fold", loc="left")
        panels[-1].colorbar(image, pad=0.01, aspect=6)
    return figure


def _draw_scores(axes: Axes, study: Study, target: str) -> None:
    models, protocols = study.each("model"), study.each("protocol")
    width = 0.7 / len(models)
    for number, model in enumerate(models):
        rows = [study.row(model, protocol, target) for protocol in protocols]
        scores, lows, highs = np.array([(row.macro_f1, row.low, row.high) for row in rows], float).T
        places = np.arange(len(protocols)) + (number - (len(models) - 1) / 2) * width
        axes.bar(places, scores, 0.9 * width, color=_COLOURS[model], label=model)
        axes.vlines(places, lows, highs, color="black", linewidth=1)
    for place, protocol in enumerate(protocols):
        if study.row(models[0], protocol, target).meaningless:
            axes.text(place, 0.5, "meaningless", ha="center", color="dimgrey")
    axes.set_xticks(range(len(protocols)), map(printable, protocols), parse_math=False)
    axes.set(xlim=(-0.5, len(protocols) - 0.5), ylim=(0, 1.02), ylabel="Macro-F1, 95% interval")
    axes.set_title(printable(target), loc="left", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
