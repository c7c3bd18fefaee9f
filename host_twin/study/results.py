"""What a study found, as values, JSON, CSV and text."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from host_twin.evaluation import metrics
from host_twin.evaluation.summary import without_nan
from host_twin.study.clips import Indices, Texts
from host_twin.study.descriptors import NAMES, cohens_d
from host_twin.study.protocols import RANDOM, Protocol
from host_twin.text import printable, spreadsheet_safe, table_text

DRAWS = 200
MOST_SHIFTED = 3


@dataclass(frozen=True)
class Row:
    """Macro-F1 over the held-out windows of all folds together, with its 95% interval over sources.

    `gap` is the loss against random windows. If `meaningless` gives a reason, there are no figures.
    """

    model: str
    protocol: str
    target: str
    macro_f1: float | None = None
    low: float | None = None
    high: float | None = None
    gap: float | None = None
    windows: int = 0
    meaningless: str | None = None
    note: str | None = None


@dataclass(frozen=True, eq=False)
class Shift:
    """Cohen's d of each descriptor in `NAMES`, for a fold's held-out windows against its training windows."""

    protocol: str
    held_out: str
    d: NDArray[np.float64]


@dataclass(frozen=True)
class Study:
    rows: Sequence[Row]
    shifts: Sequence[Shift]

    def each(self, field: str) -> list[str]:
        """Its models, protocols or targets, in order."""
        return list(dict.fromkeys(getattr(row, field) for row in self.rows))

    def row(self, model: str, protocol: str, target: str) -> Row:
        return next(
            row for row in self.rows if (row.model, row.protocol, row.target) == (model, protocol, target)
        )

    @property
    def largest_shifts(self) -> dict[str, NDArray[np.float64]]:
        """For each protocol, each descriptor's d in the fold where it is furthest from zero."""
        largest = {}
        for name in dict.fromkeys(shift.protocol for shift in self.shifts):
            folds = np.array([shift.d for shift in self.shifts if shift.protocol == name])
            largest[name] = folds[np.abs(folds).argmax(axis=0), np.arange(len(NAMES))]
        return largest


def scored(
    model: str, protocol: Protocol, target: str, truth: Indices, found: Indices, sources: Texts
) -> Row:
    """Negative codes are windows without a class, or that were never held out."""
    tested = (truth >= 0) & (found >= 0)
    truth, found = truth[tested], found[tested]
    score = metrics.bootstrap(lambda rows: metrics.macro_f1(truth[rows], found[rows]), sources[tested], DRAWS)
    return Row(model, protocol.name, target, *score, windows=len(truth), note=protocol.notes.get(target))


def with_gaps(rows: Sequence[Row]) -> list[Row]:
    flattered = {(row.model, row.target): row.macro_f1 for row in rows if row.protocol == RANDOM}
    return [
        row
        if row.macro_f1 is None or (best := flattered[row.model, row.target]) is None
        else replace(row, gap=best - row.macro_f1)
        for row in rows
    ]


def shifts_of(protocol: Protocol, descriptors: NDArray[np.floating]) -> Iterator[Shift]:
    for fold in () if protocol.leaky else protocol.folds:
        if len(fold.train):
            yield Shift(protocol.name, fold.name, cohens_d(descriptors[fold.train], descriptors[fold.test]))


def as_json(study: Study) -> str:
    shifts = {name: dict(zip(NAMES, d.tolist(), strict=True)) for name, d in study.largest_shifts.items()}
    rows = [without_nan(asdict(row)) | {"cohens_d": shifts.get(row.protocol)} for row in study.rows]
    return json.dumps(rows, indent=2) + "\n"


def shifts_as_csv(study: Study) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["protocol", "held_out", *NAMES])
    for shift in study.shifts:
        table.writerow(
            [spreadsheet_safe(shift.protocol), spreadsheet_safe(shift.held_out), *shift.d.round(3)]
        )
    return text.getvalue()


def as_text(study: Study) -> str:
    parts = [
        "Macro-F1 on held-out windows. In brackets, the change from random windows, which flatter a model."
    ]
    parts += [_target_text(study, target) for target in study.each("target")]
    if study.shifts:
        lines = [_shift_text(name, d) for name, d in study.largest_shifts.items()]
        parts.append(
            "\n".join(["Cohen's d, held out against training, in each descriptor's worst fold:", *lines])
        )
    return "\n\n".join(parts) + "\n"


def _target_text(study: Study, target: str) -> str:
    models, protocols = study.each("model"), study.each("protocol")
    table = [[model, *(_cell(study.row(model, each, target)) for each in protocols)] for model in models]
    lines = [table_text([[target, *protocols], *table])]
    for row in (study.row(models[0], each, target) for each in protocols):
        if row.meaningless or row.note:
            remark = f" is meaningless: {row.meaningless}" if row.meaningless else f": {row.note}"
            lines.append(printable(f"  {row.protocol}{remark}."))
    return "\n".join(lines)


def _cell(row: Row) -> str:
    if row.macro_f1 is None:
        return "meaningless"
    return f"{row.macro_f1:.3f}" + (
        "" if row.gap is None or row.protocol == RANDOM else f" ({-row.gap:+z.3f})"
    )


def _shift_text(protocol: str, d: NDArray[np.float64]) -> str:
    most = ", ".join(f"{NAMES[at]} {d[at]:+.1f}" for at in np.argsort(-np.abs(d))[:MOST_SHIFTED])
    return printable(f"  {protocol}: {(np.abs(d) > 1).sum()} of {len(NAMES)} beyond 1; most {most}")
