"""Finds out what kind of labels each path holds, and which recordings they belong to."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from host_twin.binding import Model
from host_twin.errors import InputError, SettingError
from host_twin.evaluation.manifest import DEFAULT_TARGET, Entry, Target, read_manifest, read_rows
from host_twin.evaluation.namesakes import Namesakes
from host_twin.evaluation.timed import Label, read_labels, timed_rows
from host_twin.recordings import find_recordings
from host_twin.recordings.folders import SUFFIXES
from host_twin.recordings.tables import read_table

LABEL_FILE_COLUMN = "label_file"


@dataclass(frozen=True)
class Labelled(Entry):
    """A recording with timed `labels`, or, if those are None, a clip that as a whole is `positive` or not."""

    labels: Sequence[Label] | None = None
    positive: bool = False

    @property
    def label_count(self) -> int:
        return 1 if self.labels is None else len(self.labels)


@dataclass(frozen=True)
class Truth:
    """Labelled recordings, and the numbers of manifest rows that were left out."""

    recordings: Sequence[Labelled]
    doubtful: int = 0
    unlabelled: int = 0

    @property
    def timed(self) -> bool:
        return self.recordings[0].labels is not None


@dataclass(frozen=True)
class _Question:
    """What is positive: the target if one was given, and otherwise a default for each kind of label."""

    target: str | None
    clip_target: str
    word: str

    def for_clips(self) -> str:
        return self.target or self.clip_target

    def for_timed(self) -> Target | str:
        wanted = Target.parse(self.for_clips())
        if self.target and self.target != DEFAULT_TARGET and not wanted.values:
            raise SettingError(f"for timed labels, name the positive ones: --target label={self.target}")
        return wanted if wanted.values else self.word


def read_truth(
    paths: Iterable[str | os.PathLike[str]],
    target: str | None = None,
    *,
    model: Model | None = None,
    audio: Path | None = None,
) -> Truth:
    """Read manifests, timed label files, or recordings and folders with such files beside them.

    Without a `target`, the positives are sirens, or whatever else `model` was trained to find. `audio` is the
    recording, or the folder of recordings, that timed label files describe, if not the one beside them.
    """
    word, clip_target = "siren", DEFAULT_TARGET
    if model and model.label != word:
        word, clip_target = model.label, model.provenance.get("target", model.label)
    question = _Question(target, clip_target, word)
    namesakes = Namesakes()
    parts = [part for path in paths for part in _read(Path(path), question, audio, namesakes)]
    recordings = [recording for part in parts for recording in part.recordings]
    if len({recording.labels is None for recording in recordings}) > 1:
        raise SettingError("clip labels and timed labels cannot be pooled: evaluate them one after the other")
    seen = set()
    for recording in recordings:
        if (full := os.path.abspath(recording.path)) in seen:  # noqa: PTH100
            raise InputError(f"{recording.path}: a duplicate, labelled in two places")
        seen.add(full)
    return Truth(recordings, sum(part.doubtful for part in parts), sum(part.unlabelled for part in parts))


def _read(path: Path, question: _Question, audio: Path | None, namesakes: Namesakes) -> Iterator[Truth]:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        for recording in map(Path, find_recordings([path])):
            labels = _labels_of(recording, namesakes.label_file(recording), question.for_timed())
            yield Truth([Labelled(recording, str(recording), {}, labels)])
    elif not _is_manifest(path):
        yield Truth(list(_from_label_file(path, question.for_timed(), audio or path.parent, namesakes)))
    elif LABEL_FILE_COLUMN in _header(path, "path"):
        rows, doubtful = read_rows(path, [LABEL_FILE_COLUMN])
        yield Truth(
            [_from_entry(path, entry, question.for_timed(), namesakes) for _, entry in rows], doubtful
        )
    else:
        manifest = read_manifest(path, question.for_clips(), check_files=False)
        clips = [
            Labelled(clip.path, clip.source, clip.columns, None, clip.positive, row=clip.row)
            for clip in manifest
        ]
        yield Truth(clips, manifest.doubtful, manifest.unlabelled)


def _header(path: Path, column: str) -> list[str]:
    """The columns of the table's header, if it has one with `column`."""
    try:
        return next((row.columns for row in read_table(path, [column])), [column])
    except InputError:
        return []


def _is_manifest(path: Path) -> bool:
    """Whether it is meant as one: a manifest that lacks a column should hear so from its own reader."""
    columns = _header(path, "path") or _header(path, DEFAULT_TARGET)
    try:
        next(timed_rows(path, needs_header=True), None)
    except InputError:
        return bool(columns) or (path.suffix.lower() == ".csv" and not _has_numbered_rows(path))
    return DEFAULT_TARGET in columns


def _has_numbered_rows(path: Path) -> bool:
    try:
        return next(timed_rows(path), None) is not None
    except InputError:
        return False


def _from_entry(manifest: Path, entry: Entry, wanted: Target | str, namesakes: Namesakes) -> Labelled:
    name = entry.columns[LABEL_FILE_COLUMN].replace("\\", "/")
    label_file = manifest.parent / name if name else namesakes.label_file(entry.path)
    labels = _labels_of(entry.path, label_file, wanted)
    return Labelled(entry.path, entry.source, entry.columns, labels, row=entry.row)


def _labels_of(recording: Path, label_file: Path, wanted: Target | str) -> list[Label]:
    by_name = read_labels(label_file, wanted)
    ours = [name for name in by_name if Path(name.replace("\\", "/")).name in ("", recording.name)]
    if len(by_name) != 1 or not ours:
        raise InputError(f"{label_file}: it labels other files than {recording.name}; evaluate it directly")
    return by_name[ours[0]].labels


def _from_label_file(
    path: Path, wanted: Target | str, audio: Path, namesakes: Namesakes
) -> Iterator[Labelled]:
    by_name = read_labels(path, wanted)
    if not audio.is_dir() and len(by_name) > 1:
        raise SettingError(f"{path} labels several recordings, so --audio must be their folder")
    for name, (source, labels) in by_name.items():
        if not audio.is_dir():
            recording = audio
        else:
            recording = audio / name.replace("\\", "/") if name else namesakes.recording(path, audio)
        yield Labelled(recording, source or str(recording), {}, labels)
