"""A study from start to end.

clips = read_clips("drones.csv", ["damaged"], ["source", "flight"])
windows = cut_windows(clips, Design())
study = run_study(windows, Design())
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from host_twin.errors import InputError, SettingError
from host_twin.recordings import SAMPLE_RATE
from host_twin.replaying.scanning import default_jobs
from host_twin.study import protocols
from host_twin.study.clips import MICROPHONE, Indices, Items
from host_twin.study.cnn import SIZES, UNKNOWN, Cnn, probabilities, train_cnn
from host_twin.study.descriptors import LEVELS, NAMES
from host_twin.study.features import DESCRIPTORS, Features, cut_all, joined
from host_twin.study.protocols import Protocol
from host_twin.study.results import Row, Study, scored, shifts_of, with_gaps
from host_twin.study.saved import StudyModel
from host_twin.tagging.windows import WINDOW
from host_twin.training.progress import Progress, silent

FORESTS = {"forest": NAMES, "forest-no-level": tuple(name for name in NAMES if name not in LEVELS)}
TREES = 100
MAX_WINDOWS = 200_000


@dataclass(frozen=True)
class Design:
    models: Sequence[str] = ("cnn", "forest", "forest-no-level")
    time_block: bool = False
    folds: int = 5
    windows_per_clip: int = 20
    epochs: int = 12
    seed: int = 0
    jobs: int | None = None

    def __post_init__(self) -> None:
        if not self.models or set(self.models) - {*SIZES, *FORESTS}:
            raise SettingError(
                f"the models must be among {', '.join([*SIZES, *FORESTS])}, not {', '.join(self.models)}"
            )

    @property
    def saved_size(self) -> str | None:
        """The largest CNN that it runs."""
        return next((size for size in reversed(SIZES) if size in self.models), None)


@dataclass(frozen=True, eq=False)
class Windows:
    """`problems` has a line for each clip that was left out."""

    items: Items
    starts_s: list[float]
    features: Features
    problems: list[str]


def group_protocols(items: Items, design: Design) -> list[Protocol]:
    """These need no audio, so they can be asked of the clips before any is read."""
    if reserved := {protocols.RANDOM, protocols.TIME_BLOCK} & set(items.groups):
        raise SettingError(f"a group cannot be called {min(reserved)}, as a protocol is")
    return [protocols.by_group(items, name, design.folds, design.seed) for name in items.groups]


def cut_windows(clips: Items, design: Design, progress: Progress = silent) -> Windows:
    kinds = sorted({DESCRIPTORS, *(SIZES[model].features for model in design.models if model in SIZES)})
    microphones = (
        clips.groups[MICROPHONE].astype(int).tolist() if MICROPHONE in clips.groups else [None] * len(clips)
    )
    jobs = design.jobs or default_jobs()
    cuts = cut_all(clips.paths.tolist(), microphones, kinds, design.windows_per_clip, design.seed, jobs)
    rows, starts_s, parts, problems = [], [], [], []
    for row, cut in zip(progress(range(len(clips)), "clips"), cuts, strict=True):
        if isinstance(cut, InputError):
            problems.append(str(cut))
            continue
        rows += [row] * len(cut.starts_s)
        starts_s += cut.starts_s
        parts.append(cut.features)
        if len(rows) > MAX_WINDOWS:
            raise InputError(f"over the limit of {MAX_WINDOWS} windows: lower --windows-per-clip")
    if len(parts) < 2:
        raise InputError("; ".join(["a study needs at least two readable clips", *problems[:3]]))
    return Windows(clips.take(np.array(rows)), starts_s, joined(parts), problems)


def run_study(windows: Windows, design: Design, progress: Progress = silent) -> Study:
    items = windows.items
    plan = [protocols.random_windows(items, design.folds, design.seed)]
    if design.time_block:
        plan.append(protocols.time_block(items, np.array(windows.starts_s), WINDOW / SAMPLE_RATE))
    plan += group_protocols(items, design)
    runs = [(model, protocol) for model in design.models for protocol in plan]
    rows = [row for at in progress(range(len(runs)), "runs") for row in _rows(*runs[at], windows, design)]
    shifts = [shift for each in plan for shift in shifts_of(each, windows.features[DESCRIPTORS])]
    return Study(with_gaps(rows), shifts)


def train_model(windows: Windows, design: Design) -> StudyModel | None:
    """The CNN on every window, whose score on new recordings the split by source estimates."""
    classes = {name: found for name in windows.items.targets if len(found := windows.items.classes(name)) > 1}
    if not (design.saved_size and classes):
        return None
    network = _cnn(design.saved_size, np.arange(len(windows.items)), list(classes), windows, design)
    return StudyModel(design.saved_size, classes, network)


def _rows(model: str, protocol: Protocol, windows: Windows, design: Design) -> list[Row]:
    items = windows.items
    truths = {name: items.codes(name) for name in items.targets if name not in protocol.meaningless}
    found = {name: np.full(len(items), UNKNOWN) for name in truths}
    for fold in protocol.folds:
        targets = [name for name, truth in truths.items() if (truth[fold.test] != UNKNOWN).any()]
        if model in FORESTS:
            for name in targets:
                found[name][fold.test] = _forest(model, fold.train, fold.test, truths[name], windows, design)
        elif targets:
            network = _cnn(model, fold.train, targets, windows, design)
            heads = probabilities(network, windows.features[SIZES[model].features][fold.test])
            for name, head in zip(targets, heads, strict=True):
                found[name][fold.test] = head.argmax(axis=1)
    return [
        scored(model, protocol, name, truths[name], found[name], items.sources)
        if name in truths
        else Row(model, protocol.name, name, meaningless=protocol.meaningless[name])
        for name in items.targets
    ]


def _cnn(size: str, rows: Indices, targets: Sequence[str], windows: Windows, design: Design) -> Cnn:
    codes = np.column_stack([windows.items.codes(name) for name in targets])
    classes = [len(windows.items.classes(name)) for name in targets]
    return train_cnn(
        size, windows.features[SIZES[size].features], rows, codes, classes, design.epochs, design.seed
    )


def _forest(
    model: str, train: Indices, test: Indices, truth: Indices, windows: Windows, design: Design
) -> Indices:
    values = windows.features[DESCRIPTORS][:, np.isin(NAMES, FORESTS[model])]
    train = train[truth[train] != UNKNOWN]
    jobs = (design.jobs or default_jobs()) if len(train) > 2000 else 1  # threads cost more than small trees
    forest = RandomForestClassifier(TREES, class_weight="balanced", n_jobs=jobs, random_state=design.seed)
    return np.asarray(forest.fit(values[train], truth[train]).predict(values[test]), np.intp)
