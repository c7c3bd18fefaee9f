"""Chooses settings on some days of labelled audio, and reports how they do on the others."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, product

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import SETTINGS, Config
from host_twin.errors import InputError, SettingError
from host_twin.evaluation import metrics, splits
from host_twin.evaluation.bar import Bar
from host_twin.evaluation.candidates import Candidates
from host_twin.evaluation.cases import Case, cases_of, judged_cases
from host_twin.evaluation.figures import Figures, figures_of
from host_twin.evaluation.judging import DEFAULT_BAR, Progress
from host_twin.evaluation.listening import Result, each_recording
from host_twin.evaluation.manifest import require_files
from host_twin.evaluation.truth import Labelled, Truth
from host_twin.recordings import open_recording
from host_twin.recordings.dates import DateReader

MAX_CANDIDATES = 5000

Grid = Mapping[str, Sequence[float]]
Counts = NDArray[np.int64]  # hits, misses and false alarms, along the last axis

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
DEFAULT_GRIDS: dict[str, Grid] = {
    "default": {"threshold": _THRESHOLDS, "siren_min_active_s": (0, 1, 2), "siren_max_gap_s": (2, 4, 8)},
    "v3": {"threshold": _THRESHOLDS, "loud_margin_db": (4, 7, 10), "loud_min_active_s": (1.5, 3)},
}
_DAY_COLUMNS = ("date", "day")


@dataclass(frozen=True)
class Tuning:
    """`config` is the best candidate. The other pairs are by the starting settings, then by those."""

    config: Config
    varied: Sequence[str]
    candidates: int
    held_out: str  # says which recordings those were
    tuning_f1: tuple[float, float]
    held_out_figures: tuple[Figures, Figures]
    f1_gain: metrics.Interval
    in_sample: int  # held-out recordings whose source the model was trained on


def tune(
    truth: Truth,
    config: Config,
    grid: Grid | None = None,
    *,
    share: float = 0.3,
    bar: Bar = DEFAULT_BAR,
    jobs: int | None = None,
    progress: Progress = lambda _: None,
) -> Tuning:
    """Try every combination in `grid`, and keep the best F1; of equals, the one nearest to `config`.

    The held-out part has no say in the choice. A recording that cannot be scored raises `InputError`.
    """
    grid = grid or DEFAULT_GRIDS[config.preset]
    candidates = _candidates(config, grid)
    chosen_on, held_out, description = _split(truth.recordings, share)

    everyone = Candidates(candidates)

    def count(recording: Labelled, threads: int) -> Counts:
        heard = everyone.listen(recording.path, threads)
        counts = {one: _counts(judged_cases(recording, one, bar)) for one in set(heard)}
        return np.array([counts[one] for one in heard])

    f1 = _f1(sum(_strictly(each_recording(count, chosen_on, jobs), progress), np.zeros(3, np.int64)))
    best = int(np.argmax(np.nan_to_num(f1)))
    finalists = Candidates([config, candidates[best]])

    def compare(recording: Labelled, threads: int) -> list[list[Case]]:
        heard = finalists.listen(recording.path, threads)
        return [[case for case in cases_of(recording, one, bar) if not case.aside] for one in heard]

    before, after = zip(*_strictly(each_recording(compare, held_out, jobs), progress), strict=True)
    trained_on = config.model.sources if config.model else frozenset()
    return Tuning(
        candidates[best],
        list(grid),
        len(candidates),
        description,
        (float(f1[0]), float(f1[best])),
        (figures_of([*chain(*before)]), figures_of([*chain(*after)])),
        _gain(before, after, [recording.source for recording in held_out]),
        sum(recording.source in trained_on for recording in held_out),
    )


def _candidates(config: Config, grid: Grid) -> list[Config]:
    """`config` itself comes first, and the rest by their distance from it."""
    start = config.settings
    for name in grid:
        if name not in SETTINGS:
            raise SettingError(f"there is no setting {name!r}; the settings are {', '.join(SETTINGS)}")
    choices = {name: sorted({start[name], *values}) for name, values in grid.items()}
    if (count := math.prod(map(len, choices.values()))) > MAX_CANDIDATES:
        raise SettingError(f"that is {count} combinations of settings, over the limit of {MAX_CANDIDATES}")

    def steps_away(values: Mapping[str, float]) -> int:
        return sum(abs(row.index(values[name]) - row.index(start[name])) for name, row in choices.items())

    combinations = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    return [
        Config(preset=config.preset, model=config.model, settings={**start, **values})
        for values in sorted(combinations, key=steps_away)
    ]


def _strictly(results: Iterable[Result | InputError], progress: Progress) -> Iterator[Result]:
    for result in results:
        if isinstance(result, InputError):
            raise result
        progress(1)
        yield result


def _counts(cases: Iterable[Case]) -> list[int]:
    outcomes = [(case.positive, case.found) for case in cases if not case.aside]
    return [outcomes.count(outcome) for outcome in ((True, True), (True, False), (False, True))]


def _f1(counts: Counts | NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return np.asarray(2 * counts[..., 0] / (counts[..., 0] + counts.sum(axis=-1)))


def _gain(before: Sequence[list[Case]], after: Sequence[list[Case]], sources: list[str]) -> metrics.Interval:
    """In F1, with both on the same draws of sources."""
    names, source_of = np.unique(sources, return_inverse=True)
    by_source = np.zeros((len(names), 6))
    np.add.at(
        by_source, source_of, [_counts(old) + _counts(new) for old, new in zip(before, after, strict=True)]
    )
    totals = np.vstack([by_source.sum(axis=0), metrics.resampled_totals(by_source)])
    gains = _f1(totals[:, 3:]) - _f1(totals[:, :3])
    return metrics.interval(float(gains[0]), gains[1:])


def _split(recordings: Sequence[Labelled], share: float) -> tuple[list[Labelled], list[Labelled], str]:
    """The last days, or whole sources if there are not two known days."""
    require_files("labelled recordings", recordings)
    days = _days(recordings)
    if days and len({day.date() for day in days}) > 1:
        split = splits.by_day(days, share)
        description = f"the days {split.name}"
    else:
        sources = [recording.source for recording in recordings]
        if len(set(sources)) < 2:
            raise InputError("tuning needs recordings from two days or two sources, so as to hold some out")
        split = splits.hold_out(sources, share, classes=[*map(_has_positives, recordings)])
        description = "whole sources, as the recordings are not all dated, or share one day"
    chosen_on, held_out = ([recordings[index] for index in part] for part in (split.train, split.test))
    for name, part in (("to tune on", chosen_on), ("that are held out", held_out)):
        if not any(map(_has_positives, part)):
            raise InputError(f"the recordings {name} have no positive labels. Held out: {description}")
    return chosen_on, held_out, description


def _has_positives(recording: Labelled) -> bool:
    return recording.positive or any(label.positive for label in recording.labels or ())


def _days(recordings: Sequence[Labelled]) -> list[datetime] | None:
    """From the manifest, or else from the recorders' clocks. None if any is unknown."""
    rows = [recording.row for recording in recordings]
    texts = [next(filter(None, map(row.text, _DAY_COLUMNS)), "") if row else "" for row in rows]
    dates, days = DateReader(texts), []
    for recording, text in zip(recordings, texts, strict=True):
        if recording.row and text:
            try:
                days.append(dates.read(text))
            except ValueError:
                raise recording.row.error(f"the day {text!r} is unclear: write it like 2026-05-17") from None
            continue
        with open_recording(recording.path, recorder_tz=UTC) as audio:
            if audio.start is None:
                return None
            days.append(audio.start)
    return days
