"""Writes the two seeded subsets of the development corpus that docs/study.md and docs/tag.md report on.

python -m tools.corpus_subsets ../shared/corpus/manifest.csv out
"""

import csv
import random
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from host_twin.evaluation.manifest import Entry, read_entries
from host_twin.tagging.examples import OTHER_NAMES
from host_twin.tagging.head import PUBLISHED_CLASSES

TAGGED = {label: name for name in PUBLISHED_CLASSES for label in (name, *OTHER_NAMES.get(name, ()))}

Quota = Callable[[Entry], tuple[str, int]]  # an entry's kind, and how many of that kind to keep


def for_tag(entry: Entry) -> tuple[str, int]:
    label = "siren" if entry.columns["is_siren"] == "1" else entry.columns["label"]
    if float(entry.columns["duration_s"]) > 8:
        return "long", 0
    return (TAGGED[label], 60) if label in TAGGED else (label, 10)


def for_study(entry: Entry) -> tuple[str, int]:
    dataset, siren = entry.columns["dataset"], entry.columns["is_siren"]
    if dataset not in ("esc50", "us8k", "kaggle_evss", "urgence_fr", "misc_sirens"):
        return "no sirens", 0
    return f"{dataset} {siren}", 40 if siren == "1" else 120


def subset(entries: Sequence[Entry], quota: Quota) -> list[Entry]:
    """At random, with no more than two clips of a source."""
    kinds: Counter[str] = Counter()
    sources: Counter[str] = Counter()
    kept = []
    for entry in random.Random(0).sample(entries, len(entries)):
        kind, most = quota(entry)
        if kinds[kind] < most and sources[entry.source] < 2:
            kinds[kind] += 1
            sources[entry.source] += 1
            kept.append(entry)
    return kept


def main(manifest: str, folder: str) -> None:
    entries, _ = read_entries(manifest)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, quota in (("tags.csv", for_tag), ("sirens.csv", for_study)):
        with Path(folder, name).open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, list(entries[0].columns))
            table.writeheader()
            table.writerows({**each.columns, "path": each.path.resolve()} for each in subset(entries, quota))


if __name__ == "__main__":
    main(*sys.argv[1:])
