"""An evaluation as one HTML file, with its plot, spectrograms and audio inside."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.figure import Figure
from matplotlib.image import imsave
from numpy.typing import NDArray

from host_twin.binding import FRAME_SAMPLES, RATE_HZ, Analyser, Config
from host_twin.errors import InputError
from host_twin.evaluation.cases import Case
from host_twin.evaluation.figures import curve_of
from host_twin.evaluation.judging import Evaluation
from host_twin.evaluation.summary import Summary, Table, headline, notes, tables, worst_first
from host_twin.recordings import read_spans
from host_twin.text import clock

CARDS = 8
EXCERPT_S = 10.0
TOP_HZ = 4000
RANGE_DB = 60

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; border-left: .4rem solid #b3261e; padding-left: .7rem }
h1.pass { border-color: #1b7f3b }
h2 { font-size: 1.15rem; margin: 2rem 0 .6rem }
.table { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal }
.overview { display: flex; flex-wrap: wrap; gap: 1rem; align-items: center }
.overview img { width: 30rem; max-width: 100% }
.overview ul { flex: 1 1 20rem }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(17rem, 1fr)); gap: 1rem }
figure { margin: 0 }
figure img { display: block; width: 100%; height: 8rem }
audio { width: 100%; height: 2.2rem; margin-top: .3rem }
figcaption { font-size: .85rem; overflow-wrap: anywhere }
.wrong { color: #b3261e }
"""
_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
_OUTCOMES = {
    (True, True): "Hit",
    (True, False): "Miss",
    (False, True): "False alarm",
    (False, False): "Rightly passed over",
}


def as_html(summary: Summary) -> str:
    evaluation = summary.evaluation
    sections = _selections(evaluation)
    cards = _cards([case for cases in sections.values() for case in cases])
    main_table, *breakdowns = [*map(_table, tables(summary))] or [""]
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>Evaluation of {escape(evaluation.detector)}</title><style>{_STYLE}</style>",
            f'<h1 class="{evaluation.verdict}">{escape(headline(evaluation))}</h1>',
            _list(evaluation.problems, "wrong"),
            main_table,
            f'<div class="overview"><img alt="Precision against recall" src="{_curve(evaluation)}">',
            f"{_list([*notes(summary)])}</div>",
            *breakdowns,
            f"<p>Each excerpt is up to {EXCERPT_S:g} s around the highest score, "
            f"shown from 0 to {TOP_HZ // 1000} kHz. All play equally loud.</p>",
            *(
                f'<h2>{title}</h2><div class="cards">{"".join(cards[id(case)] for case in cases)}</div>'
                for title, cases in sections.items()
                if cases
            ),
            "</html>\n",
        ]
    )


def _selections(evaluation: Evaluation) -> dict[str, list[Case]]:
    ranked = sorted(evaluation.basis, key=lambda case: -case.score)
    mistakes = worst_first(ranked, evaluation.threshold)
    nearest = sorted(ranked, key=lambda case: abs(case.score - evaluation.threshold))[:CARDS]
    return {
        "Worst false alarms": [case for case in mistakes if case.found][:CARDS],
        "Worst misses": [case for case in mistakes if case.positive][:CARDS],
        "Top scorers": ranked[:CARDS],
        "Middle scorers, nearest the threshold": sorted(nearest, key=lambda case: -case.score),
        "Bottom scorers": ranked[-CARDS:],
    }


def _list(lines: Sequence[str], style: str = "") -> str:
    return f'<ul class="{style}">{"".join(f"<li>{escape(line)}" for line in lines)}</ul>' if lines else ""


def _table(table: Table) -> str:
    header, *rows = table
    head = "".join(f"<th>{escape(cell)}" for cell in header)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows)
    return f'<div class="table"><table><tr>{head}{body}</table></div>'


def _address(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _curve(evaluation: Evaluation) -> str:
    curve, bar, figures = curve_of(evaluation.basis), evaluation.bar, evaluation.figures
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between([bar.recall, 1], bar.precision, 1, color="#1b7f3b", alpha=0.2, lw=0, label="The bar")
    axes.step(
        np.append(0, curve.recall),
        np.append(curve.precision[:1], curve.precision) if len(curve.precision) else [np.nan],
        label=f"By highest score (average precision {curve.average_precision:.3f})",
    )
    axes.plot(figures.recall, figures.precision, "o", color="#b3261e", label="As the detector is set")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower left", fontsize=9)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return _address("image/svg+xml", file)


def _excerpt(case: Case) -> tuple[float, float]:
    start_s = max(case.start_s, min(case.peak_s - EXCERPT_S / 2, case.end_s - EXCERPT_S))
    end_s = min(case.end_s, start_s + EXCERPT_S)
    margin_s = max(0, (EXCERPT_S - (end_s - start_s)) / 2)
    return max(0, start_s - margin_s), end_s + margin_s


def _cards(cases: Sequence[Case]) -> dict[int, str]:
    """By the `id` of each case. Every recording is read once."""
    by_file: dict[Path, list[Case]] = {}
    for case in sorted({id(case): case for case in cases}.values(), key=_excerpt):
        by_file.setdefault(case.recording.path, []).append(case)
    config = Config(model=None)
    cards = {}
    for path, of_file in by_file.items():
        try:
            media = [_media(samples, config) for samples in read_spans(path, map(_excerpt, of_file))]
        except InputError as error:
            media = [escape(str(error))] * len(of_file)
        cards.update({id(case): _card(case, shown) for case, shown in zip(of_file, media, strict=True)})
    return cards


def _card(case: Case, media: str) -> str:
    style = "" if case.found == case.positive else "wrong"
    label = case.columns.get("label", "")
    return (
        f'<figure>{media}<figcaption><b class="{style}">{_OUTCOMES[case.positive, case.found]}</b>, '
        f"score {case.score:.3f}{': ' if label else ''}{escape(label)}<br>"
        f"{escape(case.recording.columns.get('path', case.recording.path.name))}, "
        f"from {clock(_excerpt(case)[0])}</figcaption></figure>"
    )


def _media(samples: NDArray[np.int16], config: Config) -> str:
    samples = np.pad(samples, (0, max(0, 2 * FRAME_SAMPLES - len(samples))))
    _, stages = Analyser(config).stages(samples)
    power_db = 10 * np.log10(stages["power"][:, : TOP_HZ * FRAME_SAMPLES // RATE_HZ].T + 1e-14)
    top_db = max(float(np.quantile(power_db, 0.999)), -140 + RANGE_DB)
    picture, sound = io.BytesIO(), io.BytesIO()
    imsave(
        picture, power_db, vmin=top_db - RANGE_DB, vmax=top_db, cmap="magma", origin="lower", format="jpeg"
    )
    audio = samples - samples.mean()
    gain = min(0.1 / max(audio.std(), 1), 0.9 / max(np.abs(audio).max(), 1))
    soundfile.write(sound, audio * gain, RATE_HZ, format="MP3")
    return (
        f'<img alt="Spectrogram" src="{_address("image/jpeg", picture)}">'
        f'<audio controls preload="metadata" src="{_address("audio/mpeg", sound)}"></audio>'
    )
