"""Labelled audio from elsewhere, and back: Edge Impulse's folders, and our own manifests."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import soundfile

from host_twin.binding import RATE_HZ
from host_twin.errors import InputError
from host_twin.evaluation.manifest import Target, read_manifest, some_of
from host_twin.loop import examples
from host_twin.recordings import open_recording, read
from host_twin.recordings.dates import DateReader
from host_twin.recordings.tables import read_table
from host_twin.station import clips, labelling, sensors
from host_twin.station.clips import Samples
from host_twin.station.manifest import target_column
from host_twin.station.store import Db, Store, insert

INDEX = "info.labels"
INDEX_VERSION = 1
LONGEST_INDEX = 256 << 20
LONGEST_CLIP_S = 600
BATCH_SAMPLES = 300 * RATE_HZ
SENSOR = "Datasets"
CATEGORIES = {examples.TRAINING: "training", examples.TEST: "testing"}


@dataclass(frozen=True)
class Item:
    """A file, or its `part`: samples at the file's own rate. `answer` is None if it has no label."""

    path: Path
    source: str
    day: str
    reserved: bool
    answer: str | None
    origin: str
    part: tuple[int, int] | None = None


def export(db: Db, target: str, folder: Path) -> Counter[str]:
    """Write what a round would train and test on. Gives the number of files in each category."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and was left alone")
    files = []
    for example in examples.with_sides(db, target):
        if category := CATEGORIES.get(example.side or examples.TEST):
            label = target if example.positive else "other"
            path = f"{category}/{label}.{example.name}.wav"
            (folder / category).mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(clips.as_wav(example.samples()))
            metadata = {"source": example.source, "day": example.day, "origin": example.origin}
            described = {"label": {"type": "label", "label": label}, "metadata": metadata}
            files.append({"path": path, "name": example.name, "category": category, **described})
    if not files:
        raise InputError(f"no clip has been labelled for {target}")
    (folder / INDEX).write_text(json.dumps({"version": INDEX_VERSION, "files": files}, indent=1), "utf-8")
    return Counter(str(file["category"]) for file in files)


def column_for(manifest: Path, target: str) -> str:
    """The class's yes-or-no column, unless the manifest has only labels."""
    first, column = next(read_table(manifest, ["path"]), None), target_column(target)
    return f"label={target}" if first and column not in first and "label" in first else column


def from_manifest(path: Path, target: str) -> list[Item]:
    """`target` is a yes-or-no column, or COLUMN=value1,value2."""
    listed = read_manifest(path, target).clips
    dates = DateReader(_day_text(clip.columns) for clip in listed)
    return [
        Item(
            clip.path,
            clip.source,
            _day(clip.columns, clip.path, dates),
            False,
            "yes" if clip.positive else "no",
            _origin(clip.columns),
        )
        for clip in listed
    ]


def from_edge_impulse(folder: Path, labels: frozenset[str]) -> list[Item]:
    """`labels` are the positive ones. Without an index, a file's label is its name up to the first dot."""
    indexes = [folder / INDEX] if (folder / INDEX).is_file() else sorted(folder.glob(f"*/{INDEX}"))
    found = [pair for index in indexes for pair in _indexed(index)]
    if not indexes:
        for category in CATEGORIES.values():
            for path in sorted((folder / category).glob("[!.]*.[wW][aA][vV]")):
                found.append((_item(path, {"category": category}), path.name.partition(".")[0]))
    if not found:
        raise InputError(f"{folder}: no {INDEX}, and no WAV files in training/ or testing/")
    wanted, named = Target("label", labels), sorted({label for _, label in found if label})
    if named and not any(map(wanted.found_in, named)):
        raise InputError(
            f"{folder}: nothing is labelled {' or '.join(sorted(labels))}; "
            f"choose among {some_of(named)} with --match"
        )
    return [
        replace(it, answer="yes" if wanted.found_in(label) else "no") if label else it for it, label in found
    ]


def _indexed(index: Path) -> list[tuple[Item, str]]:
    if index.stat().st_size > LONGEST_INDEX:
        raise InputError(f"{index}: over the limit of {LONGEST_INDEX >> 20} MB")
    try:
        head, *rest = _json_values(index.read_text("utf-8-sig"))
        if head.get("version", INDEX_VERSION) != INDEX_VERSION:
            raise InputError(f"{index}: version {head['version']}; this program reads {INDEX_VERSION}")
        entries = [head, *rest] if "path" in head else [*head.get("files", ()), *rest]
        return [pair for entry in entries for pair in _labelled_parts(index, entry)]
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{index}: an entry lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{index}: not Edge Impulse's list of files ({error})") from None


