"""From labels and a detector to a verdict, with every label accounted for.

evaluation = evaluate(read_truth(["manifest.csv"]), Config())
print(evaluation.verdict, evaluation.figures.recall)
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from host_twin.binding import Config
from host_twin.errors import InputError, SettingError
from host_twin.evaluation.bar import Bar
from host_twin.evaluation.cases import Case, Peak, cases_of, clip_case
from host_twin.evaluation.figures import Figures, figures_of
from host_twin.evaluation.listening import each_recording, listen
from host_twin.evaluation.truth import Labelled, Truth
from host_twin.recordings import open_recording
from host_twin.recordings.tables import column_key

DEFAULT_BAR = Bar()

Progress = Callable[[int], object]  # is given the recordings done since its last call


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"  # some labels have no score
    IN_SAMPLE = "in-sample"  # the model was trained on every source
    UNDECIDED = "undecided"  # nothing here can show what the bar asks for


@dataclass(frozen=True)
class Evaluation:
    """`scored` counts the labels behind `cases`. Each of `problems` names a recording that has none."""

    truth: Truth
    detector: str
    threshold: float
    bar: Bar
    cases: Sequence[Case]
    scored: int
    problems: Sequence[str]
    trained_on: frozenset[str] = frozenset()
    training_known: bool = True

    @property
    def labels(self) -> int:
        return sum(recording.label_count for recording in self.truth.recordings)

    @cached_property
    def held_out(self) -> list[Case]:
        return [case for case in self.cases if not (case.aside or case.recording.source in self.trained_on)]

    @cached_property
    def in_sample(self) -> list[Case]:
        return [case for case in self.cases if not case.aside and case.recording.source in self.trained_on]

    @cached_property
    def set_aside(self) -> list[Case]:
        return [case for case in self.cases if case.aside]

    @property
    def only_in_sample(self) -> bool:
        return bool(self.in_sample) and not self.held_out

    @property
    def basis(self) -> list[Case]:
        """The cases behind `figures`: the held-out ones, unless there are none."""
        return self.held_out or self.in_sample

    @cached_property
    def figures(self) -> Figures:
        return figures_of(self.basis)

    @property
    def verdict(self) -> Verdict:
        return self._judge()[0]

    @property
    def reason(self) -> str:
        return self._judge()[1]

    def _judge(self) -> tuple[Verdict, str]:
        if self.problems:
            return Verdict.INCOMPLETE, (
                f"{len(self.problems)} of {len(self.truth.recordings)} recordings, "
                f"with {self.labels - self.scored} of {self.labels} labels, could not be scored"
            )
        if self.only_in_sample:
            return Verdict.IN_SAMPLE, "the model was trained on these sources, so they cannot pass it"
        if not self.training_known:
            return Verdict.UNDECIDED, "the model file does not record which sources it was trained on"
        bar, figures = self.bar, self.figures
        if (bar.precision or bar.recall) and not figures.positives:
            return Verdict.UNDECIDED, "there are no positives to judge by"
        if (bar.precision or bar.false_alarms_per_hour is not None) and not figures.hours:
            return Verdict.UNDECIDED, "there are no negatives to judge by"
        if missed := _shortfalls(figures, bar):
            return Verdict.FAIL, " and ".join(missed)
        return Verdict.PASS, "the bar is met"


def _shortfalls(figures: Figures, bar: Bar) -> list[str]:
    missed = [
        f"{name} is under {least * 100:g}%"
        for name, value, least in (
            ("precision", figures.precision, bar.precision),
            ("recall", figures.recall, bar.recall),
        )
        if value < least or (name == "precision" and least and not figures.hits)
    ]
    if bar.false_alarms_per_hour is not None and figures.false_alarms_per_hour > bar.false_alarms_per_hour:
        missed.append(f"false alarms are over {bar.false_alarms_per_hour:g} an hour")
    return missed


def evaluate(
    truth: Truth,
    config: Config,
    bar: Bar = DEFAULT_BAR,
    *,
    lead_in: bool = False,
    jobs: int | None = None,
    progress: Progress = lambda _: None,
) -> Evaluation:
    """Run a detector over every recording. One that cannot be read is a problem, and the rest go on."""

    def score(recording: Labelled, threads: int) -> list[Case]:
        return cases_of(recording, listen(recording.path, config, threads=threads, lead_in=lead_in), bar)

    gathered = _gather(truth, each_recording(score, truth.recordings, jobs), progress)
    name = describe(config) + (", after a lead-in" if lead_in else "")
    sources = config.model.sources if config.model else frozenset()
    known = config.model is None or "sources" in config.model.provenance
    return Evaluation(truth, name, config.settings["threshold"], bar, *gathered, sources, known)


def evaluate_column(truth: Truth, column: str, threshold: float, bar: Bar = DEFAULT_BAR) -> Evaluation:
    """Judge the scores that another detector left in a column of the manifest."""
    if truth.timed:
        raise SettingError("scores in a column need a manifest of clip labels, not timed ones")
    require_columns(truth, [column])

    def score(recording: Labelled, _threads: int) -> list[Case]:
        value = _number(recording, column)
        return [clip_case(recording, _seconds(recording), Peak(value, 0.0), value >= threshold, bar)]

    gathered = _gather(truth, each_recording(score, truth.recordings, 1), lambda _: None)
    return Evaluation(truth, f"column {column}", threshold, bar, *gathered)


def describe(config: Config) -> str:
    if config.model:
        return f"{config.label} model {config.model.checksum:08x}"
    return "preset v3" if config.preset == "v3" else "sweep score"


def require_columns(truth: Truth, columns: Iterable[str]) -> None:
    known = {"source": None, **({"label": None} if truth.timed else {})}
    for recording in truth.recordings:
        known.update(dict.fromkeys(recording.columns))
    for column in columns:
        if column_key(column) not in known:
            raise InputError(f"no column named {column}; the columns are {', '.join(known)}")


def _gather(
    truth: Truth, results: Iterable[list[Case] | InputError], progress: Progress
) -> tuple[list[Case], int, list[str]]:
    """The labels lead the join, and strictly, so none can drop out unseen."""
    cases, scored, problems = [], 0, []
    for recording, result in zip(truth.recordings, results, strict=True):
        if isinstance(result, InputError):
            problems.append(str(result))
        else:
            cases += result
            scored += recording.label_count
        progress(1)
    return cases, scored, problems


def _number(recording: Labelled, column: str) -> float:
    if recording.row is None or not recording.row.text(column):
        raise InputError(f"{recording.path}: it has a label but no {column}")
    return recording.row.number(column)


def _seconds(recording: Labelled) -> float:
    if recording.columns.get("duration_s") and recording.path.is_file():
        return _number(recording, "duration_s")
    with open_recording(recording.path) as audio:
        if audio.seconds is None:
            for _ in audio.blocks():
                pass
        return audio.seconds or 0.0
