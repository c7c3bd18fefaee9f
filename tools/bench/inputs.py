"""Audio for the benchmarks: the corpus where there is one, and otherwise synthetic street."""

import csv
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from host_twin.files import replacing
from host_twin.recordings import read
from host_twin.recordings.tables import read_table
from host_twin.synthesis import RATE, Label, street

Samples = NDArray[np.int16]

SCENE_S = 600
CLIP_S = 10


@cache
def scene(sirens: bool = True) -> tuple[list[Label], Samples]:
    labels, blocks = street(SCENE_S / 60, seed=1, sirens=sirens)
    return labels, np.concatenate(list(blocks))


def detector_inputs(corpus: Path) -> dict[str, list[Samples]]:
    """Sets of clips, by name. Each clip gets a fresh detector."""
    if not (corpus / "manifest.csv").exists():
        return {"Synthetic street, no sirens": [scene(sirens=False)[1]], "Synthetic street": [scene()[1]]}
    rows = list(read_table(corpus / "manifest.csv", ["path", "street"]))
    streets = [read(corpus / row.text("path")) for row in rows if row.flag("street", False)]
    mixed, missing = [], 3600 * RATE
    for row in random.Random(0).sample(rows, len(rows)):
        if missing > 0:
            mixed.append(read(corpus / row.text("path"))[:missing])
            missing -= len(mixed[-1])
    return {"Corpus, street clips": streets, "Corpus, mixed, end to end": [np.concatenate(mixed)]}


def _write_csv(path: Path, rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@dataclass(frozen=True)
class Files:
    """The scene, repeated or cut to a length, in files that are written when first asked for."""

    folder: Path
    outputs: Path
    seconds: int

    def lasting(self, seconds: int) -> "Files":
        return replace(self, seconds=seconds)

    def recording(self, suffix: str = "wav", rate: int = RATE, channels: int = 1) -> Path:
        path = self.folder / f"{self.seconds}s_{rate}_{channels}.{suffix}"
        if not path.exists():
            samples = soxr.resample(scene()[1][: self.seconds * RATE], RATE, rate)
            self.folder.mkdir(parents=True, exist_ok=True)
            with (
                replacing(path) as draft,
                soundfile.SoundFile(draft, "w", rate, channels, format=suffix) as file,
            ):
                for at in range(0, self.seconds, CLIP_S):
                    file.write(np.tile(samples[at % SCENE_S * rate :][: CLIP_S * rate, None], channels))
        return path

    def clips(self) -> Path:
        """A folder of ten-second clips, with a manifest.csv."""
        folder = self.folder / f"{self.seconds}s_clips"
        if not (folder / "manifest.csv").exists():
            folder.mkdir(parents=True, exist_ok=True)
            labels, samples = scene()
            sirens = [label for label in labels if label.label == "siren"]
            rows: list[tuple[object, ...]] = [("path", "source", "is_siren")]
            for number, at in enumerate(at % SCENE_S for at in range(0, self.seconds, CLIP_S)):
                soundfile.write(folder / f"{number}.wav", samples[at * RATE :][: CLIP_S * RATE], RATE)
                is_siren = any(siren.start_s < at + CLIP_S / 2 < siren.end_s for siren in sirens)
                rows.append((f"{number}.wav", f"scene{number}", int(is_siren)))
            _write_csv(folder / "manifest.csv", rows)
        return folder

    def siren_log(self) -> Path:
        """The recording's sirens, as a truth sensor would log them."""
        sirens = [label for label in scene()[0] if label.label == "siren"]
        starts = range(0, self.seconds, SCENE_S)
        rows = [(at + siren.start_s, at + siren.end_s, "siren") for at in starts for siren in sirens]
        rows = [row for row in rows if row[1] <= self.seconds]
        return _write_csv(self.scratch("sirens.csv"), [("start", "end", "label"), *rows])

    def scratch(self, name: str) -> Path:
        return self.outputs / f"{self.seconds}s_{name}"