def _json_values(text: str) -> Iterator[Any]:
    """One document, or one on each line."""
    decoder, start, at = json.JSONDecoder(), re.compile(r"\S"), 0
    while found := start.search(text, at):
        value, at = decoder.raw_decode(text, found.start())
        yield value


def _labelled_parts(index: Path, entry: Mapping[str, Any]) -> list[tuple[Item, str]]:
    path = index.parent / entry["path"].replace("\\", "/")
    if not path.resolve().is_relative_to(index.parent.resolve()):
        raise InputError(f"{index}: {entry['path']} is outside its folder")
    item, label = _item(path, entry), entry["label"]
    if label["type"] == "multi-label":
        parts = [
            ((int(it["startIndex"]), int(it["endIndex"]) + 1), str(it["label"])) for it in label["labels"]
        ]
        return [(replace(item, part=part), text) for part, text in parts]
    return [(item, "" if label["type"] == "unlabeled" else str(label["label"]))]


def _item(path: Path, entry: Mapping[str, Any]) -> Item:
    """Pieces of one recording, such as `street.s1` and `street.s2`, are one source."""
    metadata = {str(key).casefold(): str(value) for key, value in (entry.get("metadata") or {}).items()}
    source = metadata.get("source") or re.sub(r"(\.s\d+)+$", "", str(entry.get("name") or path.stem))
    return Item(
        path,
        source,
        _day(metadata, path, DateReader()),
        entry.get("category") == "testing",
        None,
        _origin(metadata),
    )


def _origin(fields: Mapping[str, str]) -> str:
    """What a model chose stays unfit for testing when it moves to another station."""
    return fields["origin"] if fields.get("origin") in ("truth mined", "detection") else "dataset"


def _day_text(fields: Mapping[str, str]) -> str:
    text = fields.get("day") or fields.get("date") or ""
    return text[:10] if re.match(r"\d{4}\D\d\d\D\d\d", text) else text  # whatever follows it


def _day(fields: Mapping[str, str], path: Path, dates: DateReader) -> str:
    text = _day_text(fields)
    try:
        return text and str(dates.read(text).date())
    except ValueError:
        raise InputError(f"{path}: cannot read its day, {text!r}: write it like 2026-05-17") from None


def add(
    store: Store, target: str, items: Iterable[Item], skip: Callable[[InputError], None]
) -> Counter[bool]:
    """Gives how many were new, and how many not. A file that cannot be used goes to `skip`."""
    added: Counter[bool] = Counter()
    for batch in _batches(items, skip):
        if store.is_nearly_full():
            raise InputError(f"{store.folder}: the disk is nearly full")
        with store.write() as db:
            sensor = sensors.find_or_add(db, SENSOR)
            added.update(_add(db, sensor, target, item, samples) for item, samples in batch)
    return added


def _batches(
    items: Iterable[Item], skip: Callable[[InputError], None]
) -> Iterator[list[tuple[Item, Samples]]]:
    """Decoded ahead of each transaction, so that a running station is not kept waiting."""
    batch, size = [], 0
    for item in items:
        try:
            batch.append((item, samples := _samples(item)))
        except InputError as error:
            skip(error)
            continue
        if (size := size + len(samples)) >= BATCH_SAMPLES:
            yield batch
            batch, size = [], 0
    yield batch


def _samples(item: Item) -> Samples:
    with open_recording(item.path) as recording:
        if (recording.seconds or 0) > LONGEST_CLIP_S:
            raise InputError(f"{item.path}: over the limit of {LONGEST_CLIP_S} s for a clip")
    samples = read(item.path)
    if item.part:
        scale = RATE_HZ / soundfile.info(item.path).samplerate
        samples = samples[max(0, round(item.part[0] * scale)) : max(0, round(item.part[1] * scale))]
    if not len(samples):
        raise InputError(f"{item.path}: a labelled part lies outside the audio")
    return samples


def _add(db: Db, sensor: int, target: str, item: Item, samples: Samples) -> bool:
    key = f"{target} {hashlib.sha256(samples.tobytes()).hexdigest()[:32]}"
    clip = clips.add_clip(db, sensor, key, samples, time_ms=None, target=target, origin=item.origin)
    if clip is None:
        return False
    insert(db, "examples", {"clip": clip, "source": item.source, "day": item.day, "reserved": item.reserved})
    if item.answer:
        (name,) = db.execute("SELECT name FROM clips WHERE id = ?", (clip,)).fetchone()
        labelling.label(db, name, item.answer)
    return True
